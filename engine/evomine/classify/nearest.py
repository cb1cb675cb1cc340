"""Picks nearest neighbours. Of equally near ones, the lowest class wins, and then the first row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float64, Int

_BLOCK_CELLS = 2**18
_LEAST_ROWS = 64
# Far below any difference that scaled data can hold, and far above the rounding that parts two copies of a series.
_ROUNDING = 1e-18
_COPY = 1e-11  # what float32 may leave between copies


class Nearest(NamedTuple):
    squares: Float64[np.ndarray, "queries k"]
    indices: Int[np.ndarray, "queries k"]

    @staticmethod
    def join(parts: list["Nearest"]) -> "Nearest":
        return Nearest(*map(np.concatenate, zip(*parts, strict=True)))


def nearest_in_matrix(squares: Float[np.ndarray, "queries stored"], classes: np.ndarray, k: int) -> Nearest:
    return _settle(squares <= _kth(squares, k)[:, None], lambda rows, columns: squares[rows, columns], classes, k)


def nearest_points(
    queries: Float64[np.ndarray, "queries width"],
    stored: Float64[np.ndarray, "stored width"],
    classes: np.ndarray,
    k: int,
    *,
    leave_out: np.ndarray | None = None,
) -> Nearest:
    """By Euclidean distance. A float32 product screens the pairs, and float64 settles those that it cannot part.

    `leave_out` gives a row that each query may not pick.
    """
    width = stored.shape[1]
    slack = (width + 4) * float(np.finfo(np.float32).eps)
    # With a 1 after each query, one product gives a lower bound of |q − s|² − |q|².
    screen = np.empty((len(stored), width + 1), np.float32)
    screen[:, :-1], screen[:, -1] = stored, -(1 - slack) / 2 * _squared_lengths(stored)
    screen *= -2

    def nearest(some: slice) -> Nearest:
        block = queries[some]

        def exact(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            step = max(1, _BLOCK_CELLS // width)
            parts = (slice(first, first + step) for first in range(0, len(rows), step))
            return np.concatenate([_squared_lengths(block[rows[part]] - stored[columns[part]]) for part in parts])

        extended = np.ones((len(block), width + 1), np.float32)
        extended[:, :-1] = block
        scores = extended @ screen.T
        if leave_out is not None:
            scores[np.arange(len(block)), leave_out[some]] = np.inf
        kth = _kth(scores, k)
        limit = kth + 12 * slack * (_squared_lengths(extended[:, :-1]) + np.abs(kth)) + _ROUNDING
        return _settle(scores <= limit[:, None], exact, classes, k)

    rows = max(_LEAST_ROWS, _BLOCK_CELLS // len(stored))
    return Nearest.join([nearest(slice(first, first + rows)) for first in range(0, len(queries), rows)])


def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _kth(scores: np.ndarray, k: int) -> np.ndarray:
    if k == 1:  # along short rows, `argmin` is faster than `min`
        return scores[np.arange(len(scores)), scores.argmin(axis=1)]
    return np.partition(scores, k - 1, axis=1)[:, k - 1]


def _settle(
    candidates: np.ndarray, measure: Callable[[np.ndarray, np.ndarray], np.ndarray], classes: np.ndarray, k: int
) -> Nearest:
    rows, columns = np.divmod(np.flatnonzero(candidates), candidates.shape[1])
    squares = measure(rows, columns)
    # The bits of a positive float sort as it does, so one integer holds a row and a distance.
    keys = rows << 32 | (squares + _ROUNDING).astype(np.float32).view(np.int32)
    order = np.lexsort((classes[columns], keys))
    chosen = order[np.searchsorted(rows, np.arange(len(candidates)))[:, None] + np.arange(k)]
    return Nearest(squares[chosen].astype(float), columns[chosen])


def usual_square(squares: Float[np.ndarray, "queries neighbours"]) -> float:
    """The median of each row's least squared distance, leaving out copies. For scaled data."""
    least = squares.min(axis=1, where=squares > _COPY, initial=np.inf)
    return float(np.median(least[least < np.inf])) if (least < np.inf).any() else 1.0
