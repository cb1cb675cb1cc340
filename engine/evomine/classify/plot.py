"""A classifier's weights, and how the search converged."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evomine.display.plots import GREY, colour, stacked_axes


def plot_weights(weights: np.ndarray, edges: np.ndarray, history: pd.DataFrame) -> Figure:
    figure, (top, bottom) = stacked_axes(2)
    for channel, row in enumerate(weights):
        top.stairs(row, edges, color=colour(channel), fill=len(weights) == 1, label=f"channel {channel}")
    top.set(xlabel="position in the series", ylabel="weight", ylim=(0, 1.02))
    if len(weights) > 1:
        top.legend(frameon=False)
    bottom.plot(history["generation"], history["mean_error"], color=GREY, label="mean")
    bottom.plot(history["generation"], history["best_error"], color=colour(0), label="best")
    bottom.set(xlabel="generation", ylabel="leave-one-out error")
    bottom.legend(frameon=False)
    return figure
