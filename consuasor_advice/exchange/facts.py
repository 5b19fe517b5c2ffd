"""Exports every recorded fact about advice, and restores such an export."""

from collections.abc import Iterator
from dataclasses import astuple
from functools import partial
from itertools import groupby
from typing import Any

from consuasor_advice import queries, services
from consuasor_advice.exchange.ontologies.hierarchy import OntologyFile, check_size
from consuasor_advice.models import Adviser, Domain, Goal, Import, Ontology, Override, Plan
from consuasor_advice.offers import set_key
from consuasor_advice.queries.domains import domains
from consuasor_advice.queries.imports import Speller, exported_imports
from consuasor_advice.queries.recorded import logged_fields
from consuasor_advice.services import restoring
from consuasor_advice.services.domains import SETTABLE
from consuasor_advice.services.imports.restoring import ImportRestorer
from tribe_trust.common.db.transactions import alias
from tribe_trust.common.files.archive import (
    Record,
    Restorer,
    archive_text,
    each_record,
    read_archive,
    size_of,
    typed,
)
from tribe_trust.common.files.importing import Imported, all_or_nothing
from tribe_trust.common.files.reader import Progress
from tribe_trust.common.files.streams import Source, opened
from tribe_trust.common.imports.records import new_record
from tribe_trust.common.imports.running import save_record
from tribe_trust.common.people import Person
from tribe_trust.exceptions import InvalidRows, NotFound

APP = "consuasor_advice"
Table = dict[str, list[Any]]


def export_facts(domain: Domain | str | None = None) -> Iterator[str]:
    """JSON Lines, in pieces. With a domain, only its facts and its ontologies."""
    return archive_text(APP, _facts(None if domain is None else queries.get_domain(domain)))


def _facts(only: Domain | None) -> Iterator[Record]:
    ontologies, chosen = Ontology.objects.using(alias()), domains(alias())
    if only:
        ontologies = ontologies.filter(pk__in=[pk for pk in (only.actions_id, only.goals_id) if pk])
        chosen = chosen.filter(pk=only.pk)
    for ontology in ontologies:
        yield {"type": "ontology", "name": ontology.name}
        yield from typed("term", queries.ONTOLOGY_COLUMNS, queries.ontology_rows(ontology), of=ontology.name)
        for kind, term, other, value in queries.override_rows(ontology):
            yield {"type": kind, "of": ontology.name, "term": term, "other": other, "value": value}
    for domain in chosen:
        records = partial(typed, of=domain.name)
        yield {
            "type": "domain",
            **{name: getattr(domain, name) for name in ("name", *SETTABLE, "trial_started")},
            "trials": list(domain.trials.using(alias()).order_by("started").values(*restoring.TRIAL_FIELDS)),
        }
        for kind, model in (("plan", Plan), ("goal", Goal)):
            keys = model.objects.using(alias()).filter(domain=domain).order_by("pk").values_list("key")
            yield from records(kind, [kind], keys.iterator())
        advisers = Adviser.objects.using(alias()).filter(domain=domain).order_by("pk")
        yield from records(
            "adviser", ("adviser", "source"), advisers.values_list("key", "source__key").iterator()
        )
        promises = groupby(queries.promise_rows(domain), lambda row: row[:2])
        stated = ((*key, dict(row[2:] for row in rows)) for key, rows in promises)
        yield from records("promise", ("adviser", "goal", "outcomes"), stated)
        yield from _experiences(domain)


def _experiences(domain: Domain) -> Iterator[Record]:
    """With their imports, so that those can still be replaced or undone after a restore."""
    imports, speller = exported_imports(domain), Speller()
    yield from ({"type": "import", "of": domain.name, **fields} for fields in imports.values())
    numbers = {pk: fields["number"] for pk, fields in imports.items()}
    more = (*logged_fields(domain), "imports")
    rows = ((*row, speller.layers(text, numbers)) for *row, text in queries.experience_rows(domain, more))
    yield from typed("experience", (*queries.EXPERIENCE_COLUMNS, *more), rows, of=domain.name)


