"""Whether a rule says anything that the rules before it, and the formulas, have not."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evomine.rules.neighbours import correlation
from evomine.rules.terms import Coded, Draft, Rows, Term

# The share of a rule's leverage that earlier rules must leave unexplained, without and with targets.
_NOVELTY, _NOVELTY_FOR_TARGETS = 0.5, 0.3
_NOVEL_DEVIATIONS = 3.0
_SAME_ROWS = 0.5  # a Jaccard index
_TREND, _CLEAR_TREND = 0.4, 0.7  # rank correlations
_OTHER_END = 0.25  # of the worth of a target's best rule


class _Told(NamedTuple):
    draft: Draft
    rows: Rows
    worth: float


class Knowledge:
    """What a reader of the list so far knows."""

    def __init__(self, table: Coded, formulas: Sequence[frozenset[int]], has_targets: bool) -> None:
        self._table, self._formulas, self._has_targets = table, formulas, has_targets
        self._told: list[_Told] = []
        self._moving_together: list[frozenset[int]] = []

    def learn(self, draft: Draft, worth: float, by_leanings: bool) -> None:
        self._told.append(_Told(draft, self._table.holds(*draft.terms), worth))
        if by_leanings or self._trend(draft) >= _TREND:
            joined = [group for group in self._moving_together if group & draft.columns]
            self._moving_together = [group for group in self._moving_together if group not in joined]
            self._moving_together.append(draft.columns.union(*joined))

    def freshness(self, draft: Draft, worth: float, inflation: float, by_leanings: bool) -> float:
        """0 for a rule that restates what is known. Otherwise up to 1, the less it shares with earlier rules."""
        if self._restates_formula(draft) or self._restates_trend(draft, by_leanings):
            return 0.0
        rows = self._table.holds(*draft.terms)
        freshness, size, total = 1.0, int(np.count_nonzero(rows)), len(rows)
        for other, other_rows, _ in self._told:
            other_size, shared = int(np.count_nonzero(other_rows)), int(np.count_nonzero(rows & other_rows))
            nested = other.columns <= draft.columns or draft.columns <= other.columns
            if nested and shared > _SAME_ROWS * (size + other_size - shared):
                return 0.0
            spread = size * (total - size) * other_size * (total - other_size)
            freshness *= max(1 - (shared * total - size * other_size) ** 2 / max(spread, 1), 0.05)
        return freshness * self._unexplained(draft, self._bearing_on(draft, worth), inflation)

    def _restates_formula(self, draft: Draft) -> bool:
        """Without targets, the columns of a formula also get only one rule among themselves."""
        return any(
            (draft.conclusion.column in formula and formula <= draft.columns)
            or (not self._has_targets and any(draft.columns | told.draft.columns <= formula for told in self._told))
            for formula in self._formulas
        )

    def _trend(self, draft: Draft) -> float:
        """For a rule between two columns that have an order, the size of their rank correlation."""
        attributes = [self._table.attributes[column] for column in draft.columns]
        if len(attributes) > 2 or not all(attribute.ordered or attribute.size == 2 for attribute in attributes):
            return 0.0
        return abs(correlation(*(attribute.ranks for attribute in attributes)))

    def _restates_trend(self, draft: Draft, by_leanings: bool) -> bool:
        """Earlier rules may lead from one column to the other. And an end tells a trend better than a slice does."""
        if self._has_targets:
            return False
        trend, attributes = self._trend(draft), self._table.attributes
        sliced = any(levels[0] > 0 and levels[-1] < attributes[column].size - 1 for column, levels in draft.terms)
        known = any(draft.columns <= group for group in self._moving_together)
        return (known and (by_leanings or trend >= _TREND)) or (sliced and trend >= _CLEAR_TREND)

    def _bearing_on(self, draft: Draft, worth: float) -> list[Draft]:
        """The earlier rules on the concluded column. A target's other categories, or other end, are another subject."""
        column = draft.conclusion.column
        earlier = [told for told in self._told if column in told.draft.columns]
        is_state = self._table.attributes[column].is_state
        if self._has_targets and (is_state or all(worth >= _OTHER_END * told.worth for told in earlier)):
            earlier = [told for told in earlier if self._alike(told.draft.conclusion, draft.conclusion)]
        return [told.draft for told in earlier]

    def _alike(self, one: Term, other: Term) -> bool:
        counts = self._table.attributes[one.column].counts
        sizes = [counts[list(levels)].sum() for levels in ({*one.levels} & {*other.levels}, one.levels, other.levels)]
        return bool(sizes[0] > 0.5 * min(sizes[1:]))

    def _unexplained(self, draft: Draft, earlier: list[Draft], inflation: float) -> float:
        """The share of the rule's leverage that remains among rows which the earlier rules treat alike."""
        column = draft.conclusion.column
        sides = (side for other in earlier for side in (other.premises, (other.conclusion,)))
        given = {tuple(term for term in side if term.column != column) for side in sides} - {()}
        if not given:
            return 1.0
        table = self._table
        strata = np.zeros(table.rows, np.intp)
        for terms in given:
            strata = 2 * strata + table.holds(*terms)
            if strata.max() > table.rows:
                strata = (np.cumsum(np.bincount(strata) > 0) - 1)[strata]
        cells = (4 * strata + 2 * table.holds(*draft.premises) + table.holds(draft.conclusion))[table.known(draft)]
        counts = np.bincount(cells, minlength=4 * (strata.max() + 1)).reshape(-1, 4).astype(float)
        (left, variance), (whole, _) = _excess(counts), _excess(counts.sum(axis=0, keepdims=True))
        share = _NOVELTY_FOR_TARGETS if self._has_targets else _NOVELTY
        needed = max(share * whole, _NOVEL_DEVIATIONS * math.sqrt(variance * inflation))
        return min(left / whole, 1) if whole > 0 and left >= needed else 0.0


def _excess(counts: np.ndarray) -> tuple[float, float]:
    """Rows that satisfy both sides beyond what independence within each stratum gives, and their variance."""
    rows, lead, follow = np.maximum(counts.sum(axis=1), 1), counts[:, 2] + counts[:, 3], counts[:, 1] + counts[:, 3]
    variance = lead * follow * (rows - lead) * (rows - follow) / (rows**2 * np.maximum(rows - 1, 1))
    return float((counts[:, 3] - lead * follow / rows).sum()), float(variance.sum())
