"""A series with its trends, the labels' shapes, and the Pareto front."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evomine.display.escaping import plot_text
from evomine.display.plots import GREY, add_panel, colour, new_figure, stacked_axes
from evomine.display.text import counted
from evomine.summaries.language.vocabulary import PERIODS, SCALES, memberships
from evomine.summaries.settings import DAY, HOUR, MEASURES
from evomine.summaries.tabulate.details import Subject
from evomine.summaries.tabulate.legend import slope_units, title
from evomine.summaries.tabulate.pareto import first_front

_MOST_PANELS = 12
_LEGIBLE_TRENDS = 1500


def draw_series(panel: Any, subject: Subject) -> None:
    series = subject.series
    panel.plot(*series.broken_at(series.run_edges[1:-1], series.values), color=GREY, linewidth=0.6)
    if series.log_offset == 0:
        panel.set_yscale("log")
    elif series.log_offset is not None:
        panel.set_yscale("symlog", linthresh=series.log_offset)


def plot_trends(subjects: Iterable[Subject], count: int) -> Figure:
    """The first few of `count` series, each at the finest scale whose trends can be told apart."""
    figure, panels = stacked_axes(min(count, _MOST_PANELS))
    for panel, subject in zip(panels, subjects, strict=False):
        series = subject.series
        starts = {name: subject.trend_starts(name) for name in SCALES if name in subject.mean_durations}
        scale = next((name for name in starts if len(starts[name]) <= _LEGIBLE_TRENDS), list(starts)[-1])
        draw_series(panel, subject)
        lines = np.clip(subject.drawn_lines(scale), series.values.min(), series.values.max())
        breaks = np.union1d(starts[scale][1:], series.run_edges[1:-1])
        panel.plot(*series.broken_at(breaks, lines), color=colour(0), linewidth=1.2)
        where = "" if scale == "fine" else f" at the {scale} scale"
        panel.set_title(f"{plot_text(series.name)}: {counted(len(starts[scale]), 'trend')}{where}", loc="left")
    if count > len(panels):
        figure.suptitle(f"The first {len(panels)} of {count:,} series")
    return figure


def plot_labels(subject: Subject) -> Figure:
    keys = [
        key
        for key in subject.vocabulary
        if key not in PERIODS and (key.partition("_")[2] or "fine") in subject.mean_durations
    ]
    rows = max(-(-len(keys) // 2), 1)
    figure = new_figure(0.6 + 2.1 * rows)
    slots = figure.add_gridspec(rows, 2)
    for place, key in enumerate(keys):
        panel, labels = add_panel(figure, slots[place]), subject.vocabulary[key]
        corners = np.array(list(labels.values()))
        corners = corners[np.isfinite(corners)] if np.isfinite(corners).any() else np.zeros(1)
        margin = 0.3 * (np.ptp(corners) or abs(corners[0]) or 1)
        least = corners.min() - margin if corners.min() < 0 else max(corners.min() - margin, 0)
        points = np.union1d(np.linspace(least, corners.max() + margin, 200), corners)
        factor, unit = _axis_unit(subject, key, corners.max())
        shapes = memberships(points[None, None], np.array([list(labels.values())]))[0]
        for at, (name, degrees) in enumerate(zip(labels, shapes, strict=True)):
            style = {"color": colour(at)}
            if key.startswith("slope"):
                shade = GREY if name == "constant" else colour("increasing" in name)
                style = {"color": shade, "linestyle": {"quickly": "--", "slowly": ":"}.get(name.split()[0], "-")}
            panel.plot(points * factor, degrees, label=plot_text(name), **style)
        panel.legend(fontsize=7, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
        panel.set_title(title(subject, key), loc="left", fontsize=9)
        panel.set(xlabel=plot_text(unit), yticks=[0, 1])
    figure.suptitle(f"The labels of {plot_text(subject.series.name)}")
    return figure


def _axis_unit(subject: Subject, key: str, largest: float) -> tuple[float, str]:
    logged = "change of the logarithm" if subject.vocabulary.log_offset is not None else ""
    if key.startswith("slope"):
        per, size = slope_units(subject, key)[1]
        return size, f"{logged or 'change'} {per}"
    if key != "duration":
        return 1, "" if key == "level" else logged
    units = (("days", DAY), ("hours", HOUR), ("minutes", 60)) if subject.series.unit == "seconds" else ()
    return next(((1 / size, name) for name, size in units if largest >= 2 * size), (1, subject.series.unit))


def plot_front(series: str, measures: np.ndarray, shown: pd.DataFrame) -> Figure:
    figure = new_figure(3.8)
    slots = figure.add_gridspec(1, 3)
    first = first_front(measures[None], np.ones((1, len(measures)), bool))[0]
    for place in range(3):
        panel, name = add_panel(figure, slots[place]), MEASURES[place]
        panel.scatter(
            *measures[:, [place, 3]].T, s=4, color=GREY, alpha=0.4, linewidths=0, label="true", rasterized=True
        )
        panel.scatter(*measures[first][:, [place, 3]].T, s=16, color=colour(0), label="first front")
        panel.scatter(shown[name], shown[MEASURES[3]], s=50, facecolors="none", edgecolors=colour(1), label="shown")
        panel.set(xlabel=name, ylabel=MEASURES[3] if place == 0 else "")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"{plot_text(series)}: {counted(len(measures), 'sentence')}")
    return figure
