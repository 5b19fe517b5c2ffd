"""Times `trust_import` against a bare `bulk_create` upsert on a throwaway PostgreSQL, and measures memory.

python -m benchmarks.imports [--rows 200000] [--memory-rows 2000000] [--terms 50000]
"""

import argparse
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from django.core.management import call_command
from django.db import connection, transaction

from benchmarks.harness import site
from benchmarks.timing import seconds

Vote = tuple[str, str, str]
VOTES_PER_PROPOSITION = 20


def votes(count: int) -> Iterator[Vote]:
    """A few sources cast most votes, and those on one proposition lie scattered through the file."""
    rng, sources = random.Random(0), max(100, count // 40)
    for start in range(0, count, 200_000):
        pairs: set[tuple[int, int]] = set()
        size = min(200_000, count - start)
        while len(pairs) < size:
            pairs.add(
                (int(sources * rng.random() ** 2), (start + rng.randrange(size)) // VOTES_PER_PROPOSITION)
            )
        for source, proposition in rng.sample(sorted(pairs), size):
            yield f"user:{source}", f"post-{proposition}", rng.choice(("yes", "no"))


def votes_file(folder: Path, count: int) -> Path:
    with (path := folder / f"{count}.csv").open("w") as file:
        file.write("source,proposition,answer\n")
        file.writelines(",".join(vote) + "\n" for vote in votes(count))
    return path


def empty_site() -> None:
    from tribe_trust.common import jobs

    # The worker may still be refitting the last import.
    jobs.drain()
    call_command("flush", interactive=False)
    with connection.cursor() as cursor:
        # Autovacuum leaves a new site with these statistics, which mislead the planner during an import.
        cursor.execute("ANALYZE")
        cursor.execute("CHECKPOINT")


def bare_upsert(rows: list[Vote]) -> float:
    """The keys are stored and looked up before the clock starts, and nothing is parsed or checked."""
    from tribe_trust import services
    from tribe_trust.models import Opinion, Proposition, Source

    topic = services.create_topic("votes")
    source_keys, proposition_keys = ({row[column] for row in rows} for column in (0, 1))
    sources = {row.key: row.pk for row in Source.objects.bulk_create(Source(key=key) for key in source_keys)}
    stored = Proposition.objects.bulk_create(Proposition(topic=topic, key=key) for key in proposition_keys)
    propositions = {row.key: row.pk for row in stored}
    ids = [(sources[source], propositions[proposition], answer) for source, proposition, answer in rows]

    @transaction.atomic
    def upsert() -> None:
        Opinion.objects.bulk_create(
            [Opinion(source_id=source, proposition_id=on, answer=answer) for source, on, answer in ids],
            batch_size=5000,
            update_conflicts=True,
            unique_fields=["proposition", "source"],
            update_fields=["answer"],
        )

    return seconds(upsert)


def compare(folder: Path, count: int, repeats: int) -> None:
    path, rows = votes_file(folder, count), list(votes(count))

    def load() -> None:
        call_command("trust_import", path, topic="votes", verbosity=0)

    timings = []
    for _ in range(repeats):
        empty_site()
        bare = bare_upsert(rows)
        empty_site()
        timings.append((bare, seconds(load), seconds(load)))
    bare, first, again = map(statistics.median, zip(*timings, strict=True))
    print(f"{count:,} votes, median of {repeats}: bulk_create {bare:.2f} s, trust_import {first:.2f} s")
    print(f"  {bare / first:.2f} times as fast; the same file again takes {again:.2f} s")


def report_process(label: str, *arguments: object) -> None:
    """Runs a command in a process of its own, which reads its peak memory from Linux as it ends."""
    script = (
        "import sys; from django.core.management import execute_from_command_line as run; run(sys.argv); "
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    start = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments), "-v0"])
    print(f"{label}: {time.perf_counter() - start:.1f} s, peak {int(kilobytes) / 1024:.0f} MB", flush=True)


def ontology_files(folder: Path, terms: int) -> Iterator[Path]:
    """One hierarchy in four formats. A fifth of its terms have two parents, and each has a definition."""
    rng, text = random.Random(0), "A definition of a usual length. " * 6
    parents = [
        {rng.randrange(term) for _ in range(1 + (term % 5 == 0))} if term else set() for term in range(terms)
    ]
    skos = "http://www.w3.org/2004/02/skos/core#"
    forms = {
        "csv": ("term,parent,label\n", "", "t{term},{parent},Term {term}\n", "", ""),
        "obo": ("", "[Term]\nid: T:{term}\nname: Term {term}\ndef: {text}\n", "is_a: T:{parent}\n", "\n", ""),
        "ttl": (
            f"@prefix s: <{skos}> .\n",
            '<t:{term}> a s:Concept; s:prefLabel "Term {term}"; s:definition "{text}"',
            "; s:broader <t:{parent}>",
            " .\n",
            "",
        ),
        "rdf": (
            f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{skos}">',
            '<Concept r:about="t:{term}"><prefLabel>Term {term}</prefLabel><definition>{text}</definition>',
            '<broader r:resource="t:{parent}"/>',
            "</Concept>\n",
            "</r:RDF>",
        ),
    }
    for suffix, (head, opening, link, closing, tail) in forms.items():
        with (path := folder / f"terms.{suffix}").open("w") as file:
            file.write(head)
            for term, above in enumerate(parents):
                links = (link.format(term=term, parent=f"t{p}" if suffix == "csv" else p) for p in above)
                root = "t0,,Term 0\n" if suffix == "csv" and not above else ""
                file.write(opening.format(term=term, text=text) + root + "".join(links) + closing)
            file.write(tail)
        yield path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory-rows", type=int, default=2_000_000, help="0 skips this part")
    parser.add_argument("--terms", type=int, default=50_000, help="0 skips this part")
    arguments = parser.parse_args()
    with site() as folder:
        if arguments.rows:
            compare(folder, arguments.rows, arguments.repeats)
        for count in (arguments.memory_rows // 10, arguments.memory_rows) if arguments.memory_rows else ():
            empty_site()
            report_process(f"{count:,} votes", "trust_import", votes_file(folder, count), "--topic", "votes")
        for path in ontology_files(folder, arguments.terms) if arguments.terms else ():
            empty_site()
            report_process(
                f"{arguments.terms:,} terms, {path.name}", "advice_ontology", path, "--name", path.name
            )


if __name__ == "__main__":
    main()
