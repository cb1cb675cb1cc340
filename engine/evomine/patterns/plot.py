"""Patterns on their series, and over their members."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evomine.data.long_series import LongSeries
from evomine.display.escaping import plot_text
from evomine.display.plots import COLOURS, GREY, add_panel, new_figure

_MOST_MEMBERS = 40


def plot_patterns(series: LongSeries, spans: pd.DataFrame, representatives: list[np.ndarray]) -> Figure:
    shown = representatives[: len(COLOURS)]
    figure = new_figure(height=5.8 if shown else 3.2)
    slots = figure.add_gridspec(2 if shown else 1, max(3, len(shown)))
    whole = add_panel(figure, slots[0, :])
    whole.plot(*series.broken_at(series.run_edges[1:-1], series.values), color=GREY, linewidth=0.5)
    whole.set_title(plot_text(series.name), loc="left")
    for pattern, shape in enumerate(shown):
        panel = add_panel(figure, slots[1, pattern])
        members = spans.loc[spans["pattern"] == pattern, ["first", "stop"]].to_numpy()
        for index, (first, stop) in enumerate(members):
            member = series.values[first:stop]
            whole.plot(series.times[first:stop], member, color=COLOURS[pattern], linewidth=0.7)
            if index < _MOST_MEMBERS:
                panel.plot(
                    np.linspace(0, len(shape) - 1, len(member)),
                    member - member.mean() + shape.mean(),
                    color=GREY,
                    linewidth=0.4,
                )
        panel.plot(shape, color=COLOURS[pattern], linewidth=1.8)
        panel.set_title(f"pattern {pattern} (×{len(members)})", fontsize="medium")
    return figure
