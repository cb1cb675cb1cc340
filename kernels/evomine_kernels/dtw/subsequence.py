"""The best stretch of each series for each query."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int32

from evomine_kernels.dtw.cell import FAR
from evomine_kernels.dtw.pairs import as_packed, over_pairs
from evomine_kernels.dtw.region import Region
from evomine_kernels.dtw.scaling import Packed, in_user_units, pair_scale
from evomine_kernels.dtw.sweep import Lanes, fill_lanes, last_row


class Matches(NamedTuple):
    distance: Float[Array, "x y"]
    start: Int32[Array, "x y"]
    end: Int32[Array, "x y"]  # exclusive


@partial(jax.jit, static_argnames="locate")
def subsequence_matches(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    x_lengths: ArrayLike | None = None,
    y_lengths: ArrayLike | None = None,
    wanted: Int32[Array, "x 2"] | None = None,
    locate: bool = True,
) -> Matches:
    """For each query in X and series in Y, the stretch of the series nearest to the whole query under DTW.

    Of equally near stretches, the one that ends first wins, and then the shortest. Unless `locate`, starts are
    left at 0, which halves the work. The other arguments are those of `dtw_matrix`.
    """
    return over_pairs(partial(_match, locate=locate), as_packed(X, x_lengths), as_packed(Y, y_lengths), wanted)


def _match(query: Packed, block: Packed, stride: int | None, *, locate: bool) -> Matches:
    scale = pair_scale(query, block, None)
    lanes = fill_lanes(query, block, scale, Region())
    cost, end = _cheapest_prefix(lanes, stride, open_start=True)
    distance = in_user_units(cost, scale.unit, soft=False)
    if not locate:
        return Matches(distance, jnp.zeros_like(end), end)
    # Sweeping back from the end finds the start, with no record of the path.
    backwards = Lanes(_reversed(lanes.x, query.length[None]), _reversed(lanes.y, end), query.length, end)
    _, length = _cheapest_prefix(backwards, stride, open_start=False)
    return Matches(distance, end - length, end)


def _cheapest_prefix(lanes: Lanes, stride: int | None, *, open_start: bool) -> tuple[Array, Array]:
    costs = last_row(lanes, stride, open_start=open_start)
    costs = jnp.where(jnp.arange(len(costs))[:, None] < lanes.y_length[None, :], costs, FAR)
    return costs.min(axis=0), costs.argmin(axis=0).astype(jnp.int32) + 1


def _reversed(series: Float[Array, "channels time lanes"], lengths: Int32[Array, " #lanes"]) -> Array:
    source = lengths[None, :] - 1 - jnp.arange(series.shape[1], dtype=jnp.int32)[:, None]
    return jnp.take_along_axis(series, jnp.maximum(source, 0)[None], axis=1)
