"""One series that stands for several of unequal length."""

import numpy as np
from jaxtyping import Float64

from evomine.data.collection import as_collection
from evomine.distance.matrix import dtw_matrix
from evomine.distance.paths import paths_from

Samples = Float64[np.ndarray, "time channels"]


def medoid_average(members: list[Samples]) -> Samples:
    """Kocyan's method: average each member with the medoid along their path, and repeat until one is left."""
    while len(members) > 1:
        medoid = members[int((dtw_matrix(members) ** 2).sum(axis=1).argmin())]
        others = members.copy()
        del others[next(index for index, member in enumerate(members) if member is medoid)]
        paths = paths_from(medoid, as_collection(others, "members"))
        members = [_halfway(medoid, other, path) for other, path in zip(others, paths, strict=True)]
    return members[0]


def _halfway(x: Samples, y: Samples, path: np.ndarray) -> Samples:
    """Each step of the path gives a mean value at a mean time."""
    times, values = path.mean(axis=1), (x[path[:, 0]] + y[path[:, 1]]) / 2
    return stretched(values, round((len(x) + len(y)) / 2), times)


def stretched(series: Samples, length: int, times: np.ndarray | None = None) -> Samples:
    """Linear interpolation to `length` evenly spaced samples."""
    known = np.arange(len(series)) if times is None else times
    wanted = np.linspace(known[0], known[-1], length)
    return np.column_stack([np.interp(wanted, known, channel) for channel in series.T])
