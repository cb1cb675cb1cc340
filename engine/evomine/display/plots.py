"""The look that all plots share. It changes none of matplotlib's settings."""

from typing import Any

from matplotlib import pyplot
from matplotlib.figure import Figure

from evomine.display.text import printable

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#A0A0A0"


def stacked_axes(rows: int, *, row_height: float = 2.6, **options: Any) -> tuple[Figure, list[Any]]:
    size = (10, 0.6 + row_height * rows)
    figure, axes = pyplot.subplots(rows, figsize=size, layout="constrained", squeeze=False, **options)
    # Closed, a notebook shows it once, as the cell's value, and a loop of plots leaks nothing.
    pyplot.close(figure)
    for panel in axes[:, 0]:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, list(axes[:, 0])


def literal(text: object) -> str:
    """The user's words, with no dollar sign taken as mathematics."""
    return printable(str(text)).replace("$", r"\$")


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]
