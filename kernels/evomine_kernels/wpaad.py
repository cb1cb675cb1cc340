"""Nearest neighbours under the weighted PAA distance, WPAAD² = Σ ℓ w (s̄ − t̄)² (Muhammad Fuad, 2015).

A series is given as its frame means times the root of each frame's length. Of equally near neighbours, the one of
the lowest class wins, in the search and in prediction alike.
"""

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int, Int32

from evomine_kernels.platform import by_platform

_NONE = jnp.iinfo(jnp.int32).max
_LOWER_CLASS, _OWN_CLASS = 0, 1
_VERDICT_BITS = 3
_BLOCK_FLOATS = 2**24


@jax.jit
def wpaad_loo_error(
    weights: Float[Array, "population frames"],
    frames: Float[Array, "series frames"],
    classes: Int[Array, " series"],
    count: ArrayLike | None = None,
) -> Float[Array, " population"]:
    """The leave-one-out 1-NN error of each row of `weights`, over the first `count` series (at least two)."""
    size = len(frames)
    real = jnp.asarray(size if count is None else count, jnp.int32)
    weights, columns, classes = weights.astype(jnp.float32), frames.T.astype(jnp.float32), classes.astype(jnp.int32)
    nearest = by_platform(
        cpu=lambda: _by_rotation(weights, columns, classes, real),
        accelerator=lambda: _by_blocks(weights, columns, classes, real),
    )
    wrong = (nearest & _VERDICT_BITS != _OWN_CLASS) & (jnp.arange(size)[None, :] < real)
    return wrong.sum(axis=1, dtype=jnp.float32) / real


@jax.jit
def wpaad_predict(
    weights: Float[Array, " frames"],
    queries: Float[Array, "queries frames"],
    frames: Float[Array, "series frames"],
    classes: Int[Array, " series"],
) -> Int[Array, " queries"]:
    """The class of each query's nearest series."""

    def predict(query: Array) -> Array:
        squares = (frames.T - query[:, None]).astype(jnp.float32) ** 2
        keys = _keys(_weigh(weights.astype(jnp.float32), squares), _LOWER_CLASS)
        return jnp.where(keys == keys.min(), classes, classes.max()).min()

    return lax.map(predict, queries, batch_size=min(len(queries), max(1, _BLOCK_FLOATS // 16 // frames.size)))


def _weigh(weights: Array, squares: Array) -> Array:
    return jnp.matmul(weights, squares, precision=lax.Precision.HIGHEST)


def _keys(distances: Array, verdicts: ArrayLike) -> Int32[Array, "..."]:
    """Distances as ordered integers whose two lowest bits say if the neighbour's class is lower, equal or higher.

    One minimum then finds the nearest neighbour and settles its ties, with no argmin.
    """
    return lax.bitcast_convert_type(distances, jnp.int32) & ~_VERDICT_BITS | verdicts


def _by_rotation(weights: Array, columns: Array, classes: Array, count: Array) -> Int32[Array, "population series"]:
    """Pair series i with i + shift around a ring. Half the shifts meet every pair, and each step fits the cache."""
    size = len(classes)
    ring = jnp.arange(2 * size) % count
    columns, classes = columns[:, ring], classes[ring]
    own_columns, own_classes = columns[:, :size], classes[:size]

    def meet(shift: Array, nearest: tuple[Array, Array]) -> tuple[Array, Array]:
        ahead, behind = nearest
        shift = shift.astype(jnp.uint32)
        distances = _weigh(weights, (own_columns - lax.dynamic_slice_in_dim(columns, shift, size, 1)) ** 2)
        order = jnp.sign(lax.dynamic_slice_in_dim(classes, shift, size) - own_classes)[None, :]
        theirs = jnp.minimum(lax.dynamic_slice_in_dim(behind, shift, size, 1), _keys(distances, _OWN_CLASS - order))
        ahead = jnp.minimum(ahead, _keys(distances, _OWN_CLASS + order))
        return ahead, lax.dynamic_update_slice_in_dim(behind, theirs, shift, 1)

    unmet = (jnp.full((len(weights), size), _NONE, jnp.int32), jnp.full((len(weights), 2 * size), _NONE, jnp.int32))
    ahead, behind = lax.fori_loop(jnp.int32(1), count // 2 + 1, meet, unmet)
    return jnp.minimum(ahead, jnp.minimum(behind[:, :size], lax.dynamic_slice_in_dim(behind, count, size, 1)))


def _by_blocks(weights: Array, columns: Array, classes: Array, count: Array) -> Int32[Array, "population series"]:
    """Many whole rows of the distance matrix in each step."""
    positions = jnp.arange(len(classes))

    def nearest(row: Array) -> Array:
        distances = _weigh(weights, (columns - columns[:, row, None]) ** 2)
        keys = _keys(distances, _OWN_CLASS + jnp.sign(classes - classes[row])[None, :])
        return jnp.where(((positions != row) & (positions < count))[None, :], keys, _NONE).min(axis=1)

    rows = max(1, _BLOCK_FLOATS // (len(classes) * max(weights.shape)))
    return lax.map(nearest, positions, batch_size=min(rows, len(classes))).T
