"""A saved classifier's labels for new series, as `evomine predict` reports them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evomine.base.devices import device_name
from evomine.classify.estimator import WPAAClassifier
from evomine.classify.inputs import label_texts
from evomine.display.result import Result, Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 50


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(Result):
    table: pd.DataFrame  # series, label, neighbour, distance, and any given label; in the order of the input
    run: Run
    error: float | None

    def plot(self) -> "Figure":
        from evomine.classify.plot import plot_prediction

        return plot_prediction(self.table)

    def _fields(self) -> dict[str, Any]:
        columns = {f"{name}s": self.table[name].tolist() for name in ("label", "neighbour", "distance")}
        return columns | {"error": self.error}

    def _blocks(self) -> list[str | pd.DataFrame]:
        counts = self.table["label"].value_counts()
        tally = ", ".join(f"{count:,} × {label}" for label, count in counts.head(10).items()) + ", …" * (
            len(counts) > 10
        )
        blocks: list[str | pd.DataFrame] = [f"{len(self.table):,} series: {tally}."]
        if self.error is not None:
            blocks.append(f"{self.error:.1%} differ from the labels that the file gives.")
        blocks.append(self.table.head(_SHOWN))
        if len(self.table) > _SHOWN:
            blocks.append(f"These are the first {_SHOWN}; --out or --json gives all.")
        return blocks


def predict_labels(model: WPAAClassifier, series: Any, labels: np.ndarray | None = None) -> Prediction:
    distances, rows = (found[:, 0] for found in model.kneighbors(series))
    guessed = model.classes_[model.fitted_.model.classes[rows]]
    table = pd.DataFrame({"series": np.arange(len(rows)), "label": guessed, "neighbour": rows, "distance": distances})
    with model.device_for(len(rows)):
        run = replace(model.run_, device=device_name(), evaluations=0, version=Run.version)
    if labels is None:
        return Prediction(table, run, None)
    return Prediction(table.assign(given=labels), run, float(np.mean(label_texts(guessed) != label_texts(labels))))
