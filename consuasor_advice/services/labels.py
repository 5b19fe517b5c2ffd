"""Attaches a history that was recorded by label to an ontology that came later."""

from collections import defaultdict

from django.db.models import Case, Q, When

from consuasor_advice.models import Domain, Experience, Goal, Plan, Promise
from consuasor_advice.queries.ontologies import keyed
from consuasor_advice.queries.recorded import NAMED_IN
from consuasor_advice.sets import set_fault
from tribe_trust.common.db import bulk
from tribe_trust.common.db.transactions import alias

MOVED_AT_ONCE = 200


def replace_labels(domain: Domain) -> None:
    """Spells its plans and goals by key, as they would be if they were recorded now."""
    for model, ontology in ((Plan, domain.actions), (Goal, domain.goals)):
        if ontology is None or not ontology.size:
            continue
        ids = dict(model.objects.using(alias()).filter(domain=domain).values_list("key", "pk"))
        renamed, moves = [], {}
        for text, key in keyed(ontology, ids).items():
            if key in ids:
                # The label's row stays, as a write that is under way may be about to use it.
                moves[ids[text]] = ids[key]
            elif not set_fault(key):
                ids[key] = ids[text]
                renamed.append(model(pk=ids[key], key=key))
        model.objects.bulk_update(renamed, ["key"], MOVED_AT_ONCE)  # type: ignore[arg-type]
        for field in NAMED_IN[model]:
            for chunk in bulk.chunks(list(moves), MOVED_AT_ONCE):
                moved = Case(*(When(Q((field, old)), then=moves[old]) for old in chunk))
                Experience.objects.filter((f"{field}__in", chunk), domain=domain).update(**{field: moved})
        if moves and model is Goal:
            _move_promises(domain, moves)


def _move_promises(domain: Domain, moves: dict[int, int]) -> None:
    """Of an adviser's promises for two spellings of one goal, the later stands."""
    stored = Promise.objects.using(alias()).filter(adviser__domain=domain)
    rows = list(stored.order_by("id").values_list("adviser", "goal", "outcome", "probability"))
    latest = {(adviser, moves.get(goal, goal)): goal for adviser, goal, _, _ in rows}
    shares: defaultdict[tuple[int, int, int], float] = defaultdict(float)
    for adviser, goal, outcome, probability in rows:
        if latest[adviser, moves.get(goal, goal)] == goal:
            shares[adviser, moves.get(goal, goal), moves.get(outcome, outcome)] += probability
    stored.delete()
    merged = [(*key, min(share, 1)) for key, share in shares.items()]
    bulk.insert(Promise, bulk.as_columns(("adviser", "goal", "outcome", "probability"), merged))
