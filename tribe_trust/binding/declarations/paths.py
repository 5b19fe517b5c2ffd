"""Follows field paths such as "rating__content_object" through the host's models."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist, ImproperlyConfigured
from django.db import router
from django.db.models import F, Manager, Model, OuterRef, Q, QuerySet
from django.db.models.constants import LOOKUP_SEP

from tribe_trust.exceptions import TrustError

NO_MODEL, BAD_PATH, BAD_ANSWERS, BAD_TIME, BAD_WHERE, BAD_OPTION, DUPLICATE = (
    f"tribe_trust.E{number}" for number in range(101, 108)
)


class InvalidBinding(TrustError, ImproperlyConfigured):
    """A binding does not fit the host's models. `check` is the ID of the system check that says so."""

    def __init__(self, message: str, check: str = BAD_PATH) -> None:
        super().__init__(message)
        self.check = check


class Step(NamedTuple):
    """A field of `model`, which is reached from the bound model by `route`."""

    route: str
    model: type[Model]
    field: Any

    @property
    def path(self) -> str:
        return joined(self.route, self.field.name)

    @property
    def is_generic(self) -> bool:
        return hasattr(self.field, "fk_field")

    def beside(self, name: str) -> "Step":
        return self._replace(field=self.model._meta.get_field(name))


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A column that names someone or something. If there is a `model`, it holds that model's primary keys."""

    path: str
    field: Any
    model: type[Model] | None
    # Whether the database itself sees to it that the object exists.
    enforced: bool
    # The attribute that holds the value, if the bound row itself does.
    attribute: str | None


def joined(*names: str) -> str:
    return LOOKUP_SEP.join(filter(None, names))


def model_named(model: type[Model] | str, argument: str) -> type[Model]:
    try:
        found = apps.get_model(model, require_ready=False) if isinstance(model, str) else model
    except (LookupError, ValueError):
        found = None
    if not (isinstance(found, type) and issubclass(found, Model)) or found._meta.abstract:
        raise InvalidBinding(
            f"{argument}: {model!r} is not an installed model, named as 'app.Model'", NO_MODEL
        )
    if found._meta.is_composite_pk:
        raise InvalidBinding(f"{argument}: {found._meta.label} has a composite primary key", NO_MODEL)
    return found


def steps_along(model: type[Model], path: str) -> Iterator[Step]:
    """As far as the names are fields. The rest may be lookups."""
    route = ""
    for name in path.split(LOOKUP_SEP):
        try:
            step = Step(route, model, model._meta.pk if name == "pk" else model._meta.get_field(name))
        except FieldDoesNotExist:
            return
        yield step
        if step.field.related_model is None:
            return
        route, model = step.path, step.field.related_model


def walk(model: type[Model], path: object, argument: str) -> list[Step]:
    """A path that leads to one value for each row."""
    if not isinstance(path, str):
        raise InvalidBinding(f"{argument} must be a field path, such as 'review__user'")
    steps, names = list(steps_along(model, path)), path.split(LOOKUP_SEP)
    if len(steps) < len(names):
        owner = steps[-1].path if steps else model._meta.label
        raise InvalidBinding(f"{argument}: {owner} has no field {names[len(steps)]!r}")
    if any(step.field.one_to_many or step.field.many_to_many for step in steps):
        raise InvalidBinding(f"{argument}: {path!r} leads to several objects")
    return steps


def reference(step: Step, target: type[Model] | None, argument: str) -> Reference:
    """Where a path ends. `target` is the model that the site says it points to."""
    if step.is_generic:
        raise InvalidBinding(f"{argument}: {step.path!r} is a generic key, which only the subject may be")
    if (related := step.field.related_model) is None:
        itself = target is None and step.field.primary_key
        return Reference(
            path=step.path,
            field=step.field,
            model=step.model if itself else target,
            enforced=itself,
            attribute=None if step.route else step.field.attname,
        )
    if target and not issubclass(target, related._meta.concrete_model):
        raise InvalidBinding(
            f"{argument}: {step.path!r} points to {related._meta.label}, not {target._meta.label}"
        )
    related = model_named(related, argument)
    local = not step.route and step.field.concrete and step.field.target_field.primary_key
    return Reference(
        path=joined(step.path, "pk"),
        field=related._meta.pk,
        model=target or related,
        enforced=getattr(step.field, "db_constraint", True) and target in (None, related),
        attribute=step.field.attname if local else None,
    )


def paths_in(part: object) -> Iterator[str]:
    """The field paths, with their lookups, that a condition or an expression reads."""
    if isinstance(part, Q):
        for child in part.children:
            if isinstance(child, tuple):
                yield child[0]
            yield from paths_in(child[1] if isinstance(child, tuple) else child)
    elif isinstance(part, F):
        yield from () if isinstance(part, OuterRef) else (part.name,)  # type: ignore[attr-defined]
    elif hasattr(part, "get_source_expressions"):
        for source in part.get_source_expressions():
            yield from paths_in(source)


def is_plain(manager: Manager[Any]) -> bool:
    """Any other may leave out rows by any field, and differently each time."""
    return type(manager).get_queryset is Manager.get_queryset


def every(model: type[Model]) -> QuerySet[Any]:
    """All rows, whatever the default manager hides, and not from a replica that may lag."""
    return model._base_manager.using(router.db_for_write(model)).order_by()
