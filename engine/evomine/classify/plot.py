"""Pictures that explain a classifier."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evomine.classify.fitted import Fitted
from evomine.display.escaping import plot_text
from evomine.display.plots import COLOURS, GREY, add_panel, colour, new_figure, stacked_axes

_MOST_CHANNELS = 4
_MOST_MEANS = 12
_MOST_CONFUSED = 40
_MOST_NUMBERED = 10


def plot_model(fitted: Fitted) -> Figure:
    figure, (curve,) = _weights_above(fitted, 1)
    _convergence(curve, fitted)
    return figure


def plot_evaluation(fitted: Fitted, confusion: pd.DataFrame, errors: pd.DataFrame, scored_on: str) -> Figure:
    figure, (curve, matrix, bars) = _weights_above(fitted, 3)
    _convergence(curve, fitted)
    _confusion(matrix, confusion, scored_on)
    places = np.arange(errors.shape[1])
    for side, shade, (name, row) in zip((-0.2, 0.2), (colour(0), GREY), errors.iterrows(), strict=True):
        bars.bar_label(bars.bar(places + side, row, 0.38, color=shade, label=name), fmt="{:.1%}", fontsize="small")
    bars.set(xticks=places, xticklabels=errors.columns, ylabel="error", ylim=(0, 1.4 * errors.max(axis=None) or 1))
    bars.legend(frameon=False, ncols=2, fontsize="small", loc="upper center")
    return figure


def plot_prediction(table: pd.DataFrame) -> Figure:
    figure, (panel,) = stacked_axes(1, row_height=3.4)
    for place, label in enumerate(table["label"].unique()):
        rows = table[table["label"] == label]
        panel.plot(rows["series"], rows["distance"], ".", color=colour(place))
    _legend(panel, list(table["label"].unique()[: len(COLOURS)]))
    panel.set(xlabel="series", ylabel="distance to its nearest training series")
    return figure


def _weights_above(fitted: Fitted, below: int) -> tuple[Figure, list[Any]]:
    """A panel for each of the heaviest channels, over a row of `below` empty ones."""
    model = fitted.model
    channels = np.sort(np.argsort(-model.weights.sum(axis=1), kind="stable")[:_MOST_CHANNELS])
    shown = np.sort(np.argsort(-np.bincount(model.classes), kind="stable")[:_MOST_MEANS])
    figure = new_figure(3.6 + 2.4 * len(channels))
    slots = figure.add_gridspec(len(channels) + 1, below, height_ratios=[1] * len(channels) + [1.1])
    for row, channel in enumerate(channels):
        panel = add_panel(figure, slots[row, :])
        panel.bar(
            model.edges[:-1], model.weights[channel], np.diff(model.edges), align="edge", color="0.85", ec="w", lw=0.4
        )
        panel.set(xlabel="position in the series", ylabel="weight", ylim=(0, 1.02), xlim=model.edges[[0, -1]])
        means = panel.twinx()
        means.spines["top"].set_visible(False)
        for place, kind in enumerate(shown):
            values = model.means[model.classes == kind, channel].mean(axis=0)
            style = ".-" if place < len(COLOURS) else ".--"
            means.plot((model.edges[:-1] + model.edges[1:]) / 2, values, style, color=colour(place), ms=4, lw=1.2)
        means.set_ylabel("class mean" + f", channel {channel}" * (len(model.weights) > 1))
        if row == 0:
            _legend(means, fitted.labels[shown].tolist())
    return figure, [add_panel(figure, slots[-1, column]) for column in range(below)]


def _legend(panel: Any, labels: list[Any]) -> None:
    names = [f"class {_short(label)}" for label in labels]
    place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 6}
    panel.legend(panel.lines[: len(names)], names, frameon=False, fontsize="small", **place)


def _convergence(panel: Any, fitted: Fitted) -> None:
    history, settings = fitted.history, fitted.run.settings
    descent = settings["optimizer"] == "gradient"
    panel.plot(history["generation"], history["mean_error"], color=GREY, label="smoothed" if descent else "mean")
    panel.plot(history["generation"], history["best_error"], color=colour(0), label="1-NN" if descent else "best")
    measure = "error with the weights alone" + " + margin" * (settings["margin"] > 0 and not descent)
    panel.set(xlabel="step" if descent else "generation", ylabel=measure)
    panel.legend(frameon=False, fontsize="small")


def _confusion(panel: Any, cells: pd.DataFrame, scored_on: str) -> None:
    names = pd.Index(pd.concat([cells["true"], cells["predicted"]]).unique()[:_MOST_CONFUSED])
    counts = (
        cells.pivot(index="true", columns="predicted", values="count").reindex(index=names, columns=names).fillna(0)
    )
    shares = counts.to_numpy() / np.maximum(counts.to_numpy().sum(axis=1, keepdims=True), 1)
    panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ticks = np.arange(0, len(names), -(-len(names) // _MOST_NUMBERED))
    texts = [_short(name) for name in names[ticks]]
    panel.set_xticks(ticks, texts, rotation=90 * (max(map(len, texts)) > 2), fontsize="small")
    panel.set_yticks(ticks, texts, fontsize="small")
    panel.set(xlabel=f"predicted ({scored_on})", ylabel="true")
    if len(names) <= _MOST_NUMBERED:
        for row, column in np.argwhere(shares):
            ink = "w" if shares[row, column] > 0.6 else "k"
            panel.text(column, row, f"{counts.iat[row, column]:.0f}", ha="center", va="center", color=ink, size=7)


def _short(label: Any) -> str:
    text = str(label)
    return plot_text(text if len(text) <= 14 else f"{text[:13]}…")
