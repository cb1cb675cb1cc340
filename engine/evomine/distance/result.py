"""The DTW matrix of one or two files, as a command or a batch reports it."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evomine.base.devices import device_for, device_name, using
from evomine.base.errors import check_profile, check_seed
from evomine.data.labelled import read_named
from evomine.display.result import Result, Run
from evomine.distance.inputs import checked_region, sweep_seconds, two_sets
from evomine.distance.matrix import dtw_matrix, soft_dtw_matrix
from evomine.distance.storage import Matrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN, _DRAWN = 6, 1000


@dataclass(frozen=True, repr=False, eq=False)
class MatrixSummary(Result):
    matrix: Matrix
    symmetric: bool
    path: Path | None
    run: Run

    @cached_property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """Each series' nearest, other than itself."""
        nearest, distances = [], []
        for index, row in enumerate(map(np.array, self.matrix)):
            if self.symmetric and len(row) > 1:
                row[index] = np.inf
            nearest.append(row.argmin())
            distances.append(row[nearest[-1]])
        columns = {"series": np.arange(len(nearest)), "nearest": nearest, "distance": distances}
        return pd.DataFrame(columns).assign(matrix=self.path and self.path.name)

    def plot(self) -> "Figure":
        from evomine.display.plots import stacked_axes

        figure, (axes,) = stacked_axes(1, row_height=6)
        (rows, columns), (down, across) = self.matrix.shape, (-(-side // _DRAWN) for side in self.matrix.shape)
        image = axes.imshow(self.matrix[::down, ::across], extent=(0, columns, rows, 0), aspect="auto")
        figure.colorbar(image, label=self._kind())
        return figure

    def _kind(self) -> str:
        if self.run.settings.get("divergence"):
            return "soft-DTW divergences"
        return "soft-DTW values" if "gamma" in self.run.settings else "DTW distances"

    def _fields(self) -> dict[str, Any]:
        return {"shape": self.matrix.shape, "out": self.path}

    def _blocks(self) -> list[str | pd.DataFrame]:
        (rows, columns), corner = self.matrix.shape, pd.DataFrame(np.array(self.matrix[:_SHOWN, :_SHOWN]))
        fate = "not saved; --out M.npy saves them" if self.path is None else f"saved to {self.path}"
        return [
            f"{rows:,} × {columns:,} {self._kind()}, {fate}.",
            "The first rows and columns:",
            corner.rename_axis("series").reset_index(),
        ]


def matrix_of_files(*files: Any, seed: int = 0, profile: str = "default", **options: Any) -> MatrixSummary:
    """The options are those of `soft_dtw_matrix` and of `read_collection`. With no gamma or divergence, it is hard."""
    check_profile(profile)
    own = {name: options.pop(name) for name in inspect.signature(soft_dtw_matrix).parameters if name in options}
    layout = {name: own[name] for name in own.keys() & {"channels_first"}}
    sets = [read_named(file, **options, **layout).series if isinstance(file, Path) else file for file in files]
    if not own.get("divergence"):
        own.pop("divergence", None)
    soft = bool(own.keys() & {"gamma", "divergence"})
    xs, ys = two_sets(sets[0], sets[1] if len(sets) > 1 else None, **layout)
    checked_region(own.get("radius"), own.get("itakura"))
    own["device"] = device_for(own.get("device", "auto"), sweep_seconds(xs, ys, own.get("radius"), soft=soft))
    matrix = (soft_dtw_matrix if soft else dtw_matrix)(*sets, **own)
    pairs = len(matrix) * (len(matrix) + 1) // 2 if len(sets) == 1 else matrix.size
    settings = {name: own[name] for name in own if name not in ("out", "device", "progress", "scheduler")} | options
    device = "cluster"
    if own.get("scheduler") is None:
        with using(own["device"]):
            device = device_name()
    run = Run(check_seed(seed), device, settings, pairs)
    return MatrixSummary(matrix, len(sets) == 1, own.get("out"), run)
