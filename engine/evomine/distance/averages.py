"""One series that stands for several of unequal length."""

from functools import partial, reduce
from typing import Any

import numpy as np

from evomine.base.devices import using
from evomine.base.errors import InputError, check_choice, check_integer, check_number
from evomine.base.progress import progress_bar
from evomine.data.blocks.collection import Collection, as_collection, as_series, stretched
from evomine.distance.inputs import checked_region, sweep_seconds, two_sets
from evomine.distance.matrix import dtw_matrix
from evomine.distance.normalization import normalized_series
from evomine.distance.paths import Path, Samples, paths_from
from evomine_kernels.dtw.region import Region

_MEDOID_CANDIDATES = 16
_MOST_PAPER_MEMBERS = 300
_SETTLED = 1e-6


def barycenter(
    X: Any,
    *,
    method: str = "dba",
    length: int | None = None,
    init: Any = None,
    iterations: int = 50,
    gamma: float = 1.0,
    radius: int | None = None,
    itakura: float | None = None,
    normalize: str = "none",
    channels_first: bool | None = None,
    device: str = "auto",
    progress: bool = False,
) -> np.ndarray:
    """The average shape of a set of series: (length,), or (length, channels) for several channels.

    "dba" (Petitjean and others, 2011) lowers the summed squared DTW distance, and "soft" the summed soft-DTW with
    `gamma`. Both start from `init`, or else from a central member, and stop once settled or after `iterations`.
    "paper" is the thesis's repeated averaging with the medoid. `length` defaults to that of `init`, or to the
    members' mean. The other arguments are those of `dtw_matrix`.
    """
    check_choice("method", method, ("dba", "soft", "paper"))
    members, start = two_sets(
        X, None if init is None else as_series(init, "init", channels_first), ("X", "init"), channels_first
    )
    if normalize != "none":
        members = as_collection(
            [normalized_series(members[index], normalize) for index in range(len(members))], "X", channels_first=False
        )
    length = round(start.lengths.mean()) if length is None else check_integer("length", length, 1)
    region, iterations = checked_region(radius, itakura), check_integer("iterations", iterations, 1)
    # Against one average, and not against all members. Paths cost a core about what soft cells do.
    seconds = 2 * iterations * sweep_seconds(members, members, radius, soft=True) / len(members)
    with using(device, seconds):
        if method == "paper":
            average = stretched(medoid_average([members[i] for i in range(len(members))], region, progress), length)
        else:
            first = stretched(start[0] if init is not None else _central(members, region), length)
            if method == "dba":
                average = _dba(first, members, region, iterations, progress)
            else:
                from evomine.distance.soft_average import soft_average

                average = soft_average(
                    first, members, check_number("gamma", gamma, 0, above=True), region, iterations, progress
                )
    return average[:, 0] if members.channels == 1 else average


def _central(members: Collection, region: Region) -> Samples:
    """Of a few evenly spaced members, the nearest to all."""
    candidates = np.unique(np.linspace(0, len(members) - 1, _MEDOID_CANDIDATES).round().astype(int))
    return members[
        candidates[
            _nearest_to_all(
                dtw_matrix([members[i] for i in candidates], members, channels_first=False, **region._asdict())
            )
        ]
    ]


def _nearest_to_all(distances: np.ndarray) -> int:
    return int(np.hypot.reduce(distances, axis=1).argmin())


def _dba(average: Samples, members: Collection, region: Region, iterations: int, progress: bool) -> Samples:
    """Move each sample to the mean of those that are aligned with it, and align again."""
    settled = _SETTLED * np.ptp(members.values, axis=0)
    with progress_bar("Averaging", iterations, show=progress) as advance:
        for _ in range(iterations):
            totals = reduce(np.add, paths_from(average, members, region, partial(_pulls, average, members)))
            average = average + (step := totals[:, 1:] / totals[:, :1])
            if (np.abs(step) <= settled).all():
                break
            advance(1)
    return average


def _pulls(average: Samples, members: Collection, owners: np.ndarray, path: Path) -> np.ndarray:
    """For each sample of the average, the count of those aligned with it, and then their summed gaps."""
    place, source = path.T.astype(np.intp)
    gaps = members.values.take(members.starts.take(owners) + source, axis=0) - average.take(place, axis=0)
    return np.column_stack([np.bincount(place, weights, len(average)) for weights in (None, *gaps.T)])


def medoid_average(members: list[Samples], region: Region = Region(), progress: bool = False) -> Samples:  # noqa: B008
    """Kocyan's method: average each member with the medoid along their path, and repeat until one is left."""
    if len(members) > _MOST_PAPER_MEMBERS:
        raise InputError(
            f"the paper's average takes time cubic in the number of series, so its limit is {_MOST_PAPER_MEMBERS}; "
            f"got {len(members):,}. Use method='dba'"
        )
    with progress_bar("Averaging", sum(size**2 for size in range(2, len(members) + 1)), show=progress) as advance:
        while len(members) > 1:
            index = _nearest_to_all(dtw_matrix(members, channels_first=False, **region._asdict()))
            medoid, others = (
                members[index],
                as_collection(members[:index] + members[index + 1 :], "members", channels_first=False),
            )
            advance(len(members) ** 2)
            members = [
                _halfway(medoid, others[member], path[owners == member])
                for owners, path in paths_from(medoid, others, region)
                for member in np.unique(owners)
            ]
    return members[0]


def _halfway(x: Samples, y: Samples, path: Path) -> Samples:
    """Each step of the path gives a mean value at a mean time."""
    times, values = path.mean(axis=1), (x[path[:, 0]] + y[path[:, 1]]) / 2
    return stretched(values, round((len(x) + len(y)) / 2), times)
