"""The files that go into and come out of domains and ontologies. The readers load on first use."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from consuasor_advice.models import Domain, Import, Override
from tribe_trust.common.admin.files import Column, Download, Upload
from tribe_trust.common.admin.imports import recorded


def _import(function: str, file: Any, target: object, user: object, **how: Any) -> Any:
    from consuasor_advice.exchange import tables

    return getattr(tables, function)(file, target, by=user, **how)


def _ontology(file: Any, target: object, user: object, *, format: str, **how: Any) -> Any:
    return _import("import_ontology", file, target, user, form=format or None, **how)


def _restore(file: Any, target: object, user: Any, *, options: object, dry_run: bool) -> Any:
    from consuasor_advice.exchange.facts import import_facts

    return import_facts(file, by=user, dry_run=dry_run)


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


EXPERIENCES = Upload(
    name="experiences",
    label=_("Experiences"),
    about=_("Advice and what came of it, as CSV, Excel or JSON Lines."),
    columns=[
        Column("adviser", _("Who gave the advice."), ["coach-1", "coach-2"]),
        Column("advisee", _("Who received it."), ["member-1", "member-2"]),
        Column(
            "goal",
            _("What it was meant to achieve: a term, or several joined by |."),
            ["fitness", "fitness"],
        ),
        Column(
            "plan",
            _("What was advised: a term, or several joined by |."),
            ["running", "cycling|swimming"],
        ),
        Column(
            "committed",
            _("Optional. What they agreed to do: yes, no or terms. Empty is not known yet."),
            ["yes", "cycling"],
        ),
        Column("executed", _("Optional. What they did: yes, no or terms."), ["yes", "no"]),
        Column("outcome", _("Optional. What was achieved: yes, no or terms."), ["yes", ""]),
        Column("prior", _("Optional. Your recommender's own score, on any scale."), ["0.8", "0.3"]),
        Column("value", _("Optional. What it earns if it succeeds, such as a margin."), ["12", "30"]),
        Column("time", _("Optional. When the advice was given."), ["2024-03-15 18:30", "2024-03-16 09:00"]),
        Column("id", _("Optional. Your own key for the row, by which a later file updates it."), ["1", "2"]),
    ],
    permissions=["consuasor_advice.advise_for_others"],
    run=partial(_import, "import_experiences"),
)
DOMAIN_UPLOADS = (
    recorded(Import, EXPERIENCES),
    Upload(
        name="backup",
        label=_("A backup"),
        about=_("As downloaded here. It names its own domains."),
        permissions=[],
        run=_restore,
    ),
)
DOMAIN_DOWNLOADS = (
    _table("experiences", _("Experiences"), "experience"),
    _table("advisers", _("Leaderboard"), "adviser"),
    Download(name="backup", label=_("Backup"), permissions=[], run=_backup, formats=["jsonl"]),
)
FORMAT = forms.ChoiceField(
    label=_("Format"),
    required=False,
    choices=[
        ("", _("Work it out")),
        ("table", _("Terms and parents")),
        ("paths", _("Paths, as in A > B > C")),
        ("levels", _("One column for each level")),
        ("turtle", "Turtle"),
        ("rdfxml", "RDF/XML"),
        ("jsonld", "JSON-LD"),
        ("obo", "OBO"),
    ],
)
DROP = forms.BooleanField(label=_("Drop terms that the file lacks"), required=False)
REPLACE = forms.BooleanField(label=_("Remove the values that the file lacks"), required=False)
ONTOLOGY_UPLOADS = (
    Upload(
        name="ontology",
        label=_("Terms, to replace those that it has"),
        about=_("A table as below or with one column for each level, a list of paths, SKOS, OWL or OBO."),
        columns=[
            Column("term", _("The term's key."), ["sport", "running", "cycling"]),
            Column(
                "parent",
                _("The term above it, with one row for each parent. Empty for a root."),
                ["", "sport", "sport"],
            ),
            Column("label", _("Optional. The name to show."), ["Sport", "Running", "Cycling"]),
        ],
        fields={"format": FORMAT, "drop": DROP},
        permissions=["consuasor_advice.change_ontology"],
        run=_ontology,
    ),
    *(
        Upload(
            name=kind,
            label=label,
            about=_("Your own values, in place of the computed ones."),
            columns=[
                Column("term", _("A term's key or label."), ["running"]),
                Column("other", _("The term that it is compared with."), ["cycling"]),
                Column("value", _("From 0 to 1."), ["0.7"]),
            ],
            fields={"replace": REPLACE},
            permissions=["consuasor_advice.add_override", "consuasor_advice.change_override"],
            run=partial(_import, "import_overrides", kind=kind),
        )
        for kind, label in Override.Relation.choices
    ),
)
ONTOLOGY_DOWNLOADS = (
    _table("ontology", _("Terms"), "ontology"),
    _table("neighbours", _("Nearest terms"), "ontology"),
    _table("similarity", _("Similarity overrides"), "override"),
    _table("empowerment", _("Empowerment overrides"), "override"),
)
