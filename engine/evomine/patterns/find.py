"""`em.find_patterns`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evomine.base.blocks import engine_for
from evomine.base.devices import check_device
from evomine.base.errors import check_seed
from evomine.base.progress import progress_bar
from evomine.data.options import SeriesOptions, given
from evomine.data.series import all_series
from evomine.display.result import Run
from evomine.patterns.mining import core_seconds, mine
from evomine.patterns.prepare.grid import Grid
from evomine.patterns.prepare.recordings import Recordings
from evomine.patterns.result import Patterns
from evomine.patterns.settings import checked_settings
from evomine.patterns.tabulate import Tables


def find_patterns(
    series: Any,
    *,
    min_length: int | None = None,
    max_length: int | None = None,
    count: int | None = None,
    profile: str = "default",
    seed: int = 0,
    threshold: float | None = None,
    min_members: int = 3,
    normalize: str = "offset",
    smoothing: int | None = None,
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
) -> Patterns:
    """Find the shapes that recur, stretched or squeezed, in one series.

    Args:
        series: An array, a pandas object or a file. The columns of an array or an all-numeric DataFrame are channels.
        min_length: The shortest pattern, in samples. By default 16, or less for a steady cycle.
        max_length: The longest. By default a fifth of the series, or a quarter for a steady cycle.
        count: How many patterns to find. Where nothing beats chance, it lists the best candidates, marked as such.
        profile: "default", or "paper" for the published method.
        seed: Of the surrogates, or of the paper profile's templates.
        threshold: The similarity at which episodes join, from 0 to 1. By default it is estimated.
        min_members: The fewest occurrences that make a pattern.
        normalize: "offset": a shape's amplitude matters and its level does not. "z": neither does. "none": both do.
        smoothing: First average over this many samples.
        device: "cpu", "gpu", or "auto" for a GPU only where the work repays starting it.
        progress: Whether to show a bar on standard error while work is long.
        columns: The column or id to mine, or several as the channels of one series.
        time: The time column or the columns of its parts, if they are not found, or "none".
        id: The columns that tell series apart, if they are not found, or "none".
        layout: A series in each of the "columns" or "rows", or one "folded" into a row for each day or year.
        start: The first date, or row.
        end: The last date, or the row to stop before.
        resample: A period to average over, such as "1h", or so many time units or rows.
        transform: "log", "diff" or "none". "auto" takes a running total's rate, and a log scale for a strong skew.
        **reading: The options of `read_table`.

    Returns:
        The patterns, with their occurrences, representatives, discords and plots.

    >>> find_patterns([0, 1, 3, 7, 4, 2, 1, 0] * 12).findings()
    ['series: 1 pattern covering 100% of 96 samples.', 'Pattern 0 is about 8 samples long, 12 times, covering 100%.']
    """
    settings = checked_settings(
        profile=profile,
        count=count,
        threshold=threshold,
        min_members=min_members,
        min_length=min_length,
        max_length=max_length,
        normalize=normalize,
        smoothing=smoothing,
    )
    seed = check_seed(seed)
    check_device(device)
    options = SeriesOptions(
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
    channels = Recordings.alone(all_series(series, options), options, series).series
    grid = Grid.of(channels, np.arange(len(channels))[None])
    with (
        engine_for(device, core_seconds(settings, len(channels.values))) as engine,
        progress_bar("Finding patterns", 1, show=progress) as advance,
    ):
        mined = mine(grid, np.array([seed]), settings, engine, advance)
        thresholds = mined.thresholds(settings)
        tables = Tables(grid, mined.catalogue(thresholds, settings, engine))
    shortest, longest = mined.lengths[0].tolist()
    recorded = replace(settings, threshold=float(thresholds[0]), min_length=shortest, max_length=longest)
    run = Run(seed, engine.device, vars(recorded) | given(options), int(mined.evaluations[0]))
    return Patterns.of_search(mined, tables, run, settings)
