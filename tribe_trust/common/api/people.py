"""A person's data in both apps. Either app's URLs may include these routes."""

from collections.abc import Callable, Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Protocol, cast

from django.core.files import File
from django.http import HttpResponse, HttpResponseBase
from django.urls import URLPattern, path
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.utils.encoders import JSONEncoder

from tribe_trust.common.api.base import ApiView
from tribe_trust.common.api.fields import Key, Out, Time
from tribe_trust.common.api.media import Renderer
from tribe_trust.common.api.operations import operation
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.permissions import ERASE_PERSON, EXPORT_PERSON, MODERATE
from tribe_trust.common.streaming import streamed
from tribe_trust.models import Source

TAG = "Personal data"
NOT_FOR_THEMSELVES = "Not in a member's own export."
IN_MEMORY_BYTES = 1_000_000
ROWS_AT_ONCE = 1_000


class Export(Protocol):
    def __call__(self, key: str, *, for_themselves: bool = False) -> dict[str, Any]: ...


def _records(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), **options)


class PersonOut(Out):
    """With the advice app installed, it has further lists for advice."""

    key = Key()
    standing = serializers.DictField(allow_null=True)
    banned_until = Time(allow_null=True)
    cleared_on = serializers.ListField(child=Key())
    appeals = _records()
    notices = _records()
    reports = _records()
    case_appeals = _records()
    opinions = _records()
    past_opinions = _records()
    authored = _records()
    reputation = _records()
    tiers = _records()
    trust = _records()
    trust_history = _records()
    audit_entries = _records()
    imports = _records(help_text="The files that they imported, or whose import they undid.")
    kept_for_undoing = _records(help_text="Values that are held only so that an import can be undone.")
    traits = serializers.DictField(required=False, help_text=NOT_FOR_THEMSELVES)
    opinion_traits = _records(required=False, help_text=NOT_FOR_THEMSELVES)
    identifiers = _records(required=False, help_text=NOT_FOR_THEMSELVES)
    evidence = serializers.DictField(
        required=False, help_text="Only in a member's own export: how many traits and identifiers are held."
    )


class PersonView(ApiView):
    export: Export = cast(Any, None)
    erase: Callable[[str], None] = cast(Any, None)


class MyData(PersonView):
    @operation(name="export_my_data", tag=TAG, reply=PersonOut, rate="export")
    def get(self) -> HttpResponseBase:
        """Export all that is held about me.

        Trust is rounded, as it is in my own record.
        """
        return _download(self.request, self.export(self.me, for_themselves=True))


class Person(PersonView):
    @operation(name="export_person", tag=TAG, reply=PersonOut, needs=EXPORT_PERSON)
    def get(self, key: str) -> HttpResponseBase:
        """Export all that is held about a person.

        A user's key is `user:` and their primary key.
        """
        return _download(self.request, self.export(key))

    @operation(name="erase_person", tag=TAG, needs=ERASE_PERSON)
    def delete(self, key: str) -> None:
        """Erase a person's data, and recompute the scores.

        Members cannot erase themselves, as that would wipe a bad record. Erasing a banned source lifts
        the ban, so it also needs `tribe_trust.moderate_source`.
        """
        banned = Source.objects.using(alias()).filter(key=key, banned=True)
        if not self.can(MODERATE) and banned.exists():
            raise PermissionDenied(f"Erasing lifts this source's ban, which needs {MODERATE}.")
        self.erase(key)


def routes(export: Export, erase: Callable[[str], None]) -> list[URLPattern]:
    return [
        path("me/data/", MyData.as_view(export=export), name="my-data"),
        path("people/<trust_key:key>/", Person.as_view(export=export, erase=erase), name="person"),
    ]


def _download(request: Request, held: dict[str, Any]) -> HttpResponseBase:
    """Written to a file first, so that a slow reader keeps no query open."""
    file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    for part in _json(held):
        file.write(part)
    if file.tell() <= IN_MEMORY_BYTES:
        return HttpResponse(_read(file), Renderer.media_type)
    return streamed(request, _read(file), Renderer.media_type, {"Content-Length": str(file.tell())})


def _read(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from File(file).chunks()


def _json(held: dict[str, Any]) -> Iterator[bytes]:
    """The object as JSON. A part that is an iterator is written as a list, without holding all its rows."""
    encode = JSONEncoder(separators=(",", ":")).encode
    for place, (name, part) in enumerate(held.items()):
        opening = "," if place else "{"
        yield f"{opening}{encode(name)}:".encode()
        if not isinstance(part, Iterator):
            yield encode(part).encode()
            continue
        yield b"["
        comma = ""
        while rows := list(islice(part, ROWS_AT_ONCE)):
            yield (comma + encode(rows)[1:-1]).encode()
            comma = ","
        yield b"]"
    yield b"}"
