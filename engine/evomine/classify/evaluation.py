"""A fitted classifier's errors, confusions and weights, beside plain PAA's errors."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evomine.base.errors import notify
from evomine.classify.estimator import WPAAClassifier
from evomine.classify.fitted import Fitted, error_of, tally
from evomine.classify.frames import equal_edges, frame_means
from evomine.classify.inputs import check_labels, check_series, encode_labels, label_texts
from evomine.classify.model import Model
from evomine.display.result import Result, Run
from evomine.display.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 8
_ERRORS = ("train_error", "test_error", "baseline_error", "baseline_train_error")


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    table: pd.DataFrame  # frames, heaviest first; each row also carries the errors, for the tables of a batch
    run: Run
    train_error: float
    test_error: float | None
    baseline_error: float | None
    baseline_train_error: float
    confusion: pd.DataFrame  # true, predicted, count: of the test set or, with none, of leave-one-out
    distances: dict[str, float]
    fitted: Fitted
    heading = "Classification"

    def plot(self) -> "Figure":
        """The weights over the class means, the convergence curve, the confusion matrix and the errors."""
        from evomine.classify.plot import plot_evaluation

        return plot_evaluation(self.fitted, self.confusion, self._errors(), self._scored_on())

    def figures(self) -> dict[str, "Figure"]:
        return {"The weights over the class means, the search, the confusions and the errors": self.plot()}

    def _fields(self) -> dict[str, Any]:
        model = self.fitted.model
        fields = {name: getattr(self, name) for name in (*_ERRORS, "distances", "confusion")}
        return fields | {"weights": model.weights.ravel(), "frame_edges": model.edges}

    def _blocks(self) -> list[str | pd.DataFrame]:
        mistakes = self.confusion[self.confusion["true"] != self.confusion["predicted"]]
        blocks = [self._finding(), self._method(), self._errors().reset_index(), "The frames that count most:"]
        blocks.append(self.table.drop(columns=list(_ERRORS)).head(_SHOWN))
        if len(mistakes):
            commonest = mistakes.sort_values("count", ascending=False, kind="stable").head(_SHOWN)
            blocks += [f"The commonest mistakes ({self._scored_on()}):", commonest]
        return blocks

    def _scored_on(self) -> str:
        return "leave-one-out" if self.test_error is None else "test set"

    def _errors(self) -> pd.DataFrame:
        errors = {
            "leave-one-out": [self.train_error, self.baseline_train_error],
            "test set": [self.test_error, self.baseline_error],
        }
        table = pd.DataFrame(errors, pd.Index(["evomine", "plain PAA"], name="1-NN error"), dtype=float)
        return table.dropna(axis=1, how="all")

    def _finding(self) -> str:
        scored = self.confusion["count"].sum()
        if self.test_error is None:
            return (
                f"Leaving each out in turn, {self.train_error:.1%} of {scored:,} training series are misclassified; "
                f"plain PAA misses {self.baseline_train_error:.1%}. Ours is optimistic: a test set gives a fair figure."
            )
        beside = "" if self.baseline_error is None else f"; plain PAA misses {self.baseline_error:.1%}"
        return f"{self.test_error:.1%} of {scored:,} test series are misclassified{beside}."

    def _method(self) -> str:
        model, settings = self.fitted.model, self.run.settings
        equal = np.array_equal(model.edges, equal_edges(model.edges[-1], settings["ratio"]))
        frames = f"{counted(len(model.edges) - 1, 'frame')} of {settings['ratio'] if equal else 'fitted numbers of'}"
        optimizer = "gradient descent" if settings["optimizer"] == "gradient" else settings["optimizer"].upper()
        shares = sorted(self.distances.items(), key=lambda item: -item[1])
        mixture = ", ".join(f"{share:.0%} {name}" for name, share in shares) if len(shares) > 1 else shares[0][0]
        return (
            f"{frames} samples, weighted by {optimizer} in {self.run.evaluations:,} evaluations. Distance: {mixture}."
        )


def evaluate(
    model: WPAAClassifier, series: Any = None, labels: Any = None, *, training: tuple[Any, Any] | None = None
) -> Evaluation:
    """The test set, if any, is only ever predicted.

    A model that fitted its frames' edges does not hold the equal frames of plain PAA, so its `baseline_error` needs
    `training`: the series and labels that it was fitted on.
    """
    fitted, test_error, baseline_error = model.fitted_, None, None
    names, cells = label_texts(model.classes_), fitted.confusion
    if labels is not None:
        guessed = label_texts(model.predict(series))
        truth = label_texts(check_labels(labels, len(guessed)))
        if unknown := sorted(set(truth) - set(names)):
            notify(f"the test set has labels that the training set lacks, and they count as errors: {unknown[:5]}")
        if (plain := _plain_paa(fitted, training, model.channels_first)) is not None:
            samples = fitted.layout.samples(check_series(series, model.channels_first), quiet=True)
            nearest = plain.nearest(samples, frame_means(samples, plain.edges), 1).indices[:, 0]
            baseline_error = float(np.mean(names[plain.classes[nearest]] != truth))
        names = np.array([*dict.fromkeys(names), *unknown], object)
        cells = tally(np.stack([pd.Index(names).get_indexer(side) for side in (truth, guessed)]))
        test_error = error_of(cells)
    confusion = pd.DataFrame({"true": names[cells[:, 0]], "predicted": names[cells[:, 1]], "count": cells[:, 2]})
    errors = model.train_error_, test_error, baseline_error, model.baseline_train_error_
    table = _frames(fitted.model).assign(**dict(zip(_ERRORS, np.array(errors, float), strict=True)))
    return Evaluation(table, model.run_, *errors, confusion, model.distances_, fitted)


def _plain_paa(fitted: Fitted, training: tuple[Any, Any] | None, channels_first: bool | None) -> Model | None:
    model, ratio = fitted.model, fitted.run.settings["ratio"]
    if np.array_equal(model.edges, equal_edges(fitted.layout.length, ratio)):
        return Model.plain(model.edges, model.means, model.classes)
    if training is None:
        notify("plain PAA's test error needs the training set, since this model has other frames; pass training=(X, y)")
        return None
    series = check_series(training[0], channels_first)
    return Model.paa(
        fitted.layout.samples(series, quiet=True), encode_labels(check_labels(training[1], len(series)))[1], ratio
    )


def _frames(model: Model) -> pd.DataFrame:
    channel, frame = np.indices(model.weights.shape).reshape(2, -1)
    columns = {
        "frame": frame,
        "start": model.edges[frame],
        "end": model.edges[frame + 1],
        "weight": model.weights.ravel(),
    }
    table = pd.DataFrame(columns if len(model.weights) == 1 else {"channel": channel} | columns)
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)
