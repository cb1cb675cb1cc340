"""The tree of episodes, which any threshold can cut without another distance being computed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from evomine.patterns.similarity import AMPLITUDE, Mismatches, similarity_of

Members = Int[np.ndarray, " members"]
Compare = Callable[[Members, Members], Mismatches]

_UNRELATED = 1.3
_SPLIT_COST, _SHATTER_COST = 0.12, 0.06
_ALIKE = 0.14  # mismatches below this give no reason to split
_IDENTICAL = 0.05
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Tree:
    """Only some episodes of a long series are linked. Each of the others follows the nearest of those."""

    merges: Float64[np.ndarray, "merges 4"]  # as SciPy's linkage, in mismatches
    linked: Members
    mismatches: Mismatches  # between the linked
    leader: Members  # for each episode, a position in `linked`
    leader_mismatch: Float64[np.ndarray, " episodes"]

    @staticmethod
    def grown(compare: Compare, count: int, linked: Members, method: str) -> "Tree":
        leader, gap = np.zeros(count, int), np.zeros(count)
        leader[linked] = np.arange(len(linked))
        if len(linked) < 2:
            return Tree(np.zeros((0, 4)), linked, np.zeros((len(linked),) * 2), leader, gap)
        matrix, others = np.minimum(compare(linked, linked), AMPLITUDE), np.setdiff1d(np.arange(count), linked)
        for first in range(0, len(others), _ROWS_AT_ONCE):
            block = compare(rows := others[first : first + _ROWS_AT_ONCE], linked)
            leader[rows], gap[rows] = block.argmin(axis=1), block.min(axis=1)
        return Tree(linkage(squareform(matrix, checks=False), method), linked, matrix.astype(np.float32), leader, gap)

    def clusters(self, threshold: float) -> list[Members]:
        """Each with its most central member first."""
        if not len(self.merges):
            return [np.array([episode]) for episode in range(len(self.leader))]
        labels = self._labels(threshold)
        centrality = np.full(len(labels), np.inf)
        for members in _grouped(labels[self.linked]):
            centrality[self.linked[members]] = self.mismatches[np.ix_(members, members)].sum(axis=1)
        return [members[np.argsort(centrality[members], kind="stable")] for members in _grouped(labels)]

    def counts(self, thresholds: np.ndarray, min_members: int) -> pd.DataFrame:
        sizes = [
            np.bincount(self._labels(threshold)) if len(self.merges) else np.ones(len(self.leader))
            for threshold in thresholds
        ]
        least = {"clusters": 1, "multi_member": 2, "patterns": min_members}
        columns = {name: [int((size >= fewest).sum()) for size in sizes] for name, fewest in least.items()}
        return pd.DataFrame({"threshold": thresholds, **columns})

    def best_threshold(self, min_members: int, count: int | None) -> float:
        """The cut that describes the episodes best, among those with `count` patterns if there are any.

        An episode in a pattern earns the log of how much nearer its fellows are than unrelated stretches, and pays
        for the naming of its pattern. That is the likelihood of a mixture, so a split must earn its keep.
        """
        if not len(self.merges):
            return float(similarity_of(np.array(_UNRELATED)))
        leaves = len(self.linked)
        size, weight = np.ones(2 * leaves - 1), np.zeros(2 * leaves - 1)
        weight[:leaves] = np.bincount(self.leader, minlength=leaves)
        total = np.zeros(2 * leaves - 1)  # of the mismatches inside each node
        for node, (left, right) in enumerate(self._children.tolist(), leaves):
            size[node], weight[node] = size[left] + size[right], weight[left] + weight[right]
            total[node] = total[left] + total[right] + self.merges[node - leaves, 2] * size[left] * size[right]
        is_pattern = (weight >= min_members) & (size > 1)
        within = np.hypot(total / np.maximum(size * (size - 1) / 2, 1), _ALIKE)
        name = np.log(len(self.leader) / weight)
        worth = is_pattern * weight * (np.log(_UNRELATED / within) - (_SPLIT_COST + _SHATTER_COST * name) * name)
        score, patterns = (
            np.cumsum(part[leaves:] - part[self._children].sum(axis=1)) for part in (worth, is_pattern.astype(int))
        )
        heights = self.merges[:, 2]
        above = np.append(heights[1:], np.inf)
        possible = (above > heights + 1e-6) & (above > _IDENTICAL)
        enough = np.minimum(patterns, count or 1) * possible
        best = int(np.where(possible & (enough == enough.max()), score, -np.inf).argmax())
        height = (heights[best] + min(above[best], max(1.2 * heights[best], _ALIKE))) / 2
        return float(similarity_of(np.array(height)))

    @cached_property
    def _children(self) -> Int[np.ndarray, "merges 2"]:
        return self.merges[:, :2].astype(int)

    def _labels(self, threshold: float) -> Members:
        height = AMPLITUDE * (1 - threshold)
        labels = fcluster(self.merges, height, "distance")[self.leader] - 1
        strays = np.minimum(self.leader_mismatch, AMPLITUDE) > height
        labels[strays] = len(self.linked) + np.arange(strays.sum())
        return labels


def _grouped(labels: Members) -> list[Members]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
