"""What a fit leaves: the training series' frame means, and the distance to them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Float64

from evomine.base.progress import progress_bar
from evomine.classify.frames import Edges, Means, Samples, Scaling, equal_edges, frame_means, shifted_means
from evomine.classify.nearest import Nearest, nearest_in_matrix, nearest_points
from evomine.classify.sampling import Classes
from evomine.classify.warps import OFFSETS, Squares, Views, Warp, tile_side, warped_squares
from evomine.classify.whitening import Points, Whitening


@dataclass(frozen=True, eq=False)
class Model:
    """`means` and `classes` are all that it keeps of any training series."""

    edges: Edges
    means: Means
    classes: Classes
    scaling: Scaling
    weights: Float64[np.ndarray, "channels frames"]
    whitened: bool = False
    warp: Warp | None = None

    @staticmethod
    def plain(edges: Edges, means: Means, classes: Classes, *, each_channel: bool = False) -> "Model":
        return Model(edges, means, classes, Scaling.fit(means, each_channel=each_channel), np.ones(means.shape[1:]))

    @staticmethod
    def paa(samples: Samples, classes: Classes, ratio: int) -> "Model":
        """The baseline: equal frames, and no weights."""
        edges = equal_edges(samples.shape[2], ratio)
        return Model.plain(edges, frame_means(samples, edges), classes)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without what can be rebuilt

    @cached_property
    def whitening(self) -> Whitening:
        return Whitening.fit(self.weighted(self.means), self.classes)

    @property
    def gains(self) -> Float64[np.ndarray, "channels frames"]:
        return np.sqrt(self.weights * np.diff(self.edges))

    def weighted(self, means: np.ndarray) -> Points:
        scaled = self.scaling.centred(means)
        scaled *= self.gains
        return scaled.reshape(-1, self.weights.size)

    def points(self, means: np.ndarray) -> Points:
        """Rows whose Euclidean distance is this model's with no warp, in scaled units."""
        return self.whitening(self.weighted(means)) if self.whitened else self.weighted(means)

    def nearest(self, samples: Samples, means: Means, k: int, progress: bool = False) -> Nearest:
        if self.warp is None:
            return nearest_points(self.points(means), self.points(self.means), self.classes, k)
        parts = []
        with progress_bar("Predicting", len(samples), show=progress) as advance:
            for squares in self.warped(samples, self.means, self.warp):
                parts.append(nearest_in_matrix(self.warp.mix(squares), self.classes, k))
                advance(squares.shape[1])
        return Nearest.join(parts)

    def warped(self, samples: Samples, stored: Means, warp: Warp) -> Iterator[Squares]:
        """Blocks of rows of the warped distances. A query is whole, so it can be framed at any offset."""

        def views(means: np.ndarray) -> Views:
            return Views(self.points(means).reshape(means.shape), self.scaling.levelled(means[len(means) // 2]))

        side, offsets = tile_side(self.weights.size), warp.reach * self.edges[-1] * OFFSETS
        blocks = (samples[first : first + side] for first in range(0, len(samples), side))
        queries = (views(shifted_means(block, self.edges, offsets)) for block in blocks)
        return warped_squares(queries, views(stored[None]), warp)
