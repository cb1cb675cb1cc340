"""Lays out histories as the padded arrays that the solver takes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int

from evomine.base.blocks import SHORTEST_COMPILED, Members, groups_of
from evomine.base.buckets import bucket
from evomine.data.blocks.scaling import Standardised, off_log_scale, on_log_scale
from evomine.forecast.prepare.choices import OWN, Studied
from evomine.forecast.settings import Layout, Request, Tuning
from evomine_kernels.arrays import AnyArray, masked_mean

_WILDEST = 1e12  # standard deviations, so that no square overflows
_LARGEST_LOG = 700.0  # whose exponential is finite


class Block(NamedTuple):
    """A case or an origin is known by the last sample of its episode."""

    values: Float64[AnyArray, "series channels samples"]  # standardised: the series, and then its context
    before: Int[AnyArray, "series samples"]  # the samples of its run up to each, itself included
    after: Int[AnyArray, "series samples"]  # and after it; 0 in a query and in the padding
    seconds: Float64[AnyArray, "series samples"]  # by the clock on the wall
    own_turns: Float64[AnyArray, "series samples"]  # of a season that is not the calendar's
    tolerances: Float64[AnyArray, "series 4"]
    size: Int[AnyArray, "series 1"]  # of the history
    length: Int[AnyArray, "series 1"]
    season: Int[AnyArray, "series 1"]  # in samples
    present: Int[AnyArray, "series 1"]
    is_timed: Bool[AnyArray, "series 1"]  # whether the present has a place in the seasons


class Query(NamedTuple):
    """A present that is not the end of the history. It is laid out after that, as a run of its own."""

    values: Float64[np.ndarray, "channels samples"]  # in the user's units, with no gap
    is_timed: bool
    seconds: float  # these two are of its last sample
    slot: int


class Scale(NamedTuple):
    log_offset: Float64[np.ndarray, "series 1"]
    centre: Float64[np.ndarray, "series 1"]
    spread: Float64[np.ndarray, "series 1"]
    floor: Float64[np.ndarray, "series 1"]  # 0 for what rests on it, such as a flow or a count

    def in_user_units(self, standardised: Float64[np.ndarray, "series values"]) -> np.ndarray:
        analysed = self.centre + self.spread * standardised
        analysed = np.where(np.isnan(self.log_offset), analysed, np.minimum(analysed, _LARGEST_LOG))
        return np.maximum(off_log_scale(analysed, self.log_offset), self.floor)


class Prepared(NamedTuple):
    members: Members
    block: Block
    layout: Layout
    scale: Scale


def prepare(studied: Studied, request: Request, query: Query | None, *, fixed_shape: bool) -> Iterator[Prepared]:
    """One block for each `Layout` that the histories need. A query is for a lone history."""
    histories, matching, sampling, choices = studied
    room = sampling.longest_run - request.horizon
    length = choices.length if matching.length else np.maximum(np.minimum(choices.length, room), 2)
    histories.series.refuse(
        length > room,
        lambda name: (
            f"{name!r} has no past episode of {matching.length or 2:,} samples that is followed by "
            f"{request.horizon:,} known ones; shorten the horizon" + " or the length" * bool(matching.length)
        ),
    )
    cells = 1 << np.log2(length // 2).astype(int)
    is_long = histories.series.sizes >= Tuning.long_history * length
    for members in groups_of(cells, is_long):
        cases = request.k or (Tuning.long_history_cases if is_long[members[0]] else Tuning.cases)
        cell = int(cells[members[0]])
        needed = int(histories.series.sizes[members].max()) + (0 if query is None else query.values.shape[1])
        width = bucket(needed, smallest=SHORTEST_COMPILED) if fixed_shape else -(-needed // cell) * cell
        block, scale = _block(studied, members, width, query)
        block = block._replace(length=length[members, None])
        yield Prepared(members, block, Layout(request, matching.level, cell, cases), scale)


def wall_seconds(wall: np.ndarray) -> Float64[np.ndarray, "..."]:
    return (wall - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _block(studied: Studied, members: Members, width: int, query: Query | None) -> tuple[Block, Scale]:
    histories, _, sampling, choices = studied
    series = histories.series
    size = series.sizes[members, None]
    values = series.padded(np.vstack([series.values, histories.context]), members, width)
    slots = series.padded(sampling.slots, members, width)
    before = series.padded(sampling.before, members, width).astype(np.int32)
    after = series.padded(sampling.after, members, width).astype(np.int32)
    seconds = np.zeros(slots.shape)
    if isinstance(series.times, pd.DatetimeIndex):
        seconds[:] = wall_seconds(series.padded_wall(members, width))
    present = size - 1
    if query is not None:
        count = query.values.shape[1]
        own = slice(size.item(), size.item() + count)
        values[:, 0, own] = query.values
        before[0, own] = np.arange(1, count + 1)
        seconds[0, own] = query.seconds
        slots[0, own] = query.slot
        present = present + count

    real = np.arange(width) < size
    offset = choices.log_offsets[members, None]
    scaled = Standardised.of(on_log_scale(values[0], offset), size)
    rests_on_zero = (series.lowest[members, None] == 0) & (((values[0] == 0) & real).sum(axis=1, keepdims=True) > 1)
    scale = Scale(offset, scaled.centre, scaled.spread, np.where(rests_on_zero | ~np.isnan(offset), 0, -np.inf))
    channels = [scaled.values.clip(-_WILDEST, _WILDEST), *(_standardised(column, real) for column in values[1:])]
    block = Block(
        values=np.stack(channels, axis=1),
        before=before,
        after=after,
        seconds=seconds,
        own_turns=slots / choices.periods[members, OWN, None],
        tolerances=choices.tolerances[members],
        size=size,
        length=choices.length[members, None],
        season=choices.season_samples[members, None],
        present=present,
        is_timed=np.full(size.shape, query is None or query.is_timed),
    )
    return block, scale


def _standardised(column: np.ndarray, real: np.ndarray) -> Float64[np.ndarray, "series samples"]:
    """A column of context. Where it has no value yet, it is taken to be at its mean."""
    known = real & ~np.isnan(column)
    column = column / np.maximum(np.where(known, np.abs(column), 0).max(axis=1, keepdims=True), 1e-300)
    swings = column - masked_mean(column, known)
    spread = np.sqrt(masked_mean(swings * swings, known))
    return np.nan_to_num(swings / np.where(spread > 1e-12, spread, np.inf)).clip(-Tuning.wild, Tuning.wild)
