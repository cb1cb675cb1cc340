"""Nearest neighbours under the weighted PAA distance, WPAAD² = Σ ℓ w (s̄ − t̄)² (Muhammad Fuad, 2015).

A series is given as its frame means times the root of each frame's length. Of equally near neighbours, the one of
the lowest class wins, in the search and in prediction alike.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int, Int32

from evomine_kernels.platform import by_platform

_Keys = Callable[[Array, Array], Array]
_Least = Int32[Array, "keys series"]

_NONE = 0x7F800003  # an infinite distance to a wrong class
_LOWER_CLASS, _OWN_CLASS = 0, 1
_VERDICT_BITS = 3
_BLOCK_FLOATS = 2**24
_VECTOR = 16


@jax.jit
def wpaad_loo_error(
    weights: Float[Array, "population frames"],
    frames: Float[Array, "series frames"],
    classes: Int[Array, " series"],
    count: ArrayLike | None = None,
) -> Float[Array, " population"]:
    """The leave-one-out 1-NN error of each row of `weights`, over the first `count` series (at least two)."""
    real = jnp.asarray(len(frames) if count is None else count, jnp.int32)
    return _mean(_is_wrong(_least_keys(_keys, weights, frames, classes, real)), real)


@jax.jit
def wpaad_margin_error(
    weights: Float[Array, "population frames"],
    frames: Float[Array, "series frames"],
    classes: Int[Array, " series"],
    margin: ArrayLike,
    count: ArrayLike | None = None,
) -> Float[Array, " population"]:
    """The error plus `margin` times the mean of a² / (a² + b²), which breaks its plateaus.

    A series' nearest neighbour of its own class is at distance a, and the nearest of any other at b.
    """

    def keys_by_kin(distances: Array, verdicts: Array) -> Array:
        keys, own = _keys(distances, verdicts), verdicts == _OWN_CLASS
        return jnp.concatenate([jnp.where(own, keys, _NONE), jnp.where(own, _NONE, keys)])

    real = jnp.asarray(len(frames) if count is None else count, jnp.int32)
    hit, miss = jnp.split(_least_keys(keys_by_kin, weights, frames, classes, real), 2)
    own, other = (lax.bitcast_convert_type(keys & ~_VERDICT_BITS, jnp.float32) for keys in (hit, miss))
    closeness = jnp.where(own == other, 0.5, 1 / (1 + other / own))
    return _mean(_is_wrong(jnp.minimum(hit, miss)) + margin * closeness, real)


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


def _is_wrong(nearest: Array) -> Array:
    return nearest & _VERDICT_BITS != _OWN_CLASS


def _mean(scores: Array, count: Array) -> Array:
    return jnp.where(jnp.arange(scores.shape[1])[None, :] < count, scores, 0).sum(axis=1, dtype=jnp.float32) / count


def _least_keys(keys: _Keys, weights: Array, frames: Array, classes: Array, count: Array) -> _Least:
    """Each series' least key over all other series."""
    arrays = weights.astype(jnp.float32), frames.T.astype(jnp.float32), classes.astype(jnp.int32), count
    return by_platform(cpu=lambda: _by_rotation(keys, *arrays), accelerator=lambda: _by_blocks(keys, *arrays))


def _by_rotation(keys: _Keys, weights: Array, columns: Array, classes: Array, count: Array) -> _Least:
    """Pair series i with i + shift around a ring. Half the shifts meet every pair, and each step fits the cache."""
    given = len(classes)
    size = -(-given // _VECTOR) * _VECTOR
    ring = jnp.arange(2 * size) % count
    columns, classes = columns[:, ring], classes[ring]
    own_columns, own_classes = columns[:, :size], classes[:size]

    def meet(shift: Array, nearest: tuple[Array, Array]) -> tuple[Array, Array]:
        ahead, behind = nearest
        shift = shift.astype(jnp.uint32)
        distances = _weigh(weights, (own_columns - lax.dynamic_slice_in_dim(columns, shift, size, 1)) ** 2)
        order = jnp.sign(lax.dynamic_slice_in_dim(classes, shift, size) - own_classes)[None, :]
        theirs = jnp.minimum(lax.dynamic_slice_in_dim(behind, shift, size, 1), keys(distances, _OWN_CLASS - order))
        ahead = jnp.minimum(ahead, keys(distances, _OWN_CLASS + order))
        return ahead, lax.dynamic_update_slice_in_dim(behind, theirs, shift, 1)

    rows = len(jax.eval_shape(keys, weights[:, :1], classes[None, :1]))
    unmet = (jnp.full((rows, size), _NONE, jnp.int32), jnp.full((rows, 2 * size), _NONE, jnp.int32))
    ahead, behind = lax.fori_loop(jnp.int32(1), count // 2 + 1, meet, unmet)
    wrapped = lax.dynamic_slice_in_dim(behind, count, given, 1)
    return jnp.minimum(ahead[:, :given], jnp.minimum(behind[:, :given], wrapped))


def _by_blocks(keys: _Keys, weights: Array, columns: Array, classes: Array, count: Array) -> _Least:
    """Many whole rows of the distance matrix in each step."""
    positions = jnp.arange(len(classes))

    def nearest(row: Array) -> Array:
        distances = _weigh(weights, (columns - columns[:, row, None]) ** 2)
        found = keys(distances, _OWN_CLASS + jnp.sign(classes - classes[row])[None, :])
        return jnp.where(((positions != row) & (positions < count))[None, :], found, _NONE).min(axis=1)

    rows = max(1, _BLOCK_FLOATS // (len(classes) * max(weights.shape)))
    return lax.map(nearest, positions, batch_size=min(rows, len(classes))).T
