"""Which of the host's models bear on a binding, and through which fields."""

from dataclasses import dataclass, field

from django.apps import apps
from django.db.models import CASCADE, PROTECT, RESTRICT, Model

from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.declarations.paths import is_plain


@dataclass
class Watch:
    """A model that the bound model reaches by `route`. The bound model's own route is empty."""

    route: str
    model: type[Model]
    # The attribute names of the columns that matter.
    columns: set[str] = field(default_factory=set)
    # Whether a new object, or a deleted one, can change rows that get no signal of their own.
    creates: bool = False
    deletes: bool = False

    def concerns(self, saved: frozenset[str] | None) -> bool:
        """Whether a save with these `update_fields` can matter."""
        return saved is None or any(name in self.columns or f"{name}_id" in self.columns for name in saved)


def watches(field_map: FieldMap) -> list[Watch]:
    found = {"": Watch("", field_map.model)}
    if not is_plain(field_map.model._default_manager):
        found[""].columns.update(each.attname for each in field_map.model._meta.concrete_fields)
    for step in field_map.steps:
        if step.field.concrete and not step.field.many_to_many:
            if not step.field.primary_key:
                found.setdefault(step.route, Watch(step.route, step.model)).columns.add(step.field.attname)
            if step.field.is_relation and step.field.remote_field.on_delete not in (
                CASCADE,
                PROTECT,
                RESTRICT,
            ):
                found.setdefault(step.path, Watch(step.path, step.field.related_model)).deletes = True
        elif step.field.auto_created and not step.field.many_to_many:
            watch = found.setdefault(step.path, Watch(step.path, step.field.related_model))
            watch.columns.add(step.field.field.attname)
            watch.creates = watch.deletes = True
    return list(found.values())


def senders(model: type[Model]) -> list[type[Model]]:
    """A signal names the class that was saved, which may be a proxy, a child or a parent."""
    concrete = model._meta.concrete_model or model
    return [
        each
        for each in apps.get_models(include_auto_created=True)
        if issubclass(each, concrete) or issubclass(concrete, each._meta.concrete_model or each)
    ]


def primary_key(model: type[Model], instance: Model) -> object:
    """A child model may have a primary key of its own. One that the database is to make is not known yet."""
    pk = getattr(instance, model._meta.pk.attname, instance.pk)
    return None if hasattr(pk, "resolve_expression") else pk
