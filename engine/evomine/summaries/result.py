"""What `summarize` returns."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evomine.base.errors import InputError, check_choice
from evomine.display.result import Result, Run
from evomine.display.text import counted, number_text
from evomine.summaries.describe import Description
from evomine.summaries.language.vocabulary import Vocabulary
from evomine.summaries.language.vocabulary_file import write_vocabularies
from evomine.summaries.settings import MEASURES
from evomine.summaries.tabulate.details import Evidence, Subject, front_rows, history_of, true_measures
from evomine.summaries.tabulate.findings import LEAST_TRUTH, findings_of
from evomine.summaries.tabulate.legend import keys_in_use, legend
from evomine.summaries.tabulate.sentences import FRONT_COLUMNS, TABLE_COLUMNS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SERIES_IN_REPORT = 6
_FINDINGS_A_SERIES = 3
# As text, a few series get a table and a legend each. More get their sentences alone.
_SERIES_IN_FULL = 16
_SERIES_IN_BRIEF = 500


@dataclass(frozen=True, repr=False, eq=False)
class Summaries(Result):
    run: Run
    _description: Description
    heading = "Summaries"

    @cached_property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """The sentences, best first within each series."""
        return self._frame(self._description.rows, TABLE_COLUMNS)

    @cached_property
    def fronts(self) -> pd.DataFrame:
        """Every true sentence that the search met, by Pareto front. These have not been tested against chance."""
        return self._frame(front_rows(self._description, np.arange(self._count), first_only=False), FRONT_COLUMNS)

    @cached_property
    def first_front(self) -> pd.DataFrame:
        """The rows of `fronts` that nothing dominates, which are much quicker to find."""
        return self._frame(front_rows(self._description, np.arange(self._count), first_only=True), FRONT_COLUMNS)

    @cached_property
    def segments(self) -> pd.DataFrame:
        """The trends at the fine scale, as `segment` gives them."""
        return self._description.trends.table(self._description.subjects.series)

    @cached_property
    def history(self) -> pd.DataFrame:
        """The best of each measure in each generation. Empty where the sentences were enumerated."""
        return history_of(self._description)

    @property
    def space_size(self) -> int:
        """How many sentences there were to choose from, over all the series."""
        return int(self._description.space.sum())

    @property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """The labels of each series that has any."""
        return {self._names[index]: self._subject(index).vocabulary for index in self._description.space.nonzero()[0]}

    def save_vocabulary(self, path: str | PathLike[str]) -> None:
        """As .toml or .json. One series' words then describe any series; several series' are kept by name."""
        found = self.vocabularies
        if not found:
            raise InputError("there is no vocabulary to save: no series varies enough to have labels")
        write_vocabularies(path, next(iter(found.values())) if self._count == 1 else found)

    def evidence(self, sentence: int | str = 0) -> pd.DataFrame:
        """The trends behind a sentence, which is given by its row in `table` or by its text.

        `qualified` is the part of a trend that meets the qualifier, `agreement` the part of that in which the
        summariser holds, and `supports` whether that is at least half.
        """
        subject, evidence = self._evidence(self._row(sentence))
        return subject.evidence_table(evidence)

    def plot(self, sentence: int | str | None = None) -> "Figure":
        """Each series with its trends or, given a sentence, its series with the evidence highlighted."""
        from evomine.summaries.plots.series import plot_trends

        if sentence is None:
            return plot_trends(map(self._subject, range(self._count)), self._count)
        return self._plot_evidence([self._row(sentence)])

    def plot_labels(self, series: str | None = None) -> "Figure":
        """The shapes of a series' labels; by default the first series'."""
        from evomine.summaries.plots.series import plot_labels

        return plot_labels(self._subject(self._index(series)))

    def plot_front(self, series: str | None = None) -> "Figure":
        """A series' true sentences by their measures, with the first front and the table's sentences marked."""
        from evomine.summaries.plots.series import plot_front

        index = self._index(series)
        shown = self.table.iloc[self._rows_of(index)].head(self._shown)
        return plot_front(self._names[index], true_measures(self._description, index), shown)

    def findings(self) -> list[str]:
        most = self._shown if self._count == 1 else _FINDINGS_A_SERIES
        return findings_of(self._description, most, self._count > 1)[1].to_pylist()

    def figures(self) -> dict[str, "Figure"]:
        found = {"Each series with its trends": self.plot()}
        for index in np.unique(self._owners)[:_SERIES_IN_REPORT]:
            rows = self.table.index[self._rows_of(index)][:3].tolist()
            found[f"{self._names[index]}: the evidence for the first sentences"] = self._plot_evidence(rows)
        labelled = self._names[self._description.space > 0]
        if len(labelled) == 1:
            found["What the labels mean"] = self.plot_labels(labelled[0])
            found["The Pareto front"] = self.plot_front(labelled[0])
        return found

    @property
    def _names(self) -> np.ndarray:
        return self._description.subjects.series.names

    @property
    def _count(self) -> int:
        return len(self._names)

    @property
    def _shown(self) -> int:
        return self._description.subjects.settings.count

    @cached_property
    def _owners(self) -> np.ndarray:
        """The series of each row of the table."""
        return self._description.rows["series"].to_numpy()

    def _rows_of(self, index: int) -> slice:
        return slice(*self._owners.searchsorted([index, index + 1]))

    def _subject(self, index: int | np.integer) -> Subject:
        return Subject(self._description, int(index))

    def _frame(self, rows: pa.Table, columns: list[str]) -> pd.DataFrame:
        names = pa.array(self._names, pa.string()).take(rows["series"])
        return rows.select(columns).set_column(0, "series", names).to_pandas(use_threads=False)

    def _evidence(self, row: int, subject: Subject | None = None) -> tuple[Subject, Evidence]:
        subject = subject or self._subject(self._owners[row])
        return subject, subject.evidence(*(self._description.rows[name][row].as_py() for name in ("space", "sentence")))

    def _plot_evidence(self, rows: list[int]) -> "Figure":
        """Of one series."""
        from evomine.summaries.plots.evidence import plot_evidence

        subject = self._subject(self._owners[rows[0]])
        findings = [
            (self._evidence(row, subject)[1], self.table["text"][row], self.table["quantifier"][row]) for row in rows
        ]
        return plot_evidence(subject, findings)

    def _row(self, sentence: int | str) -> int:
        if self.table.empty:
            raise InputError("there are no sentences, so there is no evidence to show")
        keys = self.table["text"] if isinstance(sentence, str) else self.table.index
        rows = np.flatnonzero(keys == sentence) if isinstance(sentence, str | int | np.integer) else []
        if not len(rows):
            raise InputError(
                f"sentence must be a text of the table, or a row from 0 to {len(keys) - 1}; got {sentence!r}"
            )
        return int(rows[0])

    def _index(self, series: str | None) -> int:
        names = self._names.tolist()
        return 0 if series is None else names.index(check_choice("series", series, names))

    def _fields(self) -> dict[str, Any]:
        return {
            "summaries": self.table,
            "segments": self.segments,
            "first_front": self.first_front,
            "vocabularies": self.vocabularies,
            "time_units": dict.fromkeys(self._names, self._description.subjects.series.unit),
        }

    def _blocks(self) -> list[str | pd.DataFrame]:
        description = self._description
        true = self.table[self.table["truth"] >= LEAST_TRUTH]
        starts = self._owners[true.index].searchsorted(np.arange(self._count + 1))
        headings = self._headings()
        why_nothing = description.why_nothing()
        blocks: list[str | pd.DataFrame] = []
        for index, heading in enumerate(headings):
            rows = true[starts[index] : min(starts[index + 1], starts[index] + self._shown)]
            blocks.append(heading)
            if rows.empty:
                blocks.append(why_nothing[index])
            elif self._count > _SERIES_IN_FULL:
                blocks += [f"{row:>6}  {text}" for row, text in rows["text"].items()]
            else:
                subject = self._subject(index)
                used = description.rows[self._rows_of(index)].select(["space", "sentence"]).to_pydict()
                blocks.append(_for_reading(rows, subject.profile.curated))
                blocks += [legend(subject, key) for key in keys_in_use(subject, used["space"], used["sentence"])]
            blocks.append("")
        if self._count > len(headings):
            blocks.append(f"These are the first {len(headings)} of {self._count:,} series. --out, or .table, has all.")
        if self._count > _SERIES_IN_FULL:
            blocks.append(f"For shares and what the labels mean, choose up to {_SERIES_IN_FULL} series with --column.")
        return blocks

    def _headings(self) -> list[str]:
        series = self._description.subjects.series
        trends = np.bincount(self._description.trends.series)
        return [
            f"{series.names[index]}: {counted(series.sizes[index], 'sample')} "
            f"from {number_text(series.lowest[index])} to {number_text(series.highest[index])}, "
            f"in {counted(trends[index], 'trend')}{'' if np.isnan(series.log_offsets[index]) else ' on a log scale'}"
            for index in range(min(self._count, _SERIES_IN_BRIEF))
        ]


def _for_reading(rows: pd.DataFrame, curated: bool) -> pd.DataFrame:
    if not curated:
        return rows[["text", *MEASURES, "front"]].rename(columns={"text": "summary"})
    shares = {
        name: ["" if np.isnan(share) else f"{share:.0%}" for share in rows[name]] for name in ("share", "otherwise")
    }
    return pd.DataFrame({"row": rows.index, "summary": rows["text"], **shares})
