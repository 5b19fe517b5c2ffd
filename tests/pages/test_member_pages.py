import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.template import Context, Template
from django.test.utils import CaptureQueriesContext

from tribe_trust import queries, services
from tribe_trust.models import Appeal, CaseAppeal, Group, Source
from tribe_trust.queries.weighing import RECENT_OPINIONS, Weighed

API = "/api/trust/v1"


def test_only_the_account_of_scores_is_public(client, db):
    assert client.get("/trust/scores/").status_code == client.get(f"{API}/scoring/").status_code == 200
    for path in ("", "notices/", "appeal/reports/", "appeal/reports/a/"):
        assert client.get(f"/trust/{path}").status_code == 302


def test_an_author_cannot_tell_that_they_were_reported(author, client):
    def seen():
        data = client.get(f"{API}/me/data/").json() | {"key": None}
        rest = [client.get(f"{API}/{path}/").json() for path in ("me/standing", "me/notices", "me/trust")]
        tier = client.get(f"{API}/topics/reports/my-tier/").json()
        return (
            data,
            rest,
            tier,
            client.get("/trust/").text,
            client.get("/trust/appeal/reports/a/").status_code,
        )

    reported = seen()
    client.force_login(User.objects.create(username="other"))
    assert seen() == reported


def test_a_banned_member_reads_the_message_and_never_the_note(author, client, admin_client):
    page = f"/admin/tribe_trust/source/{Source.objects.get(key=f'user:{author.pk}').pk}/change/"
    form = {"act": "ban", "reason": "Ring of 12", "message": "<i>Calm down</i>", "days": 3}
    admin_client.post(page, form | {"seen": admin_client.get(page).context["seen"]})
    assert ", the ban ends." in admin_client.get(page).text
    for path in ("/trust/notices/", f"{API}/me/notices/", f"{API}/me/data/"):
        text = client.get(path).text
        assert ("Calm down" in text, "Ring of" in text) == (True, False)
    assert "&lt;i&gt;Calm" in client.get("/trust/notices/").text
    assert ", your account is banned" in client.get("/trust/").text
    assert client.post("/trust/appeal/reports/", {"message": "Sorry"}).status_code == 302
    services.accept_appeal(Appeal.objects.get(), by="mod", reason="Welcome back")
    assert "Welcome back" in client.get("/trust/notices/").text
    assert client.get(f"{API}/me/standing/").json()["topics"][0]["banned"] is False


@pytest.mark.parametrize("message", ["", " ", "a\0", "x" * 2001], ids=len)
def test_a_bad_appeal_is_refused(author, client, message):
    services.settle("reports", "a", "yes")
    assert client.post("/trust/appeal/reports/a/", {"message": message}).status_code == 400
    assert client.post("/trust/appeal/reports/", {"message": "No grounds"}).status_code == 400
    for path in ("reports/b", "reports/%00", "none/a"):
        assert client.post(f"/trust/appeal/{path}/", {"message": "Please"}).status_code == 404
    assert not CaseAppeal.objects.exists()


def test_an_author_appeals_by_rest(author, client):
    def appeal(**body):
        return client.put(
            f"{API}/topics/reports/my-appeal/", {"message": "Please", **body}, "application/json"
        )

    assert appeal().status_code == 409
    services.settle("reports", "a", "yes")
    assert (appeal().json()["proposition"], appeal(proposition="b").status_code) == ("a", 409)
    [notice] = client.get(f"{API}/me/notices/").json()["results"]
    assert (notice["kind"], notice["proposition"], notice["appealable"]) == ("hidden", "a", True)
    assert client.get(f"{API}/topics/reports/my-appeal/").json()["status"] == "open"
    assert "<strong>Waiting</strong>" in client.get("/trust/").text


def test_the_pages_speak_german(author, client, settings):
    settings.LANGUAGE_CODE = "de"
    services.cast("reports", author, "c", "yes")
    services.settle("reports", "a", "yes")
    services.revise()
    assert "Für die nächste Stufe, „Noch nicht bewährt“" in client.get("/trust/").text
    assert "Gemeldet wurde er als: Spam." in client.get("/trust/notices/").text


