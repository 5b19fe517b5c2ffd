"""What the site's back end knows of accounts and opinions. No member's request can supply it."""

from typing import Any

from rest_framework import serializers

from tribe_trust import services
from tribe_trust.api.v1.sources import TAG
from tribe_trust.common.api.base import ApiView
from tribe_trust.common.api.fields import In, Key, Many, Mixed, RecordedOut, Rows, Time
from tribe_trust.common.api.operations import operation
from tribe_trust.common.permissions import RECORD_EVIDENCE
from tribe_trust.services.traits import record_trait_rows


class Cell(Mixed):
    types = (str, float, int, bool)


class TraitsIn(In):
    topic = Key(required=False, help_text="For the rows that have a `proposition`.")
    traits = Many(
        serializers.DictField(child=Cell(allow_null=True)),
        help_text="Each row has `source`, any traits, and `proposition` if it is about one opinion.",
    )
    example = {"traits": [{"source": "user:7", "verified": True, "orders": 12, "country": "NZ"}]}


class IdentifierIn(In):
    source: Any = Key()
    identifier = Key(allow_null=True, help_text="Its type, a colon and its value. Only a hash is stored.")
    time = Time(required=False, allow_null=True, help_text="When it was seen. By default, now.")


class IdentifiersIn(In):
    identifiers = Rows(IdentifierIn())
    example = {"identifiers": [{"source": "user:7", "identifier": "device:41"}]}


class Traits(ApiView):
    @operation(name="record_traits", tag=TAG, body=TraitsIn, reply=RecordedOut, needs=RECORD_EVIDENCE)
    def post(self, body: dict[str, Any]) -> services.Recorded:
        """Record traits of accounts or of opinions, all or none.

        A trait is a number, true or false, or a category. Null forgets it, and one that is left out stays.
        """
        return record_trait_rows(body["traits"], body.get("topic"))


class Identifiers(ApiView):
    @operation(
        name="record_identifiers", tag=TAG, body=IdentifiersIn, reply=RecordedOut, needs=RECORD_EVIDENCE
    )
    def post(self, body: dict[str, Any]) -> services.Recorded:
        """Record what accounts may share, such as a device or a card, all or none."""
        return services.record_identifiers(body["identifiers"])
