"""The files that go into and come out of domains and ontologies. The readers load on first use."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.utils.translation import gettext_lazy as _

from consuasor_advice.models import Domain, Override
from tribe_trust.common.admin.files import Download, Upload


def _import(function: str, file: Any, target: object, user: object, **how: Any) -> Any:
    from consuasor_advice.exchange import tables

    return getattr(tables, function)(file, target, **how)


def _restore(file: Any, target: object, user: object, *, options: object, dry_run: bool) -> Any:
    from consuasor_advice.exchange.facts import import_facts

    return import_facts(file, dry_run=dry_run)


def _export(table: str, target: Any, form: str) -> Iterator[str]:
    from consuasor_advice.exchange.tables import export_table

    return export_table(table, target, form)


def _backup(domain: Domain, form: str) -> Iterator[str]:
    from consuasor_advice.exchange.facts import export_facts

    return export_facts(domain)


def _table(name: str, label: Any, model: str) -> Download:
    return Download(
        name=name, label=label, permissions=[f"consuasor_advice.view_{model}"], run=partial(_export, name)
    )


DOMAIN_UPLOADS = (
    Upload(
        name="experiences",
        label=_("Experiences"),
        columns=_(
            "CSV, Excel or JSON Lines with the columns adviser, advisee, goal and plan "
            "and, if known, committed, executed, outcome and time."
        ),
        permissions=["consuasor_advice.advise_for_others"],
        run=partial(_import, "import_experiences"),
    ),
    Upload(
        name="backup",
        label=_("A backup"),
        columns=_("As downloaded here. It names its own domains."),
        permissions=[],
        run=_restore,
    ),
)
DOMAIN_DOWNLOADS = (
    _table("experiences", _("Experiences"), "experience"),
    _table("advisers", _("Leaderboard"), "adviser"),
    Download(name="backup", label=_("Backup"), permissions=[], run=_backup, formats=["jsonl"]),
)
ONTOLOGY_UPLOADS = (
    Upload(
        name="ontology",
        label=_("Terms, to replace those that it has"),
        columns=_("A table with the columns term, parent and label, a list of paths, SKOS, OWL or OBO."),
        permissions=["consuasor_advice.change_ontology"],
        run=partial(_import, "import_ontology"),
    ),
    *(
        Upload(
            name=kind,
            label=label,
            columns=_("Overrides, with the columns term, other and value."),
            permissions=["consuasor_advice.add_override", "consuasor_advice.change_override"],
            run=partial(_import, "import_overrides", kind=kind),
        )
        for kind, label in Override.Kind.choices
    ),
)
ONTOLOGY_DOWNLOADS = (
    _table("ontology", _("Terms"), "ontology"),
    _table("neighbours", _("Nearest terms"), "ontology"),
    _table("similarity", _("Similarity overrides"), "override"),
    _table("empowerment", _("Empowerment overrides"), "override"),
)
