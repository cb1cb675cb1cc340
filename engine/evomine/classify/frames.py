"""The piecewise aggregate approximation, and its scaling for the device."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Float64

from evomine.data.collection import Collection, stretched

Frames = Float64[np.ndarray, "series frames"]


def paa_frames(series: Collection, length: int, ratio: int) -> Frames:
    """Frame means times the root of the frame's length, channel after channel. The last frame may be short.

    A series of another length is first stretched to `length`.
    """
    if (series.lengths == length).all():
        samples = series.values.reshape(len(series), length, series.channels)
    else:
        samples = np.stack([stretched(series[index], length) for index in range(len(series))])
    starts = np.arange(0, length, ratio)
    frames = np.add.reduceat(samples, starts, axis=1) / np.sqrt(np.diff(starts, append=length))[:, None]
    return frames.swapaxes(1, 2).reshape(len(series), -1)


class Scaling(NamedTuple):
    """Changes no neighbour, but keeps values near 1e9 or 1e-30 within float32's reach."""

    centre: Float64[np.ndarray, " frames"]
    unit: float

    @staticmethod
    def fit(frames: Frames) -> "Scaling":
        # An observed value and a power of two keep whole numbers exact, and so keep their ties.
        centre = np.quantile(frames, 0.5, axis=0, method="lower")
        sizes = np.abs(frames - centre).max(axis=1)
        return Scaling(centre, 2.0 ** np.frexp(np.median(sizes[sizes > 0]))[1] if sizes.any() else 1.0)

    def __call__(self, frames: Frames) -> Float32[np.ndarray, "series frames"]:
        return np.clip((frames - self.centre) / self.unit, -1e15, 1e15).astype(np.float32)
