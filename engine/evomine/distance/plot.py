"""A picture of an alignment."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from evomine.display.plots import GREY, add_panel, colour, new_figure
from evomine.distance.inputs import two_series
from evomine.distance.paths import dtw_path

_MOST_LINKS = 120


def plot_alignment(
    x: Any, y: Any, *, normalize: str = "none", channels_first: bool | None = None, **options: Any
) -> Figure:
    """The two series with their matched samples joined, beside the path. Of several channels, the first is drawn.

    The options are those of `dtw_path`.
    """
    x, y = two_series(x, y, normalize, channels_first)
    path, distance = dtw_path(x, y, channels_first=False, **options)
    upper = x[:, 0]
    lower = y[:, 0] - y[:, 0].max() + upper.min() - 0.15 * (max(np.ptp(upper), np.ptp(y[:, 0])) or 1)
    figure = new_figure(height=3.6)
    slots = figure.add_gridspec(1, 2, width_ratios=(2.2, 1))
    series, grid = add_panel(figure, slots[0]), add_panel(figure, slots[1])
    links = [[(i, upper[i]), (j, lower[j])] for i, j in path[:: -(-len(path) // _MOST_LINKS)]]
    series.add_collection(LineCollection(links, color=GREY, linewidth=0.5))
    series.plot(upper, color=colour(0), label="x")
    series.plot(lower, color=colour(1), label="y, moved down")
    series.set(xlabel="position", yticks=[])
    series.set_title(f"DTW distance {distance:.4g}", loc="left")
    series.legend(frameon=False)
    grid.plot([0, len(y) - 1], [0, len(x) - 1], color=GREY, linewidth=0.8)
    grid.plot(path[:, 1], path[:, 0], color=colour(2))
    grid.set(xlabel="position in y", ylabel="position in x")
    return figure
