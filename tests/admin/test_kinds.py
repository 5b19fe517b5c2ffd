"""The screens of votes, flags and authors."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Avg

from tests.core.forum import DAY, END, Forum
from tribe_trust import queries, services
from tribe_trust.admin.groups import strength
from tribe_trust.common.charts import percent
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.models import Group, Topic, Verdict
from tribe_trust.queries.hiding import past_hiding

COLUMNS = ("source", "proposition", "answer", "time")


@pytest.fixture
def posts(db):
    """A forum with two camps, where `m1` hounds an author and `m2` votes for a post of their own."""
    forum = Forum(members=90, posts=150, turnout=0.2, camps=True)
    authors = forum.authors | {f"q{n}": "victim" for n in range(40)} | {"mine": "m2"}
    rows = [*forum.rows, *(("m1", f"q{n}", "no", END + n) for n in range(40)), ("m2", "mine", "yes", END)]
    topic = services.create_topic("posts", kind="vote")
    services.record_authors(topic, {"proposition": list(authors), "source": list(authors.values())})
    services.record_opinions(topic, as_columns(COLUMNS, rows))
    services.revise()
    return topic


def test_the_pages_of_a_forum(posts, admin_client, url):
    overview = admin_client.get(url("dashboard_change", posts.pk)).text
    assert "Voters fall into two camps" in overview
    assert "Start reviewing" not in overview
    split = min(posts.results.filter(opinions__gt=0), key=lambda each: each.smaller_camp - each.larger_camp)
    page = admin_client.get(url("proposition_change", split.pk)).text
    for words in (
        f"Common ground: {percent(split.common_ground)}",
        percent(split.smaller_camp),
        percent(split.larger_camp),
        "Points: ",
    ):
        assert words in page
    assert "Your verdict" not in page

    ranked = admin_client.get(url("reputation_changelist"), {"topic": posts.pk}).context["cl"].result_list
    assert ranked[0].low == max(posts.reputations.filter(weight__gt=0).values_list("low", flat=True))
    works = admin_client.get(url("reputation_change", ranked[0].pk)).context["works"]
    assert len(works) == ranked[0].source.written.count()
    assert sum(share for *_, share in works) == pytest.approx(1)

    for kind, words in (
        ("campaign", "Its votes against them: 4"),
        ("campaign", ">victim<"),
    ):
        assert words in admin_client.get(url("group_change", posts.groups.get(kind=kind).pk)).text


def test_the_pages_of_a_trading_circle_and_a_farm(posts, admin_client, url):
    circles = {"trading": [f"m{n}" for n in range(10, 15)], "farm": [f"f{n}" for n in range(8)]}
    written = {f"{who}-{n}": who for who in circles["trading"] for n in range(10)}
    written |= {f"{who}-0": who for who in circles["farm"]}
    rows = [
        (who, post, "yes", END - 3 * DAY * (place + 7 * seat) % (100 * DAY))
        for circle in circles.values()
        for seat, who in enumerate(circle)
        for place, (post, author) in enumerate(written.items())
        if author in circle and author != who
    ]
    services.record_authors(posts, {"proposition": list(written), "source": list(written.values())})
    services.record_opinions(posts, as_columns(COLUMNS, rows))
    services.revise()
    for kind, circle in circles.items():
        group = posts.groups.get(kind=kind, members__key=circle[0])
        page = admin_client.get(url("group_change", group.pk)).text
        assert all(f">{who}<" in page for who in circle)
        assert written[re.search(r"Votes on <a [^>]*>(.*?)<", page)[1]] in circle
        assert "Misses" not in page


def test_a_vote_that_counts_for_nothing_leaves_a_post_level_with_unvoted_ones(posts):
    assert posts.results.filter(opinions__gt=0).aggregate(usual=Avg("score"))["usual"] > 0.55
    for key in ("q0", "mine"):
        assert queries.result(posts, key).score == pytest.approx(0.5)


def test_strength_in_words():
    words = [str(strength(Group(kind="ring", strength=each))[0]) for each in (1.9, 2, 3.5, 99)]
    assert words == ["Weak", "Moderate", "Strong", "Overwhelming"]


def test_the_past_shows_what_a_threshold_would_have_hidden(reports):
    past = past_hiding(reports)
    (own,) = (each for each in past.trials if each.accepted == 0.25)
    assert (past.cases, past.upheld) == (60, 30)
    assert (own.hidden, own.wrongly, own.caught) == (30, 0, 1)


def test_a_reopened_case_returns_to_the_queue_until_it_is_decided_again(reports, admin_client, url):
    services.record_verdicts(reports, {"proposition": ["harmful", "petty"], "answer": ["yes", "no"]})
    address = url("proposition_review", reports.pk)
    assert "Nothing to review" in admin_client.get(address).text
    for source in ("keen0", "keen1", "keen2"):
        services.cast(reports, source, "fine0", "yes")
    page = admin_client.get(address)
    assert (page.context["proposition"].key, "Reopened" in page.text) == ("fine0", True)
    form = {"proposition": page.context["proposition"].pk, "seen": page.context["seen"]}
    assert "Nothing to review" in admin_client.post(address, form | {"answer": "no"}, follow=True).text
    admin_client.post(address, form | {"answer": "yes"})
    assert Verdict.objects.get(proposition__key="fine0").answer == "no"


def test_the_form_sets_the_kind_and_its_settings(admin_client, url, submit):
    form = {"method": "adaptive", "options": "{}", "secret": "unknown"}
    admin_client.post(url("topic_add"), form | {"name": "likes", "kind": "vote"})
    admin_client.post(url("topic_add"), form | {"name": "abuse", "kind": "flag", "wrongly_hidden": 5})
    settings = Topic.objects.values_list("kind", "secret", "wrongly_hidden")
    assert list(settings) == [("flag", True, 0.05), ("vote", False, None)]
    services.cast("likes", "ann", "post", "yes")
    likes = queries.get_topic("likes")
    submit(
        admin_client,
        url("topic_change", likes.pk),
        form | {"kind": "choice", "answers": "yes\nno", "secret": "true"},
    )
    assert settings.get(name="likes") == ("choice", True, None)


def test_an_upload_makes_a_topic_of_a_kind_and_changes_no_other(spam, staff, url):
    def upload(client, name):
        file = SimpleUploadedFile("a.csv", b"source,proposition,answer\nann,post,yes\n")
        form = {"kind": "opinions", "opinions_new": name, "opinions_kind": "vote", "import": "", "file": file}
        return client.post(url("topic_files"), form).status_code

    adder = staff("write_for_others", "add_topic")
    assert [upload(staff("write_for_others"), "likes"), upload(adder, "spam"), upload(adder, "likes")] == [
        200,
        200,
        302,
    ]
    assert dict(Topic.objects.values_list("name", "kind")) == {"likes": "vote", "spam": "choice"}


def test_authors_are_uploaded_and_their_reputations_downloaded(spam, staff, url):
    client, address = staff("view", "write_for_others"), url("topic_files")
    file = SimpleUploadedFile("a.csv", client.get(address, {"sample": "authors"}).content)
    client.post(address, {"kind": "authors", "target": spam.pk, "import": "", "file": file})
    services.revise()
    assert spam.propositions.get(key="post-3").author.key == "rater-4"
    assert b"rater-4" in client.get(address, {"download": "authors", "of": spam.pk}).getvalue()
