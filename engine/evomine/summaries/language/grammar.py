"""Which sentences a space's labels can make. A sentence's sides are four label numbers: two for R, then two for S."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from jaxtyping import Bool, Int32, Int64

from evomine.summaries.language.labels import DAYS, Label
from evomine.summaries.language.spaces import Layout, Space, spaces_of
from evomine_kernels.fuzzy import NO_LABEL

Sides = Int32[np.ndarray, "sentences 4"]
R = np.s_[..., :2]
S = np.s_[..., 2:]


@dataclass(frozen=True, eq=False)
class Grammar:
    """Its tables have a last row and column for NO_LABEL."""

    space: Space
    labels_a_side: int

    def marks(self, test: Callable[[Label], Any], absent: Any = False) -> np.ndarray:
        """A table that label numbers index."""
        return np.array([*map(test, self.space.labels), absent])

    def named(self, side: Iterable[int]) -> list[Label]:
        return [self.space.labels[number] for number in side if number != NO_LABEL]

    @cached_property
    def neighbour_places(self) -> np.ndarray:
        """For each label, the place of the other series that it is about, or 0."""
        return self.marks(lambda label: label.column if isinstance(label.column, int) else 0, 0)

    @cached_property
    def qualifying(self) -> Int32[np.ndarray, " qualifying"]:
        return np.flatnonzero(self.marks(lambda label: label.qualifies)).astype(np.int32)

    @cached_property
    def summarising(self) -> Int32[np.ndarray, " summarising"]:
        return np.flatnonzero(self.marks(lambda label: label.summarises)).astype(np.int32)

    @cached_property
    def leads(self) -> Bool[np.ndarray, " labels"]:
        """Which labels may come first in a qualifier. In a day's cycle, a kind of day only narrows a time of day."""
        return self.marks(lambda label: (self.space.cycle, label.attribute) != ("day", "day"), self.space.simple_form)

    @cached_property
    def joinable(self) -> Bool[np.ndarray, "labels labels"]:
        """On one side. A row of the week is a whole day, in which two labels need not have held at once."""
        return _padded(self._differ & (self.labels_a_side > 1) & (self.space.cycle != "week"))

    @cached_property
    def may_follow(self) -> Bool[np.ndarray, "labels labels"]:
        """From R to S."""
        labels = self.space.labels
        allowed = self._differ.copy()
        slopes = [number for number, label in enumerate(labels) if label.topic == ("slope", "")]
        allowed[np.ix_(slopes, slopes)] = [[labels[s].refines(labels[r]) for s in slopes] for r in slopes] or False
        # A trend outlasts a day of the week, so only a level can tell one from another.
        one_day = [label.attribute == "day" and label.name in DAYS and self.space.cycle == "week" for label in labels]
        return _padded(allowed & ~np.outer(one_day, [label.topic != ("level", "") for label in labels]))

    @property
    def four_labels(self) -> bool:
        """Whether both sides may be conjunctions at once. That would name every attribute of a trend."""
        return self.space.kind != "trends"

    @cached_property
    def sides(self) -> Sides:
        """Every sentence, but for its quantifier."""
        qualifiers = np.vstack([np.full((1, 2), NO_LABEL, np.int32), self._conjunctions(self.qualifying)])
        qualifiers = qualifiers[self.leads[qualifiers[:, 0]]]
        summarisers = self._conjunctions(self.summarising)
        allowed = self.may_follow[qualifiers].all(axis=1)[:, summarisers].all(axis=2)
        allowed &= self.four_labels | (qualifiers[:, 1, None] == NO_LABEL) | (summarisers[None, :, 1] == NO_LABEL)
        r, s = np.nonzero(allowed)
        return np.hstack([qualifiers[r], summarisers[s]])

    @cached_property
    def _differ(self) -> Bool[np.ndarray, "labels labels"]:
        topics = np.unique([repr(label.topic) for label in self.space.labels], return_inverse=True)[1]
        return topics[:, None] != topics[None, :]

    def _conjunctions(self, labels: np.ndarray) -> Int32[np.ndarray, "conjunctions 2"]:
        pairs = np.triu(self.joinable[np.ix_(labels, labels)], 1)
        return np.vstack([np.column_stack([labels, np.full_like(labels, NO_LABEL)]), labels[np.argwhere(pairs)]])


@lru_cache(maxsize=256)
def grammars_of(layout: Layout) -> tuple[Grammar, ...]:
    return tuple(_grammar(space, layout.settings.profile.labels_a_side) for space in spaces_of(layout))


def codes_of(labels: np.ndarray) -> Int64[np.ndarray, " sentences"]:
    """One number for each row of up to four label numbers."""
    return ((labels + 1).astype(np.int64) << 12 * np.arange(labels.shape[-1])[None]).sum(axis=-1)


_grammar = lru_cache(maxsize=256)(Grammar)


def _padded(table: np.ndarray) -> np.ndarray:
    return np.pad(table, (0, 1), constant_values=True)
