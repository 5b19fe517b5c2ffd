"""What a page in a browser needs: its own votes, caching, and docs that work."""

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.authentication import SessionAuthentication

from consuasor_advice import services as advice
from tribe_trust import services
from tribe_trust.common import jobs
from tribe_trust.models import Mark

RESULTS = "topics/spam/results/"


def test_one_call_gives_results_with_my_votes(spam, member, votes):
    keys = [f"p{number:02}" for number in range(50)]
    votes("spam", **{key: ["yes"] for key in keys})
    for key in keys[:3]:
        services.cast(spam, member.user, key, "no")
    services.withdraw(spam, member.user, keys[1])
    counts = []
    for asked in (keys[:1], keys):
        with CaptureQueriesContext(connection) as made:
            rows = member.read(RESULTS, proposition=asked, mine="true")["results"]
        counts.append(len(made))
    assert [row["my_opinion"] and row["my_opinion"]["answer"] for row in rows] == ["no", None, "no"] + [
        None
    ] * 47
    assert counts[0] == counts[1]
    assert member.read(f"{RESULTS}p00/", mine="true")["my_opinion"] == member.read(
        "topics/spam/my-opinions/p00/"
    )
    assert "my_opinion" not in member.read(f"{RESULTS}p00/")


@pytest.mark.parametrize("path", [RESULTS, f"{RESULTS}busy/"])
def test_a_result_is_not_sent_again_until_it_changes(spam, member, votes, path):
    first = member.get(path)
    known = {"If-None-Match": first["ETag"]}
    again = member.get(path, headers=known)
    assert (again.status_code, again.content, again["Cache-Control"]) == (304, b"", "private, no-cache")
    services.cast(spam, "ann", "quiet", "no")
    jobs.drain()
    hidden = member.get(f"{RESULTS}quiet/")["ETag"]
    votes("spam", busy=["no"] * 8, quiet=["no"])
    assert member.get(path, headers=known).status_code == 200
    assert member.get(f"{RESULTS}quiet/")["ETag"] == hidden


def test_only_what_a_stranger_is_shown_may_be_shared(spam, stranger, boss):
    assert "no-store" in stranger.get(RESULTS)["Cache-Control"]
    services.configure_topic(spam, public=True)
    shared = stranger.get(RESULTS)
    assert shared["Cache-Control"] == "public, max-age=10"
    assert {"Authorization", "Cookie"} <= set(shared["Vary"].split(", "))
    assert not shared.cookies
    assert "private" in boss.get(RESULTS)["Cache-Control"]
    assert stranger.get(RESULTS, {"mine": "true"}).status_code == 403


def test_a_cached_reply_is_replaced_when_the_scores_catch_up(spam, member):
    Mark.objects.create(job="refit", target=spam.pk, created=0, due=0)
    behind = member.get(RESULTS)
    Mark.objects.all().delete()
    again = member.get(RESULTS, headers={"If-None-Match": behind["ETag"]})
    assert (behind["Scores-Stale"], again.status_code, "Scores-Stale" in again) == ("true", 200, False)


class ByKey(SessionAuthentication):
    def authenticate(self, request):
        return request.headers.get("X-Key") and (User.objects.get(username=request.headers["X-Key"]), None)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REST_FRAMEWORK", {"DEFAULT_AUTHENTICATION_CLASSES": [f"{__name__}.ByKey"]}),
        ("AUTHENTICATION_BACKENDS", ["django.contrib.auth.backends.RemoteUserBackend"]),
    ],
)
def test_nothing_is_shared_where_members_sign_in_by_another_header(spam, stranger, settings, name, value):
    services.configure_topic(spam, public=True)
    setattr(settings, name, value)
    assert stranger.get(RESULTS)["Cache-Control"] == "private, no-cache"


def test_the_docs_pages_link_to_each_other_and_to_the_sign_in(stranger, member, settings):
    settings.LOGIN_URL = "/enter/"
    refused = stranger.get("docs/")
    assert refused.status_code == 403
    assert 'href="/enter/?next=%2Fapi%2Ftrust%2Fv1%2Fdocs%2F"' in refused.text
    assert 'href="/api/advice/v1/docs/"' in member.get("docs/").text
    assert 'href="/api/trust/v1/docs/"' in member.get("/api/advice/v1/docs/").text
    assert "`GET csrf/`" in member.read("schema/")["info"]["description"]


@pytest.mark.parametrize("app", ["trust", "advice"])
def test_every_example_open_to_a_member_works(spam, member, app):
    advice.advise(advice.save_domain("gym"), adviser="ann", advisee=member.user, goal="strong", plan="lift")
    schema = member.read(f"/api/{app}/v1/schema/")
    statuses = {}
    for method in ("put", "post", "get", "delete"):
        for path, methods in schema["paths"].items():
            if method not in methods or "It needs the permission" in methods[method].get("description", ""):
                continue
            operation, given = methods[method], {"path": {}, "query": {}}
            for each in operation.get("parameters", ()):
                if each.get("required"):
                    given[each["in"]][each["name"]] = each["example"]
            if body := operation.get("requestBody"):
                name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                given["query"] = schema["components"]["schemas"][name]["example"]
            address = f"/api/{app}/v1{path.format(**given['path'])}"
            statuses[method, path] = getattr(member, method)(address, given["query"] or None).status_code
    assert len(statuses) >= 6
    assert {call: status for call, status in statuses.items() if status >= 300} == {}
