"""Series that are ready to be described: each on its scale, with its name in a sentence and any words it was given."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float64, Int, Shaped, UInt32

from evomine.base.errors import InputError
from evomine.data.blocks.many_series import ManySeries
from evomine.data.options import listed
from evomine.summaries.language.spaces import Words
from evomine.summaries.language.vocabulary import Vocabulary
from evomine.summaries.language.vocabulary_file import Vocabularies
from evomine.summaries.language.wording import short_name
from evomine.summaries.prepare.neighbours import Neighbours
from evomine.summaries.settings import Settings
from evomine.trends.attributes import check_measurable

NO_WORDS = Vocabulary({})


@dataclass(frozen=True, eq=False)
class Subjects:
    series: ManySeries
    settings: Settings
    seeds: UInt32[np.ndarray, " series"]
    called_numbers: Int[np.ndarray, " series"]
    distinct_called: Shaped[np.ndarray, " words"]  # what sentences call the series
    vocabularies: list[Vocabulary]
    vocabulary_of: Int[np.ndarray, " series"]
    words: list[Words]  # the distinct ones
    words_of: Int[np.ndarray, " series"]
    unnamed: Bool[np.ndarray, " series"]  # left out of a vocabulary that names its series
    neighbours: Neighbours

    @staticmethod
    def of(
        series: ManySeries,
        settings: Settings,
        given: Vocabularies,
        transform: str,
        seeds: UInt32[np.ndarray, " series"],
        jobs: Int[np.ndarray, " series"],
    ) -> "Subjects":
        """They have no neighbours yet. `jobs` tells which series belong to one call."""
        vocabularies, vocabulary_of = _match(series, given, jobs)
        measures = [settings.variability or own.variability or "iqr" for own in vocabularies]
        sets_scale = settings.profile.context and settings.max_error is None
        fixes = np.array([sets_scale and own.fixes_transform for own in vocabularies])[vocabulary_of]
        series = series.transformed(transform, ~fixes)
        if fixes.any():
            offsets = np.array([own.log_offset for own in vocabularies], float)[vocabulary_of]
            series = _on_given_scale(series, fixes, offsets, transform)
        for number in np.unique(vocabulary_of):
            _check_fit(vocabularies[number], series, vocabulary_of == number, settings)
            check_measurable(series, measures[number], vocabulary_of == number)
        every = list(map(Words.of, vocabularies, measures))
        words = list(dict.fromkeys(every))
        words_of = np.array(list(map(words.index, every)))[vocabulary_of]
        unnamed = (vocabulary_of == len(vocabularies) - 1) & (len(vocabularies) > 1)
        called_numbers, distinct_called = pd.factorize(_called(series))
        return Subjects(
            series=series,
            settings=settings,
            seeds=seeds,
            called_numbers=called_numbers,
            distinct_called=distinct_called,
            vocabularies=vocabularies,
            vocabulary_of=vocabulary_of,
            words=words,
            words_of=words_of,
            unnamed=unnamed,
            neighbours=Neighbours.none(series),
        )

    @property
    def called(self) -> Shaped[np.ndarray, " series"]:
        return self.distinct_called[self.called_numbers]

    def given_corners(self, members: np.ndarray) -> dict[str, Float64[np.ndarray, "members labels 4"]]:
        """Of series that have the same `words`."""
        numbers, places = np.unique(self.vocabulary_of[members], return_inverse=True)
        return {
            key: np.array([list(self.vocabularies[number][key].values()) for number in numbers])[places]
            for key, _ in self.words[self.words_of[members[0]]].given
        }


def _match(series: ManySeries, given: Vocabularies, jobs: np.ndarray) -> tuple[list[Vocabulary], np.ndarray]:
    """The vocabularies, and each series' place among them. Words for a series come before words for its column."""
    if isinstance(given, Vocabulary):
        return [given], np.zeros(len(series), int)
    names = pd.Index(list(given), object)
    places = names.get_indexer(series.names)
    places = np.where(places < 0, names.get_indexer(series.columns), places)
    unmatched = np.bincount(jobs, places >= 0)[jobs] == 0
    lacking = f"the vocabulary has words for {listed(given)}, but not for "
    series.refuse(unmatched, lambda name: lacking + repr(name))
    return [*given.values(), NO_WORDS], places % (len(given) + 1)


def _called(series: ManySeries) -> Shaped[np.ndarray, " series"]:
    """A short name, unless another series of the same id has it too."""
    places, columns = pd.factorize(series.columns)
    short = np.array(list(map(short_name, columns)), object)[places]
    _, pairs, uses = np.unique(
        series.groups * len(columns) + pd.factorize(short)[0], return_inverse=True, return_counts=True
    )
    called = np.where(uses[pairs] > 1, series.columns, short)
    called[series.is_rate] = "the rate of " + called[series.is_rate]
    return called


def _on_given_scale(series: ManySeries, chosen: np.ndarray, offsets: np.ndarray, transform: str) -> ManySeries:
    """Given slopes and variabilities mean something only on the scale, log or plain, that they were made for."""
    logged = chosen & ~np.isnan(offsets)
    for scale, those, opposite in (("plain", chosen & ~logged, "log"), ("log", logged, "none")):
        message = f"the vocabulary is for a {scale} scale, so transform cannot be {transform!r}"
        series.refuse(those & (transform == opposite), lambda _, message=message: message)  # type: ignore[misc]
    series.refuse(
        logged & (series.lowest < 0), "the vocabulary is for a log scale, but {!r} has negative values".format
    )
    fits = logged & (series.lowest + offsets > 0)
    series = replace(series, log_offsets=np.where(fits, offsets, series.log_offsets))
    return series.transformed("log", logged & ~fits)  # a river that runs dry, in the words of one that does not


def _check_fit(words: Vocabulary, series: ManySeries, chosen: np.ndarray, settings: Settings) -> None:
    profile = settings.profile
    if words.time_unit not in (None, series.unit) and any(key.startswith(("slope", "duration")) for key in words):
        series.refuse(
            chosen,
            lambda name: (
                f"the vocabulary measures time in {words.time_unit}, but {name!r} in {series.unit}; "
                "remove its slopes and durations"
            ),
        )
    scatter = any(key.startswith("variability") for key in words)
    if scatter and settings.variability is not None and words.variability not in (None, settings.variability):
        raise InputError(f"the vocabulary's variability is the {words.variability}, not the {settings.variability}")
    if words.fixes_transform and words.log_offset is not None:
        series.refuse(
            chosen & (np.isnan(series.log_offsets) | (not profile.context)),
            lambda _: "the vocabulary is for a log scale, which max_error and the paper profile's labels do not use",
        )
    if profile.eight_bits and any(len(words[key]) != 3 for key in profile.attributes if key in words):
        raise InputError("the paper profile's vocabulary must give duration and variability three labels each")
