"""A series with its trends, the labels' shapes, and the Pareto front."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evomine.display.escaping import plot_text
from evomine.display.plots import GREY, add_panel, colour, new_figure, stacked_axes
from evomine.display.text import counted
from evomine.summaries.description import Description
from evomine.summaries.fronts import first_front
from evomine.summaries.legend import slope_units, title
from evomine.summaries.scales import Scale, drawn_lines
from evomine.summaries.scoring import MEASURES
from evomine.summaries.subject import Subject
from evomine.summaries.timeline import DAY, HOUR
from evomine.summaries.vocabulary import PERIODS, memberships

_MOST_PANELS = 12
_LEGIBLE_TRENDS = 1500


def draw_series(panel: Any, subject: Subject) -> None:
    series = subject.series
    panel.plot(*series.broken_at(series.run_edges[1:-1], series.values), color=GREY, linewidth=0.6)
    if series.log_offset == 0:
        panel.set_yscale("log")
    elif series.log_offset is not None:
        panel.set_yscale("symlog", linthresh=series.log_offset)


def draw_trends(panel: Any, subject: Subject, scale: Scale, **style: Any) -> None:
    series = subject.series
    lines = np.clip(drawn_lines(subject.timeline, scale), series.values.min(), series.values.max())
    panel.plot(*series.broken_at(np.union1d(scale.starts[1:], series.run_edges[1:-1]), lines), **style)


def plot_trends(subjects: list[Subject]) -> Figure:
    """At the finest scale whose trends can be told apart."""
    figure, panels = stacked_axes(min(len(subjects), _MOST_PANELS))
    for panel, subject in zip(panels, subjects, strict=False):
        scales = list(subject.scales.values())
        scale = next((one for one in scales if len(one.starts) <= _LEGIBLE_TRENDS), scales[-1])
        draw_series(panel, subject)
        draw_trends(panel, subject, scale, color=colour(0), linewidth=1.2)
        where = "" if scale.name == "fine" else f" at the {scale.name} scale"
        panel.set_title(f"{plot_text(subject.series.name)}: {counted(len(scale.starts), 'trend')}{where}", loc="left")
    if len(subjects) > len(panels):
        figure.suptitle(f"The first {len(panels)} of {len(subjects):,} series")
    return figure


def plot_labels(subject: Subject) -> Figure:
    keys = [
        key for key in subject.vocabulary if key not in PERIODS and (key.partition("_")[2] or "fine") in subject.scales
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
        for at, (name, degrees) in enumerate(zip(labels, memberships(points, labels), strict=True)):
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


def plot_front(description: Description, shown: pd.DataFrame) -> Figure:
    figure, measures = new_figure(3.8), description.measures
    slots, first = figure.add_gridspec(1, 3), first_front(measures)
    for place in range(3):
        panel, name = add_panel(figure, slots[place]), MEASURES[place]
        panel.scatter(
            *measures[:, [place, 3]].T, s=4, color=GREY, alpha=0.4, linewidths=0, label="true", rasterized=True
        )
        panel.scatter(*measures[first][:, [place, 3]].T, s=16, color=colour(0), label="first front")
        panel.scatter(shown[name], shown[MEASURES[3]], s=50, facecolors="none", edgecolors=colour(1), label="shown")
        panel.set(xlabel=name, ylabel=MEASURES[3] if place == 0 else "")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"{plot_text(description.subject.series.name)}: {counted(len(measures), 'sentence')}")
    return figure
