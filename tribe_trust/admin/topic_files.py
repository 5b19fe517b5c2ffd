"""The files that go into and come out of a topic. The readers are heavy, so they load on first use."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.utils.translation import gettext_lazy as _

from tribe_trust.common.admin.files import Download, Upload
from tribe_trust.models import Topic


def _statements(file: Any, topic: Topic, user: object, **how: Any) -> Any:
    from tribe_trust.exchange.statements import import_statements

    return import_statements(file, topic, by=user, **how)


def _restore(file: Any, topic: object, user: object, *, options: object, dry_run: bool) -> Any:
    from tribe_trust.exchange.facts import import_facts

    return import_facts(file, dry_run=dry_run)


def _results(table: str, topic: Topic, form: str) -> Iterator[str]:
    from tribe_trust.exchange.results import export_results

    return export_results(table, topic, form)


def _backup(topic: Topic, form: str) -> Iterator[str]:
    from tribe_trust.exchange.facts import export_facts

    return export_facts(topic)


UPLOADS = (
    Upload(
        name="opinions",
        label=_("Opinions"),
        columns=_(
            "CSV, Excel or JSON Lines with the columns source, proposition, answer and, if known, time."
        ),
        permissions=["tribe_trust.write_for_others"],
        run=_statements,
    ),
    Upload(
        name="verdicts",
        label=_("Verdicts"),
        columns=_("The columns proposition, answer and, if known, time."),
        permissions=["tribe_trust.settle_proposition"],
        run=partial(_statements, verdicts=True),
    ),
    Upload(
        name="backup",
        label=_("A backup"),
        columns=_("As downloaded here. It names its own topics."),
        permissions=[],
        run=_restore,
    ),
)
DOWNLOADS = (
    *(
        Download(
            name=name, label=label, permissions=[f"tribe_trust.view_{model}"], run=partial(_results, name)
        )
        for name, label, model in (
            ("propositions", _("Results"), "proposition"),
            ("sources", _("Source trust"), "source"),
            ("opinions", _("Opinions and weights"), "opinion"),
        )
    ),
    Download(name="backup", label=_("Backup"), permissions=[], run=_backup, formats=["jsonl"]),
)
