"""Pareto fronts of sentences. They are ranked on the host, where any number of them needs no compilation."""

import numpy as np
from jaxtyping import Float64, Int

Measures = Float64[np.ndarray, "sentences 4"]
_CELLS = 2**22


def fronts_of(measures: Measures) -> Int[np.ndarray, " sentences"]:
    """From 1, with every measure maximised."""
    points, back = np.unique(-measures, axis=0, return_inverse=True)
    # In this order a point's dominators all come before it.
    columns, fronts = np.ascontiguousarray(points.T[1:], np.float32), np.zeros(len(points), np.int32)
    height = max(_CELLS // max(len(points), 1), 1)
    for top in range(0, len(points), height):
        end = min(top + height, len(points))
        above = np.logical_and.reduce([column[None, :end] <= column[top:end, None] for column in columns])
        for at, dominators in enumerate(above, top):
            fronts[at] = 1 + (fronts[:at] * dominators[:at]).max(initial=0)
    return fronts[back.ravel()].astype(int)


def fronts_among(measures: Measures, chosen: np.ndarray) -> Int[np.ndarray, " chosen"]:
    """The fronts of a few sentences, on which only those that dominate them have any bearing."""
    relevant, columns = np.zeros(len(measures), bool), np.ascontiguousarray(measures.T)
    for point in measures[chosen]:
        relevant |= (columns >= point[:, None]).all(axis=0)
    return fronts_of(measures[relevant])[np.cumsum(relevant)[chosen] - 1]


def first_front(measures: Measures) -> Int[np.ndarray, " members"]:
    """Much quicker than ranking all: the point of the highest sum is on the front, and removes what it dominates."""
    left, members = np.argsort(-measures.sum(axis=1), kind="stable"), []
    while len(left):
        points, best = measures[left], measures[left[0]][None, :]
        members += left[(points == best).all(axis=1)].tolist()
        left = left[(points > best).any(axis=1)]
    return np.array(members, int)
