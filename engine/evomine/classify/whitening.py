"""Plays down the directions in which near neighbours of one class differ.

In smooth series those are level and slope, so this generalises taking differences of frame means.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float64

from evomine.classify.nearest import nearest_points
from evomine.classify.sampling import Classes, spread_over_classes

Points = Float64[np.ndarray, "series width"]

# A saved model rebuilds its whitening, so these three belong to the file format.
_NEIGHBOURS = 5
_RIDGE = 0.05
_MOST_SERIES = 1024


class Whitening(NamedTuple):
    directions: Float64[np.ndarray, "width rank"]
    cuts: Float64[np.ndarray, " rank"]  # the share of each direction that is taken away

    @staticmethod
    def fit(points: Points, classes: Classes) -> "Whitening":
        """(1 + S / ridge)^−½, where S is the scatter of the unit steps to like neighbours."""
        width = points.shape[1]
        # Few steps or few columns keep the eigenproblem small.
        chosen = spread_over_classes(classes, _MOST_SERIES if width <= _MOST_SERIES else _MOST_SERIES // _NEIGHBOURS)
        steps = _unit_steps(points[chosen], classes[chosen])
        if width <= len(steps):
            scatter, directions = np.linalg.eigh(steps.T @ steps)
        else:
            scatter, mixtures = np.linalg.eigh(steps @ steps.T)
            scatter, mixtures = scatter[scatter > 1e-9], mixtures[:, scatter > 1e-9]
            directions = steps.T @ mixtures / np.sqrt(scatter)
        return Whitening(directions, 1 - (1 + scatter * width / (_RIDGE * max(len(steps), 1))) ** -0.5)

    def __call__(self, points: Points) -> Points:
        return points - (points @ self.directions * self.cuts) @ self.directions.T


def _unit_steps(points: Points, classes: Classes) -> Points:
    parts = []
    for label in np.unique(classes):
        members = points[classes == label]
        found = nearest_points(members, members, np.zeros(len(members), int), min(len(members), _NEIGHBOURS + 1))
        parts.append((members[found.indices] - members[:, None]).reshape(-1, points.shape[1]))
    steps = np.concatenate(parts)
    lengths = np.linalg.norm(steps, axis=1)
    return steps[lengths > 1e-9] / lengths[lengths > 1e-9, None]
