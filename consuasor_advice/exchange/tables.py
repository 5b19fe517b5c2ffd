"""Imports and exports ontologies, similarity tables and experiences."""

from collections.abc import Iterator
from dataclasses import astuple, fields
from typing import Any, Unpack

from consuasor_advice import limits, queries, services
from consuasor_advice.columns import OFFER_FIELDS, STAGES
from consuasor_advice.exchange.ontologies import read_ontology
from consuasor_advice.exchange.stages import checking
from consuasor_advice.models import Domain, Import, Ontology, Override
from consuasor_advice.queries.advisers import Funnel
from consuasor_advice.queries.recorded import logged_fields
from consuasor_advice.queries.scoring import NUMBERS
from consuasor_advice.services.domains import DomainSettings, unsaved_domain
from consuasor_advice.services.imports.ledger import ExperienceLedger
from consuasor_advice.sets import NOTHING
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.files.headers import ITEMS, PEOPLE
from tribe_trust.common.files.importing import Imported, all_or_nothing
from tribe_trust.common.files.layout import CellType, Layout
from tribe_trust.common.files.options import ReadOptions
from tribe_trust.common.files.reader import Progress, read_whole
from tribe_trust.common.files.streams import Source, opened
from tribe_trust.common.files.writer import PIECE_ROWS, table_text
from tribe_trust.common.imports.records import new_record
from tribe_trust.common.imports.running import How, import_file, importing, save_record
from tribe_trust.common.keys import checked_key
from tribe_trust.common.people import Person
from tribe_trust.exceptions import Conflict, InvalidInput, InvalidRows

EXPERIENCES = Layout(
    columns={
        **dict.fromkeys(("adviser", "advisee"), CellType.PERSON),
        **dict.fromkeys(("goal", "plan"), CellType.TERMS),
        **dict.fromkeys(STAGES, CellType.STAGE),
        "time": CellType.TIME,
        "id": CellType.KEY,
        **dict.fromkeys(limits.LOGGED, CellType.NUMBER),
        **dict.fromkeys(("arm", "team"), CellType.NAME),
    },
    required=OFFER_FIELDS,
    rivals={"advisee": PEOPLE, "plan": ITEMS},
    answers=[NOTHING],
    meanings=("yes", "no"),
    counted=OFFER_FIELDS,
    anonymous=("adviser", "advisee"),
)
PAIRS = Layout(
    columns={"term": CellType.TEXT, "other": CellType.TEXT, "value": CellType.NUMBER},
    required=("term", "other", "value"),
    counted=("term",),
)
NEIGHBOURS = ("term", "other", "similarity", "empowerment")
DOMAIN_TABLES = ("experiences", "advisers")
ONTOLOGY_TABLES = ("ontology", *Override.Relation.values, "neighbours")


