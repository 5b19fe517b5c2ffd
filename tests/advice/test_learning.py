import random
from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import pytest
from django.core import checks
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from consuasor_advice import core, queries, services, tasks
from consuasor_advice.jobs import LEARN, REBUILD, REBUILD_MERGE, REBUILD_SHARE, REBUILD_STEP
from consuasor_advice.models import Block, Cell, Delta, Experience, Generation, Share, Tuning
from consuasor_advice.queries.learned import Learned
from consuasor_advice.services import cells, rebuilding
from tribe_trust.common import jobs
from tribe_trust.common.db.transactions import write
from tribe_trust.common.jobs.queue import JOBS, due_jobs, work
from tribe_trust.models import Mark


@pytest.fixture
def shares(settings, monkeypatch):
    settings.CONSUASOR_ADVICE = {"SHARE_EXPERIENCES": 60}
    monkeypatch.setattr(cells, "BLOCK_IDS", 16)
    monkeypatch.setattr(rebuilding, "PARTS", 4)


def learned(world, count=200):
    services.record_experiences("coach", world.table(count))
    settle()


def settle():
    jobs.drain()
    assert not list(Mark.objects.values_list("job", "error"))


def close(trust):
    return pytest.approx(trust, abs=1e-6)


def test_updates_equal_the_library_and_a_rebuild_in_shares(world, shares):
    settle()
    table = world.table(400)
    for known in (0, 1, 3):
        hidden = ("committed", "executed", "outcome")[known:]
        services.record_experiences("coach", {name: table[name] for name in table if name not in hidden})
        settle()
    services.delete_experiences(Experience.objects.filter(advisee__key="p2"))
    settle()
    updated, keys, board = (
        world.stored_trust(),
        set(Cell.objects.values_list("key")),
        queries.leaderboard("coach"),
    )
    assert Tuning.objects.exists()
    assert updated == world.trust_from_scratch()

    old = Generation.objects.get()
    services.rebuild("coach")
    assert Generation.objects.get().pk != old.pk
    assert world.stored_trust() == close(updated)
    assert set(Cell.objects.values_list("key")) == keys
    assert [each.funnel for each in queries.leaderboard("coach")] == [each.funnel for each in board]
    assert not Delta.objects.exists()
    assert not Share.objects.exists()
    assert not Block.objects.filter(generation=old).exists()


def test_the_published_method_scores_the_recorded_history(world):
    table = world.table(80)
    services.record_experiences("coach", table)
    services.save_domain("coach", method="consuasor")
    expected = core.score(table, world.offers, actions=world.actions, goals=world.goals, method="consuasor")
    assert world.stored_trust() == pytest.approx(list(expected["trust"]))


@pytest.mark.parametrize("seed", range(3))
def test_jobs_in_any_order_twice_and_amid_writes_give_the_same_result(world, shares, seed):
    learned(world)
    rng = random.Random(seed)
    services.request_rebuild("coach")
    for step in range(25):
        changed = f"0-{rng.randrange(200)}"
        for experience in Experience.objects.filter(key=changed):
            services.record_stages(services.token_for(experience), outcome=rng.choice(["fit", "-"]))
        services.record_experiences("coach", world.table(2, seed=100 + step))
        if step == 4:
            services.set_overrides("actions", {"term": ["run"], "other": ["soup"], "value": [0.9]})
        claimed = list(Mark.objects.values_list("job", "target"))
        work(rng.choice(due_jobs()))
        job, target = rng.choice(claimed)
        if job != REBUILD:
            jobs.mark(job, [target])
    settle()
    assert world.stored_trust() == world.trust_from_scratch()
    assert queries.funnel("coach").advised == 250


def test_a_changed_ontology_is_never_seen_half_learned(world, shares):
    learned(world)
    before = world.stored_trust()
    services.save_ontology(
        "actions", {"term": ["all", "run", "soup", "lift"], "parent": ["", "all", "run", "run"]}
    )
    steps = []
    while Generation.objects.count() == 2 or not steps:
        assert world.stored_trust() == close(before)
        steps.append(due_jobs()[0].name)
        work(JOBS[steps[-1]])
    assert steps.count(REBUILD_SHARE) > 2
    assert {REBUILD_MERGE, REBUILD_STEP} < set(steps)
    assert Experience.objects.count() == 200
    assert world.stored_trust() == world.trust_from_scratch() != before


def test_a_reader_starts_again_if_the_generation_is_swapped_under_it(world, monkeypatch):
    learned(world)
    before, read = world.stored_trust(), Learned.read

    def swap_first(self, keys):
        monkeypatch.setattr(Learned, "read", read)
        services.rebuild("coach")
        return read(self, keys)

    monkeypatch.setattr(Learned, "read", swap_first)
    assert world.stored_trust() == close(before)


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
        Cell.objects.all().delete()
        repair()
        assert world.stored_trust() == close(before)
    assert out.getvalue() == "coach: rebuilt from 200 experiences.\n"
    with pytest.raises(CommandError, match="no advice domain 'nope'"):
        call_command("advice_rebuild", domain="nope")


def test_queries_do_not_grow_with_history_or_offers(world):
    def count(offers):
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
    assert few[0] <= 6


def test_learning_a_stage_does_not_walk_the_domain(world):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's plan depends on the table's size")
    with CaptureQueriesContext(connection) as made:
        cells.read_blocks(world.domain.pk, [0, 5])
    plan = str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {made[0]['sql']}").fetchall())
    assert "experience USING INTEGER PRIMARY KEY (rowid>? AND rowid<?)" in plan


def test_deleting_a_domain_leaves_nothing_and_its_marks_do_no_harm(world):
    learned(world)
    services.record_experiences("coach", world.table(5, seed=1))
    services.delete_domain("coach")
    settle()
    assert not any(model.objects.exists() for model in (Experience, Cell, Block, Generation))


@pytest.mark.parametrize(
    "setting", [{"EXPIRY_DAYS": -1}, {"HALF_LIFE_DAYS": 0}, {"SHARE_EXPERIENCES": "9"}, {"X": 1}]
)
def test_a_wrong_setting_fails_the_system_check(settings, setting):
    settings.CONSUASOR_ADVICE = setting
    assert "consuasor_advice.E001" in [error.id for error in checks.run_checks()]


@pytest.mark.django_db(transaction=True)
def test_without_workers_scores_are_fresh_after_each_write():
    offer = {"adviser": "ann", "advisee": "bob", "goal": "fit", "plan": "run"}
    token = services.advise("shop", **offer)
    untried = queries.score_advice("shop", **offer).trust
    with write():
        services.record_stages(token, outcome=True)
    assert queries.score_advice("shop", **offer).trust > untried
    assert not Mark.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_concurrent_writers_and_workers_lose_nothing_during_a_rebuild(world, shares):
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
