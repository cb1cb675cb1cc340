"""What `find_patterns` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evomine.data.long_series import LongSeries
from evomine.display.result import Result, Run
from evomine.display.text import counted, sparkline

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 10


@dataclass(frozen=True, repr=False, eq=False)
class Patterns(Result):
    _spans: pd.DataFrame  # pattern, first, stop and similarity, in samples of the prepared series
    representatives: list[np.ndarray]  # in the data's units
    history: pd.DataFrame
    run: Run
    _series: LongSeries

    @cached_property
    def occurrences(self) -> pd.DataFrame:
        place = self._series.locate(self._spans["first"].to_numpy(), self._spans["stop"].to_numpy())
        return pd.DataFrame({"pattern": self._spans["pattern"], **place, "similarity": self._spans["similarity"]})

    @cached_property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """The patterns, those that cover most of the series first."""
        spans = self._spans.assign(length=self._spans["stop"] - self._spans["first"])
        table = spans.groupby("pattern").agg(
            count=("length", "size"), length=("length", "mean"), similarity=("similarity", "mean")
        )
        table["share"] = table["count"] * table["length"] / len(self._series.values)
        table["length"] = table["length"].round().astype(int)
        return table.reset_index().assign(
            representative=pd.Series([r.tolist() for r in self.representatives], dtype=object)
        )

    def plot(self) -> "Figure":
        """The occurrences on the series, and the leading patterns over their members."""
        from evomine.patterns.plot import plot_patterns

        return plot_patterns(self._series, self._spans, self.representatives)

    def _fields(self) -> dict[str, Any]:
        return {"patterns": self.table, "occurrences": self.occurrences}

    def _blocks(self) -> list[str | pd.DataFrame]:
        settings, table = self.run.settings, self.table
        sought = f"of {settings['min_length']:,} to {settings['max_length']:,} samples"
        if table.empty:
            return [f"{self._series.name}: no patterns {sought} recur with a similarity of {settings['threshold']:g}."]
        where = self.occurrences.groupby("pattern")[
            "start_time" if "start_time" in self.occurrences else "start"
        ].first()
        shown = table.drop(columns="representative").assign(
            shape=list(map(sparkline, self.representatives)), first_at=where
        )
        return [
            f"{self._series.name}: {counted(len(table), 'pattern')} {sought}, covering {table['share'].sum():.0%} "
            f"of {counted(len(self._series.values), 'sample')}" + f". The first {_SHOWN}:" * (len(table) > _SHOWN),
            shown.head(_SHOWN).rename(columns={"first_at": "first at"}),
            "The patterns are not tested against chance.",
        ]
