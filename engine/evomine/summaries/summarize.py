"""`em.summarize`."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from evomine.base.blocks import engine_for
from evomine.base.devices import check_device
from evomine.base.errors import check_choice, check_integer, check_number, check_profile, check_seed, notify
from evomine.base.progress import progress_bar
from evomine.data.options import SeriesOptions, given, listed
from evomine.data.series import many_series
from evomine.display.result import Run
from evomine.summaries.describe import core_seconds, describe
from evomine.summaries.language.vocabulary_file import Vocabularies, as_document, as_vocabularies
from evomine.summaries.prepare.subjects import NO_WORDS, Subjects
from evomine.summaries.result import Summaries
from evomine.summaries.settings import PROFILES, SEARCHES, WEIGHTINGS, Settings
from evomine.trends.attributes import VARIABILITIES
from evomine.trends.segmentation import METHODS
from evomine.trends.table import for_max_error
from evomine_kernels.fuzzy import T_NORMS

UNNAMED_NOTICE = "the vocabulary has no words for {}, so theirs are fitted"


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
    columns: Sequence[Hashable] | Hashable | None = None,
    time: Sequence[Hashable] | Hashable | None = None,
    id: Sequence[Hashable] | Hashable | None = None,
    layout: str = "auto",
    start: Any = None,
    end: Any = None,
    resample: str | float | None = None,
    transform: str = "auto",
    **reading: Any,
) -> Summaries:
    """Say in a few sentences what each series does.

    Args:
        data: An array, a pandas object or a file: one series, a column for each, or a long table with ids.
        profile: "default", or "paper" for the published method.
        search: "exhaustive", "ga" or "nsga2". "auto" is the first, or the last under the paper profile.
        vocabulary: Fixes the labels: a .toml or .json file, a mapping, or an earlier result's `vocabularies` or one
            of them. What it leaves out is fitted.
        seed: Of a search.
        count: The most sentences for each series.
        method: How to segment: "bottom_up", "top_down", "sliding_window" or "sklansky_gonzalez".
        max_error: The most residual sum of squares in a trend, in the data's units. By default it follows the noise.
        variability: "iqr", "range", "variance" or "std". By default the vocabulary's, or else "iqr".
        t_norm: The "and": "min", "product" or "lukasiewicz".
        weighting: Whether sentences about trends "count" them or weigh them by "duration". "auto" tries both.
        population: The candidates in each generation of a search.
        generations: How long a search runs.
        device: "cpu", "gpu", or "auto" for a GPU only where the work repays starting it.
        progress: Whether to show a bar on standard error while work is long.
        columns: The columns, ids or series to describe. By default all.
        time: The time column or the columns of its parts, if they are not found, or "none".
        id: The columns that tell series apart, if they are not found, or "none".
        layout: A series in each of the "columns" or "rows", or one "folded" into a row for each day or year.
        start: The first date, or row.
        end: The last date, or the row to stop before.
        resample: A period to average over, such as "1h", or so many time units or rows.
        transform: "log", "diff" or "none". "auto" takes a running total's rate, and a log scale for a strong skew.
        **reading: The options of `read_table`.

    Returns:
        The sentences, with their trends, labels, evidence and plots.

    >>> summarize([3, 1, 4, 1, 5]).findings()
    ['series: No sentence stands out from what chance would give.']
    """
    chosen = {"profile": profile, "search": search, "count": count, "method": method, "max_error": max_error}
    chosen |= {"variability": variability, "t_norm": t_norm, "weighting": weighting, "population": population}
    chosen |= {"generations": generations}
    settings = checked_settings(**chosen)  # type: ignore[arg-type]
    seed = check_seed(seed)
    check_device(device)
    asked = SeriesOptions(
        columns=columns,
        time=time,
        id=id,
        layout=layout,
        start=start,
        end=end,
        resample=resample,
        transform=transform,
        **reading,
    )
    options = for_max_error(asked, max_error)
    words = checked_vocabularies(vocabulary)
    series = many_series(data, options, with_states=settings.profile.context)
    one_job = np.zeros(len(series), int)
    subjects = Subjects.of(series, settings, words, options.transform, np.full(len(series), seed, np.uint32), one_job)
    with (
        engine_for(device, core_seconds(settings, len(series), len(series.values))) as engine,
        progress_bar("Summarising", len(series), show=progress) as advance,
    ):
        description = describe(subjects, engine, options.transform, advance)
    description.remarks.tell(series.names)
    if subjects.unnamed.any():
        notify(UNNAMED_NOTICE.format(listed(series.names[subjects.unnamed])))
    recorded = chosen | {"vocabulary": as_document(words) if words else None} | given(asked)
    return Summaries(Run(seed, engine.device, recorded, int(description.evaluations.sum())), description)


def checked_settings(
    *,
    profile: str = "default",
    search: str = "auto",
    count: int = 10,
    method: str = "bottom_up",
    max_error: float | None = None,
    variability: str | None = None,
    t_norm: str = "min",
    weighting: str = "auto",
    population: int | None = None,
    generations: int | None = None,
) -> Settings:
    """From the arguments of `summarize`."""
    recipe = PROFILES[check_profile(profile)]
    if check_choice("weighting", weighting, WEIGHTINGS) != "auto":
        recipe = recipe._replace(weightings=(weighting,))
    if check_choice("search", search, SEARCHES) == "auto":
        search = "nsga2" if recipe.eight_bits else "exhaustive"
    return Settings(
        recipe,
        check_integer("count", count, 1),
        check_choice("method", method, METHODS),
        None if max_error is None else check_number("max_error", max_error, 0),
        None if variability is None else check_choice("variability", variability, VARIABILITIES),
        check_choice("t_norm", t_norm, T_NORMS),
        search,
        None if population is None else check_integer("population", population, 2),
        None if generations is None else check_integer("generations", generations, 1),
    )


def checked_vocabularies(vocabulary: Any) -> Vocabularies:
    return NO_WORDS if vocabulary is None else as_vocabularies(vocabulary)
