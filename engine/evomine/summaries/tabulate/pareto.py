"""Pareto fronts of each series' sentences. They are ranked on the host, where any number needs no compilation."""

import numpy as np
from jaxtyping import Bool, Float64, Int

Measures = Float64[np.ndarray, "series sentences 4"]
Kept = Bool[np.ndarray, "series sentences"]


def pareto_fronts(measures: Measures, kept: Kept) -> Int[np.ndarray, "series sentences"]:
    """From 1, with every measure maximised. 0 for a sentence that is not kept."""
    columns = np.where(kept[None], measures.transpose(2, 0, 1), -1)
    # In this order a point's dominators all come before it, and so do some that equal it.
    order = np.lexsort(-columns[::-1], axis=-1)
    columns = np.take_along_axis(columns, order[None], axis=-1).astype(np.float32)
    repeats = np.pad((columns[..., 1:] == columns[..., :-1]).all(axis=0), ((0, 0), (1, 0)))
    ranks = np.zeros(kept.shape, np.int32)
    for place in range(kept.sum(axis=1).max(initial=0)):
        above = (columns[1:, :, :place] >= columns[1:, :, place, None]).all(axis=0)
        ranks[:, place] = (ranks[:, :place] * above).max(axis=1, initial=0) + ~repeats[:, place]
    fronts = np.empty(kept.shape, np.int64)
    np.put_along_axis(fronts, order, ranks, axis=1)
    return fronts * kept


def first_front(measures: Measures, kept: Kept) -> Kept:
    """Much quicker than ranking all: the point of the highest sum is on the front, and removes what it dominates."""
    members = np.zeros_like(kept)
    series, places = kept.nonzero()
    order = np.lexsort([-measures[series, places].sum(axis=1), series])
    series = series[order]
    places = places[order]
    while len(series):
        points = measures[series, places]
        best = points[series.searchsorted(series)]
        equal = (points == best).all(axis=1)
        members[series[equal], places[equal]] = True
        left = (points > best).any(axis=1)
        series = series[left]
        places = places[left]
    return members
