"""System checks for bindings. They need no database."""

import math
from collections.abc import Iterator
from typing import Any

from django.core.checks import CheckMessage, Error, Warning, register
from django.core.exceptions import FieldError, ValidationError
from django.db import router
from django.db.models import Value

from tribe_trust.binding import paths
from tribe_trust.binding.paths import Miswired
from tribe_trust.binding.reading import answer_of
from tribe_trust.binding.registry import DECLARED, Declared, declared_for
from tribe_trust.binding.wiring import Wiring
from tribe_trust.common import limits
from tribe_trust.common.keys import key_fault
from tribe_trust.exceptions import InvalidInput
from tribe_trust.models import Topic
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
            _check_query(binding.wiring)
            _check_answers(binding.wiring)
            _check_kind(binding.wiring)
        except Miswired as error:
            messages.append(Error(str(error), obj=name, id=error.check))
        else:
            messages += [Warning(text, obj=name, id=check) for check, text in _doubts(binding.wiring)]
    return messages


def _check_topic(binding: Declared) -> None:
    name, settings = binding.topic, binding.settings
    if not isinstance(name, str) or key_fault(name) or "/" in name or name in (".", ".."):
        raise Miswired("topic must be a name that fits in a URL, without a slash", paths.BAD_OPTION)
    if declared_for(name) is not binding:
        raise Miswired("The topic is bound twice. Each binding needs its own.", paths.DUPLICATE)
    method = settings.get("method", Topic.Method.ADAPTIVE)
    if method not in Topic.Method.values:
        raise Miswired(f"method must be one of {', '.join(Topic.Method.values)}", paths.BAD_OPTION)
    if not isinstance(settings.get("public", False), bool) or not isinstance(
        settings.get("options", {}), dict
    ):
        raise Miswired("public must be True or False, and options a dict", paths.BAD_OPTION)
    if settings.get("options"):
        from tribe_trust.core.methods import named_method

        try:
            named_method(method, settings["options"])
        except InvalidInput as error:
            raise Miswired(f"options: {error}", paths.BAD_OPTION) from None


def _check_query(wiring: Wiring) -> None:
    rows = wiring.model._default_manager.all()
    for argument, check, build in (
        ("where", paths.BAD_WHERE, lambda: rows.filter(wiring.where)),
        ("answer", paths.BAD_PATH, lambda: rows.values_list(wiring.answer)),
        ("author", paths.BAD_PATH, lambda: rows.values_list(wiring.author or "pk")),
    ):
        try:
            build()
        except (FieldError, ValidationError, TypeError, ValueError) as error:
            raise Miswired(f"{argument}: {error}", check) from None
    for step in wiring.steps:
        if step.route and router.db_for_write(step.model) != wiring.database and not step.field.primary_key:
            raise Miswired(f"{step.path!r} is in another database than {wiring.model._meta.label}")


def _check_answers(wiring: Wiring) -> None:
    if (scale := wiring.binding.scale) is not None:
        numbers = isinstance(scale, tuple | list) and all(isinstance(end, int | float) for end in scale)
        if not (numbers and len(scale) == 2 and scale[0] < scale[1] and math.isfinite(scale[1] - scale[0])):
            raise Miswired("scale must be two numbers, from low to high", paths.BAD_ANSWERS)
    if len(wiring.answers) > limits.ANSWERS:
        raise Miswired(f"A topic has at most {limits.ANSWERS} answers", paths.BAD_ANSWERS)
    for answer in wiring.answers:
        if fault := key_fault(answer):
            raise Miswired(f"answers: an answer {fault}", paths.BAD_ANSWERS)
    try:
        for value in (wiring.mapping or {}).values():
            answer_of(wiring, value)
    except ValueError as error:
        raise Miswired(f"answers: {error}", paths.BAD_ANSWERS) from None


def _check_kind(wiring: Wiring) -> None:
    """It loads NumPy, so only a binding that needs it pays for that."""
    if wiring.binding.settings.keys() & {"kind", "secret", "wrongly_hidden"}:
        try:
            apply_settings(Topic(), wiring.topic_settings)
        except InvalidInput as error:
            raise Miswired(str(error), paths.BAD_OPTION) from None


def _doubts(wiring: Wiring) -> Iterator[tuple[str, str]]:
    """What works, but can hardly be meant."""
    constant = isinstance(wiring.answer, Value) and bool(wiring.answers)
    if "kind" not in wiring.binding.settings and (constant or len(wiring.answers) == 1):
        yield (
            ONE_SIDED,
            "Every row gives the same answer, so as a choice every subject would be certain. "
            'Pass kind="vote" for likes, or kind="flag" for reports, with "yes" as the answer.',
        )
    if isinstance(wiring.binding.answer, str):
        field = paths.walk(wiring.model, wiring.binding.answer, "answer")[-1].field
        for value in wiring.mapping or ():
            if not _can_hold(field, value):
                yield UNMATCHED, f"answers: {field.name} never holds {value!r}, so no row gets that answer."
        for value, _ in getattr(field, "flatchoices", ()) if wiring.mapping is None else ():
            try:
                answer_of(wiring, value)
            except ValueError as error:
                yield UNMATCHED, f"Rows with one of the choices of {field.name} are left out: {error}."
    first = paths.walk(wiring.model, wiring.binding.subject, "subject")[0]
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
