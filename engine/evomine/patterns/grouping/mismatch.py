"""How unlike two shapes are. It runs on NumPy or JAX.

A mismatch is the error after warping, in standard deviations: 0 for equal shapes, and about 1.3 for unrelated ones.
A similarity is 1 − the same error as a share of the amplitude. It lies in [0, 1].
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32

from evomine.base.blocks import Engine, map_arrays, rows_of
from evomine.patterns.prepare.shapes import MARGIN, POINTS, TEXTURE_POINTS, Shapes
from evomine.patterns.tuning import Tuning
from evomine_kernels.arrays import AnyArray, matmul, namespace
from evomine_kernels.dtw.banded import banded_dtw

# A sine wave's height in standard deviations. One spike sways it less than it sways the range.
AMPLITUDE = 8**0.5
COMPARED = 32  # points
RADIUS = 4

# Points. Warping moves a shape by whole frames, so each shift lands on another part of one.
_SHIFTS = (-15, 0, 2, 15)
_BLUR = 6  # points in a frame. Frames overlap, or a spike would look unlike itself half a frame later.
_TAPER = (1 - 0.7 * np.linspace(-1, 1, COMPARED) ** 2).astype(np.float32)  # since no end is certain
_TINY = np.float32(1e-6)
_ROUGHNESS_ERROR = 0.8  # the variance of the log of white noise's roughness, times the samples that it is measured on


class Mismatches(NamedTuple):
    shape: Float32[AnyArray, "rows xs ys"]
    grouping: Float32[AnyArray, "rows xs ys"]  # of shape and texture, less what noise alone would give


class _Compared(NamedTuple):
    values: Float32[AnyArray, "rows shapes shifts channels points"]
    size: Float32[AnyArray, "rows shapes shifts"]
    texture: Float32[AnyArray, "rows shapes shifts frames"]
    noise: Float32[AnyArray, "rows shapes shifts"]  # its expected sum of squares
    texture_noise: Float32[AnyArray, "rows shapes shifts"]


def similarity_of(mismatch: np.ndarray) -> np.ndarray:
    return np.clip(1 - mismatch / AMPLITUDE, 0, 1)


def all_pairs(xs: Shapes, ys: Shapes, normalize: str, engine: Engine) -> Mismatches:
    """In each row, of every shape of `xs` and every shape of `ys`."""
    cost = xs.length.shape[1] * ys.length.shape[1] * xs.level.shape[-1]
    return engine.solve_in_parts(_solve, (xs, ys), normalize, max(cost, POINTS))


def paired(xs: Shapes, ys: Shapes, normalize: str, engine: Engine) -> Mismatches:
    """Of each shape and its partner."""
    if not len(xs.length):
        return Mismatches(xs.length, xs.length)
    found = all_pairs(rows_of(xs, np.s_[:, None]), rows_of(ys, np.s_[:, None]), normalize, engine)
    return rows_of(found, np.s_[:, 0, 0])


def unwarped(xs: Float[np.ndarray, "x values"], ys: Float[np.ndarray, "y values"]) -> Float[np.ndarray, "x y"]:
    """The squared mismatch with no warping. It is |x|/|y| + |y|/|x| − 2 cos, so one matrix product screens many."""
    x_size = np.linalg.norm(xs, axis=1)[:, None] + _TINY
    y_size = np.linalg.norm(ys, axis=1) + _TINY
    return (x_size**2 + y_size**2 - 2 * xs @ ys.T) / (x_size * y_size)


def noise_floor(shapes: Shapes, normalize: str) -> Float32[np.ndarray, " shapes"]:
    """About the mismatch of each shape to a copy with other noise."""
    compared = _compared(shapes, normalize, (0,))
    return np.minimum(np.sqrt(compared.noise) / compared.size, 1)[:, 0]


def outline(shapes: Shapes, normalize: str) -> Float32[np.ndarray, "shapes values"]:
    """What `unwarped` takes."""
    values = _compared(shapes, normalize, (0,)).values
    return values.reshape(len(values), values[:1].size)


def _solve(pair: tuple[Shapes, Shapes], normalize: str) -> Mismatches:
    """Banded DTW over the geometric mean of the two sizes, at the best of a few shifts of the first shape."""
    xp = namespace(pair[0].values)
    # The second shapes' axis is the last, so that NumPy's loops are long.
    x = map_arrays(lambda part: part[:, :, :, None], _compared(pair[0], normalize, _SHIFTS))
    y = map_arrays(lambda part: part[:, None, None, :, 0], _compared(pair[1], normalize, (0,)))
    sizes = x.size * y.size
    shape = banded_dtw(x.values, y.values, RADIUS) / sizes
    squares = (x.texture**2).sum(axis=-1) + (y.texture**2).sum(axis=-1)
    products = matmul(x.texture[:, :, :, 0], y.texture[:, 0].mT)
    texture = (squares - 2 * products) / x.texture.shape[-1]
    beyond_noise = xp.maximum(shape - (x.noise + y.noise) / sizes, 0)
    beyond_noise += Tuning.texture_weight**2 * xp.maximum(texture - x.texture_noise - y.texture_noise, 0)
    return Mismatches(xp.sqrt(shape.min(axis=2)), xp.sqrt(beyond_noise.min(axis=2)))


def _compared(shapes: Shapes, normalize: str, shifts: tuple[int, ...]) -> _Compared:
    xp = namespace(shapes.values)
    step = POINTS // COMPARED
    smooth: AnyArray = sum(shapes.values[..., first : first - _BLUR] for first in range(_BLUR)) / _BLUR
    firsts = [MARGIN + shift + (step - _BLUR) // 2 for shift in shifts]
    values = xp.stack([smooth[..., first : first + POINTS : step] for first in firsts], axis=-3)
    firsts = [round((MARGIN + shift) / TEXTURE_POINTS) for shift in shifts]
    texture = xp.stack([shapes.texture[..., first : first + POINTS // TEXTURE_POINTS] for first in firsts], axis=-3)
    swings = (values - values.mean(axis=-1, keepdims=True)) * _TAPER
    size = xp.sqrt((swings**2).sum(axis=(-2, -1))) + _TINY
    noise = shapes.noise * (_TAPER**2).sum() / xp.maximum(shapes.length * (_BLUR / POINTS), 1)
    # A sharp shape is also unlike its own copy, cut a moment later.
    steepness = ((xp.diff(values, axis=-1) * _TAPER[1:]) ** 2).sum(axis=(-2, -1)) / step**2
    noise = noise[..., None] + Tuning.timing_error**2 * steepness
    if normalize == "none":
        swings = (values + shapes.level[..., None, :, None]) * _TAPER
    if normalize == "z":
        swings = swings / size[..., None, None]
        noise = noise / size**2
        size = xp.ones_like(size)
        texture = xp.zeros_like(texture)  # A louder copy has the same noise, and so another texture.
    texture_noise = _ROUGHNESS_ERROR / xp.maximum(shapes.length * (TEXTURE_POINTS / POINTS), 1)
    # Textures are not warped, so each may be a part of a frame out of step.
    texture_noise = texture_noise[..., None] + Tuning.texture_slip**2 * (xp.diff(texture) ** 2).mean(axis=(-2, -1))
    return _Compared(
        swings,
        size,
        texture.reshape(*size.shape, texture.shape[-2] * texture.shape[-1]),
        noise,
        texture_noise,
    )
