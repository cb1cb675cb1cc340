"""The table that rules are mined from, when it is not simply a file's rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evomine.data.options import Reading, SeriesOptions, among
from evomine.data.periods import in_period
from evomine.data.tables import as_table
from evomine.data.timeline import split_time
from evomine.rules.result import Rules
from evomine.rules.series import series_table

_AS_SERIES = ("trends", "lags", "calendar", "resample", "columns", "id", "transform")
_PERIOD = ("time", "start", "end")


def on_prepared(use: Callable[..., Rules], data: Any, **options: Any) -> Rules:
    """Call `mine_rules` or `Rules.apply` on the table that any options of `series_table` make of `data`."""
    shaping, period = (
        {name: options.pop(name) for name in group if name in options} for group in (_AS_SERIES, _PERIOD)
    )
    reading = among(options, Reading)
    if shaping.get("id") in ("none", ["none"]) and len(shaping) == 1:
        shaping = {}
    if shaping:
        data = series_table(data, **shaping, **period, **reading)
    elif period:
        data = _in_period(data, SeriesOptions(**period, **reading))
    rules = use(data, **options)
    made = {"prepared": shaping} if shaping else {}  # so that saved rules can be counted on a table made the same way
    return replace(rules, run=replace(rules.run, settings={**rules.run.settings, **made, **period}))


def _in_period(data: Any, options: SeriesOptions) -> pd.DataFrame:
    table = as_table(data, options)
    times = split_time(table, options)[1]
    times = pd.RangeIndex(len(table)) if times is None else times
    rows = np.flatnonzero(in_period(times, options))
    return table.iloc[rows[times[rows].argsort(kind="stable")]]
