"""Patterns in words: how long they last, and how often they come."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from evomine.base.blocks import Members
from evomine.data.blocks.many_series import ManySeries
from evomine.data.options import listed
from evomine.display.text import counted, duration_text, number_text
from evomine.statistics.groups import medians

_DAY = 86_400  # seconds
_NAMED = {"an hour": _DAY / 24, "a day": _DAY, "a week": 7 * _DAY, "a year": 365.25 * _DAY}
_NEARLY = 0.06  # of a named length, within which another takes its name
_MOSTLY = 0.9  # of the occurrences, which tells weekdays from all days
_THURSDAY = 3  # the weekday of day 0


class Search(NamedTuple):
    """What a headline says of one recording."""

    name: str
    samples: int
    shortest: int
    longest: int
    min_members: int

    @property
    def sought(self) -> str:
        return f"of {self.shortest:,} to {self.longest:,} samples"

    def headline(self, patterns: int, share: float, is_chance: bool, threshold: float) -> str:
        """`is_chance` if the search was tested, and nothing that it found beats chance."""
        if patterns:
            covering = f"covering {share:.0%} of {counted(self.samples, 'sample')}"
            if is_chance:
                return f"{self.name}: nothing beats chance. The best is {counted(patterns, 'candidate')} {covering}."
            return f"{self.name}: {counted(patterns, 'pattern')} {covering}."
        if self.samples < self.min_members * self.shortest:
            return (
                f"{self.name}: no patterns. With {counted(self.samples, 'sample')}, it is too short for one to recur."
            )
        if is_chance:
            return f"{self.name}: no patterns {self.sought} recur more than they would by chance."
        return f"{self.name}: no patterns {self.sought} recur with a similarity of {threshold:.3g}."


def name_of(names: np.ndarray) -> str:
    """Of a recording, from those of its channels."""
    return listed(names, 4).replace("'", "") if len(names) > 1 else names[0]


def pattern_texts(
    series: ManySeries, pattern: Members, first: Members, stop: Members, shares: Float[np.ndarray, " patterns"]
) -> list[str]:
    """Such as "a day long, on 32 of 43 weekdays", from the samples at which occurrences start and stop."""
    counts = np.bincount(pattern, minlength=len(shares))
    lasting = _durations(series, pattern, first, stop, counts)
    lengths = [_length_text(duration, series.unit) for duration in lasting.tolist()]
    often = [f"{count:,} times, covering {share:.0%}" for count, share in zip(counts.tolist(), shares, strict=True)]
    if isinstance(series.times, pd.DatetimeIndex):
        is_daily = np.array([text == "a day" for text in lengths], bool)
        if is_daily.any():
            texts = _day_texts(series, pattern, (first + stop) // 2, len(shares))
            often = [text if daily else other for text, daily, other in zip(texts, is_daily, often, strict=True)]
    pairs = zip(lengths, often, counts.tolist(), strict=True)
    return [f"{length} long, {text}" if count else "absent" for length, text, count in pairs]


def _durations(
    series: ManySeries, pattern: Members, first: Members, stop: Members, counts: np.ndarray
) -> Float[np.ndarray, " patterns"]:
    """The median of each pattern's, in the series' unit. An occurrence's last sample lasts as long as its others."""
    lasting = (stop - first).astype(float)
    if series.unit != "rows":
        passed = series.moments[stop - 1] - series.moments[first]
        passed = passed / np.timedelta64(1, "s") if passed.dtype.kind == "m" else passed
        lasting = passed * lasting / np.maximum(lasting - 1, 1)
    return medians(lasting, pattern, len(counts))


def _length_text(duration: float, unit: str) -> str:
    if unit == "rows":
        return f"about {duration:,.0f} samples"
    if unit != "seconds":
        return f"about {number_text(duration)} units of {unit}"
    for name, seconds in _NAMED.items():
        if -_NEARLY < duration / seconds - 1 < _NEARLY:
            return name
    return f"about {duration_text(duration)}"


def _day_texts(series: ManySeries, pattern: Members, middle: Members, patterns: int) -> list[str]:
    """On how many of the days with data each pattern has the middle of an occurrence."""
    owner = np.arange(len(series)).repeat(series.sizes)
    day = series.wall.astype("M8[D]").astype(int)
    is_weekend = (day + _THURSDAY) % 7 >= 5

    def days(group: Members, samples: Members | slice, groups: int) -> Int[np.ndarray, "groups 2"]:
        """How many distinct weekdays and weekend days each group's samples fall on."""
        is_new = (np.diff(day[samples], prepend=0) != 0) | (np.diff(group, prepend=-1) != 0)
        return np.bincount((2 * group + is_weekend[samples])[is_new], minlength=2 * groups).reshape(groups, 2)

    own = np.zeros(patterns, int)
    own[pattern] = owner[middle]
    hit = days(pattern, middle, patterns)
    possible = days(owner, slice(None), len(series))[own]
    is_kind = (hit >= _MOSTLY * hit.sum(axis=1, keepdims=True)) & (possible.min(axis=1) > 0)[:, None]
    is_kind &= series.has_weekdays[own, None]
    # A pattern of a few days may fall on weekdays alone by chance.
    share = possible / possible.sum(axis=1, keepdims=True)
    is_kind &= share**hit < 1 - _MOSTLY
    kind = np.where(is_kind.any(axis=1), is_kind.argmax(axis=1), 2)
    hit, possible = (np.column_stack([part, part.sum(axis=1)])[np.arange(patterns), kind] for part in (hit, possible))
    nouns = np.array(["weekdays", "weekend days", "days"])[kind]
    return [f"on {some:,} of {many:,} {noun}" for some, many, noun in zip(hit, possible, nouns, strict=True)]
