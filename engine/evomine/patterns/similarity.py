"""DTWSIM: 1 − the root-mean-square error after warping, as a share of the amplitude. It lies in [0, 1]."""

import numpy as np
from jaxtyping import Float64

from evomine.data.collection import Collection
from evomine.distance.matrix import dtw_matrix


def amplitudes(segments: Collection) -> Float64[np.ndarray, " segments"]:
    """Twice √2 standard deviations: the height of a sine wave, and less swayed by one spike than the range is."""
    values = segments.values[:, 0]
    centred = values - np.repeat(np.add.reduceat(values, segments.starts) / segments.lengths, segments.lengths)
    return np.sqrt(8 * np.add.reduceat(centred**2, segments.starts) / segments.lengths)


def similarity_of(distance: np.ndarray, length: np.ndarray, amplitude: np.ndarray) -> np.ndarray:
    return np.clip(1 - distance / np.sqrt(length) / np.maximum(amplitude, 1e-12), 0, 1)


def dtwsim(xs: Collection, ys: Collection, *, progress: bool = False) -> Float64[np.ndarray, "x y"]:
    """Levels are ignored and sizes are not. A pair is judged by its shorter length and its smaller amplitude."""
    matrix = dtw_matrix(xs, ys, normalize="offset", progress=progress)
    y_amplitudes = amplitudes(ys)
    for row, length, amplitude in zip(matrix, xs.lengths, amplitudes(xs), strict=True):
        row[:] = similarity_of(row, np.minimum(length, ys.lengths), np.minimum(amplitude, y_amplitudes))
    return matrix
