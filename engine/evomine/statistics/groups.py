"""Statistics of many groups of values at once."""

import numpy as np
from jaxtyping import Int, Real


def medians(
    values: Real[np.ndarray, " values"], group: Int[np.ndarray, " values"], groups: int, share: float = 0.5
) -> Real[np.ndarray, " groups"]:
    """Each group's median, or its quantile at another `share` below 1. It is one of its values, or 0 if it has none."""
    counts = np.bincount(group, minlength=groups)
    ordered = np.append(values[np.lexsort([values, group])], 0)
    return ordered[counts.cumsum() - counts + (share * counts).astype(int)] * (counts > 0)
