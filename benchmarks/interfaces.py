"""Times every feature through each interface that users call, at three sizes, on fresh skewed inputs.

python -m benchmarks.interfaces [--database sqlite|postgres] [--usual 20000]

A size is the opinions in a topic of each kind; there are a tenth as many experiences and terms. The
settings are the defaults, so a write includes its inline revision. Each time is the best of a few runs.
"""

import argparse
import csv
import io
import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from benchmarks import kinds
from benchmarks.admin_pages import SizedSite
from benchmarks.harness import analyse, seconds, site
from benchmarks.rerank import Shop
from tribe_trust.exceptions import InvalidInput

Cases = dict[str, Callable[[], object]]

SETTINGS = """
INSTALLED_APPS += ['benchmarks.market']
TRIBE_TRUST = {'RATES': dict.fromkeys(['write', 'costly', 'backend'])}
"""
OFFER = {"adviser": "user:0", "advisee": "advisee0", "goal": "goal0", "plan": "plan1"}
OFFERS = [{"plan": f"plan{n % 30}", "adviser": f"user:{n % 8}"} for n in range(100)]
ASKER = {"advisee": "advisee0", "goal": "goal0"}
TOPIC_READS = [
    *(f"{name}/p30/" for name in ("results", "explanations", "weights")),
    *(f"{name}/" for name in ("opinions", "sources", "verdicts", "authors", "groups", "my-weights")),
    "results/?order=-low&mine=true",
]
RUNS, LONG_SECONDS = 3, 0.5
# Ten times the input may take this many times as long before it counts as growing faster than its job.
MOST_GROWTH = 15
serial = count()


def new() -> str:
    return f"new{next(serial)}"


