"""A result as a field of the host's own serializers."""

from typing import Any, TypedDict, Unpack

from django.db.models import QuerySet
from rest_framework import serializers

from tribe_trust.binding.binder import Binding
from tribe_trust.binding.scores.results import Trust, carried, filled, key_of, load
from tribe_trust.models.results import KIND_COLUMNS, KIND_NUMBERS


class FieldOptions(TypedDict, total=False):
    source: str
    label: str
    help_text: str
    allow_null: bool
    read_only: bool


class TrustField(serializers.Serializer):  # type: ignore[type-arg]
    """`trust = TrustField("stars")`. Read-only, and one query for a whole list unless that is annotated."""

    # Declared so that schema generators know the shape.
    status = serializers.CharField()
    opinions = serializers.IntegerField()
    counted = serializers.IntegerField(allow_null=True)
    answer = serializers.CharField(allow_null=True)
    probability = serializers.FloatField(allow_null=True)
    uncertainty = serializers.FloatField()
    score = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)

    def __init__(self, topic: Binding | str, **options: Unpack[FieldOptions]) -> None:
        self.topic = topic.topic if isinstance(topic, Binding) else topic
        self.loaded: dict[str, Trust] = {}
        given: FieldOptions = {"source": "*", **options, "read_only": True}
        super().__init__(**given)

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            name: (serializers.FloatField if name in KIND_NUMBERS else serializers.BooleanField)(
                required=False
            )
            for name in KIND_COLUMNS
        }

    def to_representation(self, value: Any) -> dict[str, Any]:
        if (trust := carried(self.topic, value)) is None:
            key = key_of(self.topic, value)
            if key not in self.loaded:
                self.loaded |= load(self.topic, {key, *(() if self.loaded else self._listed_keys())})
            trust = self.loaded[key]
        return filled(trust)

    def _listed_keys(self) -> list[str]:
        listed = getattr(self.parent.parent, "instance", None)
        if not getattr(self.parent.parent, "many", False) or not isinstance(listed, list | tuple | QuerySet):
            return []
        subjects = map(self.get_attribute, listed)
        return [key_of(self.topic, subject) for subject in subjects if subject is not None]
