"""Patterns on their series and over their members, and how the search came to them."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float64
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evomine.base.blocks import host_engine, ranges, rows_of
from evomine.data.blocks.long_series import LongSeries
from evomine.display.escaping import plot_text
from evomine.display.plots import COLOURS, GREY, add_panel, new_figure, stacked_axes
from evomine.patterns.episodes import REMAINDER, Iteration, Spans
from evomine.patterns.grouping.representatives import offsets_onto, warped
from evomine.patterns.prepare.grid import Grid
from evomine.patterns.prepare.shapes import CORE, POINTS, sizes_of
from evomine.patterns.tabulate import Tables, in_user_units, samples_of

_MOST_MEMBERS = 30
_MOST_CHANNELS = 3
_MOST_CUTS = 600  # that are drawn large


def plot_patterns(tables: Tables, discords: Spans, most_discords: int, normalize: str) -> Figure:
    """Of one recording. Patterns that overlap the leading one's are bars under the series."""
    kinds, occurrences = tables.catalogue
    shown = range(min(len(kinds.row), len(COLOURS)))
    channels = [tables.grid.series[channel] for channel in tables.grid.members[0, :_MOST_CHANNELS]]
    rows = len(channels) * (2 if shown else 1)
    figure = new_figure(0.6 + rows * (2.6 if len(channels) == 1 else 1.7))
    slots = figure.add_gridspec(rows, max(3, len(shown)))
    aligned = [_aligned(tables, pattern, normalize) for pattern in shown]
    for row, series in enumerate(channels):
        whole = _series_panel(add_panel(figure, slots[row, :]), series)
        for pattern in shown:
            first, stop = tables.samples[:, occurrences.pattern == pattern]
            _mark(whole, series, first, stop, COLOURS[pattern], abs(kinds.layer[pattern] - kinds.layer[0]))
            panel = add_panel(figure, slots[len(channels) + row, pattern])
            shape = tables.representatives[pattern].reshape(tables.lengths[pattern], -1)[:, row]
            places = (np.arange(POINTS) + 0.5) * len(shape) / POINTS - 0.5
            panel.plot(places, aligned[pattern][..., row].T, color=GREY, linewidth=0.4)
            panel.plot(shape, color=COLOURS[pattern], linewidth=1.8)
            if not row:
                noun = "pattern" if kinds.is_listed[pattern] else "candidate"
                panel.set_title(f"{noun} {pattern} (×{len(first):,})", fontsize="medium")
        for index, (first, stop) in enumerate(samples_of(tables.grid, discords).T[:most_discords]):
            label = None if index or row else "least like any pattern"
            whole.axvspan(series.times[first], series.times[stop - 1], color="black", alpha=0.15, lw=0, label=label)
        if len(discords.row) and not row:
            whole.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
    return figure


def plot_representatives(table: pd.DataFrame, channels: list[str]) -> Figure:
    """Of saved patterns, whose series is not at hand."""
    figure, panels = stacked_axes(min(len(channels), _MOST_CHANNELS), row_height=2.6)
    for channel, panel in enumerate(panels):
        for colour, row in zip(COLOURS, table.itertuples(), strict=False):
            shape = np.reshape(row.representative, (len(row.representative), -1))[:, channel]
            panel.plot(shape, color=colour, label=f"pattern {row.pattern}")
        panel.set_title(plot_text(channels[channel]), loc="left")
    if len(table):
        panels[0].legend(frameon=False)
    return figure


