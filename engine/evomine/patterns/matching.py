"""Finds where given shapes fit one recording: a screening with no warping, and then DTW of what passes."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from evomine.base.blocks import Engine, rows_of
from evomine.patterns.grouping.mismatch import COMPARED, Mismatches, paired, unwarped
from evomine.patterns.prepare.shapes import CORE, Places, Shapes, Signal

_SLIDES = 8  # places that are tried in each stretch, for each length
_STRETCHES_AT_ONCE = 1024


class Fits(NamedTuple):
    start: Places
    length: Places
    shapes: Shapes
    mismatches: Mismatches  # infinite where no window lies within a run


def best_fits(
    signal: Signal,
    shape: Shapes,
    lengths: Float[np.ndarray, " lengths"],
    middles: Places,
    reach: float,
    normalize: str,
    engine: Engine,
) -> Fits:
    """For each of `middles`, the window that is most like the one `shape`.

    Args:
        signal: Of one recording.
        shape: With one row.
        lengths: Those that a window may have, in cells.
        middles: In cells.
        reach: How far a window's own middle may lie to each side.
        normalize: As in `find_patterns`.
        engine: Where the DTW is done.
    """
    offsets = np.linspace(-reach, reach, 2 * _SLIDES + 1)[1::2].repeat(len(lengths))
    tried = np.tile(lengths, _SLIDES)
    channels = shape.level.shape[1]
    target = _centred(shape.values[..., CORE].reshape(1, channels, COMPARED, -1).mean(axis=-1), normalize)
    choices = [np.zeros(0, int)]
    for first in range(0, len(middles), _STRETCHES_AT_ONCE):
        start = (middles[first : first + _STRETCHES_AT_ONCE, None] + offsets - tried / 2).ravel()
        length = np.resize(tried, len(start))
        windows = _centred(signal.swings(_rows(start), start, length, COMPARED), normalize)
        screened = np.where(_is_inside(signal, start, length), unwarped(windows, target)[:, 0], np.inf)
        choices.append(screened.reshape(-1, len(tried)).argmin(axis=1))
    best = np.concatenate(choices)
    length = tried[best]
    start = middles + offsets[best] - length / 2
    shapes = signal.shapes(_rows(start), start, length)
    mismatches = paired(shapes, rows_of(shape, _rows(start)), normalize, engine)
    is_inside = _is_inside(signal, start, length)
    return Fits(start, length, shapes, Mismatches(*(np.where(is_inside, part, np.inf) for part in mismatches)))


def _rows(start: Places) -> Int[np.ndarray, " stretches"]:
    return np.zeros(len(start), int)


def _is_inside(signal: Signal, start: Places, length: Places) -> np.ndarray:
    """But for an eighth at each end, which is as far as a mismatch shifts a shape."""
    first, stop = signal.run_of(_rows(start), start + length / 2)
    return (start + length / 8 >= first) & (start + length * 7 / 8 <= stop)


def _centred(values: Float[np.ndarray, "windows channels points"], normalize: str) -> Float[np.ndarray, "windows all"]:
    swings = (values - values.mean(axis=-1, keepdims=True)).reshape(len(values), -1)
    return swings / (np.linalg.norm(swings, axis=1, keepdims=True) + 1e-9) if normalize == "z" else swings
