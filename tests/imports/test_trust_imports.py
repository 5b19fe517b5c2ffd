import json
import random
import time

import pytest
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tribe_trust import queries, services
from tribe_trust.common.db.bulk import as_columns
from tribe_trust.common.files import limits
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.imports import unwritten
from tribe_trust.common.imports.ledger import Undone
from tribe_trust.exceptions import Conflict, InvalidRows, LooksLikeEarlier, NotFound
from tribe_trust.exchange.evidence import import_identifiers, import_traits
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.exchange.statements import import_statements
from tribe_trust.models import (
    AuditEntry,
    ForgottenTrait,
    Identifier,
    Import,
    Opinion,
    PastOpinion,
    Proposition,
    Source,
    Topic,
    Verdict,
)

pytestmark = pytest.mark.django_db
COLUMNS = ("source", "proposition", "answer", "time")
VOTES = [
    (f"s{source}", f"p{item}", "yes" if (source + item) % 3 else "no")
    for source in range(4)
    for item in range(5)
]


@pytest.fixture(scope="session")
def load(checked, csv_file):
    def run(rows, header=None, name="file.csv", **how):
        header = header or ",".join(COLUMNS[: len(rows[0])])
        return checked(import_statements, csv_file(header, rows, name), "t", **how)

    return run


@pytest.fixture(scope="session")
def undo(checked):
    return lambda done: checked(services.undo_import, done.number)


def said(model=Opinion, topic="t", fields=("answer",)):
    rows = model.objects.filter(proposition__topic__name=topic)
    return sorted(rows.values_list("source__key", "proposition__key", *fields))


def held(key):
    return json.dumps(services.export_person(key), cls=DjangoJSONEncoder)


def test_an_import_is_recorded(load, admin_user):
    done = load(VOTES, name="march.csv", by=admin_user)
    record = Import.objects.get(pk=done.number)
    assert (record.actor, record.file_name, record.what, record.topic.name) == (
        f"user:{admin_user.pk}",
        "march.csv",
        "opinions",
        "t",
    )
    assert (record.rows, record.new, record.changed, len(record.digest)) == (20, 20, 0, 64)
    assert "march.csv" in held(admin_user)
    services.erase_person(admin_user)
    assert Import.objects.get().actor == ""


def test_an_undo_leaves_the_facts_and_scores_of_a_site_that_never_had_the_file(load, undo, drain, same_as):
    services.ensure_topic("t")
    services.record_opinions("t", as_columns(COLUMNS[:3], VOTES))
    services.add_propositions("t", ["open"])
    before = "".join(export_facts())
    done = load([("s0", "p0", "yse"), ("s1", "p0", "yes"), ("new", "p9", "no"), ("new", "open", "no")])
    drain()
    assert undo(done) == Undone(removed=2, restored=1, kept=1)
    assert "".join(export_facts()) == before
    assert not Opinion.objects.exclude(imports=None).exists()
    drain()
    assert queries.result("t", "open").opinions == 0
    services.delete_propositions(Proposition.objects.filter(key="open"))
    drain()
    same_as("t")
    with pytest.raises(Conflict, match="undone already"):
        undo(done)


@pytest.mark.parametrize("answer", ["yes", "no"])
@pytest.mark.parametrize("replacing", [False, True])
def test_what_a_person_has_said_since_stays_even_if_it_is_the_same(load, undo, answer, replacing):
    done = load([("ann", "p", "yes"), ("bob", "p", "no")])
    services.cast("t", "ann", "p", answer)
    if replacing:
        load([("ann", "p", "maybe", 1e9)], replaces=done.number)
    else:
        undo(done)
    assert said() == [("ann", "p", answer)]


def test_a_vote_on_an_imported_opinion_takes_no_further_statement(load):
    load([("ann", "p", "yes"), ("cy", "p", "no")])
    services.cast("t", "bob", "p", "yes")

    def statements(source, answer):
        with CaptureQueriesContext(connection) as queries:
            services.cast("t", source, "p", answer)
        return len([each for each in queries if "tribe_trust_opinion" in each["sql"]])

    assert statements("ann", "no") == statements("bob", "no")
    assert statements("ann", "no") == statements("bob", "no")


