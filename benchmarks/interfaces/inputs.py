"""Generated tables of a given size. Nothing here touches the database."""

import csv
import time
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks import kinds
from benchmarks.rerank import Shop

DAY = 86_400
# The offers that a visitor is shown together.
SHOWN = 5


class Inputs:
    def __init__(self, size: int, folder: Path) -> None:
        self.size, self.folder, self.rng = size, folder, np.random.default_rng()
        self.shop = Shop(plans=max(100, size // 200 * 10), people=max(10, size // 200), seed=None)

    def saved(self, name: str, table: dict[str, list]) -> Path:
        path = self.folder / f"{name}-{self.size}.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([table, *zip(*table.values(), strict=True)])
        return path

    @cached_property
    def facts(self) -> dict[str, dict]:
        """For each kind, the arguments of `fuse`. The opinions are from the last 90 days."""
        facts = kinds.topics(self.size, seed=None)
        times = time.time() - 90 * DAY * self.rng.random(len(facts["choice"]["opinions"]["source"]))
        for topic in facts.values():
            topic["opinions"]["time"] = times.tolist()
        facts["flag"]["authors"] = facts["vote"]["authors"]
        return facts

    @cached_property
    def sources(self) -> list[str]:
        """Those of every topic. The lower its number, the busier a source is."""
        return sorted(set(self.facts["choice"]["opinions"]["source"]))

    def traits(self, sources: list[str]) -> dict[str, list]:
        count = len(sources)
        return {
            "source": sources,
            "orders": self.rng.poisson(3, count).tolist(),
            "verified": (self.rng.random(count) < 0.3).tolist(),
            "country": self.rng.choice(["DE", "FR", "NZ", "US"], count).tolist(),
        }

    def identifiers(self, sources: list[str]) -> dict[str, list]:
        """A few share each device, and a few addresses are shared by very many."""
        devices = [f"device:{number}" for number in self.rng.integers(len(sources), size=len(sources))]
        addresses = [f"address:{number}" for number in self.rng.zipf(1.5, len(sources))]
        return {"source": sources * 2, "identifier": devices + addresses}

    @cached_property
    def evidence(self) -> dict:
        """The arguments of `fuse` from which risk is learned. One quiet source in fifty has been decided."""
        quiet = [source for source in self.sources if int(source.removeprefix("s")) > 50]
        decided = self.rng.choice(quiet, max(10, len(self.sources) // 50), replace=False).tolist()
        return {
            "traits": self.traits(self.sources),
            "identifiers": self.identifiers(self.sources),
            "fake": decided[::2],
            "cleared": decided[1::2],
        }

    @cached_property
    def ontologies(self) -> dict[str, dict]:
        return {"actions": self.shop.tree("p", self.shop.plans), "goals": self.shop.tree("g", 100)}

    @cached_property
    def experiences(self) -> dict[str, list]:
        return self.shop.experiences(self.size // 10)

    @cached_property
    def offers(self) -> dict[str, list]:
        """A hundred, to one person."""
        drawn = self.shop.experiences(100)
        offers = {name: drawn[name] for name in ("adviser", "goal", "plan")}
        return offers | {"advisee": ["u0"] * 100, "value": self.rng.uniform(1, 50, 100).tolist()}

    def logged_experiences(self, arms: list[str], since: float) -> dict[str, list]:
        """As `rerank` would have recorded them in a trial that began then. Each person keeps one arm."""
        table, count = dict(self.experiences), self.size // 10
        visit, position = np.divmod(np.arange(count), SHOWN)
        people = np.array(table["advisee"])[visit]
        arm = np.array(arms)[np.unique(people, return_inverse=True)[1] % len(arms)]
        merit = self.rng.random(count) / 2
        table |= {
            "advisee": people.tolist(),
            "time": (since + (time.time() - since) * visit / count * SHOWN).tolist(),
            "arm": arm.tolist(),
            "place": (position + 1).tolist(),
            "position": (position + 1).tolist(),
            "rank": self.rng.integers(1, 30, count).tolist(),
            "value": self.rng.uniform(1, 50, count).tolist(),
        }
        if arms == ["interleaved"]:
            table["team"] = self.rng.choice(["reranked", "site"], count).tolist()
        if arms == ["shadow"]:
            table |= {"merit": merit.tolist(), "forgone": (merit + 0.1).tolist()}
        return table
