"""The paper profile's clusters and representatives. Segments keep their own lengths, and warp freely."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from jaxtyping import Float, Float32

from evomine.base.blocks import Engine, Members, groups_of, joined, rows_of
from evomine.base.devices import using
from evomine.data.blocks.collection import stretched
from evomine.patterns.episodes import Episodes
from evomine.patterns.grouping.forest import Forest, Leaves, Matrices
from evomine.patterns.grouping.mismatch import AMPLITUDE
from evomine.patterns.paper.cutting import CELLS_A_PATTERN
from evomine.patterns.prepare.shapes import CORE, MARGIN, POINTS, Shapes, sizes_of
from evomine_kernels.frames import resampled, running_sums

_MOST_AVERAGED = 12  # the thesis's average takes time cubic in its members


def paper_forest(episodes: Episodes, rows: int, normalize: str, engine: Engine) -> Forest:
    """By complete linkage, of every episode."""

    def compare(leaves: Leaves, sizes: np.ndarray) -> Matrices:
        matrices = np.zeros((*leaves.shape, leaves.shape[1]), np.float32)
        for tree in np.flatnonzero(sizes > 1):
            own = slice(sizes[tree])
            shapes = rows_of(episodes.shapes, leaves[tree, own])
            segments = segments_of(shapes, _stride(shapes), normalize)
            np.minimum(unstretched_mismatch(segments, segments, engine), AMPLITUDE, out=matrices[tree, own, own])
        return matrices

    row = episodes.spans.row
    return Forest.grown(row, np.ones(len(row), bool), rows, compare, "complete")


def paper_representatives(
    members: Shapes, pattern: Members, normalize: str, engine: Engine
) -> tuple[Shapes, Float[np.ndarray, " members"]]:
    """With each member's mismatch to its own. The members are those of each pattern in turn, the most central first."""
    from evomine.distance.averages import medoid_average

    averages = []
    mismatches = []
    for own in groups_of(pattern):
        shapes = rows_of(members, own)
        central = rows_of(shapes, slice(_MOST_AVERAGED))
        with _on(engine):
            average = medoid_average(segments_of(central, max(central.length.max() / POINTS, 1), normalize))
        values = stretched(average - average.mean(axis=0), POINTS).T[None]
        if normalize == "z":
            values *= sizes_of(central.values).mean()
        values = np.pad(values, ((0, 0), (0, 0), (MARGIN, MARGIN)), "edge").astype(np.float32)
        averages.append(Shapes(values, *(part.mean(axis=0, keepdims=True) for part in shapes[1:])))
        segments, whole = (segments_of(part, _stride(shapes), normalize) for part in (shapes, averages[-1]))
        mismatches.append(unstretched_mismatch(segments, whole, engine)[:, 0])
    return joined(averages), joined(mismatches)


def segments_of(shapes: Shapes, stride: float, normalize: str) -> list[Float[np.ndarray, "points channels"]]:
    """With a point for each `stride` cells."""
    values = shapes.values[..., CORE]
    if normalize == "none":
        values = values + shapes.level[..., None]
    if normalize == "z":
        values = values / sizes_of(shapes.values)[:, None, None]
    points = np.clip((shapes.length / stride).round(), 2, POINTS).astype(int)
    segments: dict[int, np.ndarray] = {}
    for own in groups_of(points):
        means = resampled(running_sums(values[own]), np.zeros(len(own)), np.full(len(own), POINTS), points[own[0]])
        segments |= dict(zip(own.tolist(), means.mT, strict=True))
    return [segments[index] for index in range(len(points))]


def unstretched_mismatch(xs: list[np.ndarray], ys: list[np.ndarray], engine: Engine) -> Float32[np.ndarray, "xs ys"]:
    """DTW over the smaller of the two sizes."""
    from evomine.distance.matrix import dtw_matrix

    with _on(engine):
        matrix = dtw_matrix(xs, None if ys is xs else ys, channels_first=False)
    x_sizes, y_sizes = ([np.linalg.norm(one - one.mean(axis=0)) + 1e-9 for one in part] for part in (xs, ys))
    for row, size in zip(matrix, x_sizes, strict=True):
        row /= np.minimum(size, y_sizes)
    return matrix


def _stride(shapes: Shapes) -> float:
    return max(float(np.median(shapes.length)) / CELLS_A_PATTERN, 1)


@contextmanager
def _on(engine: Engine) -> Iterator[None]:
    with using("auto" if engine.compiled else "cpu"):
        yield
