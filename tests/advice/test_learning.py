from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from unittest.mock import patch

import numpy as np
import pytest
from django.core import checks
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from consuasor_advice import core, limits, queries, services, tasks
from consuasor_advice.jobs import LEARN, REFIT
from consuasor_advice.models import Experience, Fit, Profile, Record
from consuasor_advice.services import learning, refitting, upkeep
from tribe_trust.common import jobs
from tribe_trust.common.jobs import dispatch
from tribe_trust.models import Group, Mark, Source, SourceScore, Topic
from tribe_trust.queries import discounted_sources


def learned(world, count=200):
    services.record_experiences("coach", world.table(count))
    settle()


def settle():
    services.catch_up()
    assert not list(Mark.objects.values_list("job", "error"))


def close(trust):
    return pytest.approx(trust, abs=1e-5)


def test_stages_that_come_one_by_one_and_deletions_give_what_the_library_gives(world):
    table = world.table(400)
    for known in (0, 1, 3):
        hidden = ("committed", "executed", "outcome")[known:]
        services.record_experiences("coach", {name: table[name] for name in table if name not in hidden})
        settle()
    services.delete_experiences(Experience.objects.filter(advisee__key="p2"))
    settle()
    assert world.stored_trust() == world.trust_from_scratch()


def test_a_person_is_learned_at_once_while_the_refit_rests(world):
    learned(world)
    Fit.objects.update(seconds=100)
    offer = {"adviser": "a0", "advisee": "new", "goal": "fit", "plan": "run"}
    version, before = Fit.objects.get().version, queries.score_advice("coach", **offer).compliance
    for _ in range(5):
        services.record_stages(services.advise("coach", **offer), committed=False)
    jobs.drain()
    assert queries.score_advice("coach", **offer).compliance < before - 0.02
    assert (Fit.objects.get().version, set(Mark.objects.values_list("job", flat=True))) == (version, {REFIT})
    settle()
    assert queries.funnel("coach").advised == 205


def test_single_reports_wait_for_a_refit_which_writes_only_the_profiles_that_moved(db):
    rng = np.random.default_rng(0)

    def record(count):
        person, plan = rng.integers(1000, size=count), rng.integers(500, size=count)
        table = {"advisee": person, "plan": plan, "outcome": rng.random(count) < (person % 7 + plan % 3) / 10}
        services.record_experiences("shop", table | {"adviser": ["site"] * count, "goal": ["kept"] * count})
        jobs.drain()

    def report(count):
        for _ in range(count):
            record(1)

    record(5000)
    Fit.objects.update(seconds=0)
    fitted = Fit.objects.get().started
    report(60)
    assert Fit.objects.get().started == fitted
    assert Profile.objects.filter(as_of__gt=fitted).count() <= 60
    report(40)
    assert Fit.objects.get().started > fitted
    assert Profile.objects.filter(as_of__gt=fitted).count() <= 100 + learning.MOST_MOVED


def test_what_is_stored_about_one_person_is_bounded(db, monkeypatch):
    monkeypatch.setattr(limits, "PERSONAL_EXPERIENCES", 20)
    sizes = []
    for count in (20, 200):
        offers = {name: [name] * count for name in ("adviser", "advisee", "goal")}
        services.record_experiences("shop", offers | {"plan": list(range(count)), "outcome": [True] * count})
        settle()
        sizes.append(len(Profile.objects.get().effects))
    assert sizes[0] == sizes[1] > 0


@pytest.mark.parametrize("how", ["ban", "ring"])
def test_banned_accounts_and_rings_teach_nothing(world, how):
    learned(world)
    before, board = world.stored_trust(), [each.trust for each in queries.leaderboard("coach")]
    liars = [f"liar{n}" for n in range(40)]
    lie = {"adviser": "a0", "goal": "fit", "plan": "run", "outcome": "fit"}
    services.record_experiences(
        "coach", {name: [cell] * 40 for name, cell in lie.items()} | {"advisee": liars}
    )
    settle()
    assert world.stored_trust()[0] > before[0] + 0.1
    sources = Source.objects.bulk_create(Source(key=key, banned=how == "ban") for key in liars)
    if how == "ring":
        group = Group.objects.create(topic=Topic.objects.create(name="t"), kind="ring", size=40)
        group.members.set(sources)
    settle()
    assert world.stored_trust() == close(before)
    assert [each.trust for each in queries.leaderboard("coach")] == pytest.approx(board, abs=0.01)


