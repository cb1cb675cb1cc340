"""`em.summarize`."""

from typing import Any

import pandas as pd

from evomine.base.devices import device_name, using
from evomine.base.errors import check_choice, check_integer, check_profile, check_seed
from evomine.base.progress import progress_bar
from evomine.data.options import SeriesOptions, given
from evomine.display.result import Run
from evomine.summaries.result import Described, Summaries
from evomine.summaries.search import MEASURES, find_sentences
from evomine.summaries.vocabulary import Vocabulary, check_vocabulary, fit_vocabulary
from evomine.trends.table import series_to_segment, trend_starts, trend_table

_COLUMNS = {"series": str, "text": str} | dict.fromkeys(MEASURES, float) | {"front": int}
_COLUMNS |= dict.fromkeys(["quantifier", "qualifier", "summariser"], str)


def summarize(
    data: Any,
    *,
    profile: str = "default",
    search: str = "auto",
    vocabulary: Vocabulary | None = None,
    seed: int = 0,
    max_error: float | None = None,
    population: int = 15,
    generations: int = 100,
    device: str = "auto",
    progress: bool = False,
    **options: Any,
) -> Summaries:
    """Describe the trends of each series in `data`, an array, a pandas object or a file, in sentences.

    `search` is "nsga2" (the same as "auto"), "ga" or "exhaustive". `vocabulary` reuses the labels of an earlier
    result, from its `vocabularies`. `max_error` is that of `segment`. Other options: columns, time, id, start,
    end, resample, transform, and those of `read_table`.
    """
    search = check_choice("search", search, ("auto", "nsga2", "ga", "exhaustive")).replace("auto", "nsga2")
    budget = check_integer("population", population, 2), check_integer("generations", generations, 1)
    reading, seed = SeriesOptions(**options), check_seed(seed)
    settings: dict[str, Any] = {
        "profile": check_profile(profile),
        "search": search,
        "max_error": max_error,
        "population": population,
    }
    settings |= {"generations": generations, "vocabulary": vocabulary and check_vocabulary(vocabulary)} | given(reading)
    described, segments, tables, histories, evaluations = [], [], [], [], 0
    with using(device):
        everything = series_to_segment(data, max_error, reading)
        with progress_bar("Summarising", len(everything), show=progress) as advance:
            for series in everything:
                starts = trend_starts(series, max_error)
                segments.append(trends := trend_table(series, starts))
                described.append(Described(series, starts, labels := vocabulary or fit_vocabulary(trends)))
                if labels is not None:
                    found = find_sentences(trends, labels, search, *budget, seed, progress and len(everything) == 1)
                    tables.append(found.sentences.assign(series=series.name))
                    histories.append(found.history.assign(series=series.name))
                    evaluations += found.evaluations
                advance(1)
        run = Run(seed, device_name(), settings, evaluations)
    table = _stacked(tables).reindex(columns=list(_COLUMNS)).astype(_COLUMNS)
    return Summaries(table, _stacked(segments), _stacked(histories), run, described)


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
