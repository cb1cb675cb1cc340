"""Warping paths."""

import jax
import numpy as np
from jaxtyping import Float64, Int

from evomine.base.buckets import bucket, pad_to
from evomine.data.collection import Collection
from evomine_kernels.dtw.paths import warping_paths

Path = Int[np.ndarray, "steps 2"]
_CELLS_AT_ONCE = 2**23


def paths_from(x: Float64[np.ndarray, "time channels"], ys: Collection) -> list[Path]:
    """The cheapest path from x to each of ys, as rows of (position in x, position in y)."""
    length = bucket(max(len(x), int(ys.lengths.max())), smallest=32)
    lanes = int(np.clip(_CELLS_AT_ONCE // length**2, 1, 16))
    paths: list[Path] = []
    with jax.enable_x64(True):
        for first in range(0, len(ys), lanes):
            members = np.arange(first, min(first + lanes, len(ys)))
            block, lengths = ys.padded(members, lanes, length)
            found = np.asarray(warping_paths(pad_to(x, length), block, x_length=len(x), y_lengths=lengths))
            paths += [path[path[:, 0] >= 0].astype(int) for path in found[: len(members)]]
    return paths
