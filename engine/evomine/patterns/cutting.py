"""Cuts a series into episodes: Voting Experts first, then the DTW expert until the cuts settle."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.base.progress import progress_bar
from evomine.data.collection import Collection
from evomine.distance.dispatch import run_tiles
from evomine.patterns.scale import Grid, Lengths, cut_out
from evomine.patterns.similarity import amplitudes, similarity_of
from evomine.patterns.voting import expert_votes, vote_peaks
from evomine_kernels.dtw.subsequence import subsequence_matches

Edges = Int[np.ndarray, " edges"]
Votes = Float64[np.ndarray, " cells+1"]

_WINDOW, _VOTE_THRESHOLD = 7, 2
_TEMPLATES = 256
_FLAT = 0.25  # of the median amplitude
_ROUGH = 1.2
_STEADY_ITERATIONS, _STEADY_SEGMENTS, _MOST_ITERATIONS = 4, 5, 50


class Cutting(NamedTuple):
    edges: Edges
    segment_counts: list[int]  # after Voting Experts, and after each iteration
    comparisons: int


def cut_series(grid: Grid, lengths: Lengths, threshold: float, seed: int, progress: bool) -> Cutting:
    rng = np.random.default_rng(seed)
    shortest, typical, longest = (length / grid.stride for length in lengths)
    votes = expert_votes(_symbols(grid.smoothed(typical / 16)), _WINDOW, backward=True).astype(float)
    level = grid.without_drift(lengths)
    edges = _cuts(votes, grid, shortest)
    counts, comparisons = [len(edges) - 1], 0
    with progress_bar("Cutting", _MOST_ITERATIONS, show=progress) as advance:
        while len(counts) <= _MOST_ITERATIONS and not has_settled(counts):
            segments = cut_out(level, edges[:-1], edges[1:])
            usable = np.flatnonzero(
                has_shape(segments) & (segments.lengths <= np.ceil(longest)) & (segments.lengths >= shortest)
            )
            templates = np.sort(rng.permutation(usable)[:_TEMPLATES])
            votes += _dtw_votes(segments, templates, threshold)
            edges = _cuts(votes, grid, shortest)
            counts.append(len(edges) - 1)
            comparisons += len(templates) * len(segments)
            advance(1)
    return Cutting(edges, counts, comparisons)


def has_settled(counts: list[int]) -> bool:
    """The thesis's rule: the number of segments has stayed within ±5 for 4 iterations."""
    recent = np.array(counts[-_STEADY_ITERATIONS - 1 :])
    return len(recent) > _STEADY_ITERATIONS and bool((np.abs(recent - recent[0]) <= _STEADY_SEGMENTS).all())


def has_shape(segments: Collection) -> Bool[np.ndarray, " segments"]:
    """Neither flat nor mere noise, for those match everywhere once warped."""
    heights = amplitudes(segments)
    steps = np.diff(segments.values[:, 0], prepend=0)
    steps[segments.starts] = 0
    # White noise has steps of √2 standard deviations; a shape's, even a spiky one's, are smaller.
    roughness = np.sqrt(8 * np.add.reduceat(steps**2, segments.starts) / segments.lengths)
    return (heights > max(_FLAT * float(np.median(heights)), 1e-6)) & (roughness < _ROUGH * heights)


def _symbols(values: Float64[np.ndarray, " cells"]) -> Int[np.ndarray, " cells"]:
    """Each step as a steep or gentle fall, level, or a gentle or steep rise."""
    steps = np.round(np.diff(values, append=values[-1]), 8)
    gentle, steep = np.quantile(np.abs(steps), [0.3, 0.75])
    return 2 + np.sign(steps).astype(int) * np.digitize(np.abs(steps), [gentle, steep], right=True)


def _cuts(votes: Votes, grid: Grid, shortest: float) -> Edges:
    """Peaks of the votes. Of two closer than the shortest pattern, the stronger stays. A gap always cuts."""
    reach, free, cuts = int(np.ceil(shortest)), np.ones(len(votes), bool), []
    peaks = vote_peaks(votes, _VOTE_THRESHOLD)
    for cut in [*grid.run_edges, *peaks[np.argsort(-votes[peaks], kind="stable")]]:
        if free[cut]:
            cuts.append(cut)
            free[max(0, cut - reach + 1) : cut + reach] = False
    return np.union1d(cuts, grid.run_edges)


def _dtw_votes(segments: Collection, templates: Int[np.ndarray, " templates"], threshold: float) -> Votes:
    """Each template is sought inside every other segment at least as long; a close match votes for its two ends."""
    votes = np.zeros(len(segments.values) + 1)
    if not len(templates):
        return votes
    starts = segments.starts[templates]
    queries = cut_out(segments.values[:, 0], starts, starts + segments.lengths[templates])
    heights = amplitudes(queries)
    for tile, found in run_tiles(subsequence_matches, queries, segments):
        length = queries.lengths[tile.rows, None]
        close = similarity_of(found.distance, length, heights[tile.rows, None]) >= threshold
        close &= (segments.lengths[tile.columns] >= length) & (templates[tile.rows, None] != tile.columns)
        close &= 2 * (found.end - found.start) >= length
        for end in (found.start, found.end):
            votes += np.bincount((segments.starts[tile.columns] + end)[close], minlength=len(votes))
    return votes
