"""Counts the queries of each admin page and member page, and times it, on a small site and a large one.

python -m benchmarks.admin_pages [--database postgres|sqlite] [--small 10000] [--large 1000000]
"""

import argparse
import io
import re
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from django.db import connections
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.harness import analyse, site, skewed_votes, use_new_database
from benchmarks.timing import seconds

RING, ADVISERS, PLANS, GOALS = 12, 8, 30, 5
MOST_QUERIES, MOST_RATIO = 25, 3
DAY = 24 * 3600
MEMBER_PAGES = {
    "my standing": "/trust/",
    "my notices": "/trust/notices/",
    "appeal a weight": "/trust/appeal/posts/",
    "appeal a hidden item": "/trust/appeal/reports/p0/",
    "how scores are calculated": "/trust/scores/",
}


def fill_topic(size: int) -> None:
    """Everything grows with `size`: propositions, sources, verdicts, and what the busiest of them hold."""
    from tribe_trust import services
    from tribe_trust.models import Group, Source

    opinions, verdicts = skewed_votes(size * 9 // 10, seed=0)
    rng, propositions = np.random.default_rng(0), sorted(set(opinions["proposition"]))
    for proposition in rng.choice(propositions, size // 10 // RING, replace=False).tolist():
        opinions["source"] += [f"ring{member}" for member in range(RING)]
        opinions["proposition"] += [proposition] * RING
        opinions["answer"] += [str(rng.choice(["yes", "no"]))] * RING
    opinions["time"] = (time.time() - 1e7 * rng.random(len(opinions["source"]))).tolist()
    topic = services.create_topic("votes", answers=["yes", "no"])
    services.record_opinions("votes", opinions)
    services.revise("votes")
    # These come later, so that some answers flip.
    services.record_verdicts("votes", verdicts)
    services.ban("s3")
    # Everyone shares a carrier, and a device with two others.
    keys = sorted(set(opinions["source"]))
    devices = [f"device:{number // 3}" for number in range(len(keys))]
    services.record_identifiers({"source": keys * 2, "identifier": devices + ["address:1"] * len(keys)})
    services.mark_fake("s5")
    services.mark_genuine("s6", "s7")
    services.revise("votes")
    services.appeal("votes", "s3", "I voted in good faith.")
    # Stored by hand, so that the same page is timed at any size, whatever the method finds.
    members = Source.objects.filter(key__startswith="ring").order_by("id")
    Group.objects.create(topic=topic, kind="ring", size=RING).members.set(members)


def fill_forum(size: int) -> None:
    """The same rows serve as votes on posts that have authors, and as reports. The member writes most."""
    from django.contrib.auth.models import User

    from tribe_trust import services
    from tribe_trust.common.people import person_key

    member = person_key(User.objects.create(username="member"))
    opinions, verdicts = skewed_votes(size, seed=1)
    rng, posts = np.random.default_rng(0), sorted(set(opinions["proposition"]))
    opinions["source"] = [member if key == "s0" else key for key in opinions["source"]]
    authors = [member if each == 1 else f"s{each % len(posts)}" for each in rng.zipf(1.5, len(posts))]
    written = {"proposition": posts, "source": [member, *authors[1:]]}
    services.create_topic("posts", kind="vote")
    services.record_authors("posts", written)
    services.record_opinions("posts", opinions)
    # Each case is reported within a day, at some time in the last year. Some are decided the day after.
    opened = dict(zip(posts, time.time() - DAY * rng.uniform(2, 365, len(posts)), strict=True))
    times = [opened[each] + DAY * rng.random() for each in opinions["proposition"]]
    decided = [opened[each] + 2 * DAY for each in verdicts["proposition"]]
    services.create_topic("reports", kind="flag", wrongly_hidden=0.1)
    services.record_opinions("reports", opinions | {"answer": ["yes"] * len(times), "time": times})
    services.record_authors("reports", written)
    services.record_verdicts("reports", verdicts | {"time": decided})
    services.report("reports", "s1", posts[0], reason="Spam", note="A phone number")
    services.settle("reports", posts[0], "yes")
    for topic in ("posts", "reports"):
        services.revise(topic)
    services.appeal_case("reports", member, posts[0], "It is my shop's number.")


def fill_domain(size: int) -> None:
    from consuasor_advice import services

    rng = np.random.default_rng(0)

    def draw(prefix: str, count: int) -> list[str]:
        return [f"{prefix}{each}" for each in rng.integers(count, size=size).tolist()]

    def mostly(kept: list[str], earlier: list[str]) -> list[str]:
        return np.where((rng.random(size) < 0.7) & (np.array(earlier) != "-"), kept, "-").tolist()

    terms = [f"plan{each}" for each in range(PLANS)]
    services.save_ontology(
        "actions", {"term": terms, "parent": ["", *(terms[each // 3] for each in range(PLANS - 1))]}
    )
    services.set_overrides("actions", {"term": ["plan1"], "other": ["plan2"], "value": [0.9]})
    services.save_domain("coaching", actions="actions")
    table = {
        "adviser": draw("user:", ADVISERS),
        "advisee": draw("advisee", size // 20),
        "goal": draw("goal", GOALS),
        "plan": draw("plan", PLANS),
        "time": (time.time() - 1e7 * rng.random(size)).tolist(),
    }
    table["committed"] = mostly(table["plan"], table["plan"])
    table["executed"] = mostly(table["plan"], table["committed"])
    table["outcome"] = mostly(table["goal"], table["executed"])
    services.record_experiences("coaching", table)
    # A user's key, a source and a promise each cost their page a query.
    services.link_adviser("coaching", "user:0", "user:0")
    services.set_promise("coaching", "user:0", "goal0", {"goal0": 0.5})
    services.catch_up()


def fill_imports() -> None:
    from consuasor_advice.exchange.tables import import_experiences
    from tribe_trust.exchange.statements import import_statements

    import_statements(io.BytesIO(b"source,proposition,answer\ns1,p1,yes"), "votes")
    import_experiences(io.BytesIO(b"id,adviser,advisee,goal,plan\n1,user:0,advisee0,goal0,plan1"), "coaching")


def fill(size: int) -> None:
    from tribe_trust.common import jobs

    with jobs.postponed():
        fill_topic(size)
        fill_forum(size // 4)
        fill_domain(max(size // 10, 300))
        fill_imports()


def pages() -> dict[str, str]:
    """Every page by name. Where there is a choice, it is that of the row with most behind it."""
    from consuasor_advice.models import Adviser, Domain
    from tribe_trust.models import Appeal, AuditEntry, CaseAppeal, Result, Topic

    topic, domain = Topic.objects.get(name="votes"), Domain.objects.get(name="coaching")
    results = Result.objects.filter(topic=topic).order_by("-opinions")
    busiest = topic.source_scores.order_by("-opinions")[0].source_id
    ring = topic.groups.latest("id")
    posts, reports = (Topic.objects.get(name=name) for name in ("posts", "reports"))
    case_appeal = CaseAppeal.objects.get(proposition__topic=reports)
    imported = AuditEntry.objects.filter(proposition__topic=topic).earliest("id")
    adviser = Adviser.objects.get(domain=domain, key="user:0")
    offer = urlencode({"adviser": adviser.key, "advisee": "advisee0", "goal": "goal0", "plan": "plan1"})
    trust = {
        "dashboard": "dashboard/",
        "overview": f"dashboard/{topic.pk}/change/",
        "review queue": f"proposition/review/{topic.pk}/",
        "accounts to check": f"source/check/{topic.pk}/",
        "risk": f"source/risk/{topic.pk}/",
        "propositions": "proposition/",
        "propositions of a topic": f"proposition/?topic={topic.pk}",
        "contested propositions": f"proposition/?topic={topic.pk}&status=contested",
        "flipped propositions": f"proposition/?topic={topic.pk}&status=flipped",
        "proposition search": "proposition/?q=p42",
        "typical proposition": f"proposition/{results[results.count() // 2].pk}/change/",
        "busiest proposition": f"proposition/{results[0].pk}/change/",
        "sources": "source/",
        "least trusted sources": f"source/?topic={topic.pk}",
        "banned sources": "source/?standing=banned",
        "source search": "source/?q=s42",
        "busiest source": f"source/{busiest}/change/",
        "ring member": f"source/{ring.members.earliest('pk').pk}/change/",
        "suspect groups": "group/",
        "ring": f"group/{ring.pk}/change/",
        "appeals": "appeal/",
        "appeal": f"appeal/{Appeal.objects.get().pk}/change/",
        "hidden items' appeals": "caseappeal/",
        "hidden item's appeal": f"caseappeal/{case_appeal.pk}/change/",
        "moderation report": "moderationreport/",
        "the same, reports counted": "moderationreport/?count=1",
        "opinions": "opinion/",
        "opinions of a source": f"opinion/?source={busiest}",
        "moderation log": "auditentry/",
        "log of a topic": f"auditentry/?topic={topic.pk}",
        "log entry of an import": f"auditentry/{imported.pk}/change/",
        "log entry of a ban": f"auditentry/{AuditEntry.objects.filter(action='ban')[0].pk}/change/",
        "overview of votes": f"dashboard/{posts.pk}/change/",
        "post": f"proposition/{posts.results.order_by('-opinions')[posts.results.count() // 2].pk}/change/",
        "authors": f"reputation/?topic={posts.pk}",
        "busiest author": f"reputation/{posts.reputations.latest('weight').pk}/change/",
        "overview of flags": f"dashboard/{reports.pk}/change/",
        "queue of flags": f"proposition/review/{reports.pk}/",
        "topics": "topic/",
        "topic settings": f"topic/{topic.pk}/change/",
        "files": "topic/files/",
        "imports": "import/",
        "import": f"import/{topic.imports.get().pk}/change/",
    }
    advice = {
        "domains": "domain/",
        "domain settings": f"domain/{domain.pk}/change/",
        "leaderboard": f"domain/{domain.pk}/overview/",
        "score form": f"domain/{domain.pk}/score/",
        "score": f"domain/{domain.pk}/score/?{offer}",
        "advisers": "adviser/",
        "adviser": f"adviser/{adviser.pk}/change/",
        "experiences": "experience/",
        "experiences of an adviser": f"experience/?adviser={adviser.pk}",
        "ontologies": "ontology/",
        "ontology": f"ontology/{domain.actions_id}/change/?term=plan1",
        "overrides": "override/",
        "advice files": "domain/files/",
        "advice imports": "import/",
        "ontology files": "ontology/files/",
    }
    return {
        name: f"/admin/{app}/{path}"
        for app, paths in (("tribe_trust", trust), ("consuasor_advice", advice))
        for name, path in paths.items()
    }


def moderator_client() -> Client:
    """Signed in as staff with every permission, as a superuser would save two queries."""
    from django.contrib.auth.models import Permission, User

    user, client = User.objects.create(username="moderator", is_staff=True), Client()
    user.user_permissions.set(Permission.objects.all())
    client.force_login(user)
    return client


class SizedSite:
    """A database of its own, so that both sizes are timed in turns and a busy machine slows both alike."""

    def __init__(self, size: int, folder: Path) -> None:
        from django.contrib.auth.models import User

        self.database = use_new_database(f"opinions_{size}", folder)
        fill(size)
        analyse()
        self.client, self.member, self.urls = moderator_client(), Client(), pages() | MEMBER_PAGES
        self.member.force_login(User.objects.get(username="member"))

    def open(self, page: str) -> None:
        connections["default"] = self.database
        client = self.member if page in MEMBER_PAGES else self.client
        assert client.get(self.urls[page]).status_code == 200, page

    def queries(self, page: str) -> int:
        with CaptureQueriesContext(self.database) as captured:
            self.open(page)
        return len(captured)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["postgres", "sqlite"], default="postgres")
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--only", default="", help="only the pages whose names match this expression")
    options = parser.parse_args()
    with site(options.database) as folder:
        sites = [SizedSite(size, folder) for size in (options.small, options.large)]
        print(f"{'page':28} {'queries':>7} {options.small:>11,} {options.large:>11,} {'ratio':>6}")
        for page in filter(re.compile(options.only).search, sites[0].urls):
            queries = max(each.queries(page) for each in sites)
            rounds = [[seconds(partial(each.open, page)) for each in sites] for _ in range(options.repeats)]
            small, large = (1e3 * np.min(rounds, axis=0)).tolist()
            missed = "  over the target" * (queries > MOST_QUERIES or large > MOST_RATIO * small)
            print(f"{page:28} {queries:7} {small:8.1f} ms {large:8.1f} ms {large / small:6.2f}{missed}")


if __name__ == "__main__":
    main()
