"""The representative of each pattern: the median, point by point, of a sample of its members once they are aligned.

A median lies among its members' values, so it has no spike that most of them lack.
"""

import numpy as np
from jaxtyping import Bool, Float32, Int

from evomine.base.blocks import Engine, Members, ranks_within, rows_of
from evomine.patterns.prepare.shapes import CORE, MARGIN, POINTS, Shapes, sizes_of
from evomine_kernels.arrays import AnyArray, namespace, take

MOST_AVERAGED = 32

Values = Float32[AnyArray, "shapes channels points"]
Offsets = Float32[AnyArray, "shapes points"]  # how far ahead of each point a shape is read

_ALL_POINTS = np.arange(POINTS + 2 * MARGIN)
_JUDGED = _ALL_POINTS[CORE][::2]
_KNOTS = np.linspace(CORE.start, CORE.stop, 5)
# Each move adds a multiple of one of these to the offsets at the knots: two slides, a stretch, and each knot alone.
_MOVES = np.array([np.full(5, 6), np.full(5, 1.5), np.linspace(-3, 3, 5), *(2 * np.eye(5))])
_MULTIPLES = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4], np.float32)
_ROUNDS = 2


def representatives_of(
    members: Shapes, pattern: Members, is_loose: Bool[np.ndarray, " members"], normalize: str, engine: Engine
) -> Shapes:
    """One for each pattern.

    Args:
        members: Those of each pattern in turn, the most central first.
        pattern: Each one's number, from 0.
        is_loose: Whether it may be aligned. The turns of a cycle keep their phase.
        normalize: As in `find_patterns`.
        engine: Where the members are aligned.
    """
    rank = ranks_within(pattern)
    # Of very many, the most central would share accidents that the rest lack.
    stride = np.maximum(np.bincount(pattern) // MOST_AVERAGED, 1)[pattern]
    is_used = (rank % stride == 0) & (rank < MOST_AVERAGED * stride)
    members = rows_of(members, is_used)
    pattern = pattern[is_used]
    loose = np.flatnonzero(is_loose[is_used])
    values = members.values
    if normalize == "z":
        values = values * (_median(sizes_of(values), pattern)[pattern] / sizes_of(values))[:, None, None]

    average = values[rank[is_used] == 0]
    offsets = np.zeros((len(values), len(_ALL_POINTS)), np.float32)
    for _ in range(_ROUNDS if len(loose) else 1):
        offsets[loose] = offsets_onto(values[loose], average[pattern[loose]], engine)
        # So that the representative lies where its members do.
        offsets -= _median(offsets, pattern)[pattern]
        average = _median(warped(values, offsets), pattern)
    measures = (_median(part, pattern) for part in members[1:])
    return Shapes(average - average[..., CORE].mean(axis=-1, keepdims=True), *measures)


def offsets_onto(values: Values, targets: Values, engine: Engine) -> Offsets:
    """The piecewise linear warping that fits each shape to its target best."""
    if not len(values):
        return np.zeros((0, len(_ALL_POINTS)), np.float32)
    return engine.solve_in_parts(_solve, (values, targets), None, values[0].size)


def warped(values: Values, offsets: Offsets) -> Values:
    """About a level of 0."""
    moved = take(values, _read_at(_ALL_POINTS + offsets))
    return moved - moved[..., CORE].mean(axis=-1, keepdims=True)


def _solve(pair: tuple[Values, Values], _: None) -> Offsets:
    """By one pass of coordinate descent."""
    values, targets = pair
    xp = namespace(values)
    wanted = targets[..., None, _JUDGED]
    offsets = xp.zeros((len(values), len(_ALL_POINTS)), xp.float32)
    for move in _MOVES:
        direction = np.interp(_ALL_POINTS, _KNOTS, move).astype(np.float32)
        tries = offsets[:, None, _JUDGED] + (_JUDGED + _MULTIPLES[:, None] * direction[_JUDGED]).astype(np.float32)
        read = take(values, _read_at(tries).reshape(len(values), -1)).reshape(*values.shape[:2], *tries.shape[1:])
        best = (read - wanted).var(axis=-1).sum(axis=1).argmin(axis=1)
        offsets = offsets + xp.asarray(_MULTIPLES)[best, None] * direction
    return offsets


def _read_at(places: AnyArray) -> Int[AnyArray, "*places"]:
    xp = namespace(places)
    return xp.maximum(places + 0.5, 0).astype(xp.int32)


def _median(values: Float32[np.ndarray, "members *rest"], pattern: Members) -> Float32[np.ndarray, "patterns *rest"]:
    counts = np.bincount(pattern)
    table = np.full((len(counts), counts.max(), *values.shape[1:]), np.inf, np.float32)
    table[pattern, ranks_within(pattern)] = values
    table.sort(axis=1)
    patterns = np.arange(len(counts))
    return (table[patterns, (counts - 1) // 2] + table[patterns, counts // 2]) / 2
