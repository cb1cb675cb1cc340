"""Patterns on their series, and over their members."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evomine.data.long_series import LongSeries
from evomine.display.plots import COLOURS, GREY, literal, stacked_axes

_MOST_MEMBERS = 40


def plot_patterns(series: LongSeries, spans: pd.DataFrame, representatives: list[np.ndarray]) -> Figure:
    shown = representatives[: len(COLOURS)]
    figure, (whole, *below) = stacked_axes(2 if shown else 1)
    whole.plot(*series.broken_at(series.run_edges[1:-1], series.values), color=GREY, linewidth=0.5)
    whole.set_title(literal(series.name), loc="left")
    slots = below[0].get_subplotspec().subgridspec(1, max(3, len(shown))) if shown else []
    for pattern, shape in enumerate(shown):
        panel = figure.add_subplot(slots[pattern])
        members = spans.loc[spans["pattern"] == pattern, ["first", "stop"]].to_numpy()
        for index, (first, stop) in enumerate(members):
            member = series.values[first:stop]
            whole.plot(series.times[first:stop], member, color=COLOURS[pattern], linewidth=0.7)
            if index < _MOST_MEMBERS:
                panel.plot(np.linspace(0, len(shape) - 1, len(member)), member - member.mean() + shape.mean(), color=GREY, linewidth=0.4)
        panel.plot(shape, color=COLOURS[pattern], linewidth=1.8)
        panel.set_title(f"pattern {pattern} (×{len(members)})", fontsize="medium")
        panel.spines[["top", "right"]].set_visible(False)
    for placeholder in below:
        placeholder.remove()
    return figure
