"""Tests against chance that hold however many rules were tried, because each rule pays its cost in evidence."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float64

from evomine.rules.neighbours import Series, comovement, residual_inflation, shift_inflation
from evomine.rules.terms import Coded, Draft, Rows, Term

SIGNIFICANCE = 0.05
NEEDED = -math.log(SIGNIFICANCE)
_GRADES = ((1e-6, "very strong"), (1e-3, "strong"), (SIGNIFICANCE, "moderate"))


class Verdict(NamedTuple):
    nats: float  # minus the log of the adjusted p-value
    test: str
    inflation: float
    idle: Term | None  # the weakest premise, if it adds no more than chance would

    @property
    def confirmed(self) -> bool:
        return self.nats >= NEEDED and self.idle is None

    @property
    def p_value(self) -> float:
        return math.exp(-min(max(self.nats, 0), 690))


def grade(p_value: float) -> str:
    return next((word for limit, word in _GRADES if p_value <= limit), "none")


def fisher_nats(a: Rows, b: Rows) -> float:
    """Minus the log of the chance that two sets of rows of these sizes, drawn at random, overlap as much or more."""
    rows, in_a, in_b, both = len(a), *(int(np.count_nonzero(flags)) for flags in (a, b, a & b))
    if both * rows <= in_a * in_b:
        return 0.0

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    exactly = log_choose(in_a, both) + log_choose(rows - in_a, in_b - both) - log_choose(rows, in_b)
    more = np.arange(both, min(in_a, in_b), dtype=float)
    ratios = (in_a - more) * (in_b - more) / ((more + 1) * (rows - in_a - in_b + more + 1))
    return -exactly - math.log1p(np.cumprod(ratios).sum())


@dataclass(frozen=True, eq=False)
class Judge:
    table: Coded  # with neighbours side by side
    persistence: Float64[np.ndarray, " columns"]

    def verdict(self, draft: Draft) -> Verdict:
        table, conclusion, known = self.table, draft.conclusion, self.table.known(draft)
        inflation = self._inflation(draft.premises, conclusion, known)
        plain = fisher_nats(table.holds(*draft.premises)[known], table.holds(conclusion)[known])
        nats, test = plain - table.cost(draft), "independent rows"
        if self._dependent(draft.premises, conclusion):
            nats, test = plain / inflation - table.cost(draft), "circular shifts"
            if nats < 2 * NEEDED:
                moving = min(plain - table.cost(draft), *(self._moving(draft, term) for term in draft.premises))
                nats, test = max((nats, test), (moving, "changes between blocks"))
            nats -= math.log(2)  # for having two tests to choose from
        if nats < NEEDED and len(draft.premises) == 1:
            return Verdict(nats, test, inflation, None)
        margins = [self._margin(draft, term) for term in draft.premises]
        weakest = draft.premises[int(np.argmin(margins))]
        return Verdict(nats, test, inflation, weakest if min(margins) < 0 or nats < NEEDED else None)

    def _dependent(self, premises: tuple[Term, ...], conclusion: Term) -> bool:
        """Shuffling is a fair test as long as either side is unlike its neighbours."""
        return bool(self.persistence[conclusion.column] and any(self.persistence[term.column] for term in premises))

    def _context(self, draft: Draft, premise: Term) -> Rows:
        """The rows in which a premise decides: its cell and the conclusion's are known, and the others hold."""
        table = self.table
        return (
            table.holds(*draft.without(premise).premises)
            & table.known(draft)
            & table.attributes[premise.column].present
        )

    def _margin(self, draft: Draft, premise: Term) -> float:
        """The evidence for one premise, given the others, beyond its own cost."""
        table, among = self.table, self._context(draft, premise)
        cost = table.bound_cost(premise) + math.log(table.allowed[draft.conclusion.column].sum())
        plain = fisher_nats(table.holds(premise)[among], table.holds(draft.conclusion)[among])
        if len(draft.premises) == 1:  # the rule's own test stands, unless it rests on which cells are missing
            return plain - NEEDED
        cost += NEEDED
        if plain < cost or not self._dependent((premise,), draft.conclusion):
            return plain - cost
        margin = plain / self._inflation((premise,), draft.conclusion, among) - cost
        return margin if margin >= 0 else max(margin, self._moving(draft, premise) - NEEDED)

    def _inflation(self, premises: tuple[Term, ...], conclusion: Term, among: Rows) -> float:
        if not self._dependent(premises, conclusion) or not among.any():
            return 1.0
        lead, follow = (self.table.holds(*terms)[among].astype(float) for terms in (premises, (conclusion,)))
        leaning, outcome = [self._leaning(term)[among] for term in premises], self._leaning(conclusion)[among]
        found = [shift_inflation(lead, follow), residual_inflation(lead, leaning, outcome)]
        if len(premises) == 1:
            found.append(residual_inflation(follow, [outcome], leaning[0]))
        return min(found)

    def _moving(self, draft: Draft, premise: Term) -> float:
        """The evidence, beyond its cost, that the two columns move towards their conditions at the same times."""
        terms = premise, draft.conclusion
        # A one-sided condition leans the same way wherever its bound is, so only the direction is paid for.
        cost = sum(math.log(2) if self._direction(term) else self.table.bound_cost(term) for term in terms)
        cost += math.log(self.table.allowed.sum()) - math.log(2) * all(map(self._direction, terms))
        return comovement(self._leaning(premise), self._leaning(draft.conclusion), self._context(draft, premise)) - cost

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
