"""From many candidates to a few rules: the best first, each confirmed, and each saying something new."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from evomine.rules.evidence import NEEDED, Judge, Verdict
from evomine.rules.measures import Goal
from evomine.rules.refine import refined, tally_of
from evomine.rules.terms import Coded, Draft, Rows, Term

# The share of a rule's leverage that earlier rules must leave unexplained, without and with targets.
_NOVELTY, _NOVELTY_FOR_TARGETS = 0.5, 0.3
_NOVEL_DEVIATIONS = 3.0
_SAME_ROWS = 0.5
_FAILURES = 2


@dataclass(eq=False)
class Shortlist:
    judge: Judge
    goal: Goal
    formulas: Sequence[frozenset[int]]
    has_targets: bool
    polish: Callable[[Draft], Draft | None]  # refines on all rows, where the rest is done on a sample
    kept: list[tuple[Draft, Verdict]] = field(default_factory=list)
    _kept_rows: list[Rows] = field(default_factory=list)

    @property
    def table(self) -> Coded:
        return self.judge.table

    def choose(self, candidates: Sequence[Draft]) -> Iterator[tuple[Draft, Verdict]]:
        """A candidate's appeal only falls as rules are kept, so only the leader's is brought up to date."""
        # An entry is the negated appeal, a tie-breaker, the rule, its worth, and its verdict once it has one.
        queue: list[tuple[float, int, Draft, float, Verdict | None]] = [
            (-worth, number, draft, worth, None)
            for number, draft in enumerate(candidates)
            if (worth := self._worth(draft))
        ]
        heapq.heapify(queue)
        failures: Counter[frozenset[int]] = Counter()
        seen = set()
        while queue:
            _, number, draft, worth, verdict = heapq.heappop(queue)
            appeal = worth * self._freshness(draft, verdict)
            if not appeal or (verdict is None and failures[draft.columns] >= _FAILURES):
                continue
            if queue and appeal < -queue[0][0]:
                heapq.heappush(queue, (-appeal, number, draft, worth, verdict))
            elif verdict is not None:
                if (final := self._finished(draft, verdict)) is not None:
                    self.kept.append(final)
                    self._kept_rows.append(self.table.holds(*final[0].terms))
                    yield final
            elif (settled := self._settled(draft)) is None:
                failures[draft.columns] += 1
            elif settled[0] not in seen:
                seen.add(settled[0])
                worth = self._worth(settled[0])
                heapq.heappush(queue, (-worth, number, settled[0], worth, settled[1]))

    def _worth(self, draft: Draft) -> float:
        """0 for a rule that refinement could hardly bring to significance."""
        tally = tally_of(self.table, draft)
        strength = float(self.goal.strength(tally, np)[1])
        if strength < 0.6 * tally.cost:
            return 0.0
        left = max(1 - tally.cost * self.goal.inflation[tally.column] / strength, 0.05)
        return float(self.goal.merit(tally, np) * self.goal.closeness(tally, np) * left)

    def _settled(self, draft: Draft) -> tuple[Draft, Verdict] | None:
        """The rule refined, and without the premises that add nothing, if it is then confirmed."""
        while draft.premises:
            draft = refined(self.table, self.goal, draft)
            verdict = self.judge.verdict(draft)
            if verdict.idle is None:
                acceptable = self.goal.closeness(tally_of(self.table, draft), np) == 1
                return (draft, verdict) if acceptable and verdict.nats >= NEEDED else None
            draft = draft.without(verdict.idle)
        return None

    def _finished(self, draft: Draft, verdict: Verdict) -> tuple[Draft, Verdict] | None:
        polished = self.polish(draft)
        if polished == draft:
            return draft, verdict
        if polished is None or not (verdict := self.judge.verdict(polished)).confirmed:
            return None
        return (polished, verdict) if self._freshness(polished, verdict) else None

    def _freshness(self, draft: Draft, verdict: Verdict | None) -> float:
        """0 for a rule that restates a formula or earlier rules. Else up to 1, the less it shares their rows."""
        if any(draft.conclusion.column in formula and formula <= draft.columns for formula in self.formulas):
            return 0.0
        rows = self.table.holds(*draft.terms)
        freshness, size, total = 1.0, np.count_nonzero(rows), len(rows)
        for (other, _), other_rows in zip(self.kept, self._kept_rows, strict=True):
            other_size, shared = np.count_nonzero(other_rows), np.count_nonzero(rows & other_rows)
            nested = other.columns <= draft.columns or draft.columns <= other.columns
            if nested and shared > _SAME_ROWS * (size + other_size - shared):
                return 0.0
            spread = float(size) * (total - size) * other_size * (total - other_size)
            freshness *= max(1 - float(shared * total - size * other_size) ** 2 / max(spread, 1), 0.05)
        return freshness * self._novelty(draft, verdict.inflation if verdict else 1.0)

    def _novelty(self, draft: Draft, inflation: float) -> float:
        """The share of the rule's leverage that remains among rows which earlier rules on its subject treat alike."""
        given = {t for other, _ in self.kept if self._bears_on(other, draft.conclusion) for t in other.terms}
        given = {term for term in given if term.column != draft.conclusion.column}
        if not given:
            return 1.0
        table, known = self.table, self.table.known(draft)
        strata = np.zeros(table.rows, np.intp)
        for count, term in enumerate(given, 1):
            strata = 2 * strata + table.holds(term)
            if count % 12 == 0 or 12 < count == len(given):
                strata = np.unique(strata, return_inverse=True)[1]
        cells = (4 * strata + 2 * table.holds(*draft.premises) + table.holds(draft.conclusion))[known]
        counts = np.bincount(cells, minlength=4 * (strata.max() + 1)).reshape(-1, 4).astype(float)
        (left, variance), (whole, _) = _excess(counts), _excess(counts.sum(axis=0, keepdims=True))
        needed = _NOVELTY_FOR_TARGETS if self.has_targets else _NOVELTY
        noise = math.sqrt(variance * min(inflation, self.goal.inflation[draft.conclusion.column]))
        return min(left / whole, 1) if whole > 0 and left >= max(needed * whole, _NOVEL_DEVIATIONS * noise) else 0.0

    def _bears_on(self, earlier: Draft, conclusion: Term) -> bool:
        """Each category of a target is a subject of its own."""
        if self.has_targets and self.table.attributes[conclusion.column].is_state:
            return earlier.conclusion.column == conclusion.column and bool(
                {*earlier.conclusion.levels} & {*conclusion.levels}
            )
        return conclusion.column in earlier.columns


def _excess(counts: np.ndarray) -> tuple[float, float]:
    """Rows that satisfy both sides beyond what independence within each stratum gives, and their variance."""
    rows, lead, follow = np.maximum(counts.sum(axis=1), 1), counts[:, 2] + counts[:, 3], counts[:, 1] + counts[:, 3]
    variance = lead * follow * (rows - lead) * (rows - follow) / (rows**2 * np.maximum(rows - 1, 1))
    return float((counts[:, 3] - lead * follow / rows).sum()), float(variance.sum())
