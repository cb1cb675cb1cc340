"""What `find_patterns` returns."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evomine.base.devices import using
from evomine.base.errors import check_integer, check_number
from evomine.display.result import Result, Run
from evomine.display.text import counted, sparkline
from evomine.patterns.catalogue import Catalogue
from evomine.patterns.discords import discords
from evomine.patterns.grid import Spans
from evomine.patterns.recording import name_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN, _DISCORDS_SHOWN = 10, 3
_FINDINGS = 3
_MOSTLY_COVERED = 0.5


class Patterns(Result):
    heading = "Patterns"

    def __init__(self, catalogue: Catalogue, run: Run, device: str) -> None:
        self.run, self._catalogue, self._device = run, catalogue, device
        with using(device):
            self._patterns = catalogue.patterns(self.threshold, run.settings["count"])
        self.representatives = [pattern.representative.copy() for pattern in self._patterns]  # in the data's units

    @property
    def threshold(self) -> float:
        return self.run.settings["threshold"]

    def with_threshold(self, threshold: float, *, count: int | None = None) -> "Patterns":
        """The same episodes, grouped at another similarity. No search is run, and no two are compared again."""
        changed = {
            "threshold": check_number("threshold", threshold, 0, 1),
            "count": None if count is None else check_integer("count", count, 1),
        }
        return Patterns(self._catalogue, replace(self.run, settings={**self.run.settings, **changed}), self._device)

    @cached_property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """The patterns, those that cover most of the series first."""
        widths = [np.diff(self._samples(pattern.spans)) for pattern in self._patterns]
        return pd.DataFrame(
            {
                "pattern": np.arange(len(widths)),
                "count": np.array([len(width) for width in widths], int),
                "length": np.array([round(width.mean()) for width in widths], int),
                "similarity": np.array([pattern.similarities.mean() for pattern in self._patterns]),
                "share": np.array([width.sum() for width in widths]) / len(self._catalogue.channels[0].values),
                "representative": pd.Series([shape.tolist() for shape in self.representatives], dtype=object),
            }
        )

    @cached_property
    def occurrences(self) -> pd.DataFrame:
        spans = np.concatenate([np.zeros((0, 2), int), *(pattern.spans for pattern in self._patterns)])
        table = self._located(spans, np.concatenate([[], *(pattern.similarities for pattern in self._patterns)]))
        table.insert(0, "pattern", np.repeat(np.arange(len(self.table)), self.table["count"]))
        return table

    @cached_property
    def discords(self) -> pd.DataFrame:
        """The stretches least like any pattern, the oddest first. Empty unless patterns cover most of the series."""
        return self._located(*self._discords)

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """The numbers of clusters, of those with several members, and of patterns, at each threshold."""
        return self._catalogue.tree.counts(np.arange(201) / 200, self.run.settings["min_members"])

    @cached_property
    def history(self) -> pd.DataFrame:
        segments = np.array([done.segments for done in self._catalogue.episodes.iterations], int)
        return pd.DataFrame({"iteration": np.arange(len(segments)), "segments": segments})

    def plot(self) -> "Figure":
        """The occurrences on the series, and the leading patterns' members aligned over their representatives."""
        from evomine.patterns.plot import plot_patterns

        with using(self._device):
            return plot_patterns(self._catalogue, self._patterns, self._discords[0][:_DISCORDS_SHOWN])

    def plot_thresholds(self) -> "Figure":
        from evomine.patterns.plot import plot_thresholds

        return plot_thresholds(self.thresholds, self.threshold, self.run.settings["min_members"])

    def plot_votes(self) -> "Figure":
        """The votes for where episodes end, and the cuts, after each iteration."""
        from evomine.patterns.plot import plot_votes

        return plot_votes(self._catalogue)

    def findings(self) -> list[str]:
        rows = self.table[["pattern", "count", "length", "share"]][:_FINDINGS].itertuples(index=False)
        return super().findings() + [
            f"Pattern {pattern} occurs {count:,} times, lasts about {length:,} samples, and covers {share:.0%}."
            for pattern, count, length, share in rows
        ]

    def figures(self) -> dict[str, "Figure"]:
        figures = {"Occurrences, and members aligned over their representatives": self.plot()}
        if len(self._catalogue.episodes.spans):
            figures["Clusters against the threshold"] = self.plot_thresholds()
            figures["Votes and cuts over the iterations"] = self.plot_votes()
        return figures

    @cached_property
    def _discords(self) -> tuple[Spans, np.ndarray]:
        if self.table["share"].sum() <= _MOSTLY_COVERED:
            return np.zeros((0, 2), int), np.zeros(0)
        with using(self._device):
            return discords(self._catalogue, self._patterns)

    def _samples(self, spans: Spans) -> Spans:
        """Where sampling is sparse, a stretch between two samples takes the one before it."""
        first, stop = self._catalogue.grid.samples_at(spans, self._catalogue.channels[0]).T
        return np.column_stack([np.minimum(first, stop - 1), stop])

    def _located(self, spans: Spans, similarity: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({**self._catalogue.channels[0].locate(*self._samples(spans).T), "similarity": similarity})

    def _fields(self) -> dict[str, Any]:
        return {"patterns": self.table, "occurrences": self.occurrences, "discords": self.discords}

    def _blocks(self) -> list[str | pd.DataFrame]:
        settings, table, channels = self.run.settings, self.table, self._catalogue.channels
        name, sought = name_of(channels), f"of {settings['min_length']:,} to {settings['max_length']:,} samples"
        tested = self._catalogue.profile.tested
        if table.empty and (size := len(channels[0].values)) < settings["min_members"] * settings["min_length"]:
            return [f"{name}: no patterns. With {counted(size, 'sample')}, it is too short for one to recur."]
        if table.empty and tested and not len(self._catalogue.episodes.spans):
            return [f"{name}: no patterns {sought} recur more than they would by chance."]
        if table.empty:
            return [f"{name}: no patterns {sought} recur with a similarity of {self.threshold:.3g}."]
        where = self.occurrences.groupby("pattern")["start_time" if "start_time" in self.occurrences else "start"]
        shown = table.drop(columns="representative").assign(
            shape=[sparkline(shape.reshape(len(shape), -1)[:, 0]) for shape in self.representatives],
            first_at=where.first(),
        )
        blocks: list[str | pd.DataFrame] = [
            f"{name}: {counted(len(table), 'pattern')} covering {table['share'].sum():.0%} of "
            f"{counted(len(channels[0].values), 'sample')}"
            + (f". The first {_SHOWN}:" if len(table) > _SHOWN else "."),
            shown.head(_SHOWN).rename(columns={"first_at": "first at"}),
        ]
        if len(self.discords):
            blocks += ["The stretches least like any pattern:", self.discords.head(_DISCORDS_SHOWN)]
        verdict = "They recur more than they would by chance." if tested else "They are not tested against chance."
        return [*blocks, f"Shapes {sought} were sought, and grouped at a similarity of {self.threshold:.3g}. {verdict}"]
