"""Subsets of a training set that keep the shares of its classes."""

import numpy as np
from jaxtyping import Int

Classes = Int[np.ndarray, " series"]


def spread_over_classes(classes: Classes, most: int) -> Int[np.ndarray, " chosen"]:
    """At most `most` rows, evenly spaced through each class, in their own order."""
    if len(classes) <= most:
        return np.arange(len(classes))
    return np.sort(np.argsort(classes, kind="stable")[np.arange(most) * len(classes) // most])


def deal_folds(classes: Classes, folds: int, seed: int) -> Int[np.ndarray, " series"]:
    """Each row's fold. Every class is shuffled and dealt round, however few its members."""
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    return np.argsort(order) % folds
