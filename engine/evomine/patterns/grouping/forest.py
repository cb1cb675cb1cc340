"""A tree of episodes for each recording of a block. Any threshold can cut it, with no further distances."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float32, Float64, Int
from scipy.cluster.hierarchy import linkage

from evomine.base.blocks import Engine, Members, groups_of, ranks_within, rows_of
from evomine.base.buckets import bucket
from evomine.patterns.episodes import Episodes
from evomine.patterns.grouping.mismatch import AMPLITUDE, all_pairs, outline, paired, similarity_of, unwarped
from evomine.patterns.tuning import Tuning
from evomine_kernels.arrays import take

Matrices = Float32[np.ndarray, "rows leaves leaves"]
Leaves = Int[np.ndarray, "rows leaves"]

MOST_LEAVES = 192
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly, and keep step with no cycle.
_LENGTH_RATIO = 2  # Episodes that differ by more have nothing in common.


class Forest(NamedTuple):
    """Only some episodes of a long recording are leaves. Each of the others follows the nearest of those.

    A tree's nodes are its leaves, padded, and then its merges.
    """

    leaves: Leaves  # episodes
    sizes: Int[np.ndarray, " rows"]  # how many leaves are no padding
    mismatches: Matrices
    children: Int[np.ndarray, "rows merges 2"]
    heights: Float64[np.ndarray, "rows merges"]  # infinite in the padding
    row: Int[np.ndarray, " episodes"]
    leader: Int[np.ndarray, " episodes"]  # a leaf
    leader_mismatch: Float[np.ndarray, " episodes"]

    @staticmethod
    def grown(
        row: Members, is_leaf: np.ndarray, rows: int, compare: Callable[[Leaves, np.ndarray], Matrices], method: str
    ) -> "Forest":
        """With every episode that is no leaf following none.

        Args:
            row: Each episode's recording, rising.
            is_leaf: Whether each is linked.
            rows: How many recordings there are.
            compare: Gives the mismatches of the leaves, from them and their number in each row.
            method: SciPy's name for the linkage.
        """
        sizes = np.bincount(row[is_leaf], minlength=rows)
        width = max(int(sizes.max()), 2)
        leader = np.zeros(len(row), int)
        leader[is_leaf] = ranks_within(row[is_leaf])
        leaves = np.zeros((rows, width), int)
        leaves[row[is_leaf], leader[is_leaf]] = np.flatnonzero(is_leaf)
        mismatches = compare(leaves, sizes)

        merges = np.zeros((rows, width - 1, 4))
        merges[..., 2] = np.inf
        is_above = np.arange(width)[:, None] < np.arange(width)
        for tree in np.flatnonzero(sizes > 1):
            own = slice(sizes[tree])
            merges[tree, : sizes[tree] - 1] = linkage(mismatches[tree, own, own][is_above[own, own]], method)
        children = merges[..., :2].astype(int)
        children += (children >= sizes[:, None, None]) * (width - sizes[:, None, None])
        return Forest(leaves, sizes, mismatches, children, merges[..., 2], row, leader, np.where(is_leaf, 0, np.inf))

    def labels(self, thresholds: Float[np.ndarray, " rows"]) -> Int[np.ndarray, " episodes"]:
        """Each episode's cluster, by a number that no cluster of another recording has."""
        rows, width = self.leaves.shape
        height = AMPLITUDE * (1 - thresholds)
        parent = np.tile(np.arange(2 * width - 1), (rows, 1))
        tree, merge = np.nonzero(self.heights <= height[:, None] + 1e-6)
        parent[tree[:, None], self.children[tree, merge]] = width + merge[:, None]
        for _ in range(width.bit_length()):
            parent = take(parent, parent)
        labels = parent[self.row, self.leader] + 2 * width * self.row
        is_stray = np.minimum(self.leader_mismatch, AMPLITUDE) > height[self.row]
        return np.where(is_stray, 2 * width * rows + np.arange(len(labels)), labels)

    def remoteness(self, labels: Int[np.ndarray, " episodes"]) -> Float[np.ndarray, " episodes"]:
        """The summed mismatch of each leaf to the others of its cluster. It is infinite for a follower."""
        is_real = np.arange(self.leaves.shape[1]) < self.sizes[:, None]
        own = np.where(is_real, np.append(labels, 0)[self.leaves], -1)
        sums = self.mismatches.sum(axis=2, where=own[:, :, None] == own[:, None, :])
        remoteness = np.full(len(labels), np.inf)
        remoteness[self.leaves[is_real]] = sums[is_real]
        return remoteness

    def best_thresholds(
        self,
        floors: Float[np.ndarray, " episodes"],
        prices: Float[np.ndarray, " episodes"],
        min_members: int,
        count: int | None,
    ) -> Float64[np.ndarray, " rows"]:
        """The cuts that describe the episodes best, among those with `count` patterns if there are any.

        An episode in a pattern earns the log of how much nearer its fellows are than unrelated stretches, and pays
        for the naming of its pattern. That is the likelihood of a mixture, so a split must earn its keep.

        Args:
            floors: The mismatch that noise alone gives each episode, which its leaf's mismatches leave out.
            prices: How many times the usual price each pays.
            min_members: The fewest episodes that make a pattern.
            count: How many patterns are wanted, if that is known.
        """
        rows, width = self.leaves.shape
        trees = np.arange(rows)[:, None]
        heights = np.minimum(self.heights, AMPLITUDE)
        # For each node: its leaves, the sum of the mismatches inside it, its episodes, and their floors and prices.
        nodes = np.zeros((rows, 2 * width - 1, 5))
        nodes[:, :width, 0] = 1
        for column, terms in enumerate((None, floors, prices), 2):
            nodes[:, :width, column] = np.bincount(self.row * width + self.leader, terms, rows * width).reshape(
                rows, -1
            )
        for merge in range(width - 1):
            both = nodes[trees, self.children[:, merge]]
            nodes[:, width + merge] = both[:, 0] + both[:, 1]
            nodes[:, width + merge, 1] += heights[:, merge] * both[:, 0, 0] * both[:, 1, 0]
        size, total, weight, floor, paid = nodes.transpose(2, 0, 1)

        is_pattern = (weight >= min_members) & (size > 1)
        within = np.hypot(total / np.maximum(size * (size - 1) / 2, 1), Tuning.alike)
        within = np.hypot(within, floor / np.maximum(weight, 1))
        episodes = np.maximum(weight[:, :width].sum(axis=1, keepdims=True), 1)
        name = np.log(episodes / np.maximum(weight, 1))
        price = (Tuning.split_price + Tuning.shatter_price * name) * name
        worth = is_pattern * (weight * np.log(Tuning.unrelated / within) - paid * price)
        score, patterns = (
            (part[:, width:] - part[trees[..., None], self.children].sum(axis=2)).cumsum(axis=1)
            for part in (worth, is_pattern.astype(int))
        )
        above = np.minimum(np.append(heights[:, 1:], np.full((rows, 1), AMPLITUDE), axis=1), AMPLITUDE)
        noise = floor[:, :width].sum(axis=1, keepdims=True) / episodes
        is_possible = (above > heights + 1e-5) & (above > Tuning.identical + noise / 2)
        enough = np.minimum(patterns, count or 1) * is_possible
        is_best = is_possible & (enough == enough.max(axis=1, keepdims=True))
        best = np.where(is_best, score, -np.inf).argmax(axis=1)[:, None]
        low = take(heights, best)[:, 0]
        height = (low + np.minimum(take(above, best)[:, 0], np.maximum(1.2 * low, Tuning.alike))) / 2
        return similarity_of(np.where(is_possible.any(axis=1), height, Tuning.unrelated))


