"""The bindings declared in this process."""

from functools import cached_property

from django.db.models import Model

from tribe_trust.binding.declarations.declaration import Declaration
from tribe_trust.binding.declarations.field_map import FieldMap


class Declared(Declaration):
    """Its fields are looked up on first use, since the host's models may still be loading."""

    @cached_property
    def field_map(self) -> FieldMap:
        return FieldMap(self)

    @property
    def subject_model(self) -> type[Model] | None:
        """None where the subjects are bare keys."""
        return self.field_map.subject.model


DECLARED: list[Declared] = []


def declared_for(topic: str) -> Declared | None:
    return next((each for each in DECLARED if each.topic == topic), None)


def in_force() -> list[Declared]:
    """One for each topic. A second one for the same topic is left to the system checks."""
    return [each for each in DECLARED if declared_for(each.topic) is each]
