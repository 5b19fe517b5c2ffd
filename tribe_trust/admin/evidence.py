"""A group's evidence as sentences."""

from tribe_trust.admin import wording
from tribe_trust.models import Group


def sentences(group: Group) -> list[str]:
    return [f"{name}: {wording.number(value)}" for name, value in group.evidence.items()]
