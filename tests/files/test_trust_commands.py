import csv
import io
import json
import random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tribe_trust import queries, services
from tribe_trust.common.files import limits
from tribe_trust.core import fuse
from tribe_trust.exceptions import TrustError
from tribe_trust.exchange.facts import export_facts, import_facts
from tribe_trust.exchange.statements import import_statements
from tribe_trust.models import AuditEntry, Opinion, PastOpinion, Source, Topic, Verdict

VOTES = "source,proposition,answer\nann,007,yes\nbob,007,yes\ncy,007,no\nann,7,no\n=cmd,7,no\n"


def exported(run, table, topic="t"):
    return list(csv.DictReader(io.StringIO(run("trust_export", table, "--topic", topic))))


@pytest.mark.parametrize("method", ["adaptive", "tribe"])
@pytest.mark.parametrize("scale", [None, (-2, 2)])
def test_exports_hold_what_fuse_gives(run, method, scale):
    rng = random.Random(1)
    rows = [(f"s{s}", f"p{p}", str(rng.randint(-2, 2))) for s in range(8) for p in range(12)]
    text = "source,proposition,answer\n" + "".join(",".join(row) + "\n" for row in rows)
    run(
        "trust_import", "--topic", "t", "--method", method, *(["--scale", *scale] if scale else []), file=text
    )
    run("trust_import", "--topic", "t", "--verdicts", file="proposition,answer\np0,1\np1,-2\n")
    opinions = dict(zip(("source", "proposition", "answer"), zip(*rows, strict=True), strict=True))
    fused = fuse(opinions, {"proposition": ["p0", "p1"], "answer": ["1", "-2"]}, method, scale)

    for table, keys, number in [
        ("propositions", ["proposition"], "score" if scale else "probability"),
        ("sources", ["source"], "trust"),
        ("opinions", ["source", "proposition"], "trust"),
    ]:
        columns, written = getattr(fused, table), exported(run, table)
        expected = dict(zip(zip(*map(columns.get, keys), strict=True), columns[number], strict=True))
        assert {tuple(map(row.get, keys)): float(row[number]) for row in written} == pytest.approx(expected)
        assert set(columns) <= set(written[0])


def test_an_import_is_safe_to_repeat(run):
    assert "5 new" in run("trust_import", "--topic", "t", file=VOTES)
    assert "0 new, 0 changed, 5 known" in run(
        "trust_import", "--topic", "t", file=VOTES.replace("yes", " Yes")
    )
    assert (Opinion.objects.count(), PastOpinion.objects.count()) == (5, 0)


def test_bad_rows_in_any_batch_undo_everything(run, monkeypatch):
    monkeypatch.setattr(limits, "USUAL_ROW_CHARACTERS", 20 / limits.BATCH_ROWS)
    with pytest.raises(CommandError) as caught:
        run("trust_import", "--topic", "t", file=VOTES + "\n,8,no\nann,8,no\nann,9,no,extra\n")
    assert [line.split(":")[0] for line in str(caught.value).splitlines()[:2]] == [
        "line 8, source",
        "line 10, row",
    ]
    assert Topic.objects.count() == Source.objects.count() == 0


def test_a_dry_run_keeps_nothing(db):
    done = import_statements(SimpleUploadedFile("v.csv", VOTES.encode()), "t", dry_run=True)
    assert (done.rows, done.new, Topic.objects.count()) == (5, 5, 0)


def test_answers_follow_the_topic(run):
    services.create_topic("t", answers=["Spam", "Ham"])
    run(
        "trust_import", "--topic", "t", "--column", "source=User", file="user;proposition;answer\na;p; SPAM\n"
    )
    assert Opinion.objects.get().answer == "Spam"
    with pytest.raises(CommandError, match="line 2, answer: 'eggs' is not one of"):
        run("trust_import", "--topic", "t", file="source,proposition,answer\na,p,eggs\n")


def test_a_topic_keeps_its_scale_and_method(run):
    ratings = "source;proposition;answer\na;p;4,5\n"
    run("trust_import", "--topic", "t", "--scale", 1, 5, "--method", "tribe", file=ratings)
    run("trust_import", "--topic", "t", file=ratings)
    with pytest.raises(CommandError, match="has the scale 1 to 5"):
        run("trust_import", "--topic", "t", "--scale", 1, 10, file=ratings)
    assert (Topic.objects.get().method, Opinion.objects.get().rating) == ("tribe", 4.5)


