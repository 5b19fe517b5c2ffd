"""The management commands, without Python's start-up."""

import io
from functools import partial

from django.core.management import call_command

from benchmarks.interfaces.cases import Cases, Work, for_kinds, new
from benchmarks.interfaces.imports import Experiences, Opinions
from benchmarks.interfaces.site import SOURCE, Site
from tribe_trust.common import jobs


def command(*arguments: object) -> Work:
    """What earlier cases left to do is done first, since some commands would wait for it."""
    jobs.drain()
    return partial(call_command, *map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def cases(site: Site) -> Cases:
    # Opinions come last, since an import of experiences would wait for the refits that they ask for.
    return trust(site) | advice(site) | Experiences(site).by_command() | Opinions(site).by_command()


def trust(site: Site) -> Cases:
    def on_topic(*arguments: str):
        return lambda topic: command(*arguments, "--topic", topic.name)

    def on_site(*arguments: str):
        return lambda topic: command(*arguments)

    of_each_kind = {
        "trust_export propositions": on_topic("trust_export", "propositions"),
        "trust_backtest": on_topic("trust_backtest"),
    }
    of_one_kind = {
        "trust_revise": on_topic("trust_revise"),
        **{
            f"trust_export {name}": on_topic("trust_export", name)
            for name in ("sources", "opinions", "facts")
        },
        "trust_status": on_site("trust_status"),
        "trust_digest": on_site("trust_digest"),
        "trust_report": on_site("trust_report"),
        "trust_person": on_site("trust_person", SOURCE),
    }
    return {
        **for_kinds(site, of_each_kind),
        **for_kinds(site, of_one_kind, ("flag",)),
        "trust_sync": lambda: command("trust_sync", "--topic", site.binding.topic),
    }


def advice(site: Site) -> Cases:
    def on_domain(*arguments: str):
        return lambda: command(*arguments, "--domain", site.domain())

    def similarity() -> Work:
        site.domain()
        return command("advice_similarity", "p1", "p2", "--ontology", "shop-actions")

    def ontology() -> Work:
        file = site.inputs.saved("terms", site.inputs.shop.tree("t", site.size // 10))
        return command("advice_ontology", file, "--name", new())

    return {
        "advice_export experiences": on_domain("advice_export", "experiences"),
        "advice_export facts": on_domain("advice_export", "facts"),
        "advice_rebuild": on_domain("advice_rebuild"),
        "advice_holdout": on_domain("advice_holdout", "--past"),
        "advice_backtest": on_domain("advice_backtest", "--method", "adaptive"),
        "advice_similarity": similarity,
        "advice_ontology": ontology,
    }
