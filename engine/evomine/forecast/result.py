"""What `CaseBase.forecast` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jaxtyping import Float64

from evomine.data.blocks.long_series import LongSeries
from evomine.display.result import Result, Run
from evomine.display.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STEPS_SHOWN, _CASES_SHOWN = 31, 5


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    heading = "Forecast"

    table: pd.DataFrame
    cases: pd.DataFrame  # the nearest first
    continuations: Float64[np.ndarray, "cases steps"]  # what followed each case, moved to the present level
    _recent: LongSeries
    run: Run

    def plot(self) -> "Figure":
        """The recent past, the cases' continuations, and the forecast with its range."""
        from evomine.forecast.plot import plot_forecast

        return plot_forecast(self._recent, self.table, self.continuations, self.run.settings)

    def figures(self) -> dict[str, "Figure"]:
        return {"The forecast, over what followed the nearest cases": self.plot()}

    def _fields(self) -> dict[str, Any]:
        return {"forecast": self.table, "cases": self.cases}

    def _blocks(self) -> list[str | pd.DataFrame]:
        settings, last = self.run.settings, self.table.iloc[-1]
        season = settings["season"]
        matched = ["shape", *["level"] * settings["level"]]
        matched += [f"time of {season}" if isinstance(season, str) else "season"] * (season is not None)
        steps = np.unique(np.linspace(0, len(self.table) - 1, _STEPS_SHOWN).round().astype(int))
        return [
            f"{self._recent.name}: from {self._recent.values[-1]:.6g} now to about {last['value']:.4g} in "
            f"{counted(len(self.table), 'step')} ({settings['coverage']:.0%} range: {last['low']:.4g} to "
            f"{last['high']:.4g})." + f" {len(steps)} of the steps:" * (len(steps) < len(self.table)),
            self.table.iloc[steps],
            f"It is what followed {counted(len(self.cases), 'past episode')} of {settings['length']:,} samples, "
            f"matched on {', '.join(matched)}. The nearest:",
            self.cases.head(_CASES_SHOWN),
        ]
