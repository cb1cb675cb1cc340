"""What a batch returns: its counts, and its tables, which are read from its folder when first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evomine.batch.methods import METHODS
from evomine.display.result import Result, Run
from evomine.display.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 10


@dataclass(frozen=True, repr=False, eq=False)
class Batch(Result):
    folder: Path
    manifest: Mapping[str, Any]
    done: int  # in this run
    failed: int
    skipped: int  # finished by an earlier run
    run: Run

    @staticmethod
    def of(folder: Path, manifest: Mapping[str, Any], skipped: int) -> "Batch":
        settings = manifest["settings"] | {"method": manifest["method"], "grid": manifest["grid"]}
        run = Run(settings.get("seed", 0), ", ".join(manifest["devices"]), settings, manifest["evaluations"])
        counts = manifest["jobs"]
        return Batch(folder.absolute(), manifest, counts["done"] - skipped, counts["failed"], skipped, run)

    def keys(self) -> tuple[str, ...]:
        return "results", *METHODS[self.manifest["method"]].more_tables, "jobs"

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self.keys():
            raise KeyError(f"this batch's tables are {', '.join(self.keys())}; got {name!r}")
        return pd.read_parquet(self.folder / name)

    @cached_property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        """Every job's table, after `file`, any `id`, and the grid's columns."""
        return self["results"]

    @cached_property
    def jobs(self) -> pd.DataFrame:
        """Each job's status, error, first finding, notices, time and device."""
        return self["jobs"]

    def plot(self) -> "Figure":
        """How long the jobs took."""
        from evomine.display.plots import colour, stacked_axes

        figure, (axes,) = stacked_axes(1)
        axes.hist(self.jobs["seconds"].dropna(), bins=40, color=colour(0))
        axes.set(xlabel="seconds", ylabel="jobs")
        return figure

    def _fields(self) -> dict[str, Any]:
        counts = {"done": self.done, "failed": self.failed, "skipped": self.skipped}
        return counts | {"out": self.folder, "failures": self.manifest["failures"]}

    def _blocks(self) -> list[str | pd.DataFrame]:
        total = counted(self.done + self.failed + self.skipped, "job")
        blocks: list[str | pd.DataFrame] = [
            f"{total}: {self.done:,} done, {self.failed:,} failed, {self.skipped:,} skipped as finished before.",
            f"Open {self.folder / 'index.html'}, or read pd.read_parquet({str(self.folder / 'results')!r}).",
        ]
        if self.failed:
            blocks.append(pd.DataFrame(self.manifest["failures"][:_SHOWN]).dropna(axis=1, how="all"))
        return blocks
