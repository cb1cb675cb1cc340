"""The look that all plots share. It changes none of matplotlib's settings."""

from typing import Any

from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#A0A0A0"


def new_figure(height: float) -> Figure:
    figure = pyplot.figure(figsize=(10, height), layout="constrained")
    # Closed, a notebook shows it once, as the cell's value, and a loop of plots leaks nothing.
    pyplot.close(figure)
    return figure


def add_panel(figure: Figure, slot: SubplotSpec) -> Any:
    panel = figure.add_subplot(slot)
    panel.spines[["top", "right"]].set_visible(False)
    return panel


def stacked_axes(rows: int, *, row_height: float = 2.6) -> tuple[Figure, list[Any]]:
    figure = new_figure(0.6 + row_height * rows)
    slots = figure.add_gridspec(rows)
    return figure, [add_panel(figure, slots[row]) for row in range(rows)]


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]
