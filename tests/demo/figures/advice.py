"""Domains and advisers."""

from collections import Counter
from math import prod

from consuasor_advice.models import Adviser, Domain, Experience
from tests.demo.figures.reading import number

ADMIN = "/admin/consuasor_advice/"


def _went_on(part):
    return part is not None and part.key != "-"


def _funnel(experiences):
    """A stage that was skipped on the way to a known one went as planned."""
    sizes = Counter()
    for each in experiences:
        stopped = any(part and not _went_on(part) for part in (each.committed, each.executed))
        done = _went_on(each.executed) or (each.outcome is not None and not stopped)
        achieved = done and each.outcome == each.goal
        sizes.update(Advised=1, Committed=done or _went_on(each.committed), Executed=done, Achieved=achieved)
    return sizes


def advice(audit, raw):
    for domain in Domain.objects.all():
        given = list(
            Experience.objects.filter(domain=domain).select_related(
                "goal", "committed", "executed", "outcome"
            )
        )
        page = audit.open(f"{ADMIN}domain/{domain.pk}/overview/")
        audit.same("funnel", page.bars("From advice to achievement"), _funnel(given))
        if "People who got reranked lists" in page.text:
            for label, arms in (
                ("got reranked lists:", ("reranked", "explored")),
                ("kept your order:", ("holdout",)),
            ):
                audit.same(
                    label, page.after(label), len({each.advisee_id for each in given if each.arm in arms})
                )
        for _measure, reranked, site, gain, _call in page.tables["What reranking gains"]:
            audit.same("gain", number(gain), number(reranked) - number(site), 0.11 if "%" in site else 0.011)
        leaders = page.tables["Whose advice works"]
        audit.same("advisers", len(leaders), Adviser.objects.filter(domain=domain).count())
        for row in leaders:
            own, page = (
                [each for each in given if each.adviser_id == row.pk],
                audit.open(f"{ADMIN}adviser/{row.pk}/change/"),
            )
            audit.same("advice given", number(row[7]), len(own))
            audit.same("funnel", page.bars("From advice to achievement"), _funnel(own))
            audit.same("trust", f"A {row[1].split()[0]} chance" in page.text, True)
            factors = [
                cells[-1].replace("too few reports", "–") for cells in page.tables["The three factors"]
            ]
            audit.same("factors", factors, row[4:7])
            if "–" not in factors:
                audit.same(
                    "their product", number(row[1]), 100 * prod(number(each) / 100 for each in factors), 2
                )
            if outcomes := page.bars("Outcomes"):
                audit.same("outcomes", sum(outcomes.values()), 100, len(outcomes) / 2)
