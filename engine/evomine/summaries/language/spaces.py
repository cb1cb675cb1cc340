"""The spaces of sentences that a series has. Each is one set of labels over one kind of row."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from evomine.summaries.language import labels as calendar
from evomine.summaries.language.labels import CalendarLabels, Label, Shapes
from evomine.summaries.language.vocabulary import PERIODS, SLOPES, Vocabulary, key_of
from evomine.summaries.settings import Settings

SCALE_OF_CYCLE = {"day": "daily", "year": "yearly"}
FITTED_NAMES = {
    "slope": SLOPES,
    "duration": ("short", "average", "long"),
    "variability": ("low", "moderate", "high"),
    "level": ("low", "moderate", "high"),
}
DIRECTIONS = ("decreasing", "constant", "increasing")
_AVERAGES = {"day": "daily", "week": "weekly", "year": "yearly"}
_TIMES_OF_DAY = {
    "morning": (5.5, 6.5, 11.5, 12.5),
    "afternoon": (11.5, 12.5, 17.5, 18.5),
    "evening": (17.5, 18.5, 21.5, 22.5),
    "night": (21.5, 22.5, 5.5, 6.5),
}
_DAYS = {"weekday": (0, 0, 5, 5), "weekend": (5, 5, 7, 7)}


class Words(NamedTuple):
    """What the vocabulary that a series was given does to its sentences. Other corners are only numbers."""

    given: tuple[tuple[str, tuple[str, ...]], ...]  # the labels' names under each key
    time_of_day: Shapes
    day: Shapes
    measure: str  # of variability

    @staticmethod
    def of(vocabulary: Vocabulary, measure: str) -> "Words":
        given = tuple((key, tuple(labels)) for key, labels in vocabulary.items() if key not in PERIODS)
        times = vocabulary.get("time_of_day", _TIMES_OF_DAY)
        return Words(given, tuple(times.items()), tuple(vocabulary.get("day", _DAYS).items()), measure)

    def names(self, key: str) -> tuple[str, ...]:
        return dict(self.given).get(key, FITTED_NAMES[key.partition("_")[0]])

    def as_neighbour(self, place: int) -> list[Label]:
        """The labels by which a series with these words qualifies sentences about another."""
        levels = self.names("level")
        labels = [Label("level", name, "others", 1 / len(levels)) for name in levels]
        labels += [Label("slope", name, "others", 1 / 3) for name in self.names("slope") if name in DIRECTIONS]
        return [label._replace(column=place, summarises=False) for label in labels]


class Layout(NamedTuple):
    """What all the series of a block have in common."""

    settings: Settings
    words: Words
    short: bool = False  # too few samples for a long run, or for any sentence about some of the trends
    cycles: tuple[str, ...] = ()
    crisp: tuple[str, ...] = ()  # the cycles in which every row is wholly in or out of each label of the calendar
    states: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each column's name and words
    neighbours: tuple[Words, ...] = ()


class Space(NamedTuple):
    kind: str  # trends, calendar or states
    scale: str  # of the trends that its slopes and variabilities are those of
    labels: tuple[Label, ...]
    cycle: str = ""
    by_time: bool = True  # whether a row weighs as much as it lasts
    simple_form: bool = False


@lru_cache(maxsize=256)
def spaces_of(layout: Layout) -> tuple[Space, ...]:
    return *_trend_spaces(layout), *_calendar_spaces(layout), *_state_spaces(layout)


@lru_cache(maxsize=64)
def calendar_labels(cycle: str, words: Words) -> CalendarLabels:
    if cycle == "year":
        return calendar.months()
    return calendar.times_of_day(words.time_of_day) if cycle == "day" else calendar.days_of_week(words.day)


def other_labels(layout: Layout) -> list[Label]:
    """Those of the states, and then of the neighbouring series."""
    labels = [
        Label("state", word, "others", 1 / len(words), column, summarises=False)
        for column, words in layout.states
        for word in words
    ]
    return labels + [label for place, words in enumerate(layout.neighbours, 1) for label in words.as_neighbour(place)]


def _own(layout: Layout, scale: str, attributes: tuple[str, ...], *, qualify: bool = False) -> tuple[Label, ...]:
    keys = {attribute: key_of(attribute, scale) for attribute in attributes}
    return tuple(
        Label(attribute, name, key, qualifies=qualify)
        for attribute, key in keys.items()
        for name in layout.words.names(key)
    )


def _trend_spaces(layout: Layout) -> Iterator[Space]:
    profile = layout.settings.profile
    labels = _own(layout, "fine", profile.attributes, qualify=True)
    for weighting in profile.weightings:
        yield Space("trends", "fine", labels, by_time=weighting == "duration", simple_form=profile.simple_form)
    if profile.context and not layout.short:
        yield Space("trends", "overall", _own(layout, "overall", ("slope",)), simple_form=True)


def _calendar_spaces(layout: Layout) -> Iterator[Space]:
    for cycle in layout.cycles:
        scale = SCALE_OF_CYCLE.get(cycle, "daily" if "day" in layout.cycles else "fine")
        labels = calendar_labels(cycle, layout.words).labels
        if cycle == "day":
            labels += calendar.kinds_of_day(layout.words.day).labels
        # At the fine scale of daily data, a trend outlasts any day of the week.
        labels += _own(layout, scale, ("level",) if scale == "fine" else ("slope", "variability", "level"))
        names = [f"{side} its {_AVERAGES[cycle]} average" for side in ("lower than", "higher than")]
        labels += tuple(Label("relative level", name, "relative", 0.5, qualifies=False) for name in names)
        yield Space("calendar", scale, labels, cycle)


def _state_spaces(layout: Layout) -> Iterator[Space]:
    others = tuple(other_labels(layout))
    if others:
        yield Space("states", "fine", others + _own(layout, "fine", ("slope", "variability", "level")))
    # A slow answer to another column is lost in the wiggles of the fine scale.
    if others and "day" in layout.cycles:
        yield Space("states", "daily", others + _own(layout, "daily", ("slope",)))
