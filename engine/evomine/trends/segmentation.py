"""Cuts a block of series into trends, by any of the four methods."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from evomine.data.blocks.many_series import SeriesBlock
from evomine.data.blocks.scaling import Standardised, on_log_scale
from evomine.trends.bottom_up import bottom_up
from evomine.trends.moments import PerSample
from evomine.trends.one_pass import sklansky_gonzalez, sliding_window
from evomine.trends.tolerance import PerSeries, Size, given_tolerance, noise_level, noise_tolerance
from evomine.trends.top_down import top_down
from evomine_kernels.arrays import AnyArray, namespace
from evomine_kernels.pieces import Pieces

# In spreads. A value this far out is as wild as any, and its square still leaves digits for the others.
_WILDEST = 1e9


class Segmented(NamedTuple):
    scaled: Standardised
    noise: PerSeries  # in spreads
    trends: Pieces


def segment_block(block: SeriesBlock, method: str, max_error: float | None) -> Segmented:
    """`max_error` is in the units of what is analysed. By default it follows from each series' noise."""
    xp = namespace(block.values)
    axis = block.axis
    scaled = Standardised.of(on_log_scale(block.values, block.log_offset), axis.size)
    scaled = scaled._replace(values=xp.clip(scaled.values, -_WILDEST, _WILDEST))
    noise = noise_level(scaled.values, scaled.ordered, axis.size)
    tolerance = noise_tolerance(noise, axis.size) if max_error is None else given_tolerance(max_error, scaled.spread)
    return Segmented(scaled, noise, METHODS[method](axis.clock, scaled.values, axis.opens_run, axis.size, tolerance))


def _one_at_a_time(
    method: Callable[..., np.ndarray],
    clock: PerSample,
    values: PerSample,
    opens_run: Bool[AnyArray, "series samples"],
    size: Size,
    max_error: PerSeries,
) -> Pieces:
    """For the methods whose work has no fixed shape, and which so run on the host."""
    opens = np.zeros(values.shape, bool)
    clock, opens_run, _ = np.broadcast_arrays(clock, opens_run, values)
    for row, count in enumerate(np.broadcast_to(size[:, 0], len(values))):
        if count:
            run_edges = np.append(np.flatnonzero(opens_run[row, :count]), count)
            opens[row, method(clock[row, :count], values[row, :count], run_edges, float(max_error[row, 0]))] = True
    return Pieces.opened_by(opens, size, values.shape[1])


METHODS: dict[str, Callable[..., Pieces]] = {
    "bottom_up": bottom_up,
    "top_down": partial(_one_at_a_time, top_down),
    "sliding_window": partial(_one_at_a_time, sliding_window),
    "sklansky_gonzalez": partial(_one_at_a_time, sklansky_gonzalez),
}
