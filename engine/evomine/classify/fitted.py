"""Everything that a fitted classifier knows, and its saved form."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int

from evomine.base.archive import Archive
from evomine.base.errors import InputError, check_integer, check_number
from evomine.classify.frames import Scaling
from evomine.classify.inputs import Layout
from evomine.classify.model import Model
from evomine.classify.warps import DISTANCES, Warp
from evomine.display.result import Run
from evomine.distance.normalization import check_normalize


class Fitted(NamedTuple):
    layout: Layout
    model: Model
    labels: np.ndarray
    confusion: Int[np.ndarray, "cells 3"]  # true class, leave-one-out class, count
    baseline_error: float
    history: pd.DataFrame
    run: Run

    def contents(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """An archive's fields and arrays."""
        model, warp = self.model, self.model.warp
        fields = {"layout": self.layout._asdict(), "whitened": model.whitened, "run": asdict(self.run)}
        fields |= {"baseline_error": self.baseline_error, "history": list(self.history.columns)}
        fields["warp"] = warp and {name: np.asarray(value).tolist() for name, value in warp._asdict().items()}
        arrays = {"edges": model.edges, "means": model.means, "classes": model.classes, "weights": model.weights}
        arrays |= model.scaling._asdict() | {"confusion": self.confusion, "history": self.history.to_numpy(float)}
        if self.labels.dtype != object:
            return fields, arrays | {"labels": self.labels}
        labels = [label.item() if isinstance(label, np.generic) else label for label in self.labels]
        if odd := [label for label in labels if not isinstance(label, str | int | float)]:
            raise InputError(f"only numbers and text can be saved as labels, not {odd[0]!r}")
        return fields | {"labels": labels}, arrays

    @staticmethod
    def from_archive(archive: Archive) -> "Fitted":
        fields, arrays = archive.fields, archive.arrays
        layout = Layout(**fields["layout"])
        check_normalize(layout.normalize)
        labels = arrays["labels"] if "labels" in arrays else np.array(fields["labels"], object)

        def checked(name: str, *shape: int, low: float = -np.inf, high: float = np.inf, kinds: str = "f") -> np.ndarray:
            array = np.array(fields["warp"][name]) if name in Warp._fields else arrays[name]
            fits = array.shape == shape and array.size and array.dtype.kind in kinds
            if not (fits and np.isfinite(array).all() and low <= array.min() and array.max() <= high):
                raise ValueError(f"its {name} do not fit the rest")
            return array

        count, frames = len(arrays["means"]), len(arrays["edges"]) - 1
        shape, tiny = (check_integer("channels", layout.channels, 1), frames), float(np.finfo(float).smallest_subnormal)
        edges = checked("edges", frames + 1, kinds="i")
        if edges[0] != 0 or edges[-1] != check_integer("length", layout.length, 1) or np.diff(edges).min() < 1:
            raise ValueError("its frames do not cover the series")
        warp = fields["warp"] and Warp(
            check_number("reach", fields["warp"]["reach"], 0, 0.5),
            check_number("step_cost", fields["warp"]["step_cost"], 0),
            checked("usual", len(DISTANCES), low=1e-12),
            checked("shares", len(DISTANCES), low=0, high=1),
        )
        model = Model(
            edges,
            checked("means", count, *shape),
            checked("classes", count, low=0, high=len(labels) - 1, kinds="i"),
            Scaling(checked("centre", *shape), checked("units", layout.channels, 1, low=tiny)),
            checked("weights", *shape, low=0, high=1),
            bool(fields["whitened"]),
            warp or None,
        )
        confusion = checked("confusion", len(arrays["confusion"]), 3, low=0, kinds="i")
        history = pd.DataFrame(arrays["history"], columns=fields["history"]).astype({"generation": int})
        return Fitted(layout, model, labels, confusion, float(fields["baseline_error"]), history, Run(**fields["run"]))


def tally(guesses: Int[np.ndarray, "2 series"]) -> Int[np.ndarray, "cells 3"]:
    """The distinct pairs of true and guessed classes, and their counts."""
    classes = int(guesses.max()) + 1
    cells, counts = np.unique(guesses[0].astype(np.int64) * classes + guesses[1], return_counts=True)
    return np.column_stack([*np.divmod(cells, classes), counts])


def error_of(confusion: Int[np.ndarray, "cells 3"]) -> float:
    true, guessed, counts = confusion.T
    return float(counts[true != guessed].sum() / counts.sum())