def default_forest(episodes: Episodes, rows: int, normalize: str, engine: Engine) -> Forest:
    """By average linkage."""
    shapes = episodes.shapes

    def are_apart(one: np.ndarray, other: np.ndarray) -> Bool[np.ndarray, "*pairs"]:
        ratio = shapes.length[one] / shapes.length[other]
        return (episodes.layer[one] != episodes.layer[other]) | (np.maximum(ratio, 1 / ratio) > _LENGTH_RATIO)

    def compare(leaves: Leaves, sizes: np.ndarray) -> Matrices:
        matrices = np.zeros((*leaves.shape, leaves.shape[1]), np.float32)
        steps = 1 if engine.compiled else 2
        widths = np.array([bucket(size, per_doubling=steps) for size in range(leaves.shape[1] + 1)])[sizes]
        for trees in groups_of(widths * (sizes > 1)):
            if sizes[trees[0]] < 2:
                continue
            used = sizes[trees].max()
            own = take(leaves[trees], np.arange(widths[trees[0]] if engine.compiled else used)[None])
            found = all_pairs(rows_of(shapes, own), rows_of(shapes, own), normalize, engine).grouping
            found = np.minimum(np.minimum(found, found.mT), AMPLITUDE)
            found[are_apart(own[:, :, None], own[:, None, :])] = AMPLITUDE
            matrices[trees, :used, :used] = found[:, :used, :used]
        return matrices

    row = episodes.spans.row
    is_leaf = _sample(row, episodes.family)
    forest = Forest.grown(row, is_leaf, rows, compare, "average")
    followers = np.flatnonzero(~is_leaf)
    for own in (followers[part] for part in groups_of(row[followers])):
        leaves = forest.leaves[row[own[0]]]
        nearness = unwarped(*(outline(rows_of(shapes, part), normalize) for part in (own, leaves)))
        forest.leader[own] = np.where(are_apart(own[:, None], leaves), np.inf, nearness).argmin(axis=1)
    leaders = forest.leaves[row[followers], forest.leader[followers]]
    mismatch = paired(rows_of(shapes, followers), rows_of(shapes, leaders), normalize, engine).grouping
    forest.leader_mismatch[followers] = np.where(are_apart(followers, leaders), AMPLITUDE, mismatch)
    return forest


def _sample(row: Members, family: Int[np.ndarray, " episodes"]) -> Bool[np.ndarray, " episodes"]:
    """All of a recording's episodes or, of very many, a sample in which a small family counts for more."""
    order = np.lexsort([family, row])
    group = np.cumsum(np.diff(family[order], prepend=-1).astype(bool) | np.diff(row, prepend=-1).astype(bool))
    luck = np.empty(len(row))
    luck[order] = ((ranks_within(group) + 1) * _GOLDEN % 1) * np.sqrt(np.bincount(group)[group])
    is_leaf = np.empty(len(row), bool)
    is_leaf[np.lexsort([luck, row])] = ranks_within(row) < MOST_LEAVES
    return is_leaf
