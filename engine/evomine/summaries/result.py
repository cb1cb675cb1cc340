"""What `summarize` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, check_choice
from evomine.display.result import Result, Run
from evomine.display.text import counted, number_text
from evomine.summaries.description import FRONT_COLUMNS, TABLE_COLUMNS, Description, Row
from evomine.summaries.digest import Digest
from evomine.summaries.legend import legend
from evomine.summaries.scoring import MEASURES
from evomine.summaries.sentence import Sentence
from evomine.summaries.vocabulary import Vocabulary
from evomine.summaries.vocabulary_file import write_vocabularies
from evomine.trends.table import trend_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SERIES_IN_REPORT = 6
_FINDINGS_A_SERIES = 3


@dataclass(frozen=True, repr=False, eq=False)
class Summaries(Result):
    run: Run
    _digests: list[Digest]
    _shown: int
    heading = "Summaries"

    @cached_property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """The sentences, best first within each series."""
        return _frame([row for one in self._digests for row in one.rows], TABLE_COLUMNS)

    @cached_property
    def fronts(self) -> pd.DataFrame:
        """Every true sentence that the search met, by Pareto front. These have not been tested against chance."""
        return _frame([row for one in self._digests for row in one.in_full().front_rows()], FRONT_COLUMNS)

    @cached_property
    def first_front(self) -> pd.DataFrame:
        """The rows of `fronts` that nothing dominates, which are much quicker to find."""
        return _frame(
            [row for one in self._digests for row in one.in_full().front_rows(first_only=True)], FRONT_COLUMNS
        )

    @cached_property
    def segments(self) -> pd.DataFrame:
        """The trends at the fine scale, as `segment` gives them."""
        subjects = [one.subject for one in self._digests]
        tables = [trend_table(one.series, one.scales["fine"].starts, one.profile.variability) for one in subjects]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def history(self) -> pd.DataFrame:
        """The best of each measure in each generation. Empty where the sentences were enumerated."""
        tables = [history for one in self._digests for history in one.histories]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    @property
    def space_size(self) -> int:
        """How many sentences there were to choose from, over all the series."""
        return sum(one.space for one in self._digests)

    @property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """The labels of each series that has any."""
        return {one.subject.series.name: one.subject.vocabulary for one in self._digests if one.space}

    def save_vocabulary(self, path: str | PathLike[str]) -> None:
        """As .toml or .json. One series' words then describe any series; several series' are kept by name."""
        if not (found := self.vocabularies):
            raise InputError("there is no vocabulary to save: no series varies enough to have labels")
        write_vocabularies(path, next(iter(found.values())) if len(self._digests) == 1 else found)

    def evidence(self, sentence: int | str = 0) -> pd.DataFrame:
        """The trends behind a sentence, which is given by its row in `table` or by its text.

        `qualified` is the part of a trend that meets the qualifier, `agreement` the part of that in which the
        summariser holds, and `supports` whether that is at least half.
        """
        description, found = self._sentence(self._row(sentence))
        return description.evidence(found)

    def plot(self, sentence: int | str | None = None) -> "Figure":
        """Each series with its trends or, given a sentence, its series with the evidence highlighted."""
        from evomine.summaries import plot

        if sentence is None:
            return plot.plot_trends([one.subject for one in self._digests])
        return self._plot_evidence([self._row(sentence)])

    def plot_labels(self, series: str | None = None) -> "Figure":
        """The shapes of a series' labels; by default the first series'."""
        from evomine.summaries import plot

        return plot.plot_labels(self._digest(series).subject)

    def plot_front(self, series: str | None = None) -> "Figure":
        """A series' true sentences by their measures, with the first front and the table's sentences marked."""
        from evomine.summaries import plot

        description = self._digest(series).in_full()
        return plot.plot_front(
            description, self.table[self.table["series"] == description.subject.series.name].head(self._shown)
        )

    def findings(self) -> list[str]:
        most = self._shown if len(self._digests) == 1 else _FINDINGS_A_SERIES
        found = []
        for one in self._digests:
            name, texts = one.subject.series.name, [row["text"] for row in one.rows if row["truth"] >= 0.5][:most]
            # Among several series, a sentence about "the value" must say whose.
            texts = [text if len(self._digests) == 1 or name in text else f"{name}: {text}" for text in texts]
            found += texts or [f"{name}: {_why_nothing(one)}"]
        return found

    def figures(self) -> dict[str, "Figure"]:
        found = {"Each series with its trends": self.plot()}
        for name, rows in list(self.table.groupby("series", sort=False))[:_SERIES_IN_REPORT]:
            found[f"{name}: the evidence for the first sentences"] = self._plot_evidence(rows.index[:3].tolist())
        if len(self.vocabularies) == 1:
            name = next(iter(self.vocabularies))
            found |= {"What the labels mean": self.plot_labels(name), "The Pareto front": self.plot_front(name)}
        return found

    def _plot_evidence(self, rows: list[int]) -> "Figure":
        from evomine.summaries.evidence_plot import plot_evidence

        found = zip(map(self._sentence, rows), self.table["text"][rows], strict=True)
        return plot_evidence([(description.subject, sentence, text) for (description, sentence), text in found])

    def _sentence(self, row: int) -> tuple[Description, Sentence]:
        digest, place = [(one, place) for one in self._digests for place in range(len(one.rows))][row]
        description = digest.in_full()
        return description, description.chosen[place].sentence

    def _row(self, sentence: int | str) -> int:
        if self.table.empty:
            raise InputError("there are no sentences, so there is no evidence to show")
        keys = self.table["text"] if isinstance(sentence, str) else self.table.index
        if not isinstance(sentence, str | int | np.integer) or not len(rows := np.flatnonzero(keys == sentence)):
            raise InputError(
                f"sentence must be a text of the table, or a row from 0 to {len(keys) - 1}; got {sentence!r}"
            )
        return int(rows[0])

    def _digest(self, series: str | None) -> Digest:
        by_name = {one.subject.series.name: one for one in self._digests}
        return self._digests[0] if series is None else by_name[check_choice("series", series, by_name)]

    def _fields(self) -> dict[str, Any]:
        return {
            "summaries": self.table,
            "segments": self.segments,
            "first_front": self.first_front,
            "vocabularies": self.vocabularies,
            "time_units": {one.subject.series.name: one.subject.series.unit for one in self._digests},
        }

    def _blocks(self) -> list[str | pd.DataFrame]:
        blocks: list[str | pd.DataFrame] = []
        first = 0
        for one in self._digests:
            subject, rows = one.subject, self.table[first : (first := first + len(one.rows))]
            series, rows = subject.series, rows[rows["truth"] >= 0.5].head(self._shown)
            trends = counted(len(subject.scales["fine"].starts), "trend")
            extent = f"from {number_text(series.values.min())} to {number_text(series.values.max())}"
            scale = "" if series.log_offset is None else " on a log scale"
            blocks.append(f"{series.name}: {counted(len(series.values), 'sample')} {extent}, in {trends}{scale}")
            if rows.empty:
                blocks += [_why_nothing(one), ""]
            else:
                blocks += [
                    _for_reading(rows, subject.profile.curated),
                    *(legend(subject, key) for key in one.keys_in_use),
                    "",
                ]
        return blocks


def _frame(rows: list[Row], columns: Mapping[str, type]) -> pd.DataFrame:
    # A row of blanks gives an empty table its columns' types.
    cells = {name: [row[name] for row in rows] or [kind()] for name, kind in columns.items()}
    table = pd.DataFrame(
        {name: np.array(cells[name], object if kind is str else kind) for name, kind in columns.items()}
    )
    return table if rows else table[:0]


def _for_reading(rows: pd.DataFrame, curated: bool) -> pd.DataFrame:
    if not curated:
        return rows[["text", *MEASURES, "front"]].rename(columns={"text": "summary"})
    shares = {
        name: ["" if np.isnan(share) else f"{share:.0%}" for share in rows[name]] for name in ("share", "otherwise")
    }
    return pd.DataFrame({"row": rows.index, "summary": rows["text"], **shares})


def _why_nothing(digest: Digest) -> str:
    if not digest.space:
        flat = np.ptp(digest.subject.series.values) == 0
        return "It never changes." if flat else "The trends are too few, or too alike, to compare."
    if digest.subject.profile.curated:
        return "No sentence stands out from what chance would give."
    return "No sentence that the search met is true."