def test_a_source_is_discounted_by_its_trust_over_all_its_opinions(db):
    topics = [Topic.objects.create(name=name) for name in "ab"]
    for key, trusts in {"poor": (0.1, 0.5), "mixed": (0.4, 0.9), "vouched": (0.1, 0.1)}.items():
        source = Source.objects.create(key=key, vouched=key == "vouched")
        for topic, each, opinions in zip(topics, trusts, (30, 10), strict=True):
            blank = dict.fromkeys(("uncertainty", "hits", "misses", "charted_trust"), 0)
            SourceScore.objects.create(topic=topic, source=source, trust=each, opinions=opinions, **blank)
    assert discounted_sources() == discounted_sources(["poor", "nobody"]) == {"poor": pytest.approx(0.4)}


def test_the_published_method_scores_the_recorded_history(world):
    table = world.table(80)
    services.record_experiences("coach", table)
    services.save_domain("coach", method="consuasor")
    expected = core.score(table, world.offers, actions=world.actions, goals=world.goals, method="consuasor")
    assert world.stored_trust() == pytest.approx(list(expected["trust"]))


def test_a_changed_ontology_is_learned(world):
    learned(world)
    before = world.stored_trust()
    services.save_ontology(
        "actions", {"term": ["all", "run", "soup", "lift"], "parent": ["", "all", "run", "run"]}
    )
    settle()
    assert world.stored_trust() == world.trust_from_scratch() != before


def test_a_changed_half_life_is_picked_up(world, settings):
    learned(world)
    before = world.stored_trust()
    settings.CONSUASOR_ADVICE = {"HALF_LIFE_DAYS": 10}
    services.catch_up()
    assert world.stored_trust() == world.trust_from_scratch() != before


def test_the_command_and_the_task_repair_lost_counts(world):
    learned(world)
    before, out = world.stored_trust(), StringIO()
    for repair in (lambda: call_command("advice_rebuild", stdout=out), lambda: tasks.rebuild("coach")):
        Fit.objects.all().delete()
        repair()
        assert world.stored_trust() == close(before)
    assert out.getvalue() == "coach: rebuilt from 200 experiences.\n"
    with pytest.raises(CommandError, match="no advice domain 'nope'"):
        call_command("advice_rebuild", domain="nope")


def test_the_command_fails_only_if_the_refit_of_its_own_domain_does(world):
    learned(world)
    other = services.save_domain("other")
    Mark.objects.create(job=REFIT, target=other.pk, created=0, due=2**33, failures=1, error="Out of memory")
    call_command("advice_rebuild", domain="coach", stdout=(out := StringIO()))
    assert out.getvalue() == "coach: rebuilt from 200 experiences.\n"
    with (
        patch.object(refitting, "derive", side_effect=MemoryError),
        pytest.raises(CommandError, match="failed"),
    ):
        call_command("advice_rebuild", domain="coach")


def test_a_stored_term_that_looks_like_yes_is_not_learned_as_yes(db):
    for domain, instead in (("word", "done"), ("plain", "walk")):
        token = services.advise(domain, adviser="coach", advisee="ann", goal="fit", plan="run")
        services.record_stages(token, committed=[instead])
    services.catch_up()
    word, plain = (queries.leaderboard(domain)[0].compliance for domain in ("word", "plain"))
    assert word == pytest.approx(plain)
    assert word < 0.5


def test_looking_for_due_refits_holds_no_write_lock(transactional_db, world):
    learned(world)
    in_transaction = []

    def note(execute, *arguments):
        in_transaction.append(connection.in_atomic_block)
        return execute(*arguments)

    with connection.execute_wrapper(note):
        upkeep.schedule()
    assert set(in_transaction) == {False}


