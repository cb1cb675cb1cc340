"""The piecewise aggregate approximation: where frames lie, their means, and their scaling for the device."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64, Int

Samples = Float64[np.ndarray, "series channels time"]
Means = Float64[np.ndarray, "series channels frames"]
Edges = Int[np.ndarray, " frames_and_one"]

# Its square, summed over any number of frames that fits in memory, is still a float32.
FARTHEST = 1e14
_FRAMES_AT_ONCE = 16


def equal_edges(length: int, ratio: int) -> Edges:
    """The paper's frames: `ratio` samples each, and the rest in the last."""
    return np.append(np.arange(0, length, ratio), length)


def fitted_edges(scaled: Samples, ratio: int) -> Edges:
    """As many frames, but shorter where the series' departures from their mean change fast.

    A staircase is nearest to a curve when the density of its steps goes as the cube root of the squared slope.
    """
    length = scaled.shape[2]
    count, lag = -(-length // ratio), max(1, ratio // 2)
    if count in (1, length):
        return equal_edges(length, ratio)
    departures = scaled - scaled.mean(axis=0)
    slopes = ((departures[..., lag:] - departures[..., :-lag]) ** 2).mean(axis=(0, 1))
    density = np.pad(np.cbrt(slopes), (lag // 2, lag - lag // 2), "edge")
    reached = np.append(0, np.cumsum(density + (1e-3 * density.mean() or 1)))
    edges = np.interp(np.linspace(0, reached[-1], count + 1), reached, np.arange(length + 1)).round().astype(int)
    # Every frame keeps at least one sample.
    places = np.arange(count + 1)
    return np.minimum(np.maximum.accumulate(edges - places), length - count) + places


def frame_means(samples: Samples, edges: Edges) -> Means:
    """A series with a value that is not finite gets some means that are not."""
    rows, lengths = samples.reshape(-1, samples.shape[2]), np.diff(edges)
    sums = np.empty((len(rows), len(lengths)))
    # Products with bands of ones are several times faster than `np.add.reduceat`.
    with np.errstate(all="ignore"):
        for first in range(0, len(lengths), _FRAMES_AT_ONCE):
            some = lengths[first : first + _FRAMES_AT_ONCE]
            members = np.eye(len(some)).repeat(some, axis=0)
            np.matmul(rows[:, edges[first] : edges[first + len(some)]], members, out=sums[:, first : first + len(some)])
    sums /= lengths
    return sums.reshape(*samples.shape[:2], -1)


def shifted_means(
    samples: Samples, edges: Edges, offsets: Float64[np.ndarray, " offsets"]
) -> Float64[np.ndarray, "offsets series channels frames"]:
    """The means with all edges moved by each offset, which may be a fraction. The end samples repeat outwards."""
    level = samples[..., :1]
    rises = samples - level
    places = offsets[:, None] + edges
    whole = np.clip(np.floor(places), 0, samples.shape[2] - 1).astype(int)
    areas = rises.cumsum(axis=2)[..., whole] + (places - whole - 1) * rises[..., whole]
    return np.moveaxis(np.diff(areas) / np.diff(edges), 2, 0) + level


class Scaling(NamedTuple):
    """Keeps values near 1e9 or 1e-30 within float32's reach."""

    centre: Float64[np.ndarray, "channels frames"]
    units: Float64[np.ndarray, "channels 1"]

    @staticmethod
    def fit(means: Means, *, each_channel: bool) -> "Scaling":
        """With one unit for all channels it changes no neighbour; with one for each, all count alike."""
        # An observed value and a power of two keep whole numbers exact, and so keep their ties.
        centre = np.partition(means, (len(means) - 1) // 2, axis=0)[(len(means) - 1) // 2].copy()
        sizes, levels = np.abs(means - centre).max(axis=2).T, np.abs(centre).max(axis=1)
        if each_channel:
            return Scaling(centre, np.array([[_usual(*channel)] for channel in zip(sizes, levels, strict=True)]))
        unit = 2.0 ** np.frexp(_usual(sizes.max(axis=0), levels.min()))[1]
        return Scaling(centre, np.full((len(centre), 1), unit))

    def centred(self, means: np.ndarray) -> np.ndarray:
        """Each frame about its own centre, for distances that compare like frames."""
        return self._from(self.centre, means)

    def levelled(self, values: np.ndarray) -> np.ndarray:
        """Each channel about one level, which keeps the shape of the series."""
        return self._from(self.centre.mean(axis=1, keepdims=True), values)

    def _from(self, origin: np.ndarray, values: np.ndarray) -> np.ndarray:
        scaled = values - origin
        with np.errstate(over="ignore"):
            scaled /= self.units
        return np.clip(scaled, -FARTHEST, FARTHEST, out=scaled)


def _usual(sizes: np.ndarray, level: float) -> float:
    beyond_rounding = sizes[sizes > 1e-14 * level]
    return float(np.median(beyond_rounding) if len(beyond_rounding) else level or 1)
