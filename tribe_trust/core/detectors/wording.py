"""How a kind of group is put to moderators."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Wording:
    """Every text is marked for translation. `one` and `many` name a group, and may hold `%(size)d`."""

    label: str
    one: str
    many: str
    about: str
    # A sentence with `%(value)s` for each piece of evidence.
    evidence: Mapping[str, str]
    # The evidence that is a share.
    shares: tuple[str, ...] = ()
    # The evidence from which a reader of the results could tell where the members voted, and which way.
    revealing: tuple[str, ...] = ()
    # If not, it has no members, and only draws attention to a proposition.
    accuses: bool = True
    # Whether it is about the members' votes on each other's work.
    among_members: bool = False
