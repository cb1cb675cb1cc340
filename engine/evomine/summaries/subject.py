"""A series that is ready to be described: its time scales and its words."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evomine.base.errors import InputError
from evomine.data.long_series import LongSeries
from evomine.summaries.fitting import fit_vocabulary
from evomine.summaries.profiles import Profile
from evomine.summaries.scales import Scale, scales_of
from evomine.summaries.significance import has_cycle
from evomine.summaries.timeline import Timeline
from evomine.summaries.vocabulary import Vocabulary, memberships
from evomine.trends.attributes import check_measurable

_BLOCK = 2**14


@dataclass(frozen=True, eq=False)
class Subject:
    word: str  # what sentences call it
    timeline: Timeline
    real_cycles: frozenset[str]
    scales: dict[str, Scale]
    vocabulary: Vocabulary
    profile: Profile

    @property
    def series(self) -> LongSeries:
        return self.timeline.series

    @cached_property
    def levels(self) -> np.ndarray:
        """Each sample's membership in each level."""
        values, labels = self.series.values, self.vocabulary["level"]
        return np.hstack([memberships(values[at : at + _BLOCK], labels) for at in range(0, len(values), _BLOCK)])


def prepare(series: LongSeries, word: str, profile: Profile, max_error: float | None, given: Vocabulary) -> Subject:
    check_measurable(series, profile.variability)
    timeline = Timeline(series)
    real_cycles = frozenset(c for c in timeline.cycles if has_cycle(timeline, c)) if profile.context else frozenset()
    scales = scales_of(timeline, profile, max_error, real_cycles)
    return Subject(word, timeline, real_cycles, scales, fit_vocabulary(timeline, scales, profile, given), profile)


def on_scale_of(vocabulary: Vocabulary, series: LongSeries, transform: str) -> LongSeries:
    """Given slopes and variabilities mean something only on the scale, log or plain, that they were made for."""
    if not vocabulary.fixes_transform:
        return series.transformed(transform)
    offset = vocabulary.log_offset
    if transform == ("log" if offset is None else "none"):
        scale = "plain" if offset is None else "log"
        raise InputError(f"the vocabulary is for a {scale} scale, so transform cannot be {transform!r}")
    if offset is None:
        return series
    if series.values.min() < 0:
        raise InputError(f"the vocabulary is for a log scale, but {series.name!r} has negative values")
    if series.values.min() + offset > 0:
        return replace(series, log_offset=offset)
    return series.transformed("log")  # a river that runs dry, in the words of one that does not
