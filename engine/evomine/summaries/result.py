"""What `summarize` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.data.long_series import LongSeries
from evomine.display.result import Result, Run
from evomine.display.text import counted, duration_text, number_text
from evomine.summaries.search import MEASURES
from evomine.summaries.vocabulary import LABELS, Vocabulary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 10


class Described(NamedTuple):
    series: LongSeries
    starts: np.ndarray
    vocabulary: Vocabulary | None


@dataclass(frozen=True, repr=False, eq=False)
class Summaries(Result):
    table: pd.DataFrame  # sentences, best first within each series
    segments: pd.DataFrame
    history: pd.DataFrame
    run: Run
    _described: list[Described]

    @property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """The labels of each series that has any."""
        return {series.name: vocabulary for series, _, vocabulary in self._described if vocabulary}

    def plot(self) -> "Figure":
        """Each series with its trends."""
        from evomine.summaries.plot import plot_trends

        return plot_trends([(series, starts) for series, starts, _ in self._described])

    def _fields(self) -> dict[str, Any]:
        units = {series.name: series.unit for series, *_ in self._described}
        return {
            "summaries": self.table,
            "segments": self.segments,
            "vocabularies": self.vocabularies,
            "time_units": units,
        }

    def _blocks(self) -> list[str | pd.DataFrame]:
        blocks: list[str | pd.DataFrame] = []
        for series, starts, vocabulary in self._described:
            sentences = self.table[self.table["series"] == series.name]
            shown = sentences[sentences["truth"] >= 0.5].head(_SHOWN)
            scale = "" if series.log_offset is None else " on a log scale"
            blocks.append(
                f"{series.name}: {counted(len(series.values), 'sample')} in {counted(len(starts), 'trend')}{scale}"
            )
            if vocabulary is None:
                blocks += ["The trends are too few, or too alike, to compare.", ""]
            elif shown.empty:
                blocks += ["No sentence that the search met is true.", ""]
            else:
                blocks += [_legend(attribute, vocabulary, series.unit) for attribute in LABELS]
                blocks.append(shown[["text", *MEASURES, "front"]].rename(columns={"text": "summary"}))
        return blocks


def _legend(attribute: str, vocabulary: Vocabulary, unit: str) -> str:
    """Each outer label up to the point where it holds by half."""

    def amount(value: float) -> str:
        if attribute != "duration":
            return number_text(value)
        return duration_text(value) if unit == "seconds" else f"{number_text(value)} {unit}"

    first, _, last = LABELS[attribute]
    under, over = np.mean(vocabulary[attribute][first][2:]), np.mean(vocabulary[attribute][last][:2])
    name = "Duration" if attribute == "duration" else "Variability (interquartile range)"
    return f"{name}: {first} is under {amount(float(under))}, {last} is over {amount(float(over))}"
