"""What differs between WSGI and ASGI servers: bodies that come in chunks, and replies that go in them."""

import re
from io import BytesIO

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.core.handlers.asgi import ASGIHandler
from django.test import AsyncRequestFactory
from django.urls import reverse

from tribe_trust import services
from tribe_trust.common import limits
from tribe_trust.common.streaming import PIECE_BYTES, streamed
from tribe_trust.models import Topic

CSRF_TOKEN = "x" * 32
HIDE = b'{"public": false}'


@pytest.fixture
def public(db):
    return services.create_topic("spam", answers=["yes", "no"], public=True)


def patch_in_chunks(client, body, kind="application/json", *, terminated=True):
    """The environment that gunicorn makes. Django's own server leaves out `wsgi.input_terminated`."""
    environ = {"wsgi.input": BytesIO(body), "wsgi.input_terminated": terminated, "CONTENT_TYPE": kind}
    return client.generic(
        "PATCH", "topics/spam/", HTTP_TRANSFER_ENCODING="chunked", content_type=None, **environ
    )


@async_to_sync
async def through_asgi(client, method, path, query="", chunks=()):
    """The status, and each piece of the reply."""
    headers = {
        "host": "testserver",
        "content-type": "application/json",
        "cookie": f"sessionid={client.cookies['sessionid'].value}; csrftoken={CSRF_TOKEN}",
        "x-csrftoken": CSRF_TOKEN,
    }
    scope = {"type": "http", "method": method, "path": path, "query_string": query.encode()}
    scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
    server = ApplicationCommunicator(ASGIHandler(), scope)
    for chunk in (*chunks, b""):
        await server.send_input({"type": "http.request", "body": chunk, "more_body": bool(chunk)})
    start, pieces = await server.receive_output(30), [await server.receive_output(30)]
    while pieces[-1].get("more_body"):
        pieces.append(await server.receive_output(30))
    await server.wait(30)
    return start["status"], [piece.get("body", b"") for piece in pieces]


def test_a_chunked_body_is_read_under_wsgi(public, boss):
    assert patch_in_chunks(boss, HIDE).json()["public"] is False


def test_a_chunked_body_that_cannot_be_used_is_refused(public, boss):
    refused = [
        patch_in_chunks(boss, HIDE, terminated=False),
        patch_in_chunks(boss, HIDE + b" " * limits.REQUEST_BYTES),
        patch_in_chunks(boss, HIDE, "text/plain"),
    ]
    assert [each.status_code for each in refused] == [411, 413, 415]
    assert Topic.objects.get().public


@pytest.mark.django_db(transaction=True)
def test_a_chunked_body_is_read_under_asgi(public, boss):
    status, _ = through_asgi(boss, "PATCH", "/api/trust/v1/topics/spam/", chunks=[HIDE[:5], HIDE[5:]])
    assert (status, Topic.objects.get().public) == (200, False)


@pytest.mark.django_db(transaction=True)
@pytest.mark.filterwarnings("error:StreamingHttpResponse must consume")
def test_downloads_go_out_in_pieces_under_asgi(public, caller):
    boss = caller(is_superuser=True, is_staff=True)
    keys = [f"{number:0200}" for number in range(5000)]
    services.record_opinions(
        public, {"source": [boss.key] * 5000, "proposition": keys, "answer": ["no"] * 5000}
    )
    files = reverse("admin:tribe_trust_topic_files"), f"download=opinions&of={public.pk}"
    for address in (files, ("/api/trust/v1/me/data/", "")):
        status, pieces = through_asgi(boss, "GET", *address)
        assert status == 200
        assert 0 < max(map(len, pieces)) < sum(map(len, pieces))
        assert set(re.findall(rb"\d{200}", b"".join(pieces))) == {key.encode() for key in keys}


def test_under_asgi_a_download_is_made_as_it_is_sent_and_closed_if_dropped():
    made = []

    def parts():
        try:
            for number in range(100):
                made.append(number)
                yield "x" * PIECE_BYTES
        finally:
            made.append("closed")

    async def read_one():
        await anext(aiter(streamed(AsyncRequestFactory().get("/"), parts(), "text/csv")))

    async_to_sync(read_one)()
    assert made == [0, "closed"]
