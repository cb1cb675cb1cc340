"""A rule while it is being found: conditions on levels, not yet on values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from evomine.rules.attributes import Attribute, Levels

Rows = Bool[np.ndarray, " rows"]


class Term(NamedTuple):
    column: int
    levels: Levels


class Draft(NamedTuple):
    premises: tuple[Term, ...]
    conclusion: Term

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.premises, self.conclusion)

    @property
    def columns(self) -> frozenset[int]:
        return frozenset(term.column for term in self.terms)

    def without(self, premise: Term) -> "Draft":
        return Draft(tuple(term for term in self.premises if term != premise), self.conclusion)


@dataclass(frozen=True, eq=False)
class Coded:
    """A table's attributes, and which may be a premise (second axis) for which conclusion (first axis)."""

    attributes: Sequence[Attribute]
    allowed: Bool[np.ndarray, "columns columns"]

    @property
    def rows(self) -> int:
        return len(self.attributes[0].levels)

    def take(self, rows: Int[np.ndarray, " chosen"]) -> "Coded":
        return Coded([attribute.take(rows) for attribute in self.attributes], self.allowed)

    def holds(self, *terms: Term) -> Rows:
        each = (self.attributes[column].holds(levels) for column, levels in terms)
        return reduce(np.logical_and, each, np.ones(self.rows, bool))

    def known(self, draft: Draft) -> Rows:
        """The rows that can bear a rule out or not: those with a value in the column that it concludes."""
        return self.attributes[draft.conclusion.column].present

    @cached_property
    def _choices(self) -> tuple[int, list[int]]:
        partners = self.allowed.sum(axis=1)
        return int(np.count_nonzero(partners)), partners.tolist()

    def column_cost(self, conclusion: int, premises: int) -> float:
        """Of naming a rule's columns. Half of the weight goes to one premise, a quarter to two, and so on."""
        conclusions, partners = self._choices
        return math.log(conclusions * math.comb(partners[conclusion], premises)) + premises * math.log(2)

    def bound_cost(self, *terms: Term) -> float:
        return sum(self.attributes[column].cost(levels) for column, levels in terms)

    def cost(self, draft: Draft) -> float:
        """In nats. Over all the rules that could be written, e to the minus cost sums to at most 1."""
        return self.column_cost(draft.conclusion.column, len(draft.premises)) + self.bound_cost(*draft.terms)
