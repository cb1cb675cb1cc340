"""The words of a sentence, and what the search and the wording need to know about each."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Float64

from evomine.summaries.language.vocabulary import PERIODS, memberships, unwrapped
from evomine.summaries.settings import Corners
from evomine_kernels.arrays import AnyArray, matmul, namespace

SHAPE = ("slope", "duration", "variability")
MIDDLING = ("moderate", "average")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_MOST_MONTHS = 6

Shapes = tuple[tuple[str, Corners], ...]  # names and corners


class Label(NamedTuple):
    attribute: str  # slope, duration, variability, level, relative level, time of day, day, month or state
    name: str
    source: str  # where its memberships come from: a key of the vocabulary, "calendar", "relative" or "others"
    width: float = 0.0  # its support, as a share of the attribute's range, unless that is fitted
    column: str | int = ""  # if it is about another column: a state's name, or a neighbour's place from 1
    qualifies: bool = True
    summarises: bool = True
    parts: tuple[str, ...] = ()  # of a calendar label, such as each month
    phase: float = 0.0  # where a calendar label begins in its cycle

    @property
    def topic(self) -> tuple[str, str | int]:
        """Two labels of one topic are never joined by "and"."""
        return self.attribute.removeprefix("relative "), self.column

    @property
    def direction(self) -> str:
        """Of a slope: increasing, decreasing or constant."""
        return self.name.split()[-1]

    @property
    def speed(self) -> str:
        """Of a slope: quickly, slowly or nothing."""
        return self.name.rpartition(" ")[0] if self.attribute == "slope" else ""

    @property
    def sense(self) -> tuple[str, str]:
        """What labels such as "high" and "higher than its daily average" have in common."""
        if self.attribute == "relative level":
            return "level", self.name.partition("er than")[0]
        return self.attribute, self.direction if self.attribute == "slope" else self.name

    def refines(self, other: "Label") -> bool:
        """As "quickly increasing" does "increasing", which lets a sentence say that most rises are quick."""
        return self.topic == other.topic == ("slope", "") and bool(self.speed) and other.name == self.direction


class CalendarLabels(NamedTuple):
    """Labels on a cycle. Each is the sum of some trapezoids."""

    labels: tuple[Label, ...]
    corners: Float64[np.ndarray, "trapezoids 4"]  # rising, in cycles
    sums: Float32[np.ndarray, "labels trapezoids"]

    @staticmethod
    def of(attribute: str, shapes: Shapes, period: int) -> "CalendarLabels":
        corners = np.array([unwrapped(own, period) for _, own in shapes], float) / period
        labels = tuple(
            Label(attribute, name, "calendar", min(d - a, 1), summarises=False, parts=(name,), phase=a)
            for (name, _), (a, _, _, d) in zip(shapes, corners.tolist(), strict=True)
        )
        return CalendarLabels(labels, corners, np.eye(len(labels), dtype=np.float32))

    def plus(self, more: list[tuple[Label, list[int]]]) -> "CalendarLabels":
        """With further labels, each of which joins some of the first ones."""
        sums = [self.sums[parts].sum(axis=0) for _, parts in more]
        return self._replace(labels=self.labels + tuple(label for label, _ in more), sums=np.vstack([self.sums, *sums]))

    def degrees(self, phase: Float64[AnyArray, "series rows"]) -> Float32[AnyArray, "series labels rows"]:
        """The memberships at places in the cycle, from 0 to 1."""
        xp = namespace(phase)
        # A trapezoid is met at the first turn of the cycle that is not before its foot.
        turned = phase[:, None] + (phase[:, None] < self.corners[None, :, :1])
        return xp.minimum(matmul(xp.asarray(self.sums), memberships(turned, self.corners[None])), 1)


def times_of_day(shapes: Shapes) -> CalendarLabels:
    """Each label, and each two that follow one another."""
    single = CalendarLabels.of("time of day", shapes, PERIODS["time_of_day"])
    order = sorted(range(len(shapes)), key=lambda place: single.labels[place].phase)
    pairs = []
    for places in pairwise([*order, order[0]]) if len(order) > 2 else ():
        first, second = (single.labels[place] for place in places)
        later = (second.phase - first.phase) % 1
        if later <= first.width + 1e-9:
            name = f"{first.name} and {second.name}"
            both = first._replace(name=name, width=min(later + second.width, 1), parts=(first.name, second.name))
            pairs.append((both, list(places)))
    return single.plus(pairs)


def kinds_of_day(shapes: Shapes) -> CalendarLabels:
    return CalendarLabels.of("day", shapes, PERIODS["day"])


def days_of_week(shapes: Shapes) -> CalendarLabels:
    """The kinds of day, and each day by itself."""
    single = tuple((name, (day, day, day + 1, day + 1)) for day, name in enumerate(DAYS))
    return kinds_of_day(shapes + tuple(shape for shape in single if shape not in shapes))


def months() -> CalendarLabels:
    """From one to six months in a row."""
    shapes = tuple((name, (month, month, month + 1, month + 1)) for month, name in enumerate(MONTHS))
    single = CalendarLabels.of("month", shapes, 12)
    spans = []
    for count in range(2, _MOST_MONTHS + 1):
        for first, label in enumerate(single.labels):
            places = [(first + later) % 12 for later in range(count)]
            parts = tuple(MONTHS[place] for place in places)
            spans.append((label._replace(name=f"{parts[0]} to {parts[-1]}", width=count / 12, parts=parts), places))
    return single.plus(spans)