def plot_thresholds(counts: pd.DataFrame, threshold: float, min_members: int) -> Figure:
    figure, (panel,) = stacked_axes(1, row_height=3)
    names = {"clusters": "all", "multi_member": "with 2 or more members", "patterns": f"with {min_members} or more"}
    for colour, (column, name) in zip(COLOURS, names.items(), strict=False):
        panel.plot(counts["threshold"], counts[column], color=colour, drawstyle="steps-mid", label=name)
    panel.axvline(threshold, color=GREY, linestyle="--", label=f"threshold {threshold:.3g}")
    changing = counts["threshold"][counts["clusters"] > counts["clusters"].iloc[1]]
    panel.set(xlabel="similarity threshold", ylabel="clusters", xlim=(max(0, min([threshold, *changing]) - 0.05), 1))
    panel.set_yscale("symlog", linthresh=10)
    panel.set_ylim(bottom=0)
    panel.yaxis.set_major_formatter("{x:,.0f}")
    panel.legend(frameon=False)
    return figure


def plot_votes(grid: Grid, iterations: list[Iteration]) -> Figure:
    """A row for each iteration: its votes as bars, and under them its cuts as dots."""
    series = grid.series[0]
    figure = new_figure(3 + 0.35 * min(12, max(2, len(iterations))))
    slots = figure.add_gridspec(2, height_ratios=[2, 0.35 * min(12, max(2, len(iterations)))])
    whole = _series_panel(add_panel(figure, slots[0]), series)
    panel = add_panel(figure, slots[1])
    panel.sharex(whole)

    def times(cells: np.ndarray) -> pd.Index:
        return series.times[np.minimum(grid.samples[0, cells], len(series.times) - 1)]

    for row, done in enumerate(iterations):
        bins = np.flatnonzero(done.votes)
        places = times(((bins + 0.5) / len(done.votes) * grid.cells.size[0, 0]).astype(int))
        heights = 0.7 * done.votes[bins] / done.votes.max(initial=1)
        panel.vlines(places, row, row + heights, color=COLOURS[0], linewidth=0.7, label=None if row else "votes")
        style = {"markersize": 3 if len(done.cuts) < _MOST_CUTS else 1, "label": None if row else "cuts"}
        panel.plot(times(done.cuts), np.full(len(done.cuts), row - 0.1), ".", color=COLOURS[1], **style)
    panel.set(ylabel="iteration", ylim=(-0.3, max(1, len(iterations)) - 0.2))
    panel.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if iterations:
        panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    return figure


def _series_panel(panel: Any, series: LongSeries) -> Any:
    panel.plot(*series.broken_at(series.run_edges[1:-1], series.values), color=GREY, linewidth=0.5)
    panel.set_title(plot_text(series.name), loc="left")
    if series.log_offset == 0:
        panel.set_yscale("log")
    return panel


def _mark(panel: Any, series: LongSeries, first: np.ndarray, stop: np.ndarray, colour: str, bar: int) -> None:
    """Colours those stretches of the series or, with a `bar` number, underlines them."""
    if bar:
        level = np.full(len(first), 0.025 * bar)
        ends = (series.times[first], series.times[stop - 1])
        panel.hlines(level, *ends, color=colour, linewidth=3, transform=panel.get_xaxis_transform())
        return
    # One line for all the occurrences, with the pen lifted between them.
    samples = np.minimum(ranges(first, stop - first + 1), len(series.values) - 1)
    values = series.values[samples]
    values[np.cumsum(stop - first + 1) - 1] = np.nan
    panel.plot(series.times[samples], values, color=colour, linewidth=0.7)


def _aligned(tables: Tables, pattern: int, normalize: str) -> Float64[np.ndarray, "members points channels"]:
    """Some members, warped onto the representative and moved to its level."""
    kinds, occurrences = tables.catalogue
    members = np.flatnonzero(occurrences.pattern == pattern)
    values = occurrences.shapes.values[members[:: len(members) // _MOST_MEMBERS + 1]]
    target = rows_of(kinds.shapes, np.full(len(values), pattern))
    if normalize == "z":
        values = values * (sizes_of(target.values) / sizes_of(values))[:, None, None]
    if kinds.layer[pattern] >= REMAINDER and len(values):
        values = warped(values, offsets_onto(values, target.values, host_engine()))
    return in_user_units(tables.grid, np.zeros(1, int), values[..., CORE].mT + target.level[:, None])
