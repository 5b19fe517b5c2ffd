"""The tokens, the export and the database of release 8b89788 open whole."""

import json
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from consuasor_advice import queries, services
from consuasor_advice.exchange.facts import export_facts, import_facts
from consuasor_advice.models import Experience

RELEASE = Path(__file__).parent / "release_8b89788"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def check_facts_and_fallback():
    old, new = records((RELEASE / "advice.jsonl").read_text()), records("".join(export_facts()))
    assert [{key: ours[key] for key in theirs} for theirs, ours in zip(old, new, strict=True)] == old
    services.catch_up()
    trial = queries.holdout("shop")
    assert (trial.falls_back, trial.people, trial.stages[0].gain) == (True, 30, -1)


@pytest.mark.django_db
def test_the_export_is_restored():
    import_facts(RELEASE / "advice.jsonl")
    check_facts_and_fallback()


@pytest.mark.django_db(transaction=True)
def test_the_database_is_migrated_and_its_tokens_record():
    try:
        apps = MigrationExecutor(connection).migrate([("consuasor_advice", "0002_regressions")]).apps
        for record in records((RELEASE / "database.jsonl").read_text()):
            model = apps.get_model(record["model"])
            cells = {model._meta.get_field(name): cell for name, cell in record["fields"].items()}
            row = {field.attname: field.to_python(cell) for field, cell in cells.items()}
            # The gap keeps clear of the ids that PostgreSQL will give to new rows.
            gap = 0 if model._meta.model_name in ("domain", "fit") else 10**6
            links = ("adviser", "advisee", "goal", "plan", "committed", "executed", "outcome")
            row |= {f"{name}_id": row[f"{name}_id"] + gap for name in links if row.get(f"{name}_id")}
            model.objects.create(pk=record["pk"] + gap, **row)
    finally:
        call_command("migrate", verbosity=0)
    assert queries.holdout("shop").falls_back
    check_facts_and_fallback()

    tokens = json.loads((RELEASE / "tokens.json").read_text())
    done = {name: services.record_stages(token, executed=True) for name, token in tokens.items()}
    assert {name: (each.new, each.changed) for name, each in done.items()} == {
        "recorded": (0, 1),
        "unused": (1, 0),
        "advised": (0, 1),
    }
    log = Experience.objects.values_list("plan__key", "prior", "place", "rank", "chance", "value", "team")
    assert log.get(advisee__key="ann") == ("cap", 7.5, 2, 1, 0.5, None, None)
