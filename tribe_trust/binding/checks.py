"""System checks for bindings. They need no database."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from django.core.checks import CheckMessage, Error, Warning, register
from django.core.exceptions import FieldError, ValidationError
from django.db import router
from django.db.models import Value

from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.field_map import FieldMap
from tribe_trust.binding.declarations.paths import InvalidBinding
from tribe_trust.binding.declarations.registry import DECLARED, Declared, declared_for
from tribe_trust.binding.sync.host_rows import answer_of
from tribe_trust.common import limits
from tribe_trust.common.keys import key_fault
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Topic
from tribe_trust.services.report_details import checked_severity
from tribe_trust.services.topics import apply_settings

UNMATCHED = "tribe_trust.W101"
UNINDEXED = "tribe_trust.W102"
ONE_SIDED = "tribe_trust.W103"


@register()
def check_bindings(**kwargs: Any) -> list[CheckMessage]:
    messages: list[CheckMessage] = []
    for binding in DECLARED:
        name = f"bind(topic={binding.topic!r})"
        try:
            _check_topic(binding)
            _check_query(binding.field_map)
            _check_answers(binding.field_map)
            _check_kind(binding.field_map)
            _check_reports(binding)
        except InvalidBinding as error:
            messages.append(Error(str(error), obj=name, id=error.check))
        else:
            messages += [Warning(text, obj=name, id=check) for check, text in _doubts(binding.field_map)]
    return messages


def _check_topic(binding: Declared) -> None:
    name, settings = binding.topic, binding.settings
    if not isinstance(name, str) or key_fault(name) or "/" in name or name in (".", ".."):
        raise InvalidBinding("topic must be a name that fits in a URL, without a slash", paths.BAD_OPTION)
    if declared_for(name) is not binding:
        raise InvalidBinding("The topic is bound twice. Each binding needs its own.", paths.DUPLICATE)
    method = settings.get("method", Topic.Method.ADAPTIVE)
    if method not in Topic.Method.values:
        raise InvalidBinding(f"method must be one of {', '.join(Topic.Method.values)}", paths.BAD_OPTION)
    if not isinstance(settings.get("public", False), bool) or not isinstance(
        settings.get("options", {}), dict
    ):
        raise InvalidBinding("public must be True or False, and options a dict", paths.BAD_OPTION)
    if settings.get("options"):
        from tribe_trust.core.methods import named_method

        try:
            named_method(method, settings["options"])
        except InvalidInput as error:
            raise InvalidBinding(f"options: {error}", paths.BAD_OPTION) from None


def _check_query(field_map: FieldMap) -> None:
    rows = field_map.model._default_manager.all()
    builders: list[tuple[str, str, Callable[[], object]]] = [
        ("where", paths.BAD_WHERE, lambda: rows.filter(field_map.where)),
        ("answer", paths.BAD_PATH, lambda: rows.values_list(field_map.answer)),
        ("author", paths.BAD_PATH, lambda: rows.values_list(field_map.author or "pk")),
    ]
    for each in field_map.evidence:
        builders.append((each.argument, paths.BAD_PATH, partial(rows.values_list, each.column)))
    for argument, check, build in builders:
        try:
            build()
        except (FieldError, ValidationError, TypeError, ValueError) as error:
            raise InvalidBinding(f"{argument}: {error}", check) from None
    for step in field_map.steps:
        if (
            step.route
            and router.db_for_write(step.model) != field_map.database
            and not step.field.primary_key
        ):
            raise InvalidBinding(f"{step.path!r} is in another database than {field_map.model._meta.label}")


def _check_answers(field_map: FieldMap) -> None:
    if (scale := field_map.binding.scale) is not None:
        numbers = isinstance(scale, tuple | list) and all(isinstance(end, int | float) for end in scale)
        if not (numbers and len(scale) == 2 and scale[0] < scale[1] and math.isfinite(scale[1] - scale[0])):
            raise InvalidBinding("scale must be two numbers, from low to high", paths.BAD_ANSWERS)
    if len(field_map.answers) > limits.ANSWERS:
        raise InvalidBinding(f"A topic has at most {limits.ANSWERS} answers", paths.BAD_ANSWERS)
    for answer in field_map.answers:
        if fault := key_fault(answer):
            raise InvalidBinding(f"answers: an answer {fault}", paths.BAD_ANSWERS)
    try:
        for value in (field_map.mapping or {}).values():
            answer_of(field_map, value)
    except ValueError as error:
        raise InvalidBinding(f"answers: {error}", paths.BAD_ANSWERS) from None


def _check_kind(field_map: FieldMap) -> None:
    """It loads NumPy, so only a binding that needs it pays for that."""
    if field_map.binding.settings.keys() & {"kind", "secret", "wrongly_hidden", "reviewed"}:
        try:
            apply_settings(Topic(), field_map.topic_settings)
        except InvalidInput as error:
            raise InvalidBinding(str(error), paths.BAD_OPTION) from None


def _check_reports(binding: Declared) -> None:
    given = [name for name in ("reason", "note", "severity") if getattr(binding, name) is not None]
    if given and binding.settings.get("kind") != "flag":
        raise InvalidBinding(f'{given[0]} is only for kind="flag"', paths.BAD_OPTION)
    if binding.severity is None:
        return
    if binding.reason is None or not isinstance(binding.severity, Mapping):
        raise InvalidBinding("severity must map the values of reason to numbers", paths.BAD_OPTION)
    labels = binding.field_map.reason_labels
    for reason, severity in binding.severity.items():
        if labels and reason not in labels:
            raise InvalidBinding(f"severity: reason never holds {reason!r}", paths.BAD_OPTION)
        try:
            checked_severity(severity)
        except InvalidInput as error:
            raise InvalidBinding(str(error), paths.BAD_OPTION) from None


def _doubts(field_map: FieldMap) -> Iterator[tuple[str, str]]:
    """What works, but can hardly be meant."""
    constant = isinstance(field_map.answer, Value) and bool(field_map.answers)
    if "kind" not in field_map.binding.settings and (constant or len(field_map.answers) == 1):
        yield (
            ONE_SIDED,
            "Every row gives the same answer, so as a choice every subject would be certain. "
            'Pass kind="vote" for likes, or kind="flag" for reports, with "yes" as the answer.',
        )
    if isinstance(field_map.binding.answer, str):
        field = paths.walk(field_map.model, field_map.binding.answer, "answer")[-1].field
        for value in field_map.mapping or ():
            if not _can_hold(field, value):
                yield UNMATCHED, f"answers: {field.name} never holds {value!r}, so no row gets that answer."
        for value, _ in getattr(field, "flatchoices", ()) if field_map.mapping is None else ():
            try:
                answer_of(field_map, value)
            except ValueError as error:
                yield UNMATCHED, f"Rows with one of the choices of {field.name} are left out: {error}."
    first = paths.walk(field_map.model, field_map.binding.subject, "subject")[0]
    first = first.beside(first.field.fk_field) if first.is_generic else first
    if first.field.concrete and not _indexed(first.field):
        yield (
            UNINDEXED,
            f"{first.field} has no index, so each save and each batch of trust_sync scans the table.",
        )


def _can_hold(field: Any, value: object) -> bool:
    try:
        return not field.concrete or bool(field.to_python(value) == value)
    except ValidationError:
        return False


def _indexed(field: Any) -> bool:
    options = field.model._meta
    groups = [getattr(each, "fields", ()) for each in (*options.indexes, *options.constraints)]
    named = {name.lstrip("-") for group in (*groups, *options.unique_together) for name in group}
    return bool(field.db_index or field.unique or named & {field.name, field.attname})