def command(*arguments: object) -> None:
    call_command(*map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def saved(path: Path, table: dict[str, list]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([table, *zip(*table.values(), strict=True)])
    return path


class Stored:
    """A topic that is named after its kind. `facts` are the arguments of `fuse`."""

    def __init__(self, kind: str, facts: dict, folder: Path) -> None:
        from tribe_trust import services
        from tribe_trust.common import jobs

        self.kind, self.facts, self.file = kind, facts, saved(folder / f"{kind}.csv", facts["opinions"])
        self.answers = facts.get("scale", ("yes", "no"))
        with jobs.postponed():
            services.create_topic(kind, kind=kind, scale=facts.get("scale"))
            for table in sorted(facts.keys() - {"scale"}):
                getattr(services, f"record_{table}")(kind, facts[table])
            services.revise(kind)

    def answer(self) -> object:
        """Each differs from the last."""
        return self.answers[next(serial) % 2]


class Inputs:
    def __init__(self, size: int, folder: Path) -> None:
        self.size, shop = size, Shop(plans=max(100, size // 200 * 10), people=max(10, size // 200))
        self.topics = [Stored(kind, facts, folder) for kind, facts in kinds.topics(size, seed=None).items()]
        self.actions, self.goals = shop.tree("p", shop.plans), shop.tree("g", 100)
        self.experiences, self.offers = shop.experiences(size // 10), shop.experiences(100)
        self.offers["advisee"] = ["u0"] * 100
        self.experiences_file = saved(folder / "experiences.csv", self.experiences)
        self.terms_file = saved(folder / "terms.csv", shop.tree("t", size // 10))
        analyse()

    def each_kind(self, cases: Callable[[Stored], Cases]) -> Cases:
        return {f"{name}, {topic.kind}": work for topic in self.topics for name, work in cases(topic).items()}


def library(given: Inputs) -> Cases:
    from consuasor_advice.core import score
    from tribe_trust.core import fuse

    advice = partial(score, given.experiences, given.offers, actions=given.actions, goals=given.goals)

    def published() -> None:
        with suppress(InvalidInput):
            advice(method="consuasor")

    return {
        **given.each_kind(lambda topic: {"fuse": partial(fuse, kind=topic.kind, **topic.facts)}),
        "fuse, tribe": partial(fuse, method="tribe", **given.topics[0].facts),
        "score": advice,
        # Past its limit on plans, this times its refusal.
        "score, consuasor": published,
    }


def service(given: Inputs) -> Cases:
    from benchmarks.market.filling import fill
    from benchmarks.market.models import BINDINGS
    from consuasor_advice import queries as advice_queries
    from consuasor_advice import services as advice
    from tribe_trust import queries, services

    call_command("migrate", run_syncdb=True, verbosity=0)
    fill(bound := BINDINGS["integer"], given.size // 20, given.size)
    bound.sync()

    def on(topic: Stored) -> Cases:
        return {
            "cast": lambda: services.cast(topic.kind, new(), "p30", topic.answers[0]),
            "result": partial(queries.result, topic.kind, "p30"),
            "explain": partial(queries.explain, topic.kind, "p30"),
            "own_votes": partial(queries.own_votes, topic.kind, "s15"),
            "tier": partial(queries.tier, topic.kind, "s15"),
        }

    return given.each_kind(on) | {
        "export_person": partial(services.export_person, "s15"),
        "rerank": partial(advice.rerank, "coaching", OFFERS, **ASKER),
        "advise, record_stages": lambda: advice.record_stages(
            advice.advise("coaching", **OFFER), outcome=True
        ),
        "score_advice": partial(advice_queries.score_advice, "coaching", **OFFER),
        "leaderboard": partial(advice_queries.leaderboard, "coaching"),
        "sync a binding again": bound.sync,
        "revise it": partial(services.revise, bound.topic),
        "top 20 host objects": partial(bound.top, bound.subject_model.objects.all()),
    }


def rest(client, given: Inputs) -> Cases:
    def call(method: str, path: str, body: Callable[[], object] = lambda: "") -> Callable[[], None]:
        def send() -> None:
            response = client.generic(method, f"/api/{path}", json.dumps(body()), "application/json")
            assert response.status_code < 300, response.content

        return send

    def on(topic: Stored) -> Cases:
        def batch() -> dict:
            said = [
                {"source": new(), "proposition": f"p{n + 20}", "answer": topic.answer()} for n in range(10)
            ]
            return {"opinions": said}

        path = f"trust/v1/topics/{topic.kind}/"
        return {f"GET {name}": call("GET", path + name) for name in TOPIC_READS} | {
            "PUT my-opinions/": call("PUT", f"{path}my-opinions/p30/", lambda: {"answer": topic.answer()}),
            "POST opinions/": call("POST", f"{path}opinions/", batch),
        }

    domain = "advice/v1/domains/coaching/"
    reads = {name: f"{domain}{name}" for name in ("advisers/", "experiences/", "funnel/", "drift/user:0/")}
    reads["score/"] = f"{domain}score/?{'&'.join(map('='.join, OFFER.items()))}"
    reads["health/"] = "trust/v1/health/"
    return {
        **given.each_kind(on),
        **{f"GET {name}": call("GET", path) for name, path in reads.items()},
        "POST rerank/": call("POST", f"{domain}rerank/", lambda: {"offers": OFFERS, **ASKER}),
    }


def admin(sized: SizedSite, given: Inputs) -> Cases:
    from tribe_trust import queries

    def preview() -> None:
        file = SimpleUploadedFile("votes.csv", given.topics[0].file.read_bytes())
        form = {"kind": "opinions", "target": queries.get_topic("votes").pk, "file": file, "preview": ""}
        response = sized.client.post(sized.urls["files"], form)
        assert b"errorlist" not in response.content

    return {page: partial(sized.open, page) for page in sized.urls} | {"preview an upload": preview}


def task(given: Inputs) -> Cases:
    from consuasor_advice.tasks import rebuild
    from tribe_trust.tasks import revise, tick

    refits = given.each_kind(lambda topic: {"revise": partial(revise, topic.kind)})
    return refits | {"rebuild": partial(rebuild, "coaching"), "tick, idle": tick}


def commands(given: Inputs) -> Cases:
    def on(topic: Stored) -> Cases:
        named = "--topic", topic.kind
        kind = "--kind", topic.kind, *(("--scale", *topic.answers) if "scale" in topic.facts else ())
        return {
            "trust_revise": partial(command, "trust_revise", *named),
            **{
                f"trust_export {table}": partial(command, "trust_export", table, *named)
                for table in ("propositions", "sources", "opinions", "facts")
            },
            "trust_backtest": partial(command, "trust_backtest", *named),
            "trust_import": lambda: command("trust_import", topic.file, "--topic", new(), *kind),
        }

    return given.each_kind(on) | {
        "trust_status": partial(command, "trust_status"),
        "advice_export": partial(command, "advice_export", "experiences", "--domain", "coaching"),
        "advice_rebuild": partial(command, "advice_rebuild", "--domain", "coaching"),
        "advice_similarity": partial(command, "advice_similarity", "plan1", "plan2", "--ontology", "actions"),
        "advice_ontology": lambda: command("advice_ontology", given.terms_file, "--name", new()),
        "advice_import": lambda: command("advice_import", given.experiences_file, "--domain", new()),
    }


def moderation(given: Inputs) -> Cases:
    """Apart from the other services: each starts a refit, which later requests would carry on."""
    from tribe_trust import services

    def on(topic: Stored) -> Cases:
        return {"settle": lambda: services.settle(topic.kind, "p31", topic.answer())}

    return given.each_kind(on) | {"ban, undo": lambda: services.undo(services.ban("s15"))}


def best(work: Callable[[], object]) -> float:
    times = [seconds(work)]
    while len(times) < RUNS and min(times) < LONG_SECONDS:
        times.append(seconds(work))
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--usual", type=int, default=20_000)
    options = parser.parse_args()
    sizes, times = (options.usual // 10, options.usual, options.usual * 10), {}
    with site(options.database, settings=SETTINGS) as folder:
        from tribe_trust.common import jobs

        for size in sizes:
            start, sized, given = time.monotonic(), SizedSite(size, folder), Inputs(size, folder)
            interfaces = [
                ("library", library(given)),
                ("service", service(given)),
                ("REST", rest(sized.client, given)),
                ("admin", admin(sized, given)),
                ("service", moderation(given)),
                ("task", task(given)),
                ("command", commands(given)),
            ]
            for interface, cases in interfaces:
                for name, work in cases.items():
                    jobs.drain()
                    times.setdefault(f"{interface}: {name}", []).append(best(work) * 1000)
            print(f"{size:,} opinions: measured in {time.monotonic() - start:.0f} s", flush=True)
    print(f"{'milliseconds':54}" + "".join(f"{size:10,}" for size in sizes) + "  growth")
    for name, row in times.items():
        growth = row[2] / row[1]
        warning = "  faster than its job" if growth > MOST_GROWTH else ""
        print(f"{name:54}" + "".join(f"{each:10.1f}" for each in row) + f"{growth:8.1f}{warning}")


if __name__ == "__main__":
    main()
