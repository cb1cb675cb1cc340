"""The table that rules are mined from, when it is not simply a file's rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from evomine.data.blocks.periods import in_period
from evomine.data.layout.panel import Panel
from evomine.data.layout.time_parts import is_time_name
from evomine.data.options import Decisions, Reading, SeriesOptions, among
from evomine.data.reading import as_panel, as_table
from evomine.data.typed.table import Table, is_date
from evomine.rules.mine import mine_rules
from evomine.rules.result import Rules
from evomine.rules.series import side_by_side
from evomine.rules.settings import MOST_COLUMNS

_DERIVED = ("trends", "lags", "calendar")
_AS_SERIES = (*_DERIVED, "resample", "columns", "id", "transform", "layout")
_PERIOD = ("time", "start", "end")


def on_prepared(use: Callable[..., Rules], data: Any, **options: Any) -> Rules:
    """Call `mine_rules` or `Rules.apply` on the table that any options of `series_table` make of `data`."""
    shaping = {name: options.pop(name) for name in _AS_SERIES if name in options}
    period = {name: options.pop(name) for name in _PERIOD if name in options}
    if shaping.get("id") in ("none", ["none"]) and len(shaping) == 1:
        shaping = {}
        if use is mine_rules:
            options["id"] = "none"
    elif list(shaping) == ["id"] and use is mine_rules and not period:
        reading = Reading(**among(options, Reading))
        data = as_table(data, reading)
        if not any(is_date(column) or is_time_name(name) for name, column in data.frame.items()):
            # With no times to line series up by, an id names each row's subject.
            options["id"] = shaping.pop("id")
    if shaping:
        chosen = SeriesOptions(**among(options | shaping | period, SeriesOptions))
        derived = {name: shaping[name] for name in _DERIVED if name in shaping}
        most = MOST_COLUMNS + len(options.get("exclude") or ())
        data = Table(side_by_side(data, chosen, **derived, most_columns=most), Decisions())
    elif period:
        data = _in_period(data, SeriesOptions(**period, **among(options, Reading), layout="columns"))
    rules = use(data, **options)
    made = (
        {"prepared": {"transform": "auto"} | shaping} if shaping else {}
    )  # so that saved rules can be counted on a table made the same way
    return replace(rules, run=replace(rules.run, settings={**rules.run.settings, **made, **period}))


def _in_period(data: Any, options: SeriesOptions) -> Panel:
    panel = as_panel(data, options)
    rows = np.flatnonzero(in_period(panel.clock, options))
    return panel.take(rows[panel.clock.index[rows].argsort(kind="stable")])