def test_only_csv_defuses_formulas(run):
    run("trust_import", "--topic", "t", file=VOTES)
    assert exported(run, "sources")[0]["source"] == "'=cmd"
    lines = run("trust_export", "sources", "--topic", "t", "--format", "jsonl").splitlines()
    assert json.loads(lines[0])["source"] == "=cmd"


def test_an_empty_topic_exports_its_headers(run):
    run("trust_import", "--topic", "t", file="source,proposition,answer\n")
    assert [exported(run, table) for table in ("propositions", "sources", "opinions")] == [[], [], []]
    with pytest.raises(CommandError, match="no topic 'other'"):
        exported(run, "sources", "other")


@pytest.fixture
def backup(run):
    """An export of a site with a fact of every kind, and that site's results. The site is then emptied."""
    run("trust_import", "--topic", "t", file=VOTES)
    services.cast("t", "cy", "007", "yes", time=1e9)
    services.cast("t", "dee", "7", positive=3, negative=0.5)
    services.cast("t", "eve", "7", belief=0.2, disbelief=0.1)
    services.withdraw("t", "bob", "007")
    services.add_propositions("t", ["unvoted"])
    run("trust_import", "--topic", "t", "--verdicts", file="proposition,answer\n007,yes\n")
    services.undo(services.settle("t", "7", "yes", by="mod", reason="Zoë said\nso"))
    services.ban("=cmd", by="mod")
    services.vouch("ann")
    services.create_topic("stars", scale=(0, 5), method="tribe", options={"kappa": 3}, public=True)
    services.record_opinions("stars", {"source": ["ann", "x"], "proposition": ["a", "a"], "answer": [0, 4.1]})
    services.settle("stars", "a", 0)
    saved = run("trust_export", "facts"), all_results(run)
    for topic in Topic.objects.all():
        services.delete_topic(topic)
    Source.objects.all().delete()
    return saved


def all_results(run):
    services.revise()
    return [exported(run, table, topic) for topic in ("t", "stars") for table in ("propositions", "sources")]


@pytest.mark.parametrize("use_tz", [True, False])
def test_all_facts_go_round_into_an_empty_site(run, request, settings, use_tz):
    settings.USE_TZ = use_tz
    text, results = request.getfixturevalue("backup")
    run("trust_import", file=text)
    assert "0 new, 0 changed" in run("trust_import", file=text)
    assert run("trust_export", "facts") == text
    assert all_results(run) == results
    assert [model.objects.count() for model in (PastOpinion, Verdict, AuditEntry)] == [2, 2, 6]
    services.undo(AuditEntry.objects.get(action="ban"))
    run("trust_import", file=text)
    assert not Source.objects.filter(banned=True).exists()


def test_one_topic_goes_round_alone(run, backup):
    run("trust_import", file=backup[0])
    text = run("trust_export", "facts", "--topic", "stars")
    assert "bob" not in text
    services.delete_topic("stars")
    run("trust_import", file=text)
    assert queries.facts("stars")["opinions"]["answer"] == [0, 4.1]


def test_a_wrong_or_cut_export_is_refused(run, backup):
    with pytest.raises(CommandError, match="cut short"):
        run("trust_import", file="".join(backup[0].splitlines(keepends=True)[:-3]))
    with pytest.raises(CommandError, match="without a topic"):
        run("trust_import", "--topic", "t", file=backup[0])
    with pytest.raises(CommandError, match="--topic"):
        run("trust_import", file=VOTES)
    assert not Topic.objects.exists()


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.sampled_from([None, True, -5, 1e300, 10**400, "", "x", "\0", [], [[]], {"a": {}}]))
def test_a_damaged_export_is_restored_or_refused(backup, data, value):
    records = list(map(json.loads, backup[0].splitlines()))
    record = data.draw(st.sampled_from(records))
    record[data.draw(st.sampled_from([*record, "other"]))] = value
    with transaction.atomic():
        try:
            import_facts(io.BytesIO("\n".join(map(json.dumps, records)).encode()))
        except TrustError:
            assert not Topic.objects.exists()
        else:
            assert "".join(export_facts()).endswith('{"type":"end"}\n')
        transaction.set_rollback(True)


def test_the_summary_suits_a_terminal_that_has_only_ascii(db, tmp_path):
    (path := tmp_path / "votes").write_text("source,proposition,answer\na,x,thé\n", "utf-8")
    call_command("trust_import", path, topic="t", stdout=(out := io.TextIOWrapper(io.BytesIO(), "ascii")))
    out.seek(0)
    assert r"New answers: 'th\xe9'" in out.read()
