"""Top-down segmentation: split each segment that is out of tolerance where two lines fit it best."""

import numpy as np
from jaxtyping import Float64, Int

from evomine.trends.moments import Fit, Moments
from evomine_kernels.pieces import Pieces

# On a long oscillation the best split peels off one swing, which would take quadratic time. From this depth on, a
# long segment is split in its middle half.
_FREE_DEPTH = 32
_LONG = 64


def top_down(
    clock: Float64[np.ndarray, " samples"],
    values: Float64[np.ndarray, " samples"],
    run_edges: np.ndarray,
    max_error: float,
) -> Int[np.ndarray, " segments"]:
    """The first sample of each segment. All segments of one depth are split at once."""
    found, samples, starts, depth = [run_edges[:-1]], np.arange(len(values)), run_edges[:-1], 0
    while True:
        lines, sizes = _lines(clock, values, starts), np.diff(starts, append=len(values))
        loose = (lines.residual > max_error) & (sizes > 2)
        if not loose.any():
            return np.sort(np.concatenate(found))
        kept, lines, sizes = np.repeat(loose, sizes), Moments(*(part[loose] for part in lines)), sizes[loose]
        clock, values, samples, starts = clock[kept], values[kept], samples[kept], np.cumsum(sizes) - sizes
        cuts = _best_cuts(clock, values, starts, lines, balanced=depth >= _FREE_DEPTH)
        found.append(samples[cuts])
        starts, depth = np.column_stack([starts, cuts]).ravel(), depth + 1


def _lines(clock: np.ndarray, values: np.ndarray, starts: np.ndarray) -> Moments:
    size = len(values)
    segments = Pieces.between(np.append(starts, [size, size])[None], size + 1)
    fit = Fit.of(np.append(clock, 0)[None], np.append(values, 0)[None], segments)
    return Moments(*(part[0, :-1] for part in fit.lines))


def _best_cuts(
    clock: np.ndarray, values: np.ndarray, starts: np.ndarray, lines: Moments, *, balanced: bool
) -> Int[np.ndarray, " segments"]:
    sizes = lines.size.astype(int)

    def each(of_segments: np.ndarray) -> np.ndarray:
        return np.repeat(of_segments, sizes)

    def before(terms: np.ndarray) -> np.ndarray:
        running = np.cumsum(terms) - terms
        return running - each(running[starts])

    # Times and residuals of unit norm in each segment keep the running sums small, so that they do not cancel.
    elapsed = clock - each(lines.time)
    t = elapsed / each(np.sqrt(lines.time_time))
    r = (values - each(lines.value) - each(lines.slope) * elapsed) / each(np.sqrt(lines.residual))
    left = np.arange(len(t)) - each(starts)
    right = each(sizes) - left
    sum_t, sum_r, sum_tt, sum_tr = before(t), before(r), before(t * t), before(t * r)
    explained = np.zeros(len(t))
    # Over a whole segment t, r and t × r sum to 0, so the right side's sums mirror the left's.
    for count, squares, sign in ((np.maximum(left, 1), sum_tt, 1), (right, 1 - sum_tt, -1)):
        variance, covariance = squares - sum_t**2 / count, sign * sum_tr - sum_t * sum_r / count
        explained += sum_r**2 / count + covariance**2 / np.maximum(variance, 1e-10)
    least = np.where(balanced & (sizes > _LONG), sizes // 4, np.minimum(sizes // 2, 2))
    explained = np.where(np.minimum(left, right) >= each(least), explained, -1)
    # The first of the near-equal best, so that rounding does not choose between them.
    best = np.flatnonzero(explained >= each(np.maximum.reduceat(explained, starts)) - 1e-9)
    return best[np.searchsorted(best, starts)]
