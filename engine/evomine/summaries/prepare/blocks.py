"""Sorts series into blocks that have one layout, and gathers each block's arrays."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float32, Float64, Int

from evomine.base.blocks import Engine, Members, groups_of
from evomine.base.buckets import buckets
from evomine.data.blocks.many_series import SeriesBlock
from evomine.statistics.significance import critical_z
from evomine.summaries.language.spaces import Layout
from evomine.summaries.prepare.calendar import Cycle, is_crisp, lay_out, supported_cycles
from evomine.summaries.prepare.neighbours import NOBODY
from evomine.summaries.prepare.subjects import Subjects
from evomine.summaries.settings import CYCLE_SECONDS, Tuning
from evomine_kernels.arrays import AnyArray

_LEAST_SAMPLES = min(Tuning.least_trends, Tuning.least_overall_bins)
_COSTS = {"trends": 128, "day": 512, "year": 8192}
_WITH_OTHERS = 4  # times the memory of a series that no other column qualifies


class Others(NamedTuple):
    """The states and the neighbouring series, at each series' own samples."""

    degrees: Float32[AnyArray, "series labels samples"]
    known: Bool[AnyArray, "series labels"]
    signals: Float32[AnyArray, "series signals samples"]  # the numbers behind the labels
    link_z: Float64[AnyArray, "series signals"]  # what it takes for each to move with the series


class Block(NamedTuple):
    series: SeriesBlock
    cycles: dict[str, Cycle]
    given: dict[str, Float64[AnyArray, "series labels 4"]]  # corners, under the vocabulary's keys
    others: Others | None
    # Which sentences of a space, by its number, a search has met. Of other spaces, all count.
    met: dict[int, Bool[AnyArray, "series quantifiers sentences"]]


class Prepared(NamedTuple):
    members: Members
    layout: Layout
    block: Block


def plan_blocks(subjects: Subjects, engine: Engine) -> list[tuple[Members, int]]:
    """Series that can share a block, if they turn out to have the same cycles."""
    neighbours = subjects.neighbours
    has_state = neighbours.states @ (1 << np.arange(neighbours.states.shape[1]))
    kinds = (subjects.series.sizes < _LEAST_SAMPLES, subjects.words_of, has_state, *_neighbour_words(subjects).T)
    return list(engine.blocks(subjects.series.sizes, *kinds, costs=_costs(subjects)))


def _costs(subjects: Subjects) -> Int[np.ndarray, " series"]:
    """The memory that each series' sentences take, in samples' worth. For a short series that is most of it."""
    series = subjects.series
    costs = np.where(series.sizes < _LEAST_SAMPLES, 0, _COSTS["trends"])
    if subjects.settings.profile.context and isinstance(series.times, pd.DatetimeIndex):
        span = (series.moments[series.starts + series.sizes - 1] - series.moments[series.starts]) / np.timedelta64(
            1, "s"
        )
        for cycle in ("day", "year"):
            costs = np.where((costs > 0) & (span > 2 * CYCLE_SECONDS[cycle]), _COSTS[cycle], costs)
    has_others = subjects.neighbours.states.any(axis=1) | (subjects.neighbours.others != NOBODY).any(axis=1)
    return np.where(has_others, _WITH_OTHERS * np.maximum(buckets(series.sizes), _COSTS["day"]), 0).clip(costs)


def prepare(subjects: Subjects, members: Members, *, fixed_shape: bool = False) -> Iterator[Prepared]:
    """One block for each set of cycles that the members have."""
    series = subjects.series
    block = series.block(members, fixed_shape=fixed_shape)
    cycles: tuple[str, ...] = ()
    if subjects.settings.profile.context and isinstance(series.times, pd.DatetimeIndex):
        has_weekdays = series.has_weekdays[series.axes_of(members)]
        supported = supported_cycles(block.axis, has_weekdays)
        if (supported != supported[:1]).any():
            for group in groups_of(*supported.T):
                yield from prepare(subjects, members[group], fixed_shape=fixed_shape)
            return
        cycles = tuple(compress(CYCLE_SECONDS, supported[0]))
    width = block.values.shape[1]
    words = subjects.words[subjects.words_of[members[0]]]
    clock = series.padded_wall(members, width).astype("datetime64[s]") if cycles else np.empty(0)
    calendar = {
        cycle: lay_out(cycle, clock, has_weekdays, block.axis, words, fixed_shape=fixed_shape) for cycle in cycles
    }
    states = compress(series.states.items(), subjects.neighbours.states[members[0]])
    layout = Layout(
        subjects.settings,
        words,
        short=bool(series.sizes[members[0]] < _LEAST_SAMPLES) and not fixed_shape,
        cycles=cycles,
        crisp=tuple(cycle for cycle in cycles if is_crisp(cycle, calendar[cycle], words)),
        states=tuple((name, state.words) for name, state in states),
        neighbours=tuple(subjects.words[n] for n in _neighbour_words(subjects, members[:1])[0] if n != NOBODY),
    )
    others = _others(subjects, members, layout, width) if layout.states or layout.neighbours else None
    yield Prepared(members, layout, Block(block, calendar, subjects.given_corners(members), others, {}))


def signal_columns(layout: Layout) -> list[str | int]:
    """The column of each of a block's signals. A state of two words has one, and else there is one for each word."""
    columns: list[str | int] = [name for name, words in layout.states for _ in words[len(words) == 2 :]]
    return columns + list(range(1, len(layout.neighbours) + 1))


def _neighbour_words(subjects: Subjects, members: Members | slice = slice(None)) -> np.ndarray:
    """Of each series' neighbours. Their number is rounded up with empty places, so that there are few layouts."""
    others = subjects.neighbours.others[members]
    count = (others != NOBODY).sum(axis=1, keepdims=True)
    words = subjects.words_of[np.where(others != NOBODY, others, others[:, :1])]
    return np.where(np.arange(others.shape[1]) < buckets(count, smallest=1) * (count > 0), words, NOBODY)


def _others(subjects: Subjects, members: Members, layout: Layout, width: int) -> Others:
    series = subjects.series
    neighbours = subjects.neighbours
    degrees, known, signals = [], [], []
    for name, words in layout.states:
        shares = series.padded(series.states[name].shares, members, width).swapaxes(0, 1)
        degrees.append(shares)
        known.append(np.ones(shares.shape[:2], bool))
        signals.append(shares[:, len(words) == 2 :])
    for place, theirs in enumerate(layout.neighbours):
        memberships, values = neighbours.sampled(members, place, width)
        count = len(theirs.as_neighbour(place))
        degrees.append(memberships[:, :count])
        known.append((neighbours.others[members, place, None] != NOBODY).repeat(count, axis=1))
        signals.append(values[:, None])
    columns = signal_columns(layout)
    # Each resolution is tried with changes and with levels, in two ways, and for either sign.
    tests = 8 * len(Tuning.link_rows) * np.outer(neighbours.rivals[members], list(map(columns.count, columns)))
    stacked = (np.concatenate(parts, axis=1, dtype=np.float32) for parts in (degrees, signals))
    return Others(next(stacked), np.hstack(known), next(stacked), critical_z(Tuning.level, tests))
