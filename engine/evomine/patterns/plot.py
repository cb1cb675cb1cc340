"""Patterns on their series and over their members, and how the search came to them."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evomine.data.blocks.collection import as_collection, stretched
from evomine.display.escaping import plot_text
from evomine.display.plots import COLOURS, GREY, add_panel, new_figure, stacked_axes
from evomine.distance.paths import paths_from
from evomine.patterns.catalogue import Catalogue, Pattern
from evomine.patterns.comparison import AVERAGE_POINTS, AVERAGE_RADIUS
from evomine.patterns.grid import Spans
from evomine_kernels.dtw.region import Region

_MOST_MEMBERS, _MOST_CHANNELS, _MOST_CUTS = 30, 3, 600


def plot_patterns(catalogue: Catalogue, patterns: list[Pattern], discords: Spans) -> Figure:
    shown, channels = patterns[: len(COLOURS)], catalogue.channels[:_MOST_CHANNELS]
    rows = len(channels) * (2 if shown else 1)
    figure = new_figure(0.6 + rows * (2.6 if len(channels) == 1 else 1.7))
    slots = figure.add_gridspec(rows, max(3, len(shown)))
    aligned = [_aligned(catalogue, pattern) for pattern in shown]
    for row, series in enumerate(channels):
        whole = _series_panel(add_panel(figure, slots[row, :]), catalogue, row)
        for index, pattern in enumerate(shown):
            spans = catalogue.grid.samples_at(pattern.spans, series)
            # One line for all the occurrences, with the pen lifted between them.
            samples = np.concatenate([np.append(np.arange(first, stop), stop - 1) for first, stop in spans])
            values = series.values[samples]
            values[np.cumsum(np.diff(spans)[:, 0] + 1) - 1] = np.nan
            whole.plot(series.times[samples], values, color=COLOURS[index], linewidth=0.7)
            panel = add_panel(figure, slots[len(channels) + row, index])
            shape = pattern.representative.reshape(len(pattern.representative), -1)[:, row]
            panel.plot(np.linspace(0, len(shape) - 1, AVERAGE_POINTS), aligned[index][row], color=GREY, linewidth=0.4)
            panel.plot(shape, color=COLOURS[index], linewidth=1.8)
            if not row:
                panel.set_title(f"pattern {index} (×{len(spans):,})", fontsize="medium")
        for index, (first, stop) in enumerate(catalogue.grid.samples_at(discords, series)):
            label = None if index or row else "least like any pattern"
            whole.axvspan(series.times[first], series.times[stop - 1], color="black", alpha=0.15, lw=0, label=label)
        if len(discords) and not row:
            whole.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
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


def plot_votes(catalogue: Catalogue) -> Figure:
    """A row for each iteration: its votes as bars, and under them its cuts as dots."""
    iterations, series = catalogue.episodes.iterations, catalogue.channels[0]
    figure = new_figure(3 + 0.35 * min(12, max(2, len(iterations))))
    slots = figure.add_gridspec(2, height_ratios=[2, 0.35 * min(12, max(2, len(iterations)))])
    whole, panel = _series_panel(add_panel(figure, slots[0]), catalogue, 0), add_panel(figure, slots[1])
    panel.sharex(whole)

    def times(cells: np.ndarray) -> pd.Index:
        return series.times[np.minimum(catalogue.grid.samples_at(cells, series), len(series.times) - 1)]

    for row, done in enumerate(iterations):
        bins = np.flatnonzero(done.votes)
        places = times(((bins + 0.5) / len(done.votes) * len(catalogue.grid)).astype(int))
        heights = 0.7 * done.votes[bins] / done.votes.max(initial=1)
        panel.vlines(places, row, row + heights, color=COLOURS[0], linewidth=0.7, label=None if row else "votes")
        style = {"markersize": 3 if len(done.cuts) < _MOST_CUTS else 1, "label": None if row else "cuts"}
        panel.plot(times(done.cuts), np.full(len(done.cuts), row - 0.1), ".", color=COLOURS[1], **style)
    panel.set(ylabel="iteration", ylim=(-0.3, max(1, len(iterations)) - 0.2))
    panel.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if iterations:
        panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    return figure


def _series_panel(panel: Any, catalogue: Catalogue, channel: int) -> Any:
    series = catalogue.channels[channel]
    panel.plot(*series.broken_at(series.run_edges[1:-1], series.values), color=GREY, linewidth=0.5)
    panel.set_title(plot_text(series.name), loc="left")
    if series.log_offset == 0:
        panel.set_yscale("log")
    return panel


def _aligned(catalogue: Catalogue, pattern: Pattern) -> np.ndarray:
    """For each channel, some members warped onto the representative and moved to its level, one in each column."""
    spans = pattern.spans[:: -(-len(pattern.spans) // _MOST_MEMBERS)]
    average = stretched(pattern.shape.grid.values, AVERAGE_POINTS)
    members = catalogue.members_in_phase(pattern, spans, average)
    sums, counts = np.zeros(members.shape), np.zeros((*members.shape[:2], 1))
    collection = as_collection(members, "members", channels_first=False)
    for owners, path in paths_from(average, collection, Region(AVERAGE_RADIUS)):  # type: ignore[arg-type]
        np.add.at(sums, (owners, path[:, 0]), members[owners, path[:, 1]])
        np.add.at(counts, (owners, path[:, 0]), 1)
    return catalogue.in_user_units(sums / counts - average.mean(axis=0), pattern.spans).transpose(2, 1, 0)
