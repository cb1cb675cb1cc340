"""Cuts a block of series into episodes: Voting Experts first, then the DTW expert until the cuts settle."""

from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float32, Float64, Int, Int32

from evomine.base.blocks import Engine, map_arrays
from evomine.base.buckets import bucket
from evomine.patterns.paper.dtw_expert import drawn_templates, dtw_votes
from evomine.patterns.paper.segments import ROUNDING, Cells, Edges, Moments, has_shape, least_in_each, moments_of
from evomine.patterns.paper.voting import Codes, Sizes, Votes, expert_votes, vote_peaks
from evomine_kernels.arrays import (
    AnyArray,
    changes,
    flagged,
    in_order,
    namespace,
    quantiles,
    repeat_while,
    running_max,
    shifted,
    take,
)
from evomine_kernels.frames import running_sums

Column = Float[AnyArray, "series 1"]
Flags = Bool[AnyArray, "series cells+1"]

THRESHOLD = 0.75  # the similarity at which a match votes, and at which segments join a cluster
CELLS_A_PATTERN = 40  # the resolution that the constants here were chosen at
VOTE_BINS = 1000

# The thesis's stop rule.
_STEADY_ITERATIONS = 4
_STEADY_SEGMENTS = 5
_MOST_ITERATIONS = 50

_WINDOW = 7  # symbols
_VOTE_THRESHOLD = 2  # votes, which a peak must exceed
_GRADES = (0.3, 0.75)  # the quantiles of the steps' sizes at which they count as gentle, and as steep
_SMOOTHING = 1 / 16  # of a typical pattern
_LEVEL = 2  # patterns. A segment is sought inside others as it stands, so all that is slower must go.
_WIDEST = 4  # times the shortest length. Few segments are longer, whatever is allowed.
_LARGEST_ALPHABET = 2**31 - 1  # a prime. The symbols of more than 13 channels are hashed to it.
_TIE_STRETCH = 16  # shortest lengths; see `_cuts`
_TILE_CELLS = 2**14  # that NumPy iterates on at a time, to stay in the cache


class Cutting(NamedTuple):
    """The episodes of a block of series, and how their cuts came about. Places are in cells."""

    starts: Int32[np.ndarray, "series capacity"]
    stops: Int32[np.ndarray, "series capacity"]  # exclusive
    is_episode: Bool[np.ndarray, "series capacity"]  # a segment that has a shape and a fitting length
    iterations: Int32[np.ndarray, " series"]  # how many cuttings each series had, the Voting Experts' own included
    segments: Int32[np.ndarray, "series iterations"]  # how many; 0 after a series' last iteration
    cuts: Int32[np.ndarray, "series iterations capacity+1"]  # the first `segments + 1` count; both ends are cuts
    votes: Int32[np.ndarray, "series iterations bins"]  # so far, the most in each of equal parts of the series
    bins: Int32[np.ndarray, " series"]  # how many of those parts each series has
    comparisons: Int[np.ndarray, " series"]  # of a template with a segment


