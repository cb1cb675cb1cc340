"""Turns what followed past episodes into a forecast with a range."""

import numpy as np
from jaxtyping import Float64

Continuations = Float64[np.ndarray, "cases steps"]

_PRIOR_CASES = 2


def adapted(continuations: Continuations, lasts: Float64[np.ndarray, " cases"], now: float) -> Continuations:
    """Each case ended at another level than the present. It is moved by as much of that as lasts to each step.

    How much lasts is the slope of the continuations on their last values: 1 for a trend or a random walk, and 0
    once a river has forgotten. Cases that ended alike say little about it, and then it stays near 1.
    """
    gaps = lasts - lasts.mean()
    swings = continuations - continuations.mean(axis=0, keepdims=True)
    prior = _PRIOR_CASES * np.var(continuations - lasts[:, None], axis=0) + 1e-18
    lasting = np.clip((gaps @ swings + prior) / (gaps @ gaps + prior), 0, 1)
    return continuations + (now - lasts)[:, None] * lasting[None, :]


def middle_and_range(continuations: Continuations, coverage: float, widening: float) -> Float64[np.ndarray, "3 steps"]:
    """The median, low and high. Weibull's quantiles are those that one more case falls under as often as they say."""
    tail = (1 - coverage) / 2
    middle, low, high = np.quantile(continuations, [0.5, tail, 1 - tail], axis=0, method="weibull")
    return np.stack([middle, middle + widening * (low - middle), middle + widening * (high - middle)])