def test_queries_do_not_grow_with_notices_or_topics(author, client, admin_client):
    def grow(numbers):
        for number in numbers:
            services.add_propositions("reports", [f"p{number}"], author=author)
            services.settle("reports", f"p{number}", "yes")
            services.report("reports", f"reporter{number}", "p0", reason="Spam")
            services.appeal_case("reports", author, f"p{number}", "Please")
            services.cast(services.create_topic(f"t{number}", kind="vote"), author, "p", "yes")
        services.revise()
        with CaptureQueriesContext(connection) as made:
            for path in ("/trust/", "/trust/notices/", "/trust/appeal/reports/p0/", f"{API}/me/standing/"):
                assert client.get(path).status_code == 200
            for path in (
                "caseappeal",
                f"caseappeal/{CaseAppeal.objects.earliest('id').pk}/change",
                "moderationreport",
            ):
                assert admin_client.get(f"/admin/tribe_trust/{path}/").status_code == 200
        return len(made)

    assert grow(range(2)) == grow(range(2, 8))


def test_a_case_names_its_reporters_only_to_those_who_see_votes(author, client):
    moderator = User.objects.create(username="moderator", is_staff=True)
    client.force_login(moderator)
    services.settle("reports", "b", "yes")
    for permission, named in (("settle_proposition", False), ("view_opinion", True)):
        moderator.user_permissions.add(Permission.objects.get(codename=permission))
        text = client.get(f"/admin/tribe_trust/proposition/{queries.result('reports', 'a').pk}/change/").text
        assert "&lt;b&gt;ann&#x27;s note" in text
        assert "Other cases upheld: 1 of 1" in text
        assert ("– ann" in text) == named


def test_ratings_are_reviewed_only_where_the_topic_says_so(admin_client):
    topic = services.create_topic("films", scale=(0, 10))
    services.cast(topic, "ann", "film", 5)
    services.revise()
    for reviewed in (False, True):
        services.configure_topic(topic, reviewed=reviewed)
        queue = f"/admin/tribe_trust/proposition/review/{topic.pk}/"
        assert (queue in admin_client.get("/admin/tribe_trust/dashboard/").text) == reviewed
        assert ('name="answer"' in admin_client.get(queue).text) == reviewed


def test_a_badge_says_how_many_opinions_count(db):
    services.create_topic("stars", scale=(1, 5))
    services.add_propositions("stars", ["shop"], author="owner")
    services.vouch("ann", "bob")
    badge = Template('{% load tribe_trust %}{% trust_badge "shop" "stars" %}')
    for source, expected in (
        ("ann", ", 1 opinion)"),
        ("bob", ", 2 opinions)"),
        ("owner", "2 of 3 opinions count"),
    ):
        services.cast("stars", source, "shop", 4)
        services.revise()
        assert expected in badge.render(Context())


@pytest.mark.parametrize("permissions", [["view_group"], ["view_group", "view_opinion"]], ids=len)
def test_a_rings_verdicts_need_the_permission_to_see_votes(client, db, permissions):
    evidence = {"verdicts_won": 1, "verdicts_lost": 9}
    Group.objects.create(topic=services.create_topic("t"), kind="ring", size=0, evidence=evidence)
    staff = User.objects.create(username="staff")
    staff.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client.force_login(staff)
    assert ("verdicts" in client.get(f"{API}/topics/t/groups/").text.lower()) == (
        "view_opinion" in permissions
    )


def test_a_banned_member_has_one_appeal_to_make(author, client):
    for name in ("books", "films"):
        services.cast(services.create_topic(name, kind="vote"), author, "p", "yes")
    services.revise()
    services.ban(author)
    assert client.get("/trust/").text.count("/trust/appeal/") == 1
    client.post("/trust/appeal/films/", {"message": "It was my cat"})
    assert "<strong>Waiting</strong>" in client.get("/trust/").text
    for path in ("/trust/appeal/books/", f"{API}/topics/books/my-appeal/"):
        assert "It was my cat" in client.get(path).text


def test_an_older_vote_that_was_held_back_is_one_click_further(author, client, monkeypatch):
    def weighed(topic, source_id, ids):
        return {each: Weighed(0.1, "ring") if each == oldest else Weighed(1, "") for each in ids}

    topic = services.create_topic("posts", kind="vote")
    for number in range(RECENT_OPINIONS + 1):
        services.cast(topic, author, f"p{number}", "yes")
    oldest = topic.propositions.get(key="p0").pk
    monkeypatch.setattr("tribe_trust.queries.members.weigh", weighed)
    assert 'href="?older=1"' in client.get("/trust/appeal/posts/").text
    assert "resembles a pattern" in client.get("/trust/appeal/posts/?older=1").text
    assert client.post("/trust/appeal/posts/?older=1", {"message": "Why?"}).status_code == 302
