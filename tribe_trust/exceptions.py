"""Errors that callers can catch. Free of Django, so that the maths can raise them."""

from collections.abc import Iterable
from typing import NamedTuple

SHOWN_PROBLEMS = 20


class TrustError(Exception):
    """The base of every error raised by either app."""


class InvalidInput(TrustError, ValueError):
    """Input was refused and nothing was written. `field` names the argument or column at fault."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Problem(NamedTuple):
    row: int
    field: str
    cause: str


class InvalidRows(InvalidInput):
    """Rows of a table were refused. They count from 1; `unit` is "line" when they come from a file.

    `fixes` name the options of an import that would help.
    """

    def __init__(self, problems: Iterable[Problem], unit: str = "row", fixes: Iterable[str] = ()) -> None:
        self.problems = sorted(problems)
        self.unit, self.fixes = unit, list(fixes)
        lines = [f"{unit} {row}, {field}: {cause}" for row, field, cause in self.problems[:SHOWN_PROBLEMS]]
        if len(self.problems) > SHOWN_PROBLEMS:
            lines.append(f"and {len(self.problems) - SHOWN_PROBLEMS} more")
        super().__init__("\n".join([*lines, *self.fixes]), self.problems[0].field)

    def __reduce__(self) -> tuple[type, tuple[list[Problem], str, list[str]]]:
        return type(self), (self.problems, self.unit, self.fixes)


class NotFound(TrustError, LookupError):
    """A named topic, source, proposition or other record does not exist."""


class Conflict(TrustError):
    """The request is well formed, but what is stored does not allow it."""


class LooksLikeEarlier(Conflict):
    """A file may be another version of an earlier one, and must be added or replace it on purpose.

    `number` is that of the earlier import. It is None if the rows belong to no recorded import.
    """

    def __init__(self, finding: str, number: int | None) -> None:
        super().__init__(finding, number)
        self.finding, self.number = finding, number

    def __str__(self) -> str:
        if self.number is None:
            return f"{self.finding} If its rows are further ones, import it with --add."
        return (
            f"{self.finding} If it is a new version of that file, import it with "
            f"--replace-import {self.number}. If it is to count beside that file, import it with --add."
        )
