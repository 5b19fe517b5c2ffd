"""Imports and exports ontologies, similarity tables and experiences."""

from collections.abc import Iterator
from dataclasses import astuple, fields
from typing import Unpack

from consuasor_advice import limits, queries, services
from consuasor_advice.exchange.ontologies import read_ontology
from consuasor_advice.exchange.stages import checking
from consuasor_advice.models import Domain, Ontology, Override
from consuasor_advice.models.facts import OFFER_FIELDS, STAGES
from consuasor_advice.queries.advisers import Funnel
from consuasor_advice.queries.recorded import logged_fields
from consuasor_advice.queries.scoring import NUMBERS
from consuasor_advice.services.domains import DomainSettings
from consuasor_advice.services.uploads import FileLoader
from consuasor_advice.sets import NOTHING
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.files.archive import refuse_archive
from tribe_trust.common.files.headers import ITEMS, PEOPLE
from tribe_trust.common.files.importing import Imported, all_or_nothing
from tribe_trust.common.files.layout import Batch, CellType, Layout, ReadOptions
from tribe_trust.common.files.reader import Progress, read_batches, read_whole
from tribe_trust.common.files.streams import Source, opened
from tribe_trust.common.files.writer import PIECE_ROWS, table_text
from tribe_trust.common.keys import checked_key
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
    options: ReadOptions | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """Creates or replaces the ontology. `form` is one of `ontologies.FORMATS`, if it cannot be told.

    Leaving out terms that it has needs `drop`.
    """
    file = read_ontology(source, options, form)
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
    report(2, 2)
    kept = after.keys() & before.keys()
    imported.count(stored.size, stored.size - len(kept), sum(after[term] != before[term] for term in kept))
    if removed := len(before) - len(kept):
        imported.notes.append(f"Removed {removed:,} terms that the file lacks. Their experiences are kept.")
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
    options: ReadOptions | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """A site's own `term`, `other`, `value` table. A new ontology has no terms, and takes any key."""
    batch, notes = read_whole(source, PAIRS, options, most_rows=2 * limits.OVERRIDES)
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
    report(2, 2)
    changed = sum(old not in (None, new) for old, new in earlier)
    imported.count(len(batch.lines), sum(old is None for old, _ in earlier), changed)
    if before:
        imported.notes.append(f"Removed {len(before):,} values that the file lacks.")
    return imported


def import_experiences(
    source: Source,
    domain: Domain | str,
    *,
    options: ReadOptions | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
    **settings: Unpack[DomainSettings],
) -> Imported:
    """All or nothing. Creates the domain if it is new; `settings` are those of `save_domain`."""
    imported = Imported(what="experiences", dry_run=dry_run)
    with opened(source) as file, all_or_nothing(dry_run):
        refuse_archive(file)
        if not Domain.objects.using(alias()).filter(name=checked_key(domain, "domain")).exists():
            imported.notes.append(f"Created the domain {str(domain)!r}.")
        stored = services.save_domain(domain, **settings) if settings else services.ensure_domain(domain)
        loader = FileLoader(stored)

        def record(batch: Batch) -> None:
            imported.count(*astuple(loader.add(batch.table)))

        layout = checking(EXPERIENCES, options, stored)
        imported.notes += read_batches(file, layout, record, options, progress=progress)
        loader.finish(stored)
        if imported.new or imported.changed:
            # Whoever uploads a file expects to see it counted, however short it is.
            services.request_rebuild(stored)
        if loader.earlier and (imported.new or imported.changed):
            imported.notes.append(
                "This is a new version of an earlier file, and updates it. If it is not, give the rows ids."
            )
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