def cut_into_episodes(
    values: Float32[np.ndarray, "series channels cells"],
    runs: Int32[np.ndarray, "series cells"],
    shortest: Float[np.ndarray, "series 1"],
    longest: Float[np.ndarray, "series 1"],
    seeds: Int[np.ndarray, "series 1"],
    *,
    threshold: float | None,
    smoothing: Any,
    engine: Engine,
    height: int,
) -> Cutting:
    """The segments between the settled cuts of each series.

    Args:
        values: Standardised, on an even grid of about `CELLS_A_PATTERN` cells to a typical pattern, or fewer.
        runs: The number of each cell's gap-free run, from 0, and -1 in the padding.
        shortest: The least length of an episode, in cells. It may be fractional.
        longest: The greatest.
        seeds: They choose the templates of a series that has more than 256 segments.
        threshold: The least similarity of a match that votes. None is `THRESHOLD`.
        smoothing: The width in cells of the moving average before the symbols: one number, or a column with one for
            each series. None is a sixteenth of a typical pattern.
        engine: Where the block is solved.
        height: The most series that a block can have.
    """
    shortest = shortest.astype(float)
    longest = longest.astype(float)
    if smoothing is None:
        smoothing = _SMOOTHING * _typical(shortest, longest) + 1
    size = (runs >= 0).sum(axis=1, keepdims=True)
    reach = np.ceil(shortest).astype(int)
    capacity = int((size // reach + runs.max(axis=1, keepdims=True)).max()) + 2
    settings = _Settings(
        threshold=THRESHOLD if threshold is None else threshold,
        capacity=bucket(capacity) if engine.compiled else capacity,
        triplings=int(np.ceil(np.log(2 * max(reach.max(), CELLS_A_PATTERN)) / np.log(3))),
    )
    seeds = np.reshape(seeds, (-1, 1)).astype(np.uint32)
    block = _Block(values, runs, shortest, longest, np.broadcast_to(smoothing, shortest.shape).astype(float), seeds)
    found = engine.solve(_solve, block, settings, height)
    used = slice(found.iterations.max())
    return found._replace(segments=found.segments[:, used], cuts=found.cuts[:, used], votes=found.votes[:, used])


def has_settled(counts: Int[AnyArray, "series iterations"], done: Any) -> Bool[AnyArray, " series"]:
    """The thesis's rule, after `done` cuttings: the number of segments has stayed within ±5 for 4 iterations."""
    xp = namespace(counts)
    recent = take(counts, xp.maximum(done - 1 - xp.arange(_STEADY_ITERATIONS + 1), 0)[None])
    return (done > _STEADY_ITERATIONS) & (xp.abs(recent - recent[:, -1:]) <= _STEADY_SEGMENTS).all(axis=1)


class _Block(NamedTuple):
    values: Cells
    runs: Int32[AnyArray, "series cells"]
    shortest: Column
    longest: Column
    smoothing: Column
    seeds: Int[AnyArray, "series 1"]


class _Settings(NamedTuple):
    threshold: float
    capacity: int  # segments, more than any series can have
    triplings: int  # that take a window from one cell to twice any series' shortest length


class _Fixed(NamedTuple):
    """What the iterations read."""

    level: Moments
    is_gap: Flags  # the two ends included
    size: Sizes
    shortest: Column
    longest: Column
    seeds: Int[AnyArray, "series 1"]


class _Latest(NamedTuple):
    """What the iterations change."""

    votes: Votes
    edges: Edges
    comparisons: Int[AnyArray, " series"]


class _History(NamedTuple):
    segments: AnyArray
    cuts: AnyArray
    votes: AnyArray


class _State(NamedTuple):
    done: Any  # cuttings
    goes_on: Bool[AnyArray, " series"]
    latest: _Latest
    history: _History


def _solve(block: _Block, settings: _Settings) -> Cutting:
    xp = namespace(block.values)
    height, channels, width = block.values.shape
    size = (block.runs >= 0).sum(axis=1, keepdims=True, dtype=xp.int32)
    values = xp.where(block.runs[:, None] >= 0, block.values, 0).astype(xp.float64)
    is_gap = changes(xp.pad(block.runs, ((0, 0), (0, 1)), constant_values=-1))
    level = values - _smoothed(values, is_gap, _LEVEL * _typical(block.shortest, block.longest))
    fixed = _Fixed(moments_of(level), is_gap, size, block.shortest, block.longest, block.seeds)

    alphabet = min(5**channels, _LARGEST_ALPHABET)
    codes = _symbols(_smoothed(values, is_gap, block.smoothing), size)
    votes = expert_votes(codes, size, alphabet, _WINDOW, backward=True)
    latest = _Latest(votes, _cuts(votes, fixed, settings), xp.zeros(height, xp.int64))

    bins = xp.minimum(size + 1, VOTE_BINS)
    bin_edges = xp.minimum(xp.arange(min(width + 1, VOTE_BINS) + 1, dtype=xp.int64), bins) * (size + 1) // bins

    def recorded(state: _State) -> _State:
        edges = state.latest.edges
        most_votes = -xp.minimum(least_in_each(-state.latest.votes[:, None], bin_edges)[:, 0], 0)
        entry = _History((edges < size).sum(axis=1, dtype=xp.int32), edges, most_votes)
        history = map_arrays(partial(_written, iteration=state.done, rows=state.goes_on), state.history, entry)
        done = state.done + 1
        goes_on = state.goes_on & ~has_settled(history.segments, done) & (done <= _MOST_ITERATIONS)
        return _State(done, goes_on, state.latest, history)

    def iterated(state: _State) -> _State:
        step = partial(_iteration, number=state.done, settings=settings)
        return recorded(state._replace(latest=_in_rows(state.goes_on, step, fixed, state.latest)))

    shapes = [(), (settings.capacity + 1,), (bin_edges.shape[1] - 1,)]
    blank = _History(*(xp.zeros((height, _MOST_ITERATIONS + 1, *shape), xp.int32) for shape in shapes))
    state = recorded(_State(0, size[:, 0] > 0, latest, blank))
    state = repeat_while(lambda state: state.goes_on.any(), iterated, state, xp)

    edges = state.latest.edges
    lengths = xp.diff(edges, axis=1)
    is_episode = has_shape(moments_of(values), edges) & (block.shortest <= lengths) & (lengths <= block.longest)
    iterations = (state.history.segments > 0).sum(axis=1, dtype=xp.int32)
    return Cutting(
        edges[:, :-1], edges[:, 1:], is_episode, iterations, *state.history, bins[:, 0], state.latest.comparisons
    )


def _iteration(fixed: _Fixed, latest: _Latest, number: Any, settings: _Settings) -> _Latest:
    """The DTW expert adds its votes, and the series is cut again."""
    xp = namespace(latest.votes)
    lengths = xp.diff(latest.edges, axis=1)
    usable = has_shape(fixed.level, latest.edges) & (fixed.shortest <= lengths) & (lengths <= xp.ceil(fixed.longest))
    seeds = fixed.seeds.astype(xp.int64) * _MOST_ITERATIONS + number
    templates = drawn_templates(fixed.level, latest.edges, usable, seeds)
    span = xp.minimum(fixed.longest, _WIDEST * fixed.shortest)
    votes = latest.votes + dtw_votes(fixed.level, latest.edges, templates, span, settings.threshold)
    comparisons = (templates.length > 0).sum(axis=1) * (lengths > 0).sum(axis=1)
    return _Latest(votes, _cuts(votes, fixed, settings), latest.comparisons + comparisons)


def _typical(shortest: Column, longest: Column) -> Column:
    xp = namespace(shortest)
    return xp.sqrt(shortest * xp.minimum(longest, _WIDEST * shortest))


def _smoothed(values: Cells, is_gap: Flags, width: Column) -> Float64[AnyArray, "series channels cells"]:
    """A centred moving average over about `width` cells, which crosses no gap."""
    xp = namespace(values)
    cells = values.shape[-1]
    position = xp.arange(cells + 1, dtype=xp.int32)
    run_start = running_max(xp.where(is_gap, position, 0))[:, :-1]
    run_stop = -running_max(xp.where(is_gap, -position, -cells)[:, ::-1])[:, ::-1][:, 1:]
    reach = (width // 2).astype(xp.int32)
    first = xp.maximum(position[:-1] - reach, run_start)
    stop = xp.minimum(position[1:] + reach, run_stop)
    sums = running_sums(values)
    return (take(sums, stop) - take(sums, first)) / (stop - first)[:, None]


def _symbols(values: Cells, size: Sizes) -> Codes:
    """Each step as a steep or gentle fall, level, or a gentle or steep rise, in every channel."""
    xp = namespace(values)
    height, channels, width = values.shape
    cell = xp.arange(width)
    steps = xp.where((cell + 1 < size)[:, None], shifted(values, -1) - values, 0)
    ordered = in_order(xp.abs(steps), (cell < size)[:, None]).reshape(-1, width)
    # With a margin, steps that differ only by rounding get one grade.
    limits = quantiles(ordered, xp.repeat(size, channels, axis=0), _GRADES) + ROUNDING / 10
    steepness = (xp.abs(steps)[..., None] > limits.reshape(height, channels, 1, -1)).sum(axis=-1)
    grades = 2 + xp.where(steps < 0, -steepness, steepness)
    digits = np.array([pow(5, channel, _LARGEST_ALPHABET) for channel in range(channels)])
    return (grades * digits[:, None]).sum(axis=1) % _LARGEST_ALPHABET


def _cuts(votes: Votes, fixed: _Fixed, settings: _Settings) -> Edges:
    """Peaks of the votes. Of two closer than the shortest pattern, the stronger stays. A gap always cuts.

    Each round keeps every peak that is the strongest left within reach, which is what taking them one by one would do.
    """
    xp = namespace(votes)
    positions = votes.shape[1]
    position = xp.arange(positions, dtype=xp.int64)
    reach = xp.ceil(fixed.shortest).astype(xp.int32) - 1
    near = partial(_most_within, reach=reach, triplings=settings.triplings)
    # Of equals the earlier wins, but for stretches that take turns: or a row of equal peaks would need a round each.
    turn = 1 - position // (_TIE_STRETCH * (reach + 1)) % 2
    strength = (2 * votes.astype(xp.int64) + turn) * positions - position

    def decided(state: tuple[Flags, Flags]) -> tuple[Flags, Flags]:
        is_cut, is_open = state
        wins = is_open & (strength == near(xp.where(is_open, strength, 0)))
        return is_cut | wins, is_open & ~near(wins)

    is_open = vote_peaks(votes, fixed.size, _VOTE_THRESHOLD) & ~near(fixed.is_gap)
    is_cut = repeat_while(lambda state: state[1].any(), decided, (fixed.is_gap, is_open), xp)[0]
    edges = flagged(is_cut, settings.capacity + 2, fixed.size)
    return take(edges, xp.arange(settings.capacity + 1)[None]).astype(xp.int32)


def _most_within(array: AnyArray, reach: Sizes, triplings: int) -> AnyArray:
    """The greatest item up to `reach` places away, of items that are not negative."""
    xp = namespace(array)
    position = xp.arange(array.shape[1])
    covered = xp.zeros_like(reach)
    for _ in range(triplings):
        step = xp.minimum(2 * covered + 1, reach - covered)
        beside = xp.maximum(take(array, xp.maximum(position - step, 0)), take(array, position + step))
        array = xp.maximum(array, beside)
        covered = covered + step
    return array


def _written(history: AnyArray, entry: AnyArray, iteration: Any, rows: Bool[AnyArray, " series"]) -> AnyArray:
    """With one iteration's entry for the series that took part in it. NumPy writes in place."""
    entry = namespace(entry).where(rows.reshape(-1, *[1] * (entry.ndim - 1)), entry, 0)
    if type(history) is not np.ndarray:
        return history.at[:, iteration].set(entry)
    history[:, iteration] = entry
    return history


def _in_rows(rows: Bool[AnyArray, " series"], step: Any, fixed: _Fixed, latest: _Latest) -> _Latest:
    """`step` for the flagged series. NumPy takes only those, a few at a time, and writes in place."""
    xp = namespace(rows)
    if xp is not np:
        return map_arrays(lambda new, old: xp.where(rows, new.T, old.T).T, step(fixed, latest), latest)
    chosen = np.flatnonzero(rows)
    height = max(_TILE_CELLS // latest.votes.shape[1], 1)
    for tile in np.split(chosen, range(height, len(chosen), height)):
        stepped = step(*map_arrays(itemgetter(tile), (fixed, latest)))
        for whole, part in zip(latest, stepped, strict=True):
            whole[tile] = part
    return latest
