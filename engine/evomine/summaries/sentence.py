"""One sentence about one view, with its evidence and its counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Float64

from evomine.data.long_series import LongSeries
from evomine.summaries.grammar import R, S
from evomine.summaries.labels import CYCLE_OF, Label
from evomine.summaries.profiles import FEW, HALF
from evomine.summaries.timeline import DAY, HOUR, changes
from evomine.summaries.views import View

_UNITS = (("days", DAY), ("hours", HOUR), ("minutes", 60.0), ("seconds", 1.0))
_ENOUGH_UNITS = 10


class Counts(NamedTuple):
    held: int
    total: int
    unit: str


@dataclass(frozen=True, eq=False)
class Sentence:
    view: View
    quantifier: int
    sides: np.ndarray
    share: float

    @cached_property
    def qualifier(self) -> list[Label]:
        return self.view.named(self.sides[R])

    @cached_property
    def summariser(self) -> list[Label]:
        return self.view.named(self.sides[S])

    @cached_property
    def q(self) -> Float32[np.ndarray, " rows"]:
        return self.view.joined(self.sides[R])

    @cached_property
    def s(self) -> Float32[np.ndarray, " rows"]:
        return self.view.joined(self.sides[S])

    @cached_property
    def agreeing(self) -> Float32[np.ndarray, " rows"]:
        return self.view.both(self.q, self.s)

    @property
    def cycle(self) -> str:
        """Of a calendar sentence: its shortest."""
        return CYCLE_OF[self.qualifier[0].attribute]

    def occasion_numbers(self, label: Label) -> np.ndarray:
        """Which night, weekend or spring each row belongs to. Other days of the week count one by one."""
        if label.attribute == "day" and label.name != "weekend":
            return np.floor(self.view.positions["week"] * 7)
        return np.floor(self.view.positions[CYCLE_OF[label.attribute]] - label.phase + 1e-9)

    def occasions(self, q: np.ndarray, label: Label) -> Float64[np.ndarray, " occasions"]:
        """The summariser's share on each occasion of which over half was recorded."""
        firsts, weights = changes(self.occasion_numbers(label)), self.view.weights
        inside, agreeing = (np.add.reduceat(part * weights, firsts) for part in (q, self.view.both(q, self.s)))
        if not inside.any():
            return inside[:0]
        recorded = inside >= 0.51 * np.sort(inside[inside > 0])[-1 - np.count_nonzero(inside) // 4]
        return (agreeing[recorded] / inside[recorded]).round(5)

    def counts(self, series: LongSeries) -> Counts:
        """Of occasions on the calendar, of time for another weighted sentence, and else of trends."""
        if self.view.kind == "calendar":
            shares = self.occasions(self.q, first := self.qualifier[0])
            held = (
                shares <= 0.3 if self.quantifier == FEW else shares >= 0.3 if self.quantifier == HALF else shares > 0.5
            )
            return Counts(int(held.sum()), len(shares), _occasion_word(first))
        if not self.view.by_time:
            return Counts(int(((self.q >= 0.5) & (self.s >= 0.5)).sum()), int((self.q >= 0.5).sum()), "trends")
        total = float((self.q * self.view.weights).sum())
        units = _UNITS if series.unit == "seconds" else ()
        unit, size = next((pair for pair in units if total >= _ENOUGH_UNITS * pair[1]), ("samples", series.step))
        return Counts(round(self.share * total / size), round(total / size), unit)


def _occasion_word(label: Label) -> str:
    if label.attribute == "month":
        return "years"
    return f"{label.name}s" if len(label.parts) == 1 else "nights" if "night" in label.parts else "days"
