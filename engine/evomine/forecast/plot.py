"""A forecast over the continuations that it came from, and a backtest by step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.figure import Figure

from evomine.data.blocks.long_series import LongSeries
from evomine.display.escaping import plot_text
from evomine.display.plots import COLOURS, GREY, stacked_axes

_EPISODES_SHOWN = 3
_MOST_HORIZONS_SHOWN = 20  # before the present episode, so that the forecast stays large enough to see
_LOG_RATIO = 30  # of the highest to the lowest value in sight, above which a log axis shows more than a plain one
_MOST_MARKERS = 30
_LONGEST_TITLE = 40  # characters that fit beside the legend; a longer title goes above it


def plot_forecast(recent: LongSeries, table: pd.DataFrame, futures: np.ndarray, settings: Mapping[str, Any]) -> Figure:
    figure, (panel,) = stacked_axes(1, row_height=3.2)
    length = settings["length"]
    shown = min(_EPISODES_SHOWN * max(length, len(table)), length + _MOST_HORIZONS_SHOWN * len(table))
    first = max(len(recent.values) - shown, recent.run_edges[-2])
    now = recent.values[-1]
    later = table["time"] if "time" in table else recent.times[-1] + table["step"]
    ahead = recent.times[-1:].append(pd.Index(later))
    value, low, high = (np.append(now, table[name]) for name in ("value", "low", "high"))
    panel.plot(recent.times[first:], recent.values[first:], color="black", linewidth=1.2, label="observed")
    panel.fill_between(ahead, low, high, color=COLOURS[0], alpha=0.2, lw=0, label=f"{settings['coverage']:.0%} range")
    lines = panel.plot(ahead, np.insert(futures, 0, now, axis=1).T, color=GREY, linewidth=0.4)
    lines[0].set_label("what followed each case")
    panel.plot(ahead, value, color=COLOURS[0], linewidth=2, label="forecast")

    in_sight = np.concatenate([recent.values[first:], low, high, futures.ravel()])
    if settings["scale"] == "log" and 0 < _LOG_RATIO * in_sight.min() < in_sight.max():
        panel.set_yscale("log")
        is_wide = in_sight.max() > 1e4 * in_sight.min()
        panel.yaxis.set_major_locator(ticker.LogLocator(subs=(1,) if is_wide else (1, 2, 5)))
        panel.yaxis.set_minor_formatter(ticker.NullFormatter())
    panel.yaxis.set_major_formatter(ticker.FuncFormatter(_plain_number))
    if isinstance(ahead, pd.DatetimeIndex):
        locator = dates.AutoDateLocator(tz=ahead.tz, minticks=4, maxticks=9)
        panel.xaxis.set_major_locator(locator)
        panel.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=ahead.tz))
    else:
        panel.xaxis.set_major_locator(ticker.MaxNLocator(steps=[1, 2, 5, 10], integer=ahead.dtype.kind == "i"))
        panel.ticklabel_format(axis="x", useOffset=False)
    _title_and_legend(panel, recent.name)
    return figure


def plot_backtest(name: str, table: pd.DataFrame, settings: Mapping[str, Any]) -> Figure:
    figure, (errors, coverage) = stacked_axes(2)
    marker = "o" if len(table) <= _MOST_MARKERS else None
    errors.plot(table["step"], table["error"], color=COLOURS[0], linewidth=2, marker=marker, label="forecast")
    errors.plot(table["step"], table["persistence_error"], color=COLOURS[1], marker=marker, label="the last value")
    if settings["season"] is not None:
        errors.plot(table["step"], table["seasonal_error"], color=COLOURS[2], marker=marker, label="last season's")
    errors.margins(y=0.15)
    errors.set(ylabel="mean absolute error", ylim=(0, None))
    errors.yaxis.set_major_formatter(ticker.FuncFormatter(_plain_number))
    _title_and_legend(errors, name)
    coverage.axhline(settings["coverage"], color=GREY, linestyle="--")
    coverage.plot(table["step"], table["coverage"], color=COLOURS[0], linewidth=2, marker=marker)
    coverage.set(xlabel="steps ahead", ylabel=f"inside the {settings['coverage']:.0%} range", ylim=(0, 1.05))
    coverage.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    for panel in (errors, coverage):
        panel.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def _plain_number(value: float, _: Any) -> str:
    return f"{value:,.10g}"


def _title_and_legend(panel: Any, name: str) -> None:
    panel.set_title(plot_text(name), loc="left", pad=20 if len(name) > _LONGEST_TITLE else None)
    panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0, fontsize="small")
