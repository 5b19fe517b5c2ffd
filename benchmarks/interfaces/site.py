"""A database of one size. Each part is filled when a case first asks for it, so that a few cases run soon."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from django.contrib.auth import SESSION_KEY
from django.test import Client

from benchmarks import admin_pages
from benchmarks.harness import analyse, use_new_database
from benchmarks.interfaces.cases import new, serial
from benchmarks.interfaces.inputs import DAY, Inputs
from benchmarks.market.filling import fill
from benchmarks.market.models import BINDINGS
from consuasor_advice import jobs as advice_jobs
from consuasor_advice import services as advice
from consuasor_advice.models import Domain
from consuasor_advice.services.restoring import restore_trials
from tribe_trust import jobs as trust_jobs
from tribe_trust import queries, services
from tribe_trust.common import jobs
from tribe_trust.common.people import user_key
from tribe_trust.models import Group, Source

# A busy source, and a busy proposition that has few enough opinions to be revised during a vote.
SOURCE, PROPOSITION = "s15", "p30"
# For each domain, its settings and the arms of the lists that it has shown.
DOMAINS = {
    "holdout": ({"holdout": 0.5}, ["reranked", "holdout"]),
    "interleaved": ({"mode": "interleave"}, ["interleaved"]),
    "shadow": ({"mode": "shadow"}, ["shadow"]),
    "value": ({"rank_by": "value", "holdout": 0.5}, ["reranked", "holdout"]),
}


@contextmanager
def filling() -> Iterator[None]:
    with jobs.postponed():
        yield
    analyse()


def run_job(name: str, targets: list[int]) -> None:
    """Only this job, and none of the others that are waiting."""
    jobs.queue.work(jobs.queue.JOBS[name], targets)


class StoredTopic:
    """It is named after its kind. `facts` are the arguments of `fuse`."""

    def __init__(self, kind: str, inputs: Inputs) -> None:
        self.name, self.facts = kind, inputs.facts[kind]
        self.answers = self.facts.get("scale", ("yes", "no"))
        hiding = {"wrongly_hidden": 0.1} if kind == "flag" else {}
        services.create_topic(kind, kind=kind, scale=self.facts.get("scale"), **hiding)
        for table in sorted(self.facts.keys() - {"scale"}):
            getattr(services, f"record_{table}")(kind, self.facts[table])

    def unsettled(self, proposition: str) -> str:
        """Takes back any verdict on it, so that the next one is a change."""
        services.unsettle(self.name, proposition)
        return proposition

    def answer(self) -> object:
        """Each differs from the last."""
        self.answers = self.answers[::-1]
        return self.answers[0]


class Site:
    def __init__(self, size: int, folder: Path) -> None:
        self.size, self.inputs = size, Inputs(size, folder)
        use_new_database(f"opinions_{size}", folder)
        self._topics: dict[str, StoredTopic] = {}
        self._domains: set[str] = set()

    @cached_property
    def client(self) -> Client:
        """Signed in as a moderator with every permission."""
        return admin_pages.moderator_client()

    @cached_property
    def member(self) -> str:
        """The client's key. They vote as `SOURCE` does, and have notices of many hidden items."""
        key = user_key(self.client.session[SESSION_KEY])
        with filling():
            for kind in ("choice", "vote"):
                opinions = self.topic(kind).facts["opinions"]
                rows = [row for row, source in enumerate(opinions["source"]) if source == SOURCE]
                copied = {name: [cells[row] for row in rows] for name, cells in opinions.items()}
                services.record_opinions(kind, copied | {"source": [key] * len(rows)})
                services.revise(kind)
        self.hide_items(key, self.size // 1000)
        return key

    def topic(self, kind: str) -> StoredTopic:
        if kind not in self._topics:
            with filling():
                if not self._topics:
                    self._record_evidence()
                self._topics[kind] = StoredTopic(kind, self.inputs)
                services.revise(kind)
        return self._topics[kind]

    def _record_evidence(self) -> None:
        evidence = self.inputs.evidence
        services.record_traits(evidence["traits"])
        services.record_identifiers(evidence["identifiers"])
        services.mark_fake(*evidence["fake"])
        services.mark_genuine(*evidence["cleared"])

    def hide_items(self, author: str, count: int = 1) -> list[str]:
        """New items of this author, which were reported and upheld."""
        topic, items = self.topic("flag").name, [new() for _ in range(count)]
        upheld = {"proposition": items, "answer": ["yes"] * count, "time": [time.time()] * count}
        with jobs.postponed():
            services.add_propositions(topic, items, author=author)
            services.record_opinions(topic, upheld | {"source": [SOURCE] * count})
            services.record_verdicts(topic, upheld)
        ids = queries.get_topic(topic).propositions.filter(key__in=items).values_list("pk", flat=True)
        run_job(trust_jobs.PROPOSITION, list(ids))
        return items

    def new_ring(self) -> Group:
        """New accounts with ten votes each. It is stored by hand, so that its size is known."""
        topic, members = self.topic("vote").name, [new() for _ in range(max(5, self.size // 1000))]
        first = next(serial) % 50
        votes = {
            "source": members * 10,
            "proposition": [f"p{first + number}" for number in range(10) for _ in members],
            "answer": ["yes"] * 10 * len(members),
        }
        with jobs.postponed():
            services.record_opinions(topic, votes)
        group = Group.objects.create(topic=queries.get_topic(topic), kind="ring", size=len(members))
        group.members.set(Source.objects.filter(key__in=members))
        return group

    @cached_property
    def binding(self):
        binding = BINDINGS["integer"]
        with filling():
            fill(binding, self.size // 20, self.size)
            binding.sync()
        return binding

    def domain(self, name: str = "holdout") -> str:
        """One of `DOMAINS`, in a trial that has run for 90 days."""
        if name not in self._domains:
            (settings, arms), since = DOMAINS[name], round(time.time() - 90 * DAY)
            with filling():
                ontologies = {
                    role: advice.save_ontology(f"shop-{role}", table)
                    for role, table in self.inputs.ontologies.items()
                }
                advice.save_domain(name, **ontologies, **settings)
                restore_trials(Domain.objects.get(name=name), since, None)
                advice.record_experiences(name, self.inputs.logged_experiences(arms, since + 1))
                advice.request_rebuild(name)
            run_job(advice_jobs.REFIT, [Domain.objects.get(name=name).pk])
            self._domains.add(name)
        return name

    def new_guest(self) -> str:
        """One who has been shown twenty offers."""
        guest = f"guest:{new()}"
        with jobs.postponed():
            advice.rerank(self.domain(), self.inputs.offers | {"advisee": [guest] * 100}, show=20)
        return guest

    def new_token(self) -> str:
        with jobs.postponed():
            return advice.advise(self.domain(), adviser="a0", advisee="u0", goal="g0", plan="p1")
