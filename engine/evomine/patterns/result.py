"""What `find_patterns` returns."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.base.archive import Archive, write_archive
from evomine.base.blocks import engine_for, host_engine
from evomine.base.devices import check_device
from evomine.base.errors import InputError, check_integer, check_number
from evomine.data.options import SeriesOptions, given
from evomine.display.result import Result, Run
from evomine.display.text import counted, sparkline
from evomine.patterns import saving
from evomine.patterns.discords import find_discords
from evomine.patterns.episodes import Iteration, Spans
from evomine.patterns.known import Known
from evomine.patterns.mining import Mined
from evomine.patterns.prepare.shapes import Signal
from evomine.patterns.prepare.traits import usual_roughness
from evomine.patterns.settings import Settings
from evomine.patterns.tabulate import Tables, located
from evomine.patterns.wording import name_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 10
_DISCORDS_SHOWN = 3
_FINDINGS = 3
_THRESHOLDS = np.arange(201) / 200
_APPLYING_SECONDS = 1e-6  # of one core, for each sample and pattern
_CYCLE_SLACK = 1.1  # by which another recording's cycle may be longer


class _Search(NamedTuple):
    mined: Mined
    settings: Settings


class Patterns(Result):
    """The shapes that recur in a series.

    Attributes:
        table: The patterns: pattern, count, length, similarity, share, beats_chance, text and representative.
        occurrences: Their places: pattern, start, end, any times, and similarity to the representative.
        representatives: Arrays of (time,) or (time, channels), in the data's units.
        candidates: Where nothing beats chance, the best that was found, as in `table`.
        run: The seed, the device and the settings.
    """

    heading = "Patterns"
    FORMAT = 1

    def __init__(
        self, run: Run, headline: str, verdict: str, table: pd.DataFrame, candidates: pd.DataFrame, places: pd.DataFrame
    ) -> None:
        self.run = run
        self.table = table
        self.candidates = candidates
        self.occurrences = places
        self.representatives = [np.array(shape) for shape in table["representative"]]
        self._headline = headline
        self._verdict = verdict
        # Only a result that was made here has its series, and only one that was mined has its search.
        self._tables: Tables | None = None
        self._search: _Search | None = None

    @classmethod
    def of_search(cls, mined: Mined, tables: Tables, run: Run, settings: Settings) -> "Patterns":
        """For `find_patterns`."""
        threshold = run.settings["threshold"]
        shortest, longest = mined.lengths[0]
        verdict = f"Shapes of {shortest:,} to {longest:,} samples were sought, and grouped at a similarity of "
        verdict += f"{threshold:.3g}. "
        if settings.is_paper:
            verdict += "They are not tested against chance."
        elif tables.catalogue.kinds.beats_chance.all():
            verdict += "They recur more than they would by chance."
        else:
            verdict += "Noise like this series has shapes that recur as well as these."
        result = cls._of(tables, run, mined.headlines(tables, np.array([threshold]), settings)[0], verdict)
        result._search = _Search(mined, settings)
        return result

    @classmethod
    def from_archive(cls, archive: Archive) -> "Patterns":
        """For `load`."""
        saved = saving.from_archive(archive)
        result = cls(saved.run, saved.headline, saved.verdict, saved.table, saved.candidates, saved.occurrences)
        result.discords = saved.discords
        result._known = saved.known
        return result

    @property
    def threshold(self) -> float:
        """The similarity at which episodes were grouped."""
        return self.run.settings["threshold"]

    def with_threshold(self, threshold: float, *, count: int | None = None) -> "Patterns":
        """The same episodes, grouped at another similarity. No search is run, and no two are compared again.

        Args:
            threshold: From 0 to 1. Lower gives fewer, broader patterns.
            count: The most patterns to keep.
        """
        mined, settings = self._searched("with_threshold")
        threshold = check_number("threshold", threshold, 0, 1)
        count = None if count is None else check_integer("count", count, 1)
        settings = replace(settings, threshold=threshold, count=count)
        tables = Tables(mined.grid, mined.catalogue(mined.thresholds(settings), settings, host_engine()))
        run = replace(self.run, settings={**self.run.settings, "threshold": threshold, "count": count})
        return Patterns.of_search(mined, tables, run, settings)

    def apply(
        self, series: Any, *, columns: Sequence[Hashable] | Hashable | None = None, device: str = "auto", **reading: Any
    ) -> pd.DataFrame:
        """Label another recording with these patterns. What matches none is left unlabelled.

        Args:
            series: An array, a pandas object or a file, in the same units. With times, its step may differ.
            columns: Its channels. By default those that the patterns came from, if it has them.
            device: "cpu", "gpu" or "auto".
            **reading: The other reading options of `find_patterns`, but for `transform`.

        Returns:
            Its occurrences: pattern, start, end, any times, and similarity.
        """
        return self.found_in(series, columns=columns, device=device, **reading).occurrences

    def found_in(
        self, series: Any, *, columns: Sequence[Hashable] | Hashable | None = None, device: str = "auto", **reading: Any
    ) -> "Patterns":
        """As `apply`, with the same arguments, but as a whole result, which has counts, discords and a plot."""
        check_device(device)
        options = SeriesOptions(columns=columns, **reading)
        grid = self._known.read(series, options)
        size = int(grid.series.sizes[0])
        with engine_for(device, _APPLYING_SECONDS * size * len(self.table)) as engine:
            tables = Tables(grid, self._known.label(grid, engine))
        present = f"{np.count_nonzero(tables.counts):,} of {counted(len(self.table), 'known pattern')}"
        headline = f"{name_of(grid.series.names)}: {present}, covering {tables.shares[0]:.0%} of {size:,} samples."
        settings = {name: self.run.settings[name] for name in Settings.__annotations__} | given(options)
        run = Run(None, engine.device, settings, size * len(self.table))
        result = Patterns._of(tables, run, headline, "What matches none of them is left unlabelled.")
        result.table["representative"] = self.table["representative"]
        result.representatives = [shape.copy() for shape in self.representatives]
        result._known = self._known
        return result

    def save(self, path: str | PathLike[str]) -> None:
        """Write the patterns and the tables, but not the series, to an .npz file that `load` opens.

        Args:
            path: Where to write.
        """
        tables = (self.table, self.candidates, self.occurrences, self.discords)
        saved = saving.Saved(self.run, self._headline, self._verdict, self._known, *tables)
        write_archive(path, saving.as_archive(saved, self.FORMAT))

    @cached_property
    def discords(self) -> pd.DataFrame:
        """The stretches least like any pattern, the oddest first. Empty unless patterns cover most of the series."""
        assert self._tables is not None
        spans, similarity = self._discords
        return pd.DataFrame({**located(self._tables.grid, spans), "similarity": similarity})

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """The numbers of clusters, of those with several members, and of patterns, at each threshold."""
        mined, settings = self._searched("thresholds")
        sizes = [np.bincount(mined.forest.labels(threshold[None])) for threshold in _THRESHOLDS]
        least = {"clusters": 1, "multi_member": 2, "patterns": settings.min_members}
        columns = {name: [int((size >= fewest).sum()) for size in sizes] for name, fewest in least.items()}
        return pd.DataFrame({"threshold": _THRESHOLDS, **columns})

    @cached_property
    def history(self) -> pd.DataFrame:
        """The number of segments after each iteration. The default profile has one."""
        segments = np.array([done.segments for done in self._iterations("history")], int)
        return pd.DataFrame({"iteration": np.arange(len(segments)), "segments": segments})

    def plot(self) -> "Figure":
        """The occurrences on the series, and the leading patterns' members aligned over their representatives."""
        from evomine.patterns.plot import plot_patterns, plot_representatives

        if self._tables is None:
            return plot_representatives(self.table, self._known.source.channels)
        return plot_patterns(self._tables, self._discords[0], _DISCORDS_SHOWN, self.run.settings["normalize"])

    def plot_thresholds(self) -> "Figure":
        """The numbers of clusters against the threshold. A wide plateau is a grouping to trust."""
        from evomine.patterns.plot import plot_thresholds

        return plot_thresholds(self.thresholds, self.threshold, self.run.settings["min_members"])

    def plot_votes(self) -> "Figure":
        """The votes for where episodes end, and the cuts, after each iteration."""
        from evomine.patterns.plot import plot_votes

        return plot_votes(self._searched("plot_votes").mined.grid, self._iterations("plot_votes"))

    def findings(self) -> list[str]:
        rows = self.table[:_FINDINGS].itertuples()
        return [self._headline, *(f"Pattern {row.pattern} is {row.text}." for row in rows)]

    def figures(self) -> dict[str, "Figure"]:
        figures = {"Occurrences, and members aligned over their representatives": self.plot()}
        if self._search is not None and len(self.table):
            figures["Clusters against the threshold"] = self.plot_thresholds()
            if self._search.settings.is_paper:
                figures["Votes and cuts over the iterations"] = self.plot_votes()
        return figures

    @classmethod
    def _of(cls, tables: Tables, run: Run, headline: str, verdict: str) -> "Patterns":
        is_listed = tables.catalogue.kinds.is_listed
        table = pd.DataFrame(tables.patterns | {"text": pd.Series(tables.patterns["text"], dtype=str)})
        table["representative"] = pd.Series([shape.tolist() for shape in tables.representatives], dtype=object)
        places = pd.DataFrame(tables.occurrences)[is_listed[tables.catalogue.occurrences.pattern]]
        parts = (part.reset_index(drop=True) for part in (table[is_listed], table[~is_listed], places))
        result = cls(run, headline, verdict, *parts)
        result._tables = tables
        return result

    @cached_property
    def _known(self) -> Known:
        assert self._tables is not None
        mined, settings = self._searched("apply")
        longest_cycle = _CYCLE_SLACK * float(mined.periods.max())
        catalogue = self._tables.catalogue
        return Known.of(mined.grid, catalogue, longest_cycle, settings.normalize, settings.smoothing, host_engine())

    @cached_property
    def _discords(self) -> tuple[Spans, np.ndarray]:
        assert self._tables is not None
        cells = self._tables.grid.cells.smoothed(self.run.settings["smoothing"])
        normalize = self.run.settings["normalize"]
        signal = Signal(cells, usual_roughness(cells), normalize)
        return find_discords(signal, self._tables.catalogue, normalize, host_engine())

    def _searched(self, name: str) -> _Search:
        if self._search is None:
            raise InputError(f"{name} needs the search itself, which saved patterns do not hold; run find_patterns")
        return self._search

    def _iterations(self, name: str) -> list[Iteration]:
        return self._searched(name).mined.iterations(0)

    def _fields(self) -> dict[str, Any]:
        fields = {"patterns": self.table, "occurrences": self.occurrences}
        return fields | {"discords": self.discords, "candidates": self.candidates}

    def _blocks(self) -> list[str | pd.DataFrame]:
        if len(self.candidates):
            heading = "The best candidates, which chance could explain (--count lists their occurrences):"
            return [self._headline, heading, _shown(self.candidates).rename(columns={"pattern": "candidate"})]
        if self.table.empty:
            return [self._headline]
        blocks: list[str | pd.DataFrame] = [self._headline]
        if len(self.table) > _SHOWN:
            blocks.append(f"The first {_SHOWN}:")
        blocks.append(_shown(self.table))
        if len(self.discords):
            blocks += ["The stretches least like any pattern:", self.discords.head(_DISCORDS_SHOWN)]
        return [*blocks, self._verdict]


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    table = table.head(_SHOWN)
    shapes = [sparkline(np.reshape(shape, (len(shape), -1))[:, 0]) for shape in table["representative"]]
    return table[["pattern", "count", "length", "similarity", "share"]].assign(shape=shapes, what=table["text"])
