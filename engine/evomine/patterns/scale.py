"""The lengths at which patterns are sought."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from evomine.base.errors import InputError, check_integer
from evomine.patterns.grid import Grid
from evomine.patterns.period import STRONG, main_period

SHORTEST = 4

_SHORTEST_UNASKED = 16
_SCALES = 5
_WIDEST_BAND, _BAND_STEP = 2.5, 1.7
_LEAST_REPEATS = 5


class Lengths(NamedTuple):
    """A band of lengths, in samples."""

    shortest: int
    longest: int
    period: float = 0  # the series', if it has a strong one

    @property
    def cyclic(self) -> bool:
        return self.shortest <= self.period <= self.longest

    @property
    def typical(self) -> float:
        return (self.shortest * min(self.longest, 4 * self.shortest)) ** 0.5

    @property
    def scales(self) -> Int[np.ndarray, " scales"]:
        return np.geomspace(self.shortest, self.longest, _SCALES).round().astype(int)


class Limits(NamedTuple):
    """What the user said of the lengths."""

    shortest: int | None
    longest: int | None

    @staticmethod
    def checked(min_length: int | None, max_length: int | None) -> "Limits":
        shortest = None if min_length is None else check_integer("min_length", min_length, SHORTEST)
        longest = None if max_length is None else check_integer("max_length", max_length, SHORTEST)
        if shortest and longest and shortest > longest:
            raise InputError(f"min_length ({shortest}) is greater than max_length ({longest})")
        return Limits(shortest, longest)

    def around(self, period: float) -> Lengths:
        shortest = self.shortest or max(SHORTEST, round(min(0.7 * period, (self.longest or np.inf) / 2)))
        return Lengths(shortest, self.longest or round(max(1.5 * period, 2 * shortest)))


def one_band(grid: Grid, limits: Limits) -> list[Lengths]:
    """Around the main period or, with none, a fiftieth of the series."""
    period = 0.0 if all(limits) else main_period(grid.values).lag
    return [limits.around(period or float(np.clip(len(grid) / 50, 16, 400)))]


def every_band(grid: Grid, limits: Limits) -> list[Lengths]:
    """Around a strong period, if the limits allow it. Otherwise overlapping octaves of all that they allow."""
    shortest = limits.shortest or max(SHORTEST, min(_SHORTEST_UNASKED, (limits.longest or len(grid)) // 2))
    run = int(np.diff(grid.run_edges).max())
    longest = max(shortest, min(run, limits.longest or max(2 * shortest, len(grid) // _LEAST_REPEATS)))
    lag, strength = main_period(grid.values)
    period = lag if strength >= STRONG else 0
    if not all(limits) and (limits.shortest or SHORTEST) <= period <= min(run, limits.longest or run):
        band = Limits(None, None).around(period)
        return [Lengths(max(band.shortest, limits.shortest or 0), min(band.longest, limits.longest or run), period)]
    if longest <= _WIDEST_BAND * shortest:
        return [Lengths(shortest, longest, period)]
    count = 1 + int(np.ceil(np.log(longest / shortest / 2) / np.log(_BAND_STEP)))
    return [Lengths(round(start), round(2 * start), period) for start in np.geomspace(shortest, longest / 2, count)]