def import_facts(
    source: Source, *, by: "Person | None" = None, dry_run: bool = False, progress: Progress | None = None
) -> Imported:
    """All or nothing. On a site that has facts already, its ontologies, settings and promises stay."""
    restore = _Restore(Imported(what="facts", dry_run=dry_run))
    restorers: dict[str, Restorer] = {
        "ontology": lambda _, table: each_record(table, restore.ontology),
        "term": restore.terms,
        **{kind: partial(restore.overrides, kind) for kind in Override.Relation.values},
        "domain": lambda _, table: each_record(table, restore.domain),
        "plan": partial(restore.keys, Plan),
        "goal": partial(restore.keys, Goal),
        "adviser": restore.advisers,
        "promise": lambda domain, table: each_record(table, partial(restore.promise, domain)),
        "import": lambda domain, table: each_record(table, partial(restore.recorded_import, domain)),
        "experience": restore.experiences,
        # Older exports have these. A refit learns its own parameters.
        "tuning": lambda _, table: None,
    }
    with opened(source) as file, all_or_nothing(dry_run):
        read_archive(file, APP, restorers, progress)
        restore.save_hierarchies()
        save_record(new_record(Import, file, by, what="backup"), restore.imported)
    return restore.imported


class _Restore:
    """Hierarchies are saved last. Until then any term passes, as some may have left their ontology."""

    def __init__(self, imported: Imported) -> None:
        self.imported, self.count = imported, imported.count
        self.hierarchies: dict[str, Table] = {}
        self.imports = ImportRestorer()

    def ontology(self, name: str) -> None:
        try:
            queries.get_ontology(name, using=alias())
        except NotFound:
            self.hierarchies[services.ensure_ontology(name).name] = {c: [] for c in queries.ONTOLOGY_COLUMNS}
        self.count(1, str(name) in self.hierarchies)

    def _is_new(self, ontology: str, table: Table) -> bool:
        new = queries.get_ontology(ontology, using=alias()).name in self.hierarchies
        self.count(size_of(table), size_of(table) * new)
        return new

    def terms(self, ontology: str, table: Table) -> None:
        if self._is_new(ontology, table):
            for column, cells in self.hierarchies[ontology].items():
                cells += table.get(column) or [None] * size_of(table)
                check_size(0, len(cells))

    def overrides(self, kind: str, ontology: str, table: Table) -> None:
        if self._is_new(ontology, table):
            services.set_overrides(ontology, table, kind)

    def save_hierarchies(self) -> None:
        for name, table in self.hierarchies.items():
            try:
                if table["term"]:
                    services.save_ontology(name, table)
            except InvalidRows as error:
                raise OntologyFile(table).locate(error) from None

    def domain(self, name: str, trial_started: float = 0, trials: object = None, **settings: Any) -> None:
        try:
            queries.get_domain(name, using=alias())
            self.count(1, 0)
        except NotFound:
            restoring.restore_trials(services.save_domain(name, **settings), trial_started, trials)
            self.count(1, 1)

    def keys(self, model: type[Adviser | Goal | Plan], domain: str, table: Table) -> None:
        self.count(size_of(table), restoring.restore_keys(model, domain, table))

    def advisers(self, domain: str, table: Table) -> None:
        def link(adviser: str, source: str | None = None) -> None:
            if source and not queries.get_adviser(domain, adviser, using=alias()).source_id:
                services.link_adviser(domain, adviser, source)

        self.keys(Adviser, domain, table)
        each_record(table, link)

    def promise(self, domain: str, adviser: str, goal: str, outcomes: dict[str, float]) -> None:
        stated = queries.get_adviser(domain, adviser, using=alias()).promises
        if new := not stated.filter(goal__key=set_key(goal, "goal")).exists():
            services.set_promise(domain, adviser, goal, outcomes)
        self.count(1, new)

    def recorded_import(self, domain: str, /, **fields: Any) -> None:
        self.count(1, self.imports.record(domain, **fields))

    def experiences(self, domain: str, table: Table) -> None:
        self.count(*astuple(self.imports.experiences(queries.get_domain(domain, using=alias()), table)))
