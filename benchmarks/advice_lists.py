"""A recommender's lists, and the library as a reranker that learns from what it shows of them."""

from typing import Any, NamedTuple

import numpy as np

from consuasor_advice.core import Vocabulary, score


class Lists(NamedTuple):
    """A row for each visit. Its candidates are in the recommender's order, with their true chances."""

    person: Any
    item: Any
    prior: Any
    chance: Any

    def worth(self, places: Any) -> Any:
        return np.take_along_axis(self.chance, places, 1)


class Reranker:
    """It is refitted for each batch of lists. Without `priors`, it is told only their order."""

    def __init__(self, ontology: Any, slots: int, *, priors: bool = True, seed: int = 0) -> None:
        self.actions, self.slots, self.priors = Vocabulary(ontology), slots, priors
        self.past: dict[str, list[Any]] = {}
        self.rng = np.random.default_rng(seed)

    def scores(self, lists: Lists) -> dict[str, Any]:
        found = score(self.past, self._offers(lists), actions=self.actions, strict=False)
        return {name: found[name].reshape(lists.item.shape) for name in ("priority", "trust")}

    def order(self, lists: Lists) -> Any:
        return np.argsort(-self.scores(lists)["priority"], 1, kind="stable")

    def show(self, lists: Lists, places: Any) -> Any:
        """Learns what people did with the candidates in these places, and returns that."""
        clicked = self.rng.random(places.shape) < lists.worth(places)
        rows = np.ravel_multi_index((np.arange(len(places))[:, None], places), lists.item.shape).ravel()
        stages = dict.fromkeys(("committed", "executed", "outcome"), clicked.ravel())
        stages["position"] = np.indices(places.shape)[1].ravel() + 1
        shown = {name: each[rows] for name, each in self._offers(lists).items()}
        for name, cells in (shown | stages).items():
            self.past.setdefault(name, []).extend(cells.tolist())
        return clicked

    def serve(self, lists: Lists) -> Any:
        """Shows its best, and returns their places."""
        places = self.order(lists)[:, : self.slots]
        self.show(lists, places)
        return places

    def _offers(self, lists: Lists) -> dict[str, Any]:
        known = {"prior": lists.prior} if self.priors else {"place": np.indices(lists.item.shape)[1] + 1}
        columns = {"adviser": "site", "advisee": lists.person[:, None], "goal": "click", "plan": lists.item}
        return {
            name: np.broadcast_to(each, lists.item.shape).ravel() for name, each in (columns | known).items()
        }
