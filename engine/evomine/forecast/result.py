"""What `CaseBase.forecast` and `backtest` return."""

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

_STEPS_SHOWN = 31
_CASES_SHOWN = 5


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    """The next samples of a series.

    Attributes:
        table: `step`, any `time`, `value`, and the range's `low` and `high`.
        cases: `start`, `end`, any times, and `similarity` of the episodes that were reused, the nearest first.
        continuations: What followed each case, moved so that their median is the forecast.
        blend: For each step, the share of each simpler forecast in it.
    """

    heading = "Forecast"

    table: pd.DataFrame
    cases: pd.DataFrame
    continuations: Float64[np.ndarray, "cases steps"]
    blend: pd.DataFrame
    run: Run
    _recent: LongSeries
    _sentence: str

    def plot(self) -> "Figure":
        """The recent past, the cases' continuations, and the forecast with its range."""
        from evomine.forecast.plot import plot_forecast

        return plot_forecast(self._recent, self.table, self.continuations, self.run.settings)

    def figures(self) -> dict[str, "Figure"]:
        return {"The forecast, over what followed the nearest cases": self.plot()}

    def _fields(self) -> dict[str, Any]:
        return {"forecast": self.table, "cases": self.cases}

    def _blocks(self) -> list[str | pd.DataFrame]:
        settings = self.run.settings
        season = settings["season"]
        matched = ["shape", *["level"] * settings["level"]]
        if season is not None:
            matched.append(f"time of {season}" if isinstance(season, str) else "season")
        matched += settings["context"]
        scaled = "scaled" if settings["scale"] == "log" else "moved"
        return [
            self._sentence,
            *_some_steps(self.table),
            f"It draws on {counted(len(self.cases), 'past episode')} of {settings['length']:,} samples, "
            f"matched on {', '.join(matched)}, and {scaled} to the present. The nearest:",
            self.cases.head(_CASES_SHOWN),
        ]


@dataclass(frozen=True, repr=False, eq=False)
class Backtest(Result):
    """How forecasts of a series' own past fared.

    Attributes:
        table: For each `step`, the mean absolute `error`; that of repeating the last value, `persistence_error`, and
            of repeating the last season, `seasonal_error`; and the `coverage` of the range.
        forecasts: Each of them: its `origin`, which is the first row that it did not know, and then `step`, `value`,
            `low`, `high` and `actual`.
    """

    heading = "Backtest"

    table: pd.DataFrame
    forecasts: pd.DataFrame
    run: Run
    _name: str
    _sentence: str

    def plot(self) -> "Figure":
        """The three errors and the coverage, by step."""
        from evomine.forecast.plot import plot_backtest

        return plot_backtest(self._name, self.table, self.run.settings)

    def figures(self) -> dict[str, "Figure"]:
        return {"The mean error and the coverage at each step": self.plot()}

    def _fields(self) -> dict[str, Any]:
        return {"backtest": self.table}

    def _blocks(self) -> list[str | pd.DataFrame]:
        return [self._sentence, *_some_steps(self.table)]


def _some_steps(table: pd.DataFrame) -> list[str | pd.DataFrame]:
    if len(table) <= _STEPS_SHOWN:
        return [table]
    steps = np.linspace(0, len(table) - 1, _STEPS_SHOWN).round().astype(int)
    return [f"{_STEPS_SHOWN} of the steps:", table.iloc[steps]]
