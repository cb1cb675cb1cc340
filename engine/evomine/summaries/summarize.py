"""`em.summarize`."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from evomine.base.devices import device_name, using
from evomine.base.errors import InputError, check_choice, check_integer, check_profile, check_seed, notify
from evomine.base.progress import progress_bar
from evomine.data.long_series import LongSeries
from evomine.data.options import SeriesOptions, given
from evomine.data.tables import as_table, listed
from evomine.display.result import Run
from evomine.summaries.description import Description, describe
from evomine.summaries.digest import Digest
from evomine.summaries.neighbours import Neighbourhood, column_and_id
from evomine.summaries.profiles import PROFILES, WEIGHTINGS, Profile
from evomine.summaries.result import Summaries
from evomine.summaries.search import SEARCHES, Search
from evomine.summaries.subject import Subject, on_scale_of, prepare
from evomine.summaries.vocabulary import Vocabulary
from evomine.summaries.vocabulary_file import Vocabularies, as_document, as_vocabularies
from evomine.summaries.wording import short_name
from evomine.trends.attributes import VARIABILITIES
from evomine.trends.table import METHODS, series_to_segment
from evomine_kernels.fuzzy import T_NORMS

_NO_WORDS = Vocabulary({})
_SERIES_KEPT_IN_FULL = 16


def summarize(
    data: Any,
    *,
    profile: str = "default",
    search: str = "auto",
    vocabulary: Any = None,
    seed: int = 0,
    count: int = 10,
    method: str = "bottom_up",
    max_error: float | None = None,
    variability: str | None = None,
    t_norm: str = "min",
    weighting: str = "auto",
    population: int | None = None,
    generations: int | None = None,
    device: str = "auto",
    progress: bool = False,
    **options: Any,
) -> Summaries:
    """Say in at most `count` sentences what each series in `data`, an array, a pandas object or a file, does.

    `search` is "exhaustive", "ga", "nsga2", or "auto" for the cheaper of the first and the last. `vocabulary` fixes
    the labels: a .toml or .json file, a mapping, or an earlier result's `vocabularies` or one of them. `method`,
    `max_error` and `variability` are those of `segment`. `t_norm` is "min", "product" or "lukasiewicz". `weighting`
    has sentences about trends "count" them or weigh them by "duration". Other options: columns, time, id, start, end,
    resample, transform, and those of `read_table`.
    """
    chosen = replace(
        PROFILES[check_profile(profile)],
        method=check_choice("method", method, METHODS),
        t_norm=check_choice("t_norm", t_norm, T_NORMS),
    )
    if check_choice("weighting", weighting, WEIGHTINGS) != "auto":
        chosen = replace(chosen, weightings=(weighting,))
    if variability is not None:
        check_choice("variability", variability, VARIABILITIES)
    plan = Search(
        check_choice("search", search, SEARCHES),
        None if population is None else check_integer("population", population, 2),
        None if generations is None else check_integer("generations", generations, 1),
        check_seed(seed),
        progress,
    )
    count, reading = check_integer("count", count, 1), SeriesOptions(**options)
    words = _NO_WORDS if vocabulary is None else as_vocabularies(vocabulary)
    settings = {"profile": profile, "search": search, "count": count, "method": method, "max_error": max_error}
    settings |= {"variability": variability, "t_norm": t_norm, "weighting": weighting, "population": population}
    settings |= {"generations": generations, "vocabulary": as_document(words) if words else None} | given(reading)
    with using(device):
        frame = as_table(data, reading)
        subjects = _subjects(frame, reading, chosen, max_error, variability, words)
        neighbourhood = Neighbourhood(frame, subjects) if chosen.context else None
        plan, digests = plan._replace(progress=progress and len(subjects) == 1), list[Digest]()
        with progress_bar("Summarising", len(subjects), show=progress) as advance:
            for subject in subjects:
                work = partial(_describe_on, device, subject, neighbourhood, plan, count)
                digests.append(Digest.of(work, keep=len(digests) < _SERIES_KEPT_IN_FULL))
                advance(1)
        evaluations = sum(one.evaluations for one in digests)
        return Summaries(Run(plan.seed, device_name(), settings, evaluations), digests, count)


def _describe_on(device: str, *arguments: Any) -> Description:
    with using(device):
        return describe(*arguments)


def _subjects(
    frame: pd.DataFrame,
    reading: SeriesOptions,
    profile: Profile,
    max_error: float | None,
    variability: str | None,
    words: Vocabularies,
) -> list[Subject]:
    words_set_scale = bool(words) and profile.context and max_error is None
    everything = series_to_segment(frame, max_error, replace(reading, transform="none") if words_set_scale else reading)
    columns = {str(name) for name in frame.columns}
    names = {series.name: column_and_id(series.name, columns)[0] for series in everything}
    uses = Counter(map(short_name, set(names.values())))
    subjects = []
    for series, own in zip(everything, _words_for(everything, names, words), strict=True):
        if words_set_scale:
            series = on_scale_of(own, series, reading.transform)
        _check_fit(own, series, profile, variability)
        name, measure = names[series.name], variability or own.variability or profile.variability
        word = short_name(name) if uses[short_name(name)] == 1 else name
        subjects.append(prepare(series, word, replace(profile, variability=measure), max_error, own))
    return subjects


def _words_for(everything: list[LongSeries], columns: dict[str, str], words: Vocabularies) -> list[Vocabulary]:
    if isinstance(words, Vocabulary):
        return [words] * len(everything)
    found = [words.get(series.name, words.get(columns[series.name], _NO_WORDS)) for series in everything]
    unnamed = [series.name for series, own in zip(everything, found, strict=True) if own is _NO_WORDS]
    if len(unnamed) == len(everything):
        raise InputError(f"the vocabulary has words for {listed(words)}, but the series are {listed(unnamed)}")
    if unnamed:
        notify(f"the vocabulary has no words for {listed(unnamed)}, so theirs are fitted")
    return found


def _check_fit(words: Vocabulary, series: LongSeries, profile: Profile, variability: str | None) -> None:
    if words.time_unit not in (None, series.unit) and any(key.startswith(("slope", "duration")) for key in words):
        raise InputError(
            f"the vocabulary measures time in {words.time_unit}, but {series.name!r} in {series.unit}; "
            "remove its slopes and durations"
        )
    scatter = any(key.startswith("variability") for key in words)
    if scatter and variability is not None and words.variability not in (None, variability):
        raise InputError(f"the vocabulary's variability is the {words.variability}, not the {variability}")
    if words.fixes_transform and words.log_offset is not None and (series.log_offset is None or not profile.context):
        raise InputError("the vocabulary is for a log scale, which max_error and the paper profile's labels do not use")
    if profile.eight_bits and any(len(words[key]) != 3 for key in profile.attributes if key in words):
        raise InputError("the paper profile's vocabulary must give duration and variability three labels each")
