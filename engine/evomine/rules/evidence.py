"""Tests against chance that hold however many rules were tried, because each rule pays its cost in evidence."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64

from evomine.rules import chance
from evomine.rules.neighbours import Series
from evomine.rules.subjects import Subjects, design_effect
from evomine.rules.terms import Coded, Draft, Rows, Term

SIGNIFICANCE = 0.05
NEEDED = -math.log(SIGNIFICANCE)
_GRADES = ((1e-6, "very strong"), (1e-3, "strong"), (SIGNIFICANCE, "moderate"))
# For independent rows. The test of overlap is far stricter than its share, so false rules come mostly from the other.
_SHARES = {"overlap": 0.8, "ranks": 0.2}
_STANDING_OUT = math.log(50)
_CURVE_ROWS = 51
_AMPLE = 20.0  # once a rule has so many nats, further tests would not change its grade
_FEWEST_EFFECTIVE_ROWS = 30
_ONE_SIDED_SHARE = 0.75  # of the significance level, in the tests of leanings


class Verdict(NamedTuple):
    nats: float  # minus the log of the adjusted p-value
    test: str
    inflation: float  # how many neighbouring rows were worth one independent row
    idle: Term | None  # the weakest premise, if the rule may do better without it

    @property
    def confirmed(self) -> bool:
        return self.nats >= NEEDED and self.idle is None

    @property
    def by_leanings(self) -> bool:
        """If so, what is shown is that the columns go together, and not where the bounds lie."""
        return self.test.startswith(("ranks", "changes"))

    @property
    def p_value(self) -> float:
        return math.exp(-min(max(self.nats, 0), 690))


def grade(p_value: float) -> str:
    return next((word for limit, word in _GRADES if p_value <= limit), "none")


@dataclass(frozen=True, eq=False)
class Judge:
    table: Coded  # with neighbours side by side
    joined: Bool[np.ndarray, " rows-1"]
    persistence: Float64[np.ndarray, " columns"]
    sorting: Bool[np.ndarray, " columns"]
    subjects: list[Subjects]  # by each id

    def verdict(self, draft: Draft) -> Verdict:
        inflation = self._inflation(draft.premises, draft.conclusion, self.table.known(draft))
        nats, test = self._best_test(draft, inflation)
        if nats < NEEDED and len(draft.premises) == 1:
            return Verdict(nats, test, inflation, None)
        margins = [self.margin(draft, term) for term in draft.premises]
        weakest = draft.premises[int(np.argmin(margins))]
        return Verdict(nats, test, inflation, weakest if min(margins) < 0 or nats < NEEDED else None)

    def _best_test(self, draft: Draft, inflation: float) -> tuple[float, str]:
        """The tests that apply share the significance level."""
        table, known = self.table, self.table.known(draft)
        lead, follow = table.holds(*draft.premises), table.holds(draft.conclusion)
        plain, cost = chance.overlap(lead[known], follow[known]), table.cost(draft)
        dependent = self._dependent(draft.premises, draft.conclusion)
        tests = {"overlap": plain / inflation - cost}
        # The tests of leanings speak for the columns, so the rule itself must also stand out among these rows.
        most = plain - _STANDING_OUT
        if tests["overlap"] < _AMPLE and most >= NEEDED:
            if len(draft.premises) == 1:
                tests["ranks"] = min(most, self._ranking(draft))
            if dependent:
                whole = np.logical_and.reduce([table.attributes[column].present for column in draft.columns])
                tests["switches"] = chance.coincidence(lead, follow, self.joined & whole[1:] & whole[:-1]) - cost
                tests["changes"] = min(plain - cost, *(self._moving(draft, term) for term in draft.premises))
        adjusted = {test: nats + math.log(0.25 if dependent else _SHARES[test]) for test, nats in tests.items()}
        test = max(adjusted, key=adjusted.__getitem__)
        return adjusted[test], f"{test}, shifted" if dependent and test in _SHARES else test

    def _dependent(self, premises: tuple[Term, ...], conclusion: Term) -> bool:
        """Shuffling is a fair test as long as either side is unlike its neighbours."""
        return bool(self.persistence[conclusion.column] and any(self.persistence[term.column] for term in premises))

    def _context(self, draft: Draft, premise: Term) -> Rows:
        """The rows in which a premise decides: its cell and the conclusion's are known, and the others hold."""
        others = self.table.holds(*draft.without(premise).premises)
        return others & self.table.known(draft) & self.table.attributes[premise.column].present

    def margin(self, draft: Draft, premise: Term) -> float:
        """The evidence for one premise, given the others, beyond its own cost."""
        table, among = self.table, self._context(draft, premise)
        plain = chance.overlap(table.holds(premise)[among], table.holds(draft.conclusion)[among])
        if len(draft.premises) == 1:  # the rule's own test stands, unless it rests on which cells are missing
            return plain - NEEDED
        cost = table.bound_cost(premise) + math.log(table.allowed[draft.conclusion.column].sum()) + NEEDED
        if plain < cost:
            return plain - cost
        margin = plain / self._inflation((premise,), draft.conclusion, among) - cost
        if margin >= 0 or not self._dependent((premise,), draft.conclusion):
            return margin
        return max(margin, self._moving(draft, premise) - NEEDED)

    def _inflation(self, premises: tuple[Term, ...], conclusion: Term, among: Rows, leaning: bool = False) -> float:
        """For the overlap of the two sides or, with `leaning`, for the agreement of their leanings."""
        is_dependent = self._dependent(premises, conclusion)
        if not (is_dependent or self.subjects) or not among.any():
            return 1.0
        lead, follow = (
            (self._leaning(terms[0]) if leaning else self.table.holds(*terms).astype(float))[among]
            for terms in (premises, (conclusion,))
        )
        by_subject = max((design_effect(lead, follow, own[among]) for own in self.subjects), default=1.0)
        if not is_dependent:
            return by_subject
        found = [chance.shift_inflation(lead, follow), self._residual(lead, premises, conclusion, among)]
        if len(premises) == 1:
            found.append(self._residual(follow, (conclusion,), premises[0], among))
        return max(min(found), by_subject)

    def _residual(self, side: Series, causes: tuple[Term, ...], effect: Term, among: Rows) -> float:
        outcome = self._leaning(effect)[among]

        def predictor(term: Term) -> Series:
            attribute = self.table.attributes[term.column]
            if self.sorting[term.column] and len(outcome) >= 5 * _CURVE_ROWS:  # any smooth curve is allowed for
                window = np.ones(_CURVE_ROWS)
                return np.convolve(outcome, window, "same") / np.convolve(np.ones(len(outcome)), window, "same")
            if attribute.ordered:
                return self._leaning(term)[among]
            category = attribute.levels[among] + 1
            return (np.bincount(category, outcome) / np.maximum(np.bincount(category), 1))[category]

        return chance.residual_inflation(side, list(map(predictor, causes)), outcome)

    def _ranking(self, draft: Draft) -> float:
        """The evidence, beyond its cost, that the two columns lean towards their conditions in the same rows."""
        among = self._context(draft, draft.premises[0])
        if among.sum() < 2:
            return 0.0
        lead, follow = (self._leaning(term)[among] for term in draft.terms)
        inflation = self._inflation(*draft, among, leaning=True)
        if inflation > 1.5 and len(lead) < _FEWEST_EFFECTIVE_ROWS * inflation:
            return 0.0
        return chance.agreement(lead, follow, inflation) - self._leaning_cost(*draft.terms)

    def _moving(self, draft: Draft, premise: Term) -> float:
        """The evidence, beyond its cost, that the two columns move towards their conditions at the same times."""
        moving = chance.comovement(
            self._leaning(premise), self._leaning(draft.conclusion), self._context(draft, premise)
        )
        return moving - self._leaning_cost(premise, draft.conclusion)

    def _leaning_cost(self, *pair: Term) -> float:
        """A one-sided condition leans the same way wherever its bound is, so only the direction is paid for."""
        allowed = self.table.allowed
        if all(map(self._direction, pair)):  # then it is the same test if the sides swap, or both turn round
            return math.log((allowed | allowed.T).sum()) + math.log(1 / _ONE_SIDED_SHARE)
        bounds = sum(math.log(2) if self._direction(term) else self.table.bound_cost(term) for term in pair)
        return math.log(allowed.sum()) + bounds + math.log(1 / (1 - _ONE_SIDED_SHARE))

    def _direction(self, term: Term) -> int:
        attribute = self.table.attributes[term.column]
        if not attribute.ordered and attribute.size > 2:
            return 0
        return (term.levels[-1] == attribute.size - 1) - (term.levels[0] == 0)

    def _leaning(self, term: Term) -> Series:
        """How far each row is towards satisfying a condition, in ranks."""
        attribute = self.table.attributes[term.column]
        if direction := self._direction(term):
            return direction * attribute.ranks
        if not attribute.ordered:
            return attribute.holds(term.levels).astype(float)
        return -np.abs(attribute.ranks - attribute.level_ranks[[term.levels[0], term.levels[-1]]].mean())
