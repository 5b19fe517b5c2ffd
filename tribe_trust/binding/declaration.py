"""Declares that a host model holds a topic's opinions. Nothing here touches the database."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from django.apps import apps
from django.db.models import Expression, Model, Q, QuerySet

from tribe_trust.binding.paths import Miswired, model_named
from tribe_trust.binding.wiring import Wiring

if TYPE_CHECKING:
    from tribe_trust.binding.syncing import Synced

M = TypeVar("M", bound=Model)
ModelName = type[Model] | str


@dataclass(frozen=True, kw_only=True)
class Binding:
    """What `bind` returns. Its fields are `bind`'s arguments."""

    host: ModelName
    topic: str
    source: str
    subject: str
    answer: str | Expression
    scale: Sequence[float] | None
    answers: Sequence[str] | Mapping[Any, Any] | None
    where: Q | None
    time: str | None
    author: str | None
    anonymous: str
    subject_type: ModelName | None
    source_type: ModelName | None
    settings: Mapping[str, Any]

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self)

    @property
    def model(self) -> type[Model]:
        return model_named(self.host, "model")

    @property
    def subject_model(self) -> type[Model] | None:
        """None where the subjects are bare keys."""
        return self.wiring.subject.model

    def annotate(self, queryset: QuerySet[M], prefix: str = "trust") -> QuerySet[M]:
        """Adds `trust_score`, `trust_low` and the rest. Ordering by them puts unrated objects last."""
        from tribe_trust.binding.ranking import annotate

        return annotate(self.wiring, queryset, prefix)

    def attach(self, objects: Iterable[M], prefix: str = "trust") -> list[M]:
        """Sets `annotate`'s attributes on objects that are loaded already, from any database."""
        from tribe_trust.binding.scores import attach

        return attach(self.topic, objects, prefix)

    def top(self, queryset: QuerySet[M], count: int = 20, by: Literal["low", "score"] = "low") -> list[M]:
        """The best objects, with `annotate`'s attributes, from any database."""
        from tribe_trust.binding.ranking import top

        return top(self.wiring, queryset, count, by)

    def sync(self) -> "Synced":
        """Bring the topic in line with the host's table and revise it, as `trust_sync` does."""
        from tribe_trust.binding.syncing import sync
        from tribe_trust.services import revise

        synced = sync(self.wiring)
        revise(self.topic)
        return synced

    def unbind(self) -> None:
        """Stop following, in this process. What is stored stays."""
        from tribe_trust.binding.following import unfollow

        DECLARED[:] = [each for each in DECLARED if each is not self]
        unfollow(self)


DECLARED: list[Binding] = []


def bind(
    model: ModelName,
    *,
    topic: str,
    source: str,
    subject: str,
    answer: str | Expression,
    scale: Sequence[float] | None = None,
    answers: Sequence[str] | Mapping[Any, Any] | None = None,
    where: Q | None = None,
    time: str | None = None,
    author: str | None = None,
    anonymous: Literal["shared", "ignore"] = "shared",
    subject_model: ModelName | None = None,
    source_model: ModelName | None = None,
    **settings: Any,
) -> Binding:
    """Make the rows of `model` the opinions of `topic`. Call it in `models.py` or from `AppConfig.ready()`.

    `source`, `subject`, `answer`, `time` and `author` are field paths such as "review__user".
    `answers` lists the answers, or maps the host's values to them and leaves out rows with other values.
    `subject_model` and `source_model` say what a generic key or a plain column points to.
    The other settings are the topic's: `method`, `options` and `public`.
    """
    binding = Binding(
        host=model,
        topic=topic,
        source=source,
        subject=subject,
        answer=answer,
        scale=scale,
        answers=answers,
        where=where,
        time=time,
        author=author,
        anonymous=anonymous,
        subject_type=subject_model,
        source_type=source_model,
        settings=settings,
    )
    # A module that is imported under two names declares its bindings twice.
    if binding in DECLARED:
        return DECLARED[DECLARED.index(binding)]
    DECLARED.append(binding)
    if apps.models_ready:
        activate()
    return binding


def bindings() -> list[Binding]:
    """One for each topic. A second one for the same topic is left to the system checks."""
    return [each for each in DECLARED if binding_for(each.topic) is each]


def binding_for(topic: object) -> Binding | None:
    """For a topic or its name."""
    return next((each for each in DECLARED if each.topic == str(topic)), None)


def activate() -> None:
    """Follow the bindings declared so far. It needs the site's models to be loaded."""
    if not DECLARED:
        return
    from tribe_trust.binding import checks  # noqa: F401
    from tribe_trust.binding.following import follow
    from tribe_trust.binding.reporting import logger

    for binding in bindings():
        try:
            follow(binding)
        except Miswired as error:
            logger.error("The binding of topic %r is not followed: %s", binding.topic, error)
