"""Labels for the time of day, the day of the week and the month."""

from functools import cache
from itertools import pairwise

import numpy as np
from jaxtyping import Float

from evomine.summaries.labels import Label
from evomine.summaries.vocabulary import PERIODS, Labels, memberships, unwrapped

Graded = tuple[list[Label], Float[np.ndarray, "labels rows"]]

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_MOST_MONTHS = 6


def times_of_day(position: np.ndarray, shapes: Labels) -> Graded:
    """Each label, and each two that follow one another."""
    labels, degrees = _on_cycle("time of day", position, shapes, PERIODS["time_of_day"])
    rows = list(degrees)
    order = sorted(range(len(labels)), key=lambda at: labels[at].phase)
    for first, second in pairwise([*order, order[0]]) if len(order) > 2 else ():
        a, b = labels[first], labels[second]
        if (b.phase - a.phase) % 1 <= a.width + 1e-9:
            width = min((b.phase - a.phase) % 1 + b.width, 1)
            labels.append(a._replace(name=f"{a.name} and {b.name}", width=width, parts=(a.name, b.name)))
            rows.append(np.minimum(degrees[first] + degrees[second], 1))
    return labels, np.array(rows)


def kinds_of_day(position: np.ndarray, shapes: Labels) -> Graded:
    return _on_cycle("day", position, shapes, PERIODS["day"])


def single_days(position: np.ndarray) -> Graded:
    return kinds_of_day(position, {name: (at, at, at + 1, at + 1) for at, name in enumerate(DAYS)})


def months(position: np.ndarray) -> Graded:
    labels, table = _month_spans()
    return list(labels), table[:, (position % 1 * 12).astype(int)]


@cache
def _month_spans() -> tuple[tuple[Label, ...], np.ndarray]:
    labels, table = [], []
    for count in range(1, _MOST_MONTHS + 1):
        for first in range(12):
            parts = tuple(MONTHS[(first + later) % 12] for later in range(count))
            name = parts[0] if count == 1 else f"{parts[0]} to {parts[-1]}"
            labels.append(Label("month", name, count / 12, summarises=False, parts=parts, phase=first / 12))
            table.append([month in parts for month in MONTHS])
    return tuple(labels), np.array(table, np.float32)


def _on_cycle(attribute: str, position: np.ndarray, shapes: Labels, period: int) -> Graded:
    rising: dict = {name: unwrapped(corners, period) for name, corners in shapes.items()}
    place = position % 1 * period
    labels = [
        Label(attribute, name, min((d - a) / period, 1), summarises=False, parts=(name,), phase=a / period)
        for name, (a, _, _, d) in rising.items()
    ]
    return labels, np.maximum(memberships(place, rising), memberships(place + period, rising))
