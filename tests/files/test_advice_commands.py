import io
import json
import math

import pytest
from django.core.management import CommandError
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from consuasor_advice import queries, services
from consuasor_advice.exchange.facts import export_facts, import_facts
from consuasor_advice.models import Domain, Experience, Ontology
from tribe_trust.exceptions import TrustError

PATHS = "1 - Sport\n2 - Sport > Run\n3 - Sport > Run > Jog\n4 - Sport > Run > Sprint\n5 - Sport > Swim\n"
EXPERIENCES = """adviser,advisee,goal,plan,committed,executed,outcome,time,id
coach,007,fit,3|5,3,3,fit,2024-03-15T10:00:00.250000+00:00,a
coach,7,fit,4,-,-,-,2024-03-16T10:00:00+00:00,b
bot,7,fit,5,5,,,2024-03-17T10:00:00+00:00,c
"""


@pytest.fixture
def sport(run):
    assert "5 terms: 5 new" in run("advice_ontology", "--name", "sport", file=PATHS)
    run("advice_import", "--domain", "d", "--actions", "sport", file=EXPERIENCES)


def similarity(run, *arguments):
    return float(run("advice_similarity", *arguments, "--ontology", "sport"))


def test_similarity_by_key_or_label_is_that_of_li(run, sport):
    siblings = math.exp(-0.2 * 2) * math.tanh(0.6)
    assert [similarity(run, "3", "4"), similarity(run, "jog", "Sprint")] == pytest.approx([siblings] * 2)
    with pytest.raises(CommandError, match="unknown term 'Fly'"):
        similarity(run, "3", "Fly")


def test_replacing_an_ontology_says_what_changed(run, sport):
    changed = PATHS.replace("Jog", "Trot").replace("5 - Sport > Swim\n", "")
    with pytest.raises(CommandError, match=r"'d' uses .* drop 1 of its 5 terms, such as 'Swim'.* --drop"):
        run("advice_ontology", "--name", "sport", file=changed)
    printed = run("advice_ontology", "--name", "sport", "--drop", "--dry-run", file=changed)
    assert "4 terms: 0 new, 1 changed" in printed
    assert "Would remove 1 terms" in printed
    assert Ontology.objects.get().size == 5
    with pytest.raises(CommandError, match="line 3, parent: unknown term 'b'"):
        run("advice_ontology", "--name", "other", file="term,parent\na,\nc,b\n")
    assert Ontology.objects.count() == 1


def test_tables_go_round_as_csv(run, sport):
    assert run("advice_export", "experiences", "--domain", "d") == EXPERIENCES
    assert "0 new, 0 changed" in run("advice_import", "--domain", "d", file=EXPERIENCES)
    terms = run("advice_export", "ontology", "--ontology", "sport")
    assert "0 new, 0 changed" in run("advice_ontology", "--name", "sport", file=terms)
    assert "1 new" in run("advice_import", "--ontology", "sport", file="Term;Other;Value\n5;3;0,75\n")
    assert similarity(run, "3", "5") == 0.75
    assert run("advice_export", "similarity", "--ontology", "sport") == "term,other,value\n3,5,0.75\n"
    assert "Removed 1" in run("advice_import", "--ontology", "sport", "--replace", file="term,other,value\n")
    assert "\n3,2," in run("advice_export", "neighbours", "--ontology", "sport")


def test_an_import_is_learned_at_once(run, sport):
    assert queries.funnel("d").advised == 3
    assert len(run("advice_export", "advisers", "--domain", "d").splitlines()) == 3


def test_bad_experiences_are_named_by_line(run, sport):
    with pytest.raises(CommandError, match="line 3, plan: unknown term '9'"):
        run("advice_import", "--domain", "d", file="adviser,advisee,goal,plan\na,b,fit,3\na,b,fit,3|9\n")
    assert Experience.objects.count() == 3


def test_columns_can_be_shared_and_filled(run):
    options = [
        "--fill=adviser=trial",
        "--fill=goal=well",
        "--column=committed=done",
        "--column=executed=done",
    ]
    run("advice_import", "--domain", "d", *options, file="advisee,plan,done\nh1,rest,walk\nh1,rest,walk\n")
    rows = [row[:7] for row in queries.experience_rows("d")]
    assert rows == [("trial", "h1", "well", "rest", "walk", "walk", None)] * 2


@pytest.fixture
def backup(run, sport):
    """An export with facts of every kind, some on a term that has gone. The site is then emptied."""
    services.set_overrides("sport", {"term": ["3"], "other": ["5"], "value": [0.0]})
    services.set_overrides("sport", {"term": ["3"], "other": ["4"], "value": [0.5]}, "empowerment")
    services.save_domain("d", expiry_days=0, holdout=0.5)
    services.rerank("d", [{"plan": "3", "prior": 2.5}], adviser="bot", advisee="7", goal="fit", show=1)
    services.register("d", plans=["2"], goals=["calm"])
    services.link_adviser("d", "coach", "user:1")
    services.set_promise("d", "bot", "fit", {"fit": 0.7})
    run("advice_ontology", "--name", "sport", "--drop", file=PATHS.replace("5 - Sport > Swim\n", ""))
    services.catch_up()
    saved = run("advice_export", "facts"), scores()
    services.delete_domain("d")
    services.delete_ontology("sport")
    return saved


def scores():
    return [(each.adviser, each.source, pytest.approx(each.trust)) for each in queries.leaderboard("d")]


def test_all_facts_go_round_into_an_empty_site(run, backup):
    text, before = backup
    assert "0 known" in run("advice_import", file=text)
    assert "0 new, 0 changed" in run("advice_import", file=text)
    assert run("advice_export", "facts") == run("advice_export", "facts", "--domain", "d") == text
    assert [(each.adviser, each.source, each.trust) for each in queries.leaderboard("d")] == before
    assert Domain.objects.get().secret not in text


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.sampled_from([None, True, -5, 1e300, 10**400, "", "x", "\0", [], [[]], {"a": {}}]))
def test_a_damaged_export_is_restored_or_refused(backup, data, value):
    records = list(map(json.loads, backup[0].splitlines()))
    record = data.draw(st.sampled_from(records))
    record[data.draw(st.sampled_from([*record, "other"]))] = value
    with transaction.atomic():
        try:
            import_facts(io.BytesIO("\n".join(map(json.dumps, records)).encode()))
        except TrustError:
            assert not Domain.objects.exists()
        else:
            assert "".join(export_facts()).endswith('{"type":"end"}\n')
        transaction.set_rollback(True)


def test_only_an_ontology_in_use_waits_for_pending_work(run, monkeypatch):
    caught_up = []
    monkeypatch.setattr(services, "catch_up", lambda: caught_up.append(True))
    run("advice_ontology", "--name", "spare", file="term,parent\na,\n")
    assert not caught_up
    services.save_domain("d", actions="spare")
    run("advice_ontology", "--name", "spare", file="term,parent\na,\nb,a\n")
    assert caught_up
