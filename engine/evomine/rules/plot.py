"""A set of rules, and how the search converged."""

import pandas as pd
from matplotlib.figure import Figure

from evomine.display.plots import colour, stacked_axes
from evomine.rules.measures import OBJECTIVES


def plot_rules(table: pd.DataFrame, history: pd.DataFrame) -> Figure:
    figure, (top, bottom) = stacked_axes(2, row_height=3)
    figure.colorbar(top.scatter(table["support"], table["confidence"], c=table["lift"], s=14), ax=top, label="lift")
    top.set(xlabel="support", ylabel="confidence")
    for index, name in enumerate(OBJECTIVES):
        bottom.plot(history["generation"], history[f"mean_{name}"], color=colour(index), label=name)
    bottom.set(xlabel="generation", ylabel="mean over the elite", ylim=(0, 1))
    bottom.legend(frameon=False, ncols=4)
    return figure
