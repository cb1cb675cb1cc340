"""How unlikely an agreement between two columns is by chance, in nats: minus the log of a p-value."""

import math
from collections.abc import Sequence

import numpy as np

from evomine.rules.measures import surprise
from evomine.rules.neighbours import Series, lagged_products
from evomine.rules.terms import Rows

_BLOCKS = (1, 4, 16, 64)
_FEWEST_BLOCKS = 16
_NOISE_MEMORY = 3.0  # in rows
_TOLERANCES = (1, 4, 16)  # in rows
_QUIET_TOLERANCES = 10


def overlap(a: Rows, b: Rows) -> float:
    """Fisher's exact test: that two sets of rows of these sizes, drawn at random, share as many rows or more."""
    rows, in_a, in_b, both = len(a), *(int(np.count_nonzero(flags)) for flags in (a, b, a & b))
    if both * rows <= in_a * in_b:
        return 0.0

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    exactly = log_choose(in_a, both) + log_choose(rows - in_a, in_b - both) - log_choose(rows, in_b)
    more = np.arange(both, min(in_a, in_b), dtype=float)
    ratios = (in_a - more) * (in_b - more) / ((more + 1) * (rows - in_a - in_b + more + 1))
    return -exactly - math.log1p(np.cumprod(ratios).sum())


def agreement(a: Series, b: Series, inflation: float = 1.0) -> float:
    """That two series are high and low together as much or more."""
    a, b = (a - a.mean()).round(12), (b - b.mean()).round(12)
    products = a * b
    # The first term guards against skew, and against series that are merely busy at the same times.
    variance = max(products @ products, (a @ a) * (b @ b) / len(a)) * inflation
    deviations = max(products.sum(), 0) / math.sqrt(variance or 1)
    tail = math.erfc(deviations / math.sqrt(2)) / 2
    return -math.log(tail) if tail > 0 else deviations**2 / 2


def shift_inflation(a: Series, b: Series) -> float:
    """The variance of the two series' product sum over all circular shifts of one, as a multiple of shuffled rows'."""
    a, b = a - a.mean(), b - b.mean()
    if not (scale := (a @ a) * (b @ b)):
        return 1.0
    lagged = lagged_products(a, b)
    shifted = lagged[1 : len(a)] + lagged[len(lagged) - len(a) + 1 :]
    return max(float(shifted @ shifted / scale), 1.0)


def residual_inflation(side: Series, predictors: Sequence[Series], outcome: Series) -> float:
    """The same, from what a linear fit leaves of `outcome`, if that is close to noise. Otherwise infinite.

    A table sorted by one column has trends in all that depend on it, but what is left of them is noise. What is
    left of a drifting series still drifts, though the fit hides how much.
    """
    design = np.array([np.ones(len(side)), side, *predictors])
    left = outcome - np.linalg.lstsq(design @ design.T, design @ outcome, rcond=1e-10)[0] @ design
    squares = left**2
    if squares.sum() <= 1e-12 * (outcome @ outcome):
        return math.inf
    # A slow drift under much noise shows only as a long run of small autocorrelations.
    memory = 1 + 2 * np.cumsum(lagged_products(left, left)[1 : len(left) // 16 + 2]).max() / squares.sum()
    spread_over = squares.sum() ** 2 / (squares @ squares)
    if memory > _NOISE_MEMORY or spread_over < _FEWEST_BLOCKS:
        return math.inf
    return shift_inflation(side, left)


def comovement(a: Series, b: Series, among: Rows) -> float:
    """That two series rise and fall together as much or more, from one block of rows to the next."""
    best = 0.0
    for block in _BLOCKS:
        seen = among[: len(a) // block * block].reshape(-1, block)
        counts = seen.sum(axis=1)
        usable = (counts[1:] > 0) & (counts[:-1] > 0)
        if usable.sum() >= _FEWEST_BLOCKS:
            means = ((s[: seen.size].reshape(seen.shape) * seen).sum(axis=1) / np.maximum(counts, 1) for s in (a, b))
            changes = (np.diff(mean)[usable].round(12) for mean in means)
            # Roots keep a few large jumps from deciding.
            x, y = (np.sign(change) * np.cbrt(np.abs(change)) for change in changes)
            best = max(best, agreement(x, y, shift_inflation(x, y)))
    return best - math.log(len(_BLOCKS))


def coincidence(a: Rows, b: Rows, joined: Rows) -> float:
    """That two states switch at the same moments as often or more, were one shifted in time.

    A flurry of switches counts as one, and a switch the opposite way cancels two.
    """
    best = 0.0
    steps = [np.diff(flags.astype(np.int8)) * joined for flags in (a, b)]
    for tolerance in _TOLERANCES:
        ours, theirs = (_flurries(step, _QUIET_TOLERANCES * tolerance) for step in steps)
        if not ours.size or not theirs.size:
            continue
        near = np.zeros((2, len(joined)), bool)  # to a switch of b off, and on
        window = np.clip(theirs[..., None] + np.arange(-tolerance, tolerance + 1), 0, len(joined) - 1)
        near[(steps[1][theirs] > 0).astype(int)[..., None], window] = True
        on = (steps[0][ours] > 0).astype(int)
        hits = near[on, ours].any(axis=0).sum() - 2 * near[1 - on, ours].any(axis=0).sum()
        rate = min(2 * near.sum(axis=1).max() / joined.sum(), 1)
        if hits > rate * ours.shape[1]:
            best = max(best, float(surprise(hits, ours.shape[1], rate, np)))
    return best - math.log(len(_TOLERANCES))


def _flurries(steps: np.ndarray, quiet: int) -> np.ndarray:
    """The first and the last switch of each run of switches that has no long pause in it."""
    places = np.flatnonzero(steps)
    return np.array([places[np.diff(places, prepend=-np.inf) > quiet], places[np.diff(places, append=np.inf) > quiet]])
