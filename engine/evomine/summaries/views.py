"""A series as tables of memberships. Each view has rows of one kind, and is searched as one space of sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
from jaxtyping import Float32, Float64, Int

from evomine.summaries import calendar
from evomine.summaries.calendar import Graded
from evomine.summaries.labels import Label
from evomine.summaries.neighbours import Neighbour
from evomine.summaries.scales import SCALE_OF_CYCLE, Scale
from evomine.summaries.subject import Subject
from evomine.summaries.timeline import owner
from evomine.summaries.vocabulary import key_of, memberships, support_widths
from evomine_kernels.fuzzy import NO_LABEL, conjunction

_MOST_STATE_ROWS = 2**13
_AVERAGES = {"day": "daily", "week": "weekly", "year": "yearly"}
_NEAR_AVERAGE = 0.2  # of the usual distance from it


@dataclass(frozen=True, eq=False)
class View:
    kind: str  # trends, calendar or states
    scale: Scale
    starts: Int[np.ndarray, " rows"]  # each row is the samples from its start to the next
    weights: Float64[np.ndarray, " rows"]
    by_time: bool
    labels: tuple[Label, ...]
    degrees: Float32[np.ndarray, "labels rows"]
    t_norm: str
    simple_form: bool = False
    positions: dict[str, np.ndarray] = field(default_factory=dict)  # of the rows in each cycle of the calendar

    def named(self, side: np.ndarray) -> list[Label]:
        return [self.labels[at] for at in side.tolist() if at != NO_LABEL]

    def joined(self, side: np.ndarray) -> Float32[np.ndarray, " rows"]:
        rows = [self.degrees[at] for at in side.tolist() if at != NO_LABEL]
        return reduce(self.both, rows) if rows else np.ones(len(self.starts), np.float32)

    def both(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return conjunction(a, b, self.t_norm, np)


def views_of(subject: Subject, neighbours: list[Neighbour]) -> list[View]:
    if subject.profile.context and "level" not in subject.vocabulary:
        return []
    found = [*_trend_views(subject), *_calendar_views(subject), *_state_views(subject, neighbours)]
    return [view for view in found if view.labels]


def _view(subject: Subject, kind: str, scale: Scale, starts: np.ndarray, parts: list[Graded], **given: Any) -> View:
    labels = tuple(label for some, _ in parts for label in some)
    degrees = np.concatenate([np.empty((0, len(starts))), *(rows for _, rows in parts)], dtype=np.float32)
    weights = subject.timeline.total(starts)
    return View(kind, scale, starts, weights, True, labels, degrees, subject.profile.t_norm, **given)


def _own(
    subject: Subject, scale: Scale, starts: np.ndarray, attributes: Sequence[str], *, qualify: bool
) -> list[Graded]:
    """The series' own labels. A row has its trend's shape, and the mean of its samples' levels."""
    parts, trends = [], owner(scale.starts, starts)
    for attribute in attributes:
        if (shapes := subject.vocabulary.get(key_of(attribute, scale.name))) is None:
            continue
        if attribute == "level":
            values, degrees = subject.series.values, subject.timeline.mean(subject.levels, starts)
        else:
            values = scale.attributes[attribute]
            degrees = memberships(values, shapes)[:, trends]
        widths = zip(shapes, support_widths(values, shapes), strict=True)
        parts.append(([Label(attribute, name, width, qualifies=qualify) for name, width in widths], degrees))
    return parts


def _trend_views(subject: Subject) -> Iterator[View]:
    profile, fine = subject.profile, subject.scales["fine"]
    parts = _own(subject, fine, fine.starts, profile.attributes, qualify=True)
    by_time = _view(subject, "trends", fine, fine.starts, parts, simple_form=profile.simple_form)
    if "count" in profile.weightings:
        yield replace(by_time, weights=np.ones(len(fine.starts)), by_time=False)
    if "duration" in profile.weightings:
        yield by_time
    if (overall := subject.scales.get("overall")) is not None:
        parts = _own(subject, overall, overall.starts, ["slope"], qualify=False)
        yield _view(subject, "trends", overall, overall.starts, parts, simple_form=True)


def _calendar_views(subject: Subject) -> Iterator[View]:
    timeline, words = subject.timeline, subject.vocabulary
    for cycle, bins in timeline.cycles.items() if subject.profile.context else ():
        scale = subject.scales[SCALE_OF_CYCLE.get(cycle, "daily" if "day" in timeline.cycles else "fine")]
        starts = np.union1d(bins, scale.starts)
        positions = {
            name: timeline.position(name, starts) for name in (("year",) if cycle == "year" else ("day", "week"))
        }
        if cycle == "day":
            parts = [calendar.times_of_day(positions["day"], words["time_of_day"])]
            parts.append(calendar.kinds_of_day(positions["week"], words["day"]))
        elif cycle == "week":
            parts = [calendar.kinds_of_day(positions["week"], words["day"]), calendar.single_days(positions["week"])]
        else:
            parts = [calendar.months(positions["year"])]
        # A trend outlasts a day of the week, so only a level can tell one from another.
        attributes = ["level"] if cycle == "week" else ["slope", "variability", "level"]
        parts += [*_own(subject, scale, starts, attributes, qualify=False), _relative(subject, cycle, starts)]
        yield _view(subject, "calendar", scale, starts, parts, positions=positions)


def _relative(subject: Subject, cycle: str, starts: np.ndarray) -> Graded:
    """Above or below the average of the cycle around it, which a drift in the level does not disturb."""
    excess = subject.timeline.above_average(cycle)
    near = max(_NEAR_AVERAGE * float(np.abs(excess).mean()), 1e-6)
    degrees = np.clip(np.stack([-excess, excess]) / near - 1e-4, 0, 1)
    names = [f"{side} its {_AVERAGES[cycle]} average" for side in ("lower than", "higher than")]
    return [Label("relative level", name, 0.5, qualifies=False) for name in names], subject.timeline.mean(
        degrees, starts
    )


def _state_views(subject: Subject, neighbours: list[Neighbour]) -> Iterator[View]:
    if neighbours:
        fine, count = subject.scales["fine"], len(subject.series.values)
        starts = np.unique(np.linspace(0, count, min(count, _MOST_STATE_ROWS), endpoint=False).round().astype(int))
        parts = [(one.labels, subject.timeline.mean(one.degrees, starts)) for one in neighbours]
        parts += _own(subject, fine, starts, ["slope", "variability", "level"], qualify=False)
        yield _view(subject, "states", fine, starts, parts)
    # A slow answer to another column is lost in the wiggles of the fine scale.
    if neighbours and (daily := subject.scales.get("daily")) is not None and len(daily.starts) < len(fine.starts) / 2:
        starts = np.union1d(subject.timeline.cycles["day"], daily.starts)
        parts = [(one.labels, subject.timeline.mean(one.degrees, starts)) for one in neighbours]
        yield _view(subject, "states", daily, starts, parts + _own(subject, daily, starts, ["slope"], qualify=False))
