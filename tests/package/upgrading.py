"""The steps of `test_upgrade`. Each runs in a process of its own, on a database that nothing else uses."""

import json
import os
import sys
from pathlib import Path

import django
import pytest

# The last migration that each release had of each app.
MIGRATIONS = {
    "4ee6c99": [("tribe_trust", "0001_initial"), ("consuasor_advice", "0001_initial")],
    "8b89788": [("tribe_trust", "0006_result_without_voters"), ("consuasor_advice", "0002_regressions")],
}
NAME = os.environ["RELEASE"]
RELEASE = Path(__file__).parent / f"release_{NAME}"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def load():
    """Builds the release's schema, and fills it with the release's rows."""
    from django.core.management.color import no_style
    from django.db import connection, transaction
    from django.db.migrations.executor import MigrationExecutor

    apps = MigrationExecutor(connection).migrate(MIGRATIONS[NAME]).apps
    with transaction.atomic(), connection.cursor() as cursor:
        for record in records((RELEASE / "database.jsonl").read_text()):
            model = apps.get_model(record["model"])
            cells = {model._meta.get_field(name): cell for name, cell in record["fields"].items()}
            row = {
                field.attname: field.to_python(cell)
                for field, cell in cells.items()
                if not field.many_to_many
            }
            made = model.objects.create(pk=record["pk"], **row)
            for field in model._meta.many_to_many:
                getattr(made, field.name).set(cells[field])
        for statement in connection.ops.sequence_reset_sql(no_style(), apps.get_models()):
            cursor.execute(statement)


def check_facts():
    """Today's exports say all that the release's did."""
    from consuasor_advice.exchange.facts import export_facts as advice_facts
    from tribe_trust.exchange.facts import export_facts

    for name, export in (("trust", export_facts), ("advice", advice_facts)):
        # The tuning of the release's advice method was derived from the facts.
        old = [each for each in records((RELEASE / f"{name}.jsonl").read_text()) if each["type"] != "tuning"]
        new = records("".join(export()))
        assert len(new) == len(old), (name, len(new), len(old))
        for record in old:
            # A dump keeps the time of an audit entry or an appeal to the millisecond.
            if record["type"] in ("audit", "appeal"):
                record["time"] = pytest.approx(record["time"], abs=1e-3)
            assert any(all(each.get(key) == cell for key, cell in record.items()) for each in new), record


def check():
    from consuasor_advice import queries as advice_queries
    from tribe_trust import queries
    from tribe_trust.core import fuse
    from tribe_trust.models import Mark, Topic
    from tribe_trust.queries.fitted import signature

    assert not Mark.objects.exists()
    check_facts()
    for topic in Topic.objects.all():
        assert topic.fit.signature == signature(topic)
        fused = fuse(**queries.facts(topic)).propositions
        stored = queries.results(topic).filter(opinions__gt=0).order_by("key")
        for column in ("opinions", "status", "answer"):
            assert [getattr(each, column) or None for each in stored] == list(fused[column]), (topic, column)
    assert advice_queries.funnel("coach").advised == 13


def check_moderation():
    """Release 8b89788 had groups, clearances and appeals too."""
    from tribe_trust import queries
    from tribe_trust.models import Group, Source

    rows = records((RELEASE / "database.jsonl").read_text())
    old = {each["pk"]: each["fields"] for each in rows if each["model"] == "tribe_trust.group"}
    (burst,), (own,) = ([pk for pk in old if old[pk]["kind"] == kind] for kind in ("burst", "own"))
    first = Group.objects.get(kind="burst").events.earliest("id")
    assert (first.group_id, first.what, first.size) == (burst, "found", old[burst]["size"])
    assert not Group.objects.filter(pk=own).exists()
    # No stored ban turns into a mark, so none of them teaches anything.
    assert (Source.objects.filter(banned=True).count(), Source.objects.exclude(marked="").count()) == (3, 0)
    assert [(each.status, each.reply) for each in queries.appeals("s0")] == [("cleared", "fair enough")]
    assert queries.get_topic("posts").source_scores.filter(source__key="writer", voted=False).exists()


def check_tokens():
    from consuasor_advice import queries as advice_queries
    from consuasor_advice import services as advice

    for token in json.loads((RELEASE / "tokens.json").read_text()):
        advice.record_stages(token, committed=True)
    advice.catch_up()
    assert advice_queries.funnel("coach").advised == 14


def restore():
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    for app in ("trust", "advice"):
        call_command(f"{app}_import", RELEASE / f"{app}.jsonl", verbosity=0)


if __name__ == "__main__":
    django.setup()
    for step in sys.argv[1:]:
        globals()[step]()
