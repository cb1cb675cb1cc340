"""Nearest neighbours under DTW, without the whole matrix."""

from typing import Any

import numpy as np
from jaxtyping import Float64, Int

from evomine.base.devices import using
from evomine.base.errors import check_integer
from evomine.distance.dispatch import run_tiles
from evomine.distance.inputs import checked_region, sweep_seconds, two_sets
from evomine.distance.storage import check_memory
from evomine_kernels.dtw.matrix import dtw_matrix


def dtw_nearest(
    queries: Any,
    X: Any,
    *,
    k: int = 1,
    radius: int | None = None,
    itakura: float | None = None,
    normalize: str = "none",
    channels_first: bool | None = None,
    device: str = "auto",
    progress: bool = False,
) -> tuple[Float64[np.ndarray, "queries k"], Int[np.ndarray, "queries k"]]:
    """The distances and indices of each query's `k` nearest series in X, nearest first; of equals, the earlier.

    It is exact, and holds only a few tiles of the matrix at a time. The other arguments are those of `dtw_matrix`.
    """
    asked, known = two_sets(queries, X, ("queries", "X"), channels_first)
    region, k = checked_region(radius, itakura), check_integer("k", k, 1, len(known))
    check_memory(f"keeping {k:,} neighbours of {len(asked):,} queries", 16 * k * len(asked), "lower k")
    distances, indices = np.full((len(asked), k), np.inf), np.full((len(asked), k), len(known))
    with using(device, sweep_seconds(asked, known, radius)):
        for tile, block in run_tiles(
            dtw_matrix, asked, known, normalize=normalize, progress=progress, **region._asdict()
        ):
            # Soon few of a tile's entries can displace a neighbour, and only those are sorted.
            bar = distances[tile.rows, -1:]
            if k < block.shape[1] and np.isinf(bar).any():
                bar = np.minimum(bar, np.partition(block, k - 1, axis=1)[:, k - 1 : k])
            row, column = np.nonzero(block <= bar)
            changed, row = np.unique(row, return_inverse=True)
            owners = np.concatenate([np.repeat(np.arange(len(changed)), k), row])
            pooled = np.concatenate([distances[tile.rows[changed]].ravel(), block[changed[row], column]])
            members = np.concatenate([indices[tile.rows[changed]].ravel(), tile.columns[column]])
            order = np.lexsort((members, pooled, owners))
            best = order[np.searchsorted(owners[order], np.arange(len(changed)))[:, None] + np.arange(k)]
            distances[tile.rows[changed]], indices[tile.rows[changed]] = pooled[best], members[best]
    return distances, indices
