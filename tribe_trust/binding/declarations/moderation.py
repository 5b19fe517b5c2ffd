"""What a binding says of its subjects: who may see them, how they read, and how the host moderates them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django.core.exceptions import FieldDoesNotExist, FieldError, ValidationError
from django.db.models import Model, Q

from tribe_trust.binding.declarations import paths
from tribe_trust.binding.declarations.paths import InvalidBinding

# The name of an attribute of the subject, or a function of the subject.
Reader = str | Callable[[Any], object]
# The values to save in the subject's fields, or a function of the subject.
Act = Mapping[str, Any] | Callable[[Any], object]


@dataclass(frozen=True, kw_only=True)
class Moderation:
    """Its fields are arguments of `bind`."""

    visible: bool | Callable[[Any], object] | None = None
    text: Reader | None = None
    link: Reader | None = None
    upheld: Q | None = None
    dismissed: Q | None = None
    hide: Act | None = None
    show: Act | None = None

    @property
    def reads_verdicts(self) -> bool:
        return self.upheld is not None or self.dismissed is not None

    @property
    def acts(self) -> bool:
        return self.hide is not None

    def check(self, subjects: type[Model] | None, kind: str | None) -> None:
        given = [name for name, value in vars(self).items() if value is not None and name != "visible"]
        if not (self.visible is None or isinstance(self.visible, bool) or callable(self.visible)):
            raise InvalidBinding("visible must be True, or a function of the user", paths.BAD_OPTION)
        if (self.hide is None) != (self.show is None):
            raise InvalidBinding("give both hide and show, so that a hiding can be undone", paths.BAD_OPTION)
        for name in given:
            if subjects is None:
                raise InvalidBinding(
                    f"{name} needs the subject's model: give subject_model", paths.BAD_OPTION
                )
            if kind != "flag" and name not in ("text", "link"):
                raise InvalidBinding(f'{name} is only for kind="flag"', paths.BAD_OPTION)
            try:
                _check_argument(name, getattr(self, name), subjects)
            except (FieldDoesNotExist, FieldError, ValidationError, TypeError, ValueError) as error:
                raise InvalidBinding(f"{name}: {error}", paths.BAD_OPTION) from None


def _check_argument(name: str, given: Any, subjects: type[Model]) -> None:
    if name in ("upheld", "dismissed"):
        if not (isinstance(given, Q) and given):
            raise ValueError(f"must be a Q object on {subjects._meta.label}")
        subjects._base_manager.filter(given)
    elif callable(given):
        return
    elif name in ("text", "link"):
        if not (isinstance(given, str) and hasattr(subjects, given.split("__")[0])):
            raise ValueError(f"must be a function, or an attribute of {subjects._meta.label}")
    elif isinstance(given, Mapping) and given:
        for field in given:
            subjects._meta.get_field(field)
    else:
        raise ValueError("must be a function, or a dict of fields and their values")


def read(reader: Reader, subject: Model) -> str:
    try:
        value = reader(subject) if callable(reader) else attrgetter(reader.replace("__", "."))(subject)
    except AttributeError:  # A path through a null key.
        return ""
    return str((value() if callable(value) else value) or "")


def carry_out(act: Act, subject: Model) -> None:
    """Fields are saved, and not updated, so that the host's own receivers hear of it."""
    if callable(act):
        act(subject)
        return
    for field, value in act.items():
        setattr(subject, field, value)
    subject.save(update_fields=list(act))