@pytest.mark.parametrize("people", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_any_order_gives_what_the_remaining_files_and_votes_give_alone(load, undo, seed, people):
    """The services, which know nothing of undoing, are the reference."""
    rng, options = random.Random(seed), ReadOptions(repeats="latest")

    def some_rows(pairs):
        return [(*pair, rng.choice("xyz"), rng.choice(["", 1e9, 1.1e9, 1.2e9])) for pair in pairs]

    def speak(topic, action, rows):
        if action == "cast":
            services.cast(topic, *rows[0][:3])
        else:
            services.record_opinions(topic, as_columns(COLUMNS, rows))

    for name in ("t", "alone"):
        services.create_topic(name, answers=list("xyz"), method="tribe")
    log = []
    for _ in range(10):
        action = rng.choice(["add", "add", "replace", "undo", *["record", "cast"] * people])
        rows = some_rows(rng.choices([(source, item) for source in "abc" for item in "pq"], k=5))
        files = [place for place, (_, _, done) in enumerate(log) if done]
        if action in ("record", "cast"):
            speak("t", action, rows)
            log.append((action, rows, None))
        elif action == "add" or not files:
            log.append(("record", rows, load(rows, add=True, options=options)))
        elif action == "undo":
            undo(log.pop(rng.choice(files))[2])
        else:
            # A replacement takes the old file's place only for the facts that both state.
            _, old, done = log[place := rng.choice(files)]
            rows = some_rows(row[:2] for row in rng.choices(old, k=5))
            log[place] = ("record", rows, load(rows, replaces=done.number, options=options))
    for action, rows, _ in log:
        speak("alone", action, rows)
    assert said() == said(topic="alone")
    if not people:
        fields = ("timestamp", "answer")
        assert said(PastOpinion, fields=fields) == said(PastOpinion, "alone", fields)


def test_a_past_opinion_that_was_there_before_outlasts_an_undo(load, undo):
    rows = [("ann", "p", "no", 1e9), ("ann", "p", "yes", 1.1e9)]
    services.ensure_topic("t")
    services.record_opinions("t", as_columns(COLUMNS, rows))
    undo(load(rows))
    assert (said(), said(PastOpinion)) == ([("ann", "p", "yes")], [("ann", "p", "no")])


@pytest.mark.parametrize("replacing", [False, True])
def test_an_erased_person_stays_erased(load, undo, replacing):
    load([("ann", "p", "secret"), ("bob", "p", "no")])
    rows = [("ann", "p", "yes"), ("bob", "p", "yes")]
    second = load(rows)
    assert '"answer": "secret"' in held("ann")
    services.erase_person("ann")
    if replacing:
        third = load(rows, replaces=second.number)
        assert "erased since are left out: 1" in str(load(rows, replaces=third.number))
    else:
        undo(second)
    assert (list(Source.objects.values_list("key", flat=True)), "secret" in held("ann")) == (["bob"], False)


def test_another_file_brings_back_only_what_an_erased_person_has_said_since(load):
    long_ago = time.time() - 1000
    load([("ann", "p", "secret", long_ago), ("bob", "p", "no", long_ago)])
    services.erase_person("ann")
    rows = [("ann", "p", "secret", long_ago), ("bob", "p", "no", long_ago), ("ann", "q", "no", time.time())]
    assert "erased since are left out: 1" in str(load(rows, name="nightly.csv", add=True))
    assert said() == [("ann", "q", "no"), ("bob", "p", "no")]


def test_a_bad_row_after_one_that_is_left_out_is_named_by_its_own_line(load):
    done = load([("ann", "p", "yes")])
    services.erase_person("ann")
    with pytest.raises(InvalidRows, match="line 3, time: is in the future"):
        load([("ann", "p", "yes", ""), ("bob", "p", "yes", time.time() + 1e6)], replaces=done.number)
    assert not Import.objects.get().undone


def test_a_failed_undo_keeps_everything(load, monkeypatch):
    done = load(VOTES)
    monkeypatch.setattr("tribe_trust.services.imports.leftovers.delete_sources", lambda ids: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        services.undo_import(done.number)
    assert (said(), Import.objects.get().undone) == (sorted(VOTES), None)


@pytest.mark.parametrize(
    "version",
    [VOTES[:-1], [(f"user:{source}", *rest) for source, *rest in reversed(VOTES)]],
    ids=["a row less", "renamed sources"],
)
def test_a_version_that_would_leave_old_rows_behind_is_asked_about(load, version):
    first = load(VOTES, name="votes.csv")
    with pytest.raises(LooksLikeEarlier, match=f"--replace-import {first.number}"):
        load(version)
    assert said() == sorted(VOTES)
    load(version, replaces="votes.csv")
    assert said() == sorted(version)
    assert Source.objects.count() == 4


def test_the_same_file_read_in_another_way_is_asked_about(load):
    rows, header = [("ann", "x", "p", "yes")], "one,two,proposition,answer"
    load(rows, header, options=ReadOptions(columns={"source": "one"}))
    with pytest.raises(LooksLikeEarlier, match="read in another way"):
        load(rows, header, options=ReadOptions(columns={"source": "two"}))


def test_a_file_that_only_grows_or_corrects_answers_needs_no_choice(load):
    load(VOTES)
    assert "imported already" in str(load(VOTES, name="other.csv"))
    assert load([("s0", "p0", "yes"), *VOTES[1:]]).changed == 1
    assert load(VOTES).changed == 1
    assert (load([*VOTES, ("s9", "p0", "no")]).new, Import.objects.count()) == (1, 4)


def test_only_a_standing_import_of_the_same_kind_and_topic_is_replaced(load, csv_file):
    done = load(VOTES)
    with pytest.raises(Conflict, match="brought opinions into 't'"):
        import_statements(csv_file("source,proposition,answer", VOTES), "other", replaces=done.number)
    for missing in (10**30, "nothing.csv", "\0"):
        with pytest.raises(NotFound):
            load(VOTES, replaces=missing)
    second = load(VOTES, replaces=done.number)
    with pytest.raises(Conflict, match=f"replaced by import {second.number}"):
        load(VOTES, replaces=done.number)
    assert Topic.objects.count() == 1


def test_a_check_counts_rows_that_meet_across_batches(load, monkeypatch):
    monkeypatch.setattr(limits, "USUAL_ROW_CHARACTERS", 30 / limits.BATCH_ROWS)
    monkeypatch.setattr(unwritten, "IN_MEMORY", 4)
    done = load([*VOTES, ("s0", "p0", "yes"), VOTES[7]])
    assert (done.rows, done.new, done.changed) == (22, 20, 1)


def test_a_dry_run_says_what_it_would_do(csv_file):
    done = import_statements(csv_file("source,proposition,answer", VOTES), "t", dry_run=True)
    assert "Would create the topic 't'" in str(done)
    assert "Created" not in str(done)


def test_a_check_that_changes_the_kind_keeps_nothing(load, csv_file):
    load([("ann", "p", "1"), ("bob", "p", "5")])
    file = csv_file("source,proposition,answer", [("ann", "p", "1"), ("cy", "p", "4")])
    done = import_statements(file, "t", kind="rating", dry_run=True)
    assert (done.new, done.changed, Topic.objects.get().kind) == (1, 0, "choice")


def test_verdicts_are_put_back_unless_a_moderator_has_decided_since(load, undo):
    load([("ann", name, "yes") for name in "abc"] + [("bob", "a", "no")])
    services.settle("t", "a", "no", time=1e9)
    done = load([(name, "yes", 1.1e9) for name in "abcde"], "proposition,answer,time", verdicts=True)
    services.settle("t", "b", "yes")
    services.settle("t", "c", "no")
    services.unsettle("t", "d")
    assert undo(done) == Undone(removed=1, restored=1, kept=2)
    assert dict(Verdict.objects.values_list("proposition__key", "answer")) == {
        "a": "no",
        "b": "yes",
        "c": "no",
    }
    assert not Proposition.objects.filter(key="e").exists()
    assert AuditEntry.objects.filter(proposition__key="a").count() == 3


def test_a_replacement_leaves_unchanged_verdicts_and_their_log_alone(load):
    first = load([("a", "yes"), ("b", "no")], "proposition,answer", verdicts=True)
    recorded = Verdict.objects.get(proposition__key="a").recorded
    load([("a", "yes"), ("b", "yes")], "proposition,answer", verdicts=True, replaces=first.number)
    assert (Verdict.objects.get(proposition__key="a").recorded, AuditEntry.objects.count()) == (recorded, 3)


def test_authors_are_put_back_unless_they_have_been_erased(load, undo):
    def authors():
        return dict(Proposition.objects.values_list("key", "author__key"))

    services.ensure_topic("t")
    services.record_authors("t", {"proposition": list("abc"), "source": ["ann", "bob", "cy"]})
    done = load(
        [("a", "dee"), ("b", "dee"), ("c", ""), ("d", "dee"), ("e", "eve")],
        "proposition,source",
        authors=True,
    )
    assert services.export_person("bob")["kept_for_undoing"] == [
        {"what": "authored", "topic": "t", "proposition": "b"}
    ]
    services.erase_person("bob")
    services.add_propositions("t", ["e"], author="eve")
    undo(done)
    assert authors() == {"a": "ann", "b": None, "c": "cy", "e": "eve"}
    assert not Source.objects.filter(key__in=["bob", "dee"]).exists()


def test_traits_come_back_in_any_order_even_if_a_file_emptied_them(checked, csv_file, undo):
    def load(*rows):
        return checked(import_traits, csv_file("source,proposition,age,city", rows), "t", add=True)

    def traits(key):
        data = services.export_person(key)
        return data["traits"], {each["name"]: each["value"] for each in data["opinion_traits"]}

    services.ensure_topic("t")
    services.record_traits(
        {"source": ["ann", "bob", "cy"], "age": [30, 40, 50], "city": ["Oslo", None, None]}
    )
    first = load(("ann", "", 31, ""), ("bob", "", "", ""), ("cy", "", "", ""), ("ann", "p", "yes", ""))
    assert "Oslo" in held("ann")
    second = load(("ann", "", 32, ""))
    services.record_traits({"source": ["bob", "cy"], "age": [41, 51]})
    services.record_traits({"source": ["cy"], "age": [None]})
    assert traits("ann") == ({"age": 32}, {"age": True})
    undo(first)
    assert [traits(key) for key in ("ann", "bob", "cy")] == [({"age": 32}, {}), ({"age": 41}, {}), ({}, {})]
    undo(second)
    assert (traits("ann"), ForgottenTrait.objects.count()) == (({"age": 30, "city": "Oslo"}, {}), 0)
    load(("ann", "", "", ""))
    services.erase_person("ann")
    assert not ForgottenTrait.objects.exists()


def test_identifiers_go_unless_they_were_seen_before_or_since(checked, csv_file, undo):
    earlier = time.time() - 1e5
    services.identify("ann", ["device:1"], time=earlier)
    rows = [(source, "device:1") for source in ("ann", "bob", "cy")]
    done = checked(import_identifiers, csv_file("source,identifier", rows))
    services.identify("bob", ["device:1"])
    assert undo(done) == Undone(removed=1, restored=1, kept=1)
    seen = dict(Identifier.objects.values_list("source__key", "seen"))
    assert (seen.keys(), seen["ann"]) == ({"ann", "bob"}, earlier)


def test_a_backup_of_the_same_site_does_not_keep_an_import_from_being_undone(load, undo, csv_file):
    done = load(VOTES)
    import_facts(csv_file("".join(export_facts()), []))
    assert undo(done) == Undone(removed=20)


def test_a_restore_is_listed_and_the_file_adds_nothing_after_it(load, csv_file):
    load(VOTES)
    backup = csv_file("".join(export_facts()), [])
    services.delete_topic("t")
    restored = import_facts(backup)
    with pytest.raises(Conflict, match="cannot be undone"):
        services.undo_import(restored.number)
    services.undo_import(load(VOTES).number)
    assert said() == sorted(VOTES)
    assert queries.get_topic("t").answers == ["yes", "no"]
