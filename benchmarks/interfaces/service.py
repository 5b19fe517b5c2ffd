"""`services` and `queries` of both apps, and a binding, as a host's view calls them."""

from functools import partial

from benchmarks.interfaces.cases import Cases, Work, for_kinds, new
from benchmarks.interfaces.imports import Experiences, Opinions
from benchmarks.interfaces.site import DOMAINS, PROPOSITION, SOURCE, Site
from consuasor_advice import queries as advice_queries
from consuasor_advice import services as advice
from tribe_trust import queries, services


def cases(site: Site) -> Cases:
    groups = voting, risk, members, moderation, binding, advising, imports
    return {name: case for group in groups for name, case in group(site).items()}


def voting(site: Site) -> Cases:
    return for_kinds(
        site,
        {
            "cast": lambda topic: partial(services.cast, topic.name, new(), PROPOSITION, topic.answers[0]),
            "result": lambda topic: partial(queries.result, topic.name, PROPOSITION),
            "explain": lambda topic: partial(queries.explain, topic.name, PROPOSITION),
            "own_votes": lambda topic: partial(queries.own_votes, topic.name, SOURCE),
        },
    )


def risk(site: Site) -> Cases:
    inputs = site.inputs

    def cast_with_evidence(topic) -> Work:
        evidence = {"traits": {"purchased": True}, "identifiers": [f"device:{new()}", "address:1"]}
        return partial(services.cast, topic.name, new(), PROPOSITION, "yes", **evidence)

    cases = {
        "risk": lambda topic: partial(queries.risk, SOURCE),
        "risks, the first 100": lambda topic: lambda: list(queries.risks(topic.name)[:100]),
        "risk_report": lambda topic: partial(queries.risk_report, topic.name),
        "cast with evidence": cast_with_evidence,
        "identify": lambda topic: partial(services.identify, SOURCE, [f"device:{new()}"]),
        "record_traits of every source": lambda topic: partial(
            services.record_traits, inputs.traits(inputs.sources)
        ),
        "record_identifiers of every source": lambda topic: partial(
            services.record_identifiers, inputs.identifiers(inputs.sources)
        ),
    }
    return for_kinds(site, cases, ("vote",))


def members(site: Site) -> Cases:
    def appeal_case() -> Work:
        (item,) = site.hide_items(site.member)
        return partial(services.appeal_case, "flag", site.member, item, "It is my own shop.")

    cases = {
        "tier": lambda topic: partial(queries.tier, topic.name, SOURCE),
        "tier_progress": lambda topic: partial(queries.tier_progress, topic.name, SOURCE),
        "reputation": lambda topic: partial(queries.reputation, topic.name, SOURCE),
        "export_person": lambda topic: partial(services.export_person, SOURCE),
    }
    return for_kinds(site, cases, ("vote",)) | {
        "standing": lambda: partial(queries.standing, site.member),
        "notices": lambda: partial(list, queries.notices(site.member)[:20]),
        "appeal_case": appeal_case,
    }


def moderation(site: Site) -> Cases:
    def settle(topic) -> Work:
        return partial(services.settle, topic.name, topic.unsettled("p31"), topic.answer())

    def decide_case_appeal() -> Work:
        (item,) = site.hide_items(author := new())
        appeal = services.appeal_case("flag", author, item, "It is my own shop.")
        return partial(services.decide_case_appeal, appeal, restore=True)

    def undo_group_decision() -> Work:
        return partial(services.undo, services.decide_group(site.new_ring(), "mark_fake"))

    def and_undo(action):
        return lambda topic: lambda: services.undo(action(SOURCE))

    on_sources = {"ban and undo": and_undo(services.ban), "mark_fake and undo": and_undo(services.mark_fake)}
    on_cases = {
        "report": lambda topic: partial(services.report, topic.name, new(), PROPOSITION, reason="Spam"),
        "upheld_cases": lambda topic: partial(list, queries.upheld_cases(site.member)),
        "digest": lambda topic: queries.digest,
        "moderation_report": lambda topic: queries.moderation_report,
    }
    return {
        **for_kinds(site, {"settle": settle}),
        **for_kinds(site, on_sources, ("vote",)),
        **for_kinds(site, on_cases, ("flag",)),
        "decide_case_appeal": decide_case_appeal,
        "decide_group, mark_fake": lambda: partial(services.decide_group, site.new_ring(), "mark_fake"),
        "decide_group, dismiss": lambda: partial(services.decide_group, site.new_ring(), "dismiss"),
        "undo a decision on a group": undo_group_decision,
        "erase_person": lambda: partial(services.erase_person, site.new_ring().members.first()),
    }


def binding(site: Site) -> Cases:
    return {
        "sync a binding again": lambda: site.binding.sync,
        "top 20 host objects": lambda: partial(site.binding.top, site.binding.subject_model.objects.all()),
    }


def advising(site: Site) -> Cases:
    def rerank(domain: str) -> Work:
        return partial(advice.rerank, site.domain(domain), site.inputs.offers)

    def trial_report(domain: str) -> Work:
        return partial(advice_queries.holdout, site.domain(domain))

    offer = {"adviser": "a0", "advisee": "u0", "goal": "g0", "plan": "p1"}
    return {
        **{f"rerank, {domain}": partial(rerank, domain) for domain in DOMAINS},
        **{f"trial report, {domain}": partial(trial_report, domain) for domain in DOMAINS},
        "rerank and show 10": lambda: partial(rerank("holdout"), show=10),
        "advise": lambda: partial(advice.advise, site.domain(), **offer),
        "record_stages": lambda: partial(advice.record_stages, site.new_token(), outcome=True, value=12),
        "merge_guest": lambda: partial(advice.merge_guest, site.new_guest(), "u1"),
        "score_advice": lambda: partial(advice_queries.score_advice, site.domain(), **offer),
        "leaderboard": lambda: partial(advice_queries.leaderboard, site.domain()),
        "drift": lambda: partial(advice_queries.drift, site.domain(), "a0"),
        "restart_trial": lambda: partial(advice.restart_trial, site.domain("value")),
    }


def imports(site: Site) -> Cases:
    return {
        "undo_import of opinions": lambda: partial(services.undo_import, Opinions(site).in_force().pk),
        "undo_import of experiences": lambda: partial(advice.undo_import, Experiences(site).in_force().pk),
    }
