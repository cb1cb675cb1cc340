"""A fitted classifier's errors and weights, as the command line reports them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.errors import notify
from evomine.classify.estimator import WPAAClassifier
from evomine.display.result import Result, Run

_SHOWN = 10


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    table: pd.DataFrame  # frames, heaviest first
    run: Run
    train_error: float
    test_error: float | None
    baseline_error: float | None

    def _fields(self) -> dict[str, Any]:
        errors = {name: getattr(self, name) for name in ("train_error", "test_error", "baseline_error")}
        return errors | {"weights": self.table.sort_values("frame")["weight"].to_numpy()}

    def _blocks(self) -> list[str | pd.DataFrame]:
        settings = self.run.settings
        errors = {
            "weighted PAA, training set (leave-one-out)": self.train_error,
            "weighted PAA, test set": self.test_error,
            "plain PAA, test set": self.baseline_error,
        }
        return [
            f"{len(self.table):,} frames of {settings['ratio']} samples, weighted by {settings['optimizer'].upper()} "
            f"in {self.run.evaluations:,} evaluations",
            pd.DataFrame({"1-NN classifier": list(errors), "error": list(errors.values())}).dropna(),
            "The frames that count most:",
            self.table.head(_SHOWN),
        ]


def evaluate(model: WPAAClassifier, series: Any = None, labels: np.ndarray | None = None) -> Evaluation:
    """For a model of one channel. The test set, if any, is only ever predicted."""
    edges = model.frame_edges_
    table = pd.DataFrame(
        {"frame": np.arange(len(edges) - 1), "start": edges[:-1], "end": edges[1:], "weight": model.weights_}
    )
    errors: list[float | None] = [None, None]
    if labels is not None:
        # As text, a class is the same class whether or not its file also has labels that are words.
        truth = _as_text(labels)
        if unknown := sorted(set(truth) - set(_as_text(model.classes_))):
            notify(f"the test set has labels that the training set lacks, and they count as errors: {unknown[:5]}")
        errors = [float(np.mean(_as_text(model.predict(series, weighted=w)) != truth)) for w in (True, False)]
    table = table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)
    return Evaluation(table, model.run_, model.train_error_, *errors)


def _as_text(labels: np.ndarray) -> np.ndarray:
    return np.array([str(label).removesuffix(".0") for label in labels.tolist()], object)
