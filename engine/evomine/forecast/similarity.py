"""DTWSIM: 1 − the root-mean-square error after warping, as a share of the amplitude. It lies in [0, 1].

A *mismatch* is the same error in standard deviations: 0 for equal shapes, and about 1 for unrelated ones.
"""

from functools import partial
from itertools import product

import jax
import numpy as np
from jaxtyping import Float, Float64

from evomine.base.buckets import pad_to
from evomine.base.devices import ONE_CORE, current_device
from evomine.base.programs import Program
from evomine.base.threads import in_threads, worker_count
from evomine.data.blocks.collection import Collection
from evomine_kernels.dtw.matrix import dtw_matrix

Shapes = Float[np.ndarray, "shapes points channels"]
Mismatches = Float[np.ndarray, "x y"]

# A sine wave's height in standard deviations. One spike sways it less than it sways the range.
AMPLITUDE = 8**0.5
_TINY = 1e-9
_CPU_TILE, _GPU_TILE, _TILES_A_JOB = (16, 1024), (128, 2**15), 2
_tile = Program(dtw_matrix, ONE_CORE)


def centred(shapes: Shapes, normalize: str) -> Shapes:
    if normalize == "none":
        return shapes
    shapes = shapes - shapes.mean(axis=1, keepdims=True)
    return shapes / (_sizes(shapes) / shapes.shape[1] ** 0.5)[:, None, None] if normalize == "z" else shapes


def sizes(segments: Collection) -> Float64[np.ndarray, " segments"]:
    """The root of the summed squares about each channel's mean. The segments lie end to end."""
    means = np.add.reduceat(segments.values, segments.starts) / segments.lengths[:, None]
    squares = ((segments.values - np.repeat(means, segments.lengths, axis=0)) ** 2).sum(axis=1)
    return np.sqrt(np.add.reduceat(squares, segments.starts)) + _TINY


def similarity_of(mismatch: np.ndarray) -> np.ndarray:
    return np.clip(1 - mismatch / AMPLITUDE, 0, 1)


def warped_mismatch(xs: Shapes, ys: Shapes, radius: int) -> Mismatches:
    """DTW over the geometric mean of the two sizes."""
    matrix = banded_distances(ys, xs, radius).T if len(ys) < len(xs) else banded_distances(xs, ys, radius)
    matrix /= np.sqrt(_sizes(xs))[:, None]
    matrix /= np.sqrt(_sizes(ys))[None, :]
    return matrix


def rigid_mismatch_squared(xs: Shapes, ys: Shapes) -> Mismatches:
    """With no warping: |x − y|² / |x||y| = |x|/|y| + |y|/|x| − 2 cos, which is one matrix product."""

    def extended(shapes: Shapes, gain: float, order: int) -> np.ndarray:
        flat = shapes.reshape(len(shapes), -1)
        size = np.sqrt(np.einsum("ij,ij->i", flat, flat))[:, None] + _TINY
        return np.hstack([flat * (gain / size), *(size, 1 / size)[::order]])

    return extended(xs, 1, 1) @ extended(ys, -2, -1).T


def banded_distances(few: Shapes, many: Shapes, radius: int) -> Mismatches:
    """The shapes are alike in length and scale, so one float32 tile serves, at a third of `dtw_matrix`'s cost."""
    device, matrix = current_device(), np.empty((len(few), len(many)), np.float32)
    rows, columns = _CPU_TILE if device.platform == "cpu" else _GPU_TILE

    def fill(corners: list[tuple[int, int]]) -> None:
        for top, left in corners:
            xs, ys = (part.astype(np.float32) for part in (few[top : top + rows], many[left : left + columns]))
            wanted = pad_to(np.tile(np.array([0, len(ys)], np.int32), (len(xs), 1)), rows)
            with jax.default_device(device):
                block = _tile(pad_to(xs, rows), pad_to(ys, columns), radius=np.int32(radius), wanted=wanted)
            matrix[top : top + rows, left : left + columns] = np.asarray(block)[: len(xs), : len(ys)]

    corners = list(product(range(0, len(few), rows), range(0, len(many), columns)))
    fill(corners[:1])  # alone, so that two threads never compile it
    jobs = (partial(fill, corners[first : first + _TILES_A_JOB]) for first in range(1, len(corners), _TILES_A_JOB))
    list(in_threads(jobs, worker_count()))
    return matrix


def _sizes(shapes: Shapes) -> Float[np.ndarray, " shapes"]:
    swings = shapes - shapes.mean(axis=1, keepdims=True)
    return np.sqrt(np.einsum("ijk,ijk->i", swings, swings)) + _TINY
