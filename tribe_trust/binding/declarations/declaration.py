"""What a site said to `bind`, before any of it is checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Expression, Model, Q, Subquery

from tribe_trust.binding.declarations.moderation import Moderation
from tribe_trust.binding.declarations.paths import model_named

ModelName = type[Model] | str


@dataclass(frozen=True, kw_only=True)
class Declaration:
    host: ModelName
    topic: str
    source: str
    subject: str
    answer: str | Expression
    scale: Sequence[float] | None
    answers: Sequence[str | int] | Mapping[Any, Any] | None
    where: Q | None
    time: str | None
    author: str | Expression | Subquery | None
    traits: Mapping[str, Any] | None
    account_traits: Mapping[str, Any] | None
    identifiers: Mapping[str, Any] | None
    reason: str | Expression | Subquery | None
    note: str | Expression | Subquery | None
    severity: Mapping[Any, float] | None
    anonymous: str
    subject_type: ModelName | None
    source_type: ModelName | None
    author_type: ModelName | None
    # Those of the topic's settings that were given.
    settings: Mapping[str, Any]
    # It holds functions, which differ in each process and each import.
    moderation: Moderation = field(repr=False, compare=False)

    @property
    def model(self) -> type[Model]:
        return model_named(self.host, "model")
