"""Asks about a stage's column that could be read two ways: as yes and no, or as other plans or goals."""

from collections import Counter
from dataclasses import replace
from functools import partial

from consuasor_advice.columns import STAGES
from consuasor_advice.models import Domain, Goal, Plan
from consuasor_advice.queries.known_sets import is_term, unregistered
from consuasor_advice.sets import NOTHING, terms_of, yes_and_no
from tribe_trust.common.files.census import counted
from tribe_trust.common.files.layout import Batch, Layout
from tribe_trust.common.files.options import ReadOptions, as_typed
from tribe_trust.common.spellings import folded, up_or_down
from tribe_trust.exceptions import InvalidInput

# In a shorter file, it is no surprise if nobody did as they were advised.
FEWEST_ROWS = 3


def checking(layout: Layout, options: ReadOptions | None, domain: Domain | None) -> Layout:
    """The layout, for one reading of a file of experiences that goes into this domain."""
    return replace(layout, inspect=_StageCheck(options or ReadOptions(), domain))


class _StageCheck:
    def __init__(self, options: ReadOptions, domain: Domain | None) -> None:
        self.options, self.domain = options, domain
        # The stages whose columns are known to name plans or goals.
        self.in_terms: set[str] = set()
        self.answers: dict[str, Counter[bool]] = {}

    def __call__(self, batch: Batch) -> dict[str, str]:
        for stage in filter(batch.table.__contains__, STAGES):
            self._check(batch, stage)
        return {
            f"{stage} words": f"The stage {stage} is yes in {counted(n[True], 'row')} and no in {n[False]:,}."
            for stage, n in self.answers.items()
        }

    def _check(self, batch: Batch, stage: str) -> None:
        part = "goal" if stage == "outcome" else "plan"
        cells, advised = batch.table[stage], batch.table[part]
        counts, offered = Counter(filter(None, cells)), set(advised)
        words = yes_and_no(counts.keys(), offered, partial(self._is_term, stage))
        for text, word in words.items():
            self.answers.setdefault(stage, Counter())[word] += counts[text]
        others = counts.keys() - words.keys() - {NOTHING}
        if unconfirmed := others - self._confirmed(stage, others):
            # Where such a text is also what was advised, it can be taken at its word.
            doubtful = {text for text in unconfirmed if up_or_down(text) is not None}
            for line, cell, usual in zip(batch.lines, cells, advised, strict=True) if doubtful else ():
                if cell in doubtful and cell != usual:
                    cause = f"may mean yes or no, or be the {part} {cell!r:.60}"
                    raise InvalidInput(_question(line, stage, cell, cause), stage)
        if unconfirmed != others or stage in self.in_terms or _follows(cells, advised, others):
            self.in_terms.add(stage)
        elif len(cells) >= FEWEST_ROWS and (strange := self._strange(stage, others, offered)):
            line, cell = next(row for row in zip(batch.lines, cells, strict=True) if row[1] in strange)
            cause = f"would be read as another {part}, but no row has it as its {part}"
            rest = f"For all the values that you do not name, use --otherwise {stage}=yes."
            raise InvalidInput(f"{_question(line, stage, cell, cause)} {rest}", stage)

    def _is_term(self, stage: str, text: str) -> bool:
        return self.domain is not None and is_term(self.domain, stage, text)

    def _confirmed(self, stage: str, texts: set[str]) -> set[str]:
        """Those that the user has said are terms."""
        meanings = [*self.options.values.get(stage, {}).values(), self.options.otherwise.get(stage, "")]
        said = set(map(folded, [*self.options.literal, *meanings])) - {""}
        return {text for text in texts if folded(text) in said} if said else set()

    def _strange(self, stage: str, texts: set[str], offered: set[str]) -> set[str]:
        """Those that neither the file's advice nor the domain knows."""
        named = {term for text in offered for term in terms_of(text)}
        strange = {
            text
            for text in texts
            if not any(term in named or self._is_term(stage, term) for term in terms_of(text))
        }
        if self.domain is None or self.domain.pk is None or not strange:
            return strange
        return unregistered(Goal if stage == "outcome" else Plan, self.domain, strange)


def _follows(cells: list[str], advised: list[str], terms: set[str]) -> bool:
    """Whether any row names some of what it was advised."""
    pairs = zip(cells, advised, strict=True) if terms else ()
    return any(cell in terms and not set(terms_of(cell)).isdisjoint(terms_of(usual)) for cell, usual in pairs)


def _question(line: int, stage: str, text: str, cause: str) -> str:
    yes, no, itself = (as_typed("value", f"{stage}:{text:.255}={each}") for each in ("yes", "no", text[:255]))
    fix = f"Say what each value means, as in {yes} or {no}, or keep it with {itself}."
    return f"line {line}, {stage}: {text!r:.60} {cause}. {fix}"
