"""A person's data in both apps. Either app's URLs may include these routes."""

from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied

from tribe_trust import services
from tribe_trust.api import permissions
from tribe_trust.api.privacy import blurred
from tribe_trust.common.api.base import ApiView, operation
from tribe_trust.common.api.fields import Key, Out
from tribe_trust.common.db.transactions import alias
from tribe_trust.models import Source

TAG = "Personal data"


class PersonOut(Out):
    """With the advice app installed, it has further lists for advice."""

    key = Key()
    standing = serializers.DictField(allow_null=True)
    opinions = serializers.ListField(child=serializers.DictField())
    past_opinions = serializers.ListField(child=serializers.DictField())
    trust = serializers.ListField(child=serializers.DictField())
    trust_history = serializers.ListField(child=serializers.DictField())
    audit_entries = serializers.ListField(child=serializers.DictField())

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        return instance


class MyData(ApiView):
    @operation(name="export_my_data", tag=TAG, reply=PersonOut, rate="costly")
    def get(self) -> dict[str, Any]:
        """Export all that is held about me.

        Trust is rounded, as it is in my own record.
        """
        data = services.export_person(self.me)
        opinions = {row["topic"]: row["opinions"] for row in data["trust"]}
        for name in ("trust", "trust_history"):
            data[name] = [blurred(row, opinions.get(row["topic"], 0)) for row in data[name]]
        return data


class Person(ApiView):
    @operation(name="export_person", tag=TAG, reply=PersonOut, needs=permissions.EXPORT_PERSON)
    def get(self, key: str) -> dict[str, Any]:
        """Export all that is held about a person.

        A user's key is `user:` and their primary key.
        """
        return services.export_person(key)

    @operation(name="erase_person", tag=TAG, needs=permissions.ERASE_PERSON)
    def delete(self, key: str) -> None:
        """Erase a person's data, and recompute the scores.

        Members cannot erase themselves, as that would wipe a bad record. Erasing a banned source lifts
        the ban, so it also needs `tribe_trust.moderate_source`.
        """
        banned = Source.objects.using(alias()).filter(key=key, banned=True)
        if not self.can(permissions.MODERATE) and banned.exists():
            raise PermissionDenied(f"Erasing lifts this source's ban, which needs {permissions.MODERATE}.")
        services.erase_person(key)


patterns = [
    path("me/data/", MyData.as_view(), name="my-data"),
    path("people/<trust_key:key>/", Person.as_view(), name="person"),
]