def test_queries_do_not_grow_with_history_or_offers(world):
    def count(offers):
        world.stored_trust()
        with CaptureQueriesContext(connection) as made:
            ranked = services.rerank(
                "coach", ["run", "soup"] * offers, adviser="a0", advisee="p0", goal="fit"
            )
        reranking = len(made)
        with CaptureQueriesContext(connection) as made:
            services.record_stages(ranked[0].token, committed=True)
            queries.score_advice("coach", adviser="a0", advisee="p0", goal="fit", plan="run")
            queries.leaderboard("coach")
            queries.drift("coach", "a0")
        return reranking, len(made)

    learned(world, 20)
    few = count(1)
    learned(world, 280)
    assert count(50) == few
    assert few[0] <= 3


def test_deleting_a_domain_leaves_nothing_and_its_marks_do_no_harm(world):
    learned(world)
    services.record_experiences("coach", world.table(5, seed=1))
    services.delete_domain("coach")
    settle()
    assert not any(model.objects.exists() for model in (Experience, Fit, Profile, Record))


@pytest.mark.parametrize("setting", [{"EXPIRY_DAYS": -1}, {"HALF_LIFE_DAYS": 0}, {"X": 1}])
def test_a_wrong_setting_fails_the_system_check(settings, setting):
    settings.CONSUASOR_ADVICE = setting
    assert "consuasor_advice.E001" in [error.id for error in checks.run_checks(databases=[])]


@pytest.mark.django_db(transaction=True)
def test_without_workers_scores_are_fresh_after_each_write():
    offer = {"adviser": "ann", "advisee": "bob", "goal": "fit", "plan": "run"}
    token = services.advise("shop", **offer)
    untried = queries.score_advice("shop", **offer).trust
    services.record_stages(token, outcome=True)
    assert queries.score_advice("shop", **offer).trust > untried


@pytest.mark.django_db(transaction=True)
def test_a_script_reads_what_it_has_written_before_any_worker_has_run(world, monkeypatch):
    monkeypatch.setattr(dispatch, "wake", lambda tasks: None)
    services.record_experiences("coach", world.table(100))
    assert world.stored_trust() == world.trust_from_scratch()
    services.advise("coach", adviser="a0", advisee="p0", goal="fit", plan="run")
    assert queries.funnel("coach").advised == 101


def test_a_refit_does_not_undo_what_a_person_reported_while_it_ran(world):
    learned(world)
    Fit.objects.update(seconds=100)
    derived = refitting.derive(world.domain)
    services.record_stages(
        services.advise("coach", adviser="a0", advisee="p0", goal="fit", plan="run"), outcome=True
    )
    jobs.drain()
    newer = Profile.objects.get(advisee__key="p0").effects
    refitting.save(world.domain, derived)
    assert bytes(Profile.objects.get(advisee__key="p0").effects) == bytes(newer) != derived.profiles["p0"]


@pytest.mark.django_db(transaction=True)
def test_concurrent_writers_and_workers_lose_nothing_during_a_rebuild(world):
    learned(world)
    offers = services.rerank("coach", ["run", "swim", "soup"], adviser="a0", advisee="p0", goal="fit")
    shared = world.table(30, seed=1)

    def act(number):
        try:
            if number % 4 == 0:
                services.request_rebuild("coach")
            for offer in offers:
                services.record_stages(
                    offer.token, **{("committed", "executed", "outcome")[number % 3]: True}
                )
            services.record_experiences("coach", shared)
            services.record_experiences("coach", world.table(5, seed=10 + number))
            world.stored_trust()
            jobs.drain()
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(act, range(8)))
    settle()
    assert not Mark.objects.filter(job=LEARN).exists()
    assert queries.funnel("coach").advised == Experience.objects.count() == 200 + 3 + 30 + 40
    complete = Experience.objects.filter(committed__isnull=False, executed__isnull=False, outcome__key="fit")
    assert complete.exclude(key__contains="-").count() == 3
    assert world.stored_trust() == world.trust_from_scratch()
