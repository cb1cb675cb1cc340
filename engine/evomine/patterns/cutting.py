"""Cuts a series into episodes: Voting Experts first, then the DTW expert until the cuts settle."""

from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Float64, Int

from evomine.base.errors import InputError
from evomine.base.progress import progress_bar
from evomine.data.blocks.collection import Collection
from evomine.distance.dispatch import run_tiles
from evomine.patterns.episodes import Episodes, Iteration, Request
from evomine.patterns.grid import Cells, Grid
from evomine.patterns.recording import Channels
from evomine.patterns.similarity import similarity_of, sizes
from evomine.patterns.voting import expert_votes, vote_peaks
from evomine_kernels.dtw.subsequence import subsequence_matches

Edges = Int[np.ndarray, " edges"]
Votes = Float64[np.ndarray, " cells+1"]

THRESHOLD, CELLS_A_PATTERN = 0.75, 40

_MOST_SEGMENTS = 15_000
_WINDOW, _VOTE_THRESHOLD = 7, 2
_TEMPLATES = 256
_FLAT = 0.25  # of the median standard deviation
_ROUGH = 1.2
_STEADY_ITERATIONS, _STEADY_SEGMENTS, _MOST_ITERATIONS = 4, 5, 50


def voted_episodes(channels: Channels, fine: Grid, request: Request) -> Episodes:
    """The segments between the settled cuts that have a shape and a fitting length."""
    series, (lengths,) = channels[0], request.bands
    if len(series.values) > _MOST_SEGMENTS * lengths.shortest:
        raise InputError(
            f"{len(series.values):,} samples in patterns of {lengths.shortest:,} or more could make over "
            f"{_MOST_SEGMENTS:,} segments, which is the limit of the paper profile; raise --min-length"
        )
    grid = Grid.of(channels, max(1, lengths.typical / CELLS_A_PATTERN))
    shortest, typical, longest = np.array([lengths.shortest, lengths.typical, lengths.longest]) / grid.stride
    symbols = _symbols(grid.smoothed(request.smoothing / grid.stride if request.smoothing else typical / 16 + 1).values)
    votes = expert_votes(symbols, _WINDOW, backward=True).astype(float)
    level, rng = _without_level(grid, typical), np.random.default_rng(request.seed)
    iterations, comparisons = list[Iteration](), 0
    with progress_bar("Cutting", _MOST_ITERATIONS, show=request.progress) as advance:
        while True:
            edges = _cuts(votes, grid, shortest)
            cuts = fine.cells_at(grid.samples_at(edges, series), series)
            iterations.append(Iteration.of(votes, cuts, len(edges) - 1))
            cells = np.column_stack([edges[:-1], edges[1:]])
            if len(iterations) > _MOST_ITERATIONS or has_settled([done.segments for done in iterations]):
                break
            segments = level.cut_out(cells)
            usable = has_shape(segments) & (segments.lengths <= np.ceil(longest)) & (segments.lengths >= shortest)
            templates = np.sort(rng.permutation(np.flatnonzero(usable))[:_TEMPLATES])
            votes += _dtw_votes(segments, templates, THRESHOLD if request.threshold is None else request.threshold)
            comparisons += len(templates) * len(segments)
            advance(1)
    spans = np.column_stack([cuts[:-1], cuts[1:]])
    widths = spans[:, 1] - spans[:, 0]
    spans = spans[has_shape(grid.cut_out(cells)) & (lengths.shortest <= widths) & (widths <= lengths.longest)]
    same, levels = np.zeros(len(spans), int), {0: _without_level(fine, lengths.typical)}
    return Episodes(spans, spans, same, same, levels, iterations, comparisons)


def _without_level(grid: Grid, typical: float) -> Grid:
    """A segment is sought inside others as it stands, so all that is slower than two patterns must go."""
    return replace(grid, values=grid.values - grid.smoothed(2 * typical).values)


def has_settled(counts: list[int]) -> bool:
    """The thesis's rule: the number of segments has stayed within ±5 for 4 iterations."""
    recent = np.array(counts[-_STEADY_ITERATIONS - 1 :])
    return len(recent) > _STEADY_ITERATIONS and bool((np.abs(recent - recent[0]) <= _STEADY_SEGMENTS).all())


def has_shape(segments: Collection) -> Bool[np.ndarray, " segments"]:
    """Neither flat nor mere noise, for those match everywhere once warped."""
    heights = sizes(segments) / np.sqrt(segments.lengths)
    steps = np.diff(segments.values, axis=0, prepend=0)
    steps[segments.starts] = 0
    # White noise has steps of √2 standard deviations; a shape's, even a spiky one's, are smaller.
    roughness = np.sqrt(np.add.reduceat((steps**2).sum(axis=1), segments.starts) / segments.lengths)
    return (heights > max(_FLAT * float(np.median(heights)), 1e-6)) & (roughness < _ROUGH * heights)


def _symbols(values: Cells) -> Int[np.ndarray, " cells"]:
    """Each step as a steep or gentle fall, level, or a gentle or steep rise, in every channel."""
    steps = np.round(np.diff(values, axis=0, append=values[-1:]), 8)
    gentle, steep = np.quantile(np.abs(steps), [0.3, 0.75], axis=0)
    grades = np.sign(steps) * ((np.abs(steps) > gentle).astype(int) + (np.abs(steps) > steep))
    return np.unique(grades.astype(int), axis=0, return_inverse=True)[1].ravel()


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
    queries = Collection(segments.values, segments.lengths[templates], segments.starts[templates])
    heights = sizes(segments)[templates]
    for tile, found in run_tiles(subsequence_matches, queries, segments):
        length = queries.lengths[tile.rows, None]
        close = similarity_of(found.distance / heights[tile.rows, None]) >= threshold
        close &= (segments.lengths[tile.columns] >= length) & (templates[tile.rows, None] != tile.columns)
        close &= 2 * (found.end - found.start) >= length
        for end in (found.start, found.end):
            votes += np.bincount((segments.starts[tile.columns] + end)[close], minlength=len(votes))
    return votes
