"""`bind`, and what it returns."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypeVar

from django.apps import apps
from django.db.models import Expression, Model, Q, QuerySet, Subquery

from tribe_trust import services
from tribe_trust.binding.changes.receivers import follow, unfollow
from tribe_trust.binding.declarations.declaration import ModelName
from tribe_trust.binding.declarations.moderation import Act, Moderation, Reader
from tribe_trust.binding.declarations.paths import InvalidBinding
from tribe_trust.binding.declarations.registry import DECLARED, Declared, in_force
from tribe_trust.binding.scores import ranking, results
from tribe_trust.binding.sync import full_sync
from tribe_trust.binding.sync.authors import name_authors
from tribe_trust.binding.sync.faults import logger
from tribe_trust.binding.sync.full_sync import Synced
from tribe_trust.binding.sync.stored_opinions import bound_topic
from tribe_trust.common.db.transactions import writer
from tribe_trust.common.keys import CLASSIFIER_PREFIX, checked_key
from tribe_trust.identifiers import SimilarText
from tribe_trust.models import Opinion, Topic

M = TypeVar("M", bound=Model)
Stored = TypeVar("Stored", bound=Hashable)
# A field path, or an expression.
Column = str | Expression | Subquery


class Binding(Declared):
    """What `bind` returns. Its fields are `bind`'s arguments."""

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        # DRF copies each field's arguments for every serializer.
        return self

    def annotate(self, queryset: QuerySet[M], prefix: str = "trust") -> QuerySet[M]:
        """Adds `trust_score`, `trust_low` and the rest. Ordering by a column puts objects without it last."""
        return ranking.annotate(self.field_map, queryset, prefix)

    def attach(self, objects: Iterable[M], prefix: str = "trust") -> list[M]:
        """Sets `annotate`'s attributes on objects that are loaded already, from any database."""
        return results.attach(self.topic, objects, prefix)

    def top(self, queryset: QuerySet[M], count: int = 20, by: str = "low", *, offset: int = 0) -> list[M]:
        """The best objects past the first `offset`, with `annotate`'s attributes, from any database."""
        return ranking.top(self.field_map, queryset, count, by, offset)

    @writer
    def report(
        self, subject: Model, *, classifier: str, reason: str = "", note: str = "", severity: float = 1
    ) -> None:
        """Report an object in a program's name, with no row in the host's table. It earns its own record."""
        topic, key = bound_topic(self.field_map), results.key_of(self.topic, subject)
        name_authors(self.field_map, topic, [key])
        source = CLASSIFIER_PREFIX + checked_key(classifier, "classifier")
        services.report(topic, source, key, reason=reason, note=note, severity=severity, by_host=True)

    def withdraw_report(self, subject: Model, *, classifier: str) -> None:
        said = Opinion.objects.filter(
            proposition__topic__name=self.topic,
            proposition__key=results.key_of(self.topic, subject),
            source__key=CLASSIFIER_PREFIX + checked_key(classifier, "classifier"),
        )
        services.withdraw_opinions(said, by_host=True)

    def sync(self) -> Synced:
        """Bring the topic in line with the host's table and revise it, as `trust_sync` does."""
        synced = full_sync.sync(self.field_map)
        services.revise(self.topic)
        return synced

    def unbind(self) -> None:
        """Stop following, in this process. What is stored stays."""
        DECLARED[:] = [each for each in DECLARED if each is not self]
        unfollow(self)


def bind(
    model: ModelName,
    *,
    topic: str,
    source: str,
    subject: str,
    answer: str | Expression,
    kind: Literal["choice", "rating", "vote", "flag"] | None = None,
    scale: Sequence[float] | None = None,
    answers: Sequence[str | int] | Mapping[Stored, str | float] | None = None,
    where: Q | None = None,
    time: str | None = None,
    author: Column | None = None,
    traits: Mapping[str, Column] | None = None,
    account_traits: Mapping[str, Column] | None = None,
    identifiers: Mapping[str, Column | SimilarText] | None = None,
    visible: bool | Callable[[Any], object] | None = None,
    text: Reader | None = None,
    link: Reader | None = None,
    reason: Column | None = None,
    note: Column | None = None,
    severity: Mapping[Any, float] | None = None,
    upheld: Q | None = None,
    dismissed: Q | None = None,
    hide: Act | None = None,
    show: Act | None = None,
    anonymous: Literal["shared", "ignore"] = "shared",
    subject_model: ModelName | None = None,
    source_model: ModelName | None = None,
    author_model: ModelName | None = None,
    method: Literal["adaptive", "tribe"] | None = None,
    options: dict[str, Any] | None = None,
    public: bool | None = None,
    secret: bool | None = None,
    wrongly_hidden: float | None = None,
    reviewed: bool | None = None,
) -> Binding:
    """Make the rows of `model` the opinions of `topic`.

    Call it in `models.py`, or in a module that `AppConfig.ready()` imports.
    `source`, `subject`, `answer`, `time` and `author` are field paths such as "review__user".
    `answers` lists the answers, or maps the host's values to them and leaves out rows with other values.
    `traits` of each opinion, `account_traits` and `identifiers` map names to paths or expressions.
    `visible` takes a user, and gives the subjects whose results they may read in the API. True is all.
    `text` and `link` are attributes or functions of the subject. For flags, `reason` and `note` are paths,
    `upheld` and `dismissed` are conditions on the subject, and `hide` and `show` change it.
    The three models say what a generic key, a plain column or an expression points to.
    `method` and the rest are the topic's; those left out can be changed in the admin.
    """
    settings = {
        "kind": kind,
        "method": method,
        "options": options,
        "public": public,
        "secret": secret,
        "wrongly_hidden": wrongly_hidden,
        "reviewed": reviewed,
    }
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
        traits=traits,
        account_traits=account_traits,
        identifiers=identifiers,
        reason=reason,
        note=note,
        severity=severity,
        moderation=Moderation(
            visible=visible, text=text, link=link, upheld=upheld, dismissed=dismissed, hide=hide, show=show
        ),
        anonymous=anonymous,
        subject_type=subject_model,
        source_type=source_model,
        author_type=author_model,
        settings={name: value for name, value in settings.items() if value is not None},
    )
    # A module that is imported under two names declares its bindings twice.
    if (earlier := binding_for(topic)) and earlier == binding:
        return earlier
    DECLARED.append(binding)
    if apps.models_ready:
        activate()
    return binding


def bindings() -> list[Binding]:
    return [each for each in in_force() if isinstance(each, Binding)]


def binding_for(topic: Topic | str) -> Binding | None:
    return next((each for each in bindings() if each.topic == str(topic)), None)


def fixed_settings(topic: Topic) -> set[str]:
    """Those that its binding declares. It would undo a change to them with the next save."""
    binding = binding_for(topic)
    meaning = {"kind", "answers", "open_answers", "scale"} if topic.bound_to else set()
    return meaning | set(binding.settings if binding else ())


def activate() -> None:
    """Follow the bindings declared so far. It needs the site's models to be loaded."""
    for binding in bindings():
        try:
            follow(binding)
        except InvalidBinding as error:
            logger.error("The binding of topic %r is not followed: %s", binding.topic, error)
