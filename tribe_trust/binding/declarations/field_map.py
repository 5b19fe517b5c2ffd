"""A binding resolved against the host's models: which columns it reads, and what they mean."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import router
from django.db.models import (
    BooleanField,
    DateField,
    Expression,
    F,
    FloatField,
    IntegerField,
    Model,
    Q,
    QuerySet,
    Subquery,
)
from django.db.models.constants import LOOKUP_SEP

from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.declaration import Declaration
from tribe_trust.binding.declarations.evidence import Selected, evidence_columns
from tribe_trust.binding.declarations.paths import InvalidBinding, Reference, Step
from tribe_trust.common.keys import ANONYMOUS
from tribe_trust.common.people import key_prefix, parsed

if TYPE_CHECKING:
    from tribe_trust.core.kinds import Kind

YES_NO = {True: "yes", False: "no"}


class FieldMap:
    """Raises InvalidBinding where the binding does not fit. Building it runs no query."""

    def __init__(self, binding: Declaration) -> None:
        self.binding, self.topic, self.model = binding, binding.topic, binding.model
        # Every field that bears on an opinion.
        self.steps: list[Step] = []
        self.content_type: str | None = None
        self.subject = self._subject()
        self.source, self.prefix = self._source()
        # An author beyond a generic key is out of a join's reach, so it is read from the subject itself.
        self.author: F | Expression | Subquery | None = None
        self.subject_author: str | None = None
        self.author_model: type[Model] | None = None
        # Whether an author can be a source too. One with no model of its own is keyed as a source is.
        self.authors_speak, self.author_prefix = True, self.prefix
        self._find_author()
        self.time = self._time()
        self.answer, self.mapping, self.answers = self._answer()
        self.where = self._where()
        self.evidence = list(evidence_columns(binding, self._column))
        if binding.anonymous not in ("shared", "ignore"):
            raise InvalidBinding("anonymous must be 'shared' or 'ignore'", paths.BAD_OPTION)
        binding.moderation.check(self.subject.model, binding.settings.get("kind"))

    @cached_property
    def reason_labels(self) -> dict[Any, Any]:
        if not isinstance(self.binding.reason, str):
            return {}
        return dict(
            getattr(paths.walk(self.model, self.binding.reason, "reason")[-1].field, "flatchoices", ())
        )

    @property
    def author_of_subject(self) -> str | None:
        """The path from the subject to its author, where `author` leads through the subject."""
        beyond = f"{self.binding.subject}{LOOKUP_SEP}"
        if isinstance(self.author, F) and (path := self.author.name).startswith(beyond):  # type: ignore[attr-defined]
            return str(path.removeprefix(beyond))
        return self.subject_author

    @property
    def database(self) -> str:
        return router.db_for_write(self.model)

    @cached_property
    def kind(self) -> "Kind":
        from tribe_trust.core.kinds import kind_of  # NumPy must not load with the site

        return kind_of(self.binding.settings.get("kind"), self.answers or None, self.binding.scale)

    @property
    def topic_settings(self) -> dict[str, Any]:
        return {
            "kind": self.kind.name,
            "scale": self.kind.scale,
            "answers": list(self.kind.answers),
            "open_answers": False,
            "bound_to": self.model._meta.label,
            **self.binding.settings,
        }

    def content_types(self) -> frozenset[int]:
        """The ids by which a generic key names the subject's model. Empty for any other key."""
        if self.content_type is None or self.subject.model is None:
            return frozenset()
        from django.contrib.contenttypes.models import ContentType

        types = ContentType.objects.db_manager(self.database)
        return frozenset(types.get_for_model(self.subject.model, concrete).pk for concrete in (True, False))

    def about_subjects(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        """Without the rows whose generic key points to another model."""
        ids = self.content_types()
        return rows.filter(**{f"{self.content_type}__in": ids}) if ids else rows

    def counted(self) -> QuerySet[Any]:
        rows = self.model._default_manager.using(self.database).filter(self.where)
        return self.about_subjects(rows).order_by()

    def among(self, subjects: Collection[str], sources: Collection[str] | None = None) -> QuerySet[Any]:
        """The rows that count on these subjects, from these sources or from all."""
        wanted = Q((f"{self.subject.path}__in", parsed(self.subject.field, subjects)))
        if sources is not None:
            named = [key.removeprefix(self.prefix) for key in sources if key != ANONYMOUS]
            said = Q((f"{self.source.path}__in", parsed(self.source.field, named)))
            if ANONYMOUS in sources:
                said |= Q((f"{self.source.path}__isnull", True))
                if self.source.field.empty_strings_allowed and not self.source.field.is_relation:
                    said |= Q((self.source.path, ""))
            wanted &= said
        return self.counted().filter(wanted)

    def source_key(self, value: object) -> str:
        return ANONYMOUS if value is None or value == "" else f"{self.prefix}{value}"

    def _walk(self, path: object, argument: str) -> Step:
        steps = paths.walk(self.model, path, argument)
        self.steps += [step for step in steps if not step.is_generic]
        return steps[-1]

    def _subject(self) -> Reference:
        given = self.binding.subject_type
        target = None if given is None else paths.model_named(given, "subject_model")
        step = self._walk(self.binding.subject, "subject")
        if step.is_generic:
            if target is None:
                raise InvalidBinding(f"subject: {step.path!r} is a generic key, so give subject_model too")
            kind, step = step.beside(step.field.ct_field), step.beside(step.field.fk_field)
            self.steps += [kind, step]
            self.content_type = kind.path
        return paths.reference(step, target, "subject")

    def _source(self) -> tuple[Reference, str]:
        given = self.binding.source_type
        target = None if given is None else paths.model_named(given, "source_model")
        step = self._walk(self.binding.source, "source")
        source = paths.reference(step, target, "source")
        # The prefix keeps text that a visitor typed from passing for a user's key.
        if source.model is None:
            return source, f"{step.model._meta.label_lower}.{step.field.name}:"
        return source, key_prefix(source.model)

    def _find_author(self) -> None:
        given, beyond = self.binding.author, f"{self.binding.subject}{LOOKUP_SEP}"
        if given is None:
            return
        named = self.binding.author_type
        model = None if named is None else paths.model_named(named, "author_model")
        if isinstance(given, Expression | Subquery):
            self.author = given
            self._note(given)
        elif self.content_type and self.subject.model and str(given).startswith(beyond):
            step = paths.walk(self.subject.model, given.removeprefix(beyond), "author")[-1]
            author = paths.reference(step, model, "author")
            self.subject_author, model = author.path, author.model
        else:
            author = paths.reference(self._walk(given, "author"), model, "author")
            self.author, model = F(author.path), author.model
        if model:
            self.author_model, self.author_prefix = model, key_prefix(model)
            self.authors_speak = self.source.model is None or self.author_prefix == self.prefix

    def _time(self) -> str | None:
        if self.binding.time is None:
            return None
        step = self._walk(self.binding.time, "time")
        if not isinstance(step.field, DateField | IntegerField | FloatField):
            raise InvalidBinding(
                f"time: {step.path!r} holds neither dates nor seconds since 1970", paths.BAD_TIME
            )
        return step.path

    def _answer(self) -> tuple[F | Expression, Mapping[Any, Any] | None, list[str]]:
        """The column, the meaning of its values if they are not the answers themselves, and the answers."""
        answer, given, field = self.binding.answer, self.binding.answers, None
        column: F | Expression
        if isinstance(answer, Expression):
            column = answer
            self._note(answer)
        else:
            step = self._walk(answer, "answer")
            column, field = F(step.path), step.field
            if step.is_generic:
                raise InvalidBinding(f"answer: {step.path!r} is a generic key")
        if self.binding.scale is not None:
            if not (given is None or isinstance(given, Mapping)):
                raise InvalidBinding("give a scale or a list of answers, not both", paths.BAD_ANSWERS)
            return column, given, []
        if given is None and isinstance(field, BooleanField):
            given = YES_NO
        elif given is None:
            given = [value for value, _ in getattr(field, "flatchoices", ()) if value not in (None, "")]
        if not given and self.binding.answers is None and "kind" in self.binding.settings:
            given = list(YES_NO.values())
        if not given or isinstance(given, str) or not isinstance(given, Collection):
            raise InvalidBinding("give scale=(low, high) for ratings, or answers=[...]", paths.BAD_ANSWERS)
        if isinstance(given, Mapping):
            return column, given, list(dict.fromkeys(map(answer_text, given.values())))
        return column, None, list(dict.fromkeys(map(answer_text, given)))

    def _where(self) -> Q:
        where = self.binding.where
        if not (where is None or isinstance(where, Q)):
            raise InvalidBinding("where must be a Q object", paths.BAD_WHERE)
        self._note(where)
        return where or Q()

    def _column(self, given: object, argument: str) -> Selected:
        if isinstance(given, F | Expression | Subquery):
            self._note(given)
            return given
        if (step := self._walk(given, argument)).is_generic:
            raise InvalidBinding(f"{argument}: {step.path!r} is a generic key")
        return F(step.path)

    def _note(self, expression: object) -> None:
        for path in paths.paths_in(expression):
            self.steps += paths.steps_along(self.model, path)


def answer_text(value: object) -> str:
    return YES_NO[value] if isinstance(value, bool) else str(value)