def import_ontology(
    source: Source,
    ontology: Ontology | str,
    *,
    form: str | None = None,
    drop: bool = False,
    by: "Person | None" = None,
    options: ReadOptions | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """Creates or replaces the ontology. `form` is one of `ontologies.FORMATS`, if it cannot be told.

    Leaving out terms that it has needs `drop`.
    """
    with opened(source) as opened_file:
        file = read_ontology(opened_file, options, form)
        record = new_record(Import, opened_file, by, what="terms", into=str(ontology))
    report = progress or (lambda done, total: None)
    report(1, 2)
    imported = Imported(what="terms", dry_run=dry_run, notes=list(file.notes))
    with all_or_nothing(dry_run):
        before = _terms(services.ensure_ontology(str(ontology)))
        try:
            stored = services.save_ontology(ontology, file.table, drop=drop)
        except Conflict as error:
            raise Conflict(f"{error} Their experiences are kept. Confirm with --drop") from None
        except InvalidRows as error:
            raise file.locate(error) from None
        after = _terms(stored) if before else {}
        kept = after.keys() & before.keys()
        imported.count(
            stored.size, stored.size - len(kept), sum(after[term] != before[term] for term in kept)
        )
        if removed := len(before) - len(kept):
            did = imported.did("Removed", "remove")
            imported.notes.append(f"{did} {removed:,} terms that the file lacks. Their experiences are kept.")
        save_record(record, imported)
    report(2, 2)
    return imported


def _terms(ontology: Ontology) -> dict[str, list[str]]:
    terms: dict[str, list[str]] = {}
    for term, parent, label in queries.ontology_rows(ontology):
        terms.setdefault(term, [label]).append(parent)
    return terms


def import_overrides(
    source: Source,
    ontology: Ontology | str,
    *,
    kind: str = "similarity",
    replace: bool = False,
    by: "Person | None" = None,
    options: ReadOptions | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """A site's own `term`, `other`, `value` table. A new ontology has no terms, and takes any key."""
    with opened(source) as file:
        batch, notes = read_whole(file, PAIRS, options, most_rows=2 * limits.OVERRIDES)
        record = new_record(Import, file, by, what=kind, into=str(ontology))
    report = progress or (lambda done, total: None)
    report(1, 2)
    imported = Imported(what=f"{kind} values", dry_run=dry_run, notes=notes)
    with all_or_nothing(dry_run):
        stored = services.ensure_ontology(str(ontology))
        values = stored.overrides.using(alias()).filter(kind=kind).values_list("term", "other", "value")
        before = {row[:2]: row[2] for row in values.iterator()}
        try:
            services.set_overrides(stored, batch.table, kind, replace=replace)
        except InvalidRows as error:
            raise batch.locate(error) from None
        earlier = [(before.pop(row[:2], None), row[2]) for row in values.iterator()]
        changed = sum(old not in (None, new) for old, new in earlier)
        imported.count(len(batch.lines), sum(old is None for old, _ in earlier), changed)
        if before:
            did = imported.did("Removed", "remove")
            imported.notes.append(f"{did} {len(before):,} values that the file lacks.")
        save_record(record, imported)
    report(2, 2)
    return imported


class HowAndSettings(How, DomainSettings, total=False):
    pass


def import_experiences(source: Source, domain: Domain | str, **given: Unpack[HowAndSettings]) -> Imported:
    """All or nothing. Creates the domain if it is new, and gives it the settings of `save_domain`."""
    how: Any = {name: value for name, value in given.items() if name in How.__annotations__}
    settings: Any = {name: value for name, value in given.items() if name not in how}
    name, dry_run = checked_key(domain, "domain"), how.get("dry_run", False)
    stored, changed = unsaved_domain(name, **settings)
    created = stored.pk is None
    # Another ontology changes how the stored plans and goals are spelled.
    converts = not created and bool(changed & {"actions", "goals"})
    with importing(source, name, dry_run=dry_run, converts=converts) as file:
        if converts or not dry_run:
            stored = services.save_domain(name, **settings) if settings else services.ensure_domain(domain)
        layout = checking(EXPERIENCES, how.get("options"), stored)
        imported = import_file(file, ExperienceLedger(stored, checking=dry_run), layout, **how)
    if created:
        imported.notes.insert(0, f"{imported.did('Created', 'create')} the domain {name!r}.")
    return imported


def export_table(table: str, name: Domain | Ontology | str, form: str = "csv") -> Iterator[str]:
    """`name` is a domain for DOMAIN_TABLES, and an ontology for ONTOLOGY_TABLES."""
    name = str(name)
    if table == "experiences":
        logged = logged_fields(name)
        return table_text((*queries.EXPERIENCE_COLUMNS, *logged), queries.experience_rows(name, logged), form)
    if table == "advisers":
        columns = ("adviser", "source", *NUMBERS)
        records = (
            (*(getattr(each, column) for column in columns), *astuple(each.funnel), each.trend)
            for each in queries.leaderboard(name)
        )
        return table_text([*columns, *(step.name for step in fields(Funnel)), "trend"], records, form)
    if table == "ontology":
        return table_text(queries.ONTOLOGY_COLUMNS, queries.ontology_rows(name), form)
    if table == "neighbours":
        found = queries.get_ontology(name).neighbours.order_by("term", "-similarity", "other")
        return table_text(NEIGHBOURS, found.values_list(*NEIGHBOURS).iterator(PIECE_ROWS), form)
    if table in Override.Relation.values:
        rows = (row[1:] for row in queries.override_rows(name) if row[0] == table)
        return table_text(PAIRS.required, rows, form)
    raise InvalidInput(f"table must be one of: {', '.join(DOMAIN_TABLES + ONTOLOGY_TABLES)}", "table")
