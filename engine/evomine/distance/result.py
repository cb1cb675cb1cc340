"""A DTW matrix as the command line reports it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.devices import device_name, using
from evomine.display.result import Result, Run

_SHOWN = 6


@dataclass(frozen=True, repr=False, eq=False)
class MatrixSummary(Result):
    table: pd.DataFrame  # the top left corner
    shape: tuple[int, ...]
    path: Path | None
    run: Run

    @staticmethod
    def of(
        matrix: np.ndarray, symmetric: bool, path: Path | None, seed: int, device: str, settings: dict[str, Any]
    ) -> "MatrixSummary":
        corner = pd.DataFrame(np.array(matrix[:_SHOWN, :_SHOWN])).rename_axis("series").reset_index()
        pairs = len(matrix) * (len(matrix) + 1) // 2 if symmetric else matrix.size
        with using(device):
            return MatrixSummary(corner, matrix.shape, path, Run(seed, device_name(), settings, pairs))

    def _fields(self) -> dict[str, Any]:
        return {"shape": self.shape, "out": self.path}

    def _blocks(self) -> list[str | pd.DataFrame]:
        settings = self.run.settings
        kind = (
            "soft-DTW divergences"
            if "divergence" in settings
            else "soft-DTW values"
            if "gamma" in settings
            else "DTW distances"
        )
        fate = "not saved; --out M.npy saves them" if self.path is None else f"saved to {self.path}"
        return [f"{self.shape[0]:,} × {self.shape[1]:,} {kind}, {fate}. The first rows and columns:", self.table]
