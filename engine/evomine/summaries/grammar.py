"""Which sentences a view's labels can make. A sentence's sides are four label numbers: two for R, then two for S."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from jaxtyping import Bool, Int32

from evomine.summaries.labels import Label
from evomine.summaries.views import View
from evomine_kernels.fuzzy import NO_LABEL

Sides = Int32[np.ndarray, "sentences 4"]
R, S = np.s_[..., :2], np.s_[..., 2:]


@dataclass(frozen=True, eq=False)
class Grammar:
    """The tables have a last row and column for NO_LABEL."""

    qualifying: Int32[np.ndarray, " qualifying"]
    summarising: Int32[np.ndarray, " summarising"]
    joinable: Bool[np.ndarray, "labels labels"]  # on one side
    may_follow: Bool[np.ndarray, "labels labels"]  # from R to S
    labels_a_side: int
    simple_form: bool
    four_labels: bool  # whether both sides may be conjunctions at once

    @cached_property
    def sides(self) -> Sides:
        """Every sentence, but for its quantifier."""
        qualifiers = self._conjunctions(self.qualifying)
        if self.simple_form:
            qualifiers = np.vstack([np.full((1, 2), NO_LABEL, np.int32), qualifiers])
        summarisers = self._conjunctions(self.summarising)
        allowed = self.may_follow[qualifiers].all(axis=1)[:, summarisers].all(axis=2)
        allowed &= self.four_labels | (qualifiers[:, 1, None] == NO_LABEL) | (summarisers[None, :, 1] == NO_LABEL)
        r, s = np.nonzero(allowed)
        return np.hstack([qualifiers[r], summarisers[s]])

    def _conjunctions(self, labels: np.ndarray) -> Int32[np.ndarray, "conjunctions 2"]:
        pairs = np.triu(self.joinable[np.ix_(labels, labels)], 1) & (self.labels_a_side > 1)
        return np.vstack([np.column_stack([labels, np.full_like(labels, NO_LABEL)]), labels[np.argwhere(pairs)]])


def grammar_of(view: View, labels_a_side: int) -> Grammar:
    # Four labels would name every attribute of a trend, and so describe single trends.
    labels = tuple(label._replace(width=0) for label in view.labels)
    return _grammar(labels, labels_a_side, view.simple_form, view.kind != "trends")


@lru_cache(maxsize=16)
def _grammar(labels: tuple[Label, ...], labels_a_side: int, simple_form: bool, four_labels: bool) -> Grammar:
    topics = np.unique([repr(label.topic) for label in labels], return_inverse=True)[1]
    joinable = np.pad(topics[:, None] != topics[None, :], (0, 1), constant_values=True)
    may_follow = joinable.copy()
    slopes = [at for at, label in enumerate(labels) if label.topic == ("slope", "")]
    may_follow[np.ix_(slopes, slopes)] = [[labels[s].refines(labels[r]) for s in slopes] for r in slopes] or False
    qualifying = np.flatnonzero([label.qualifies for label in labels]).astype(np.int32)
    summarising = np.flatnonzero([label.summarises for label in labels]).astype(np.int32)
    return Grammar(qualifying, summarising, joinable, may_follow, labels_a_side, simple_form, four_labels)
