"""What a job of each method runs, and which settings and tables it has."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

import evomine as em
from evomine.data.options import SeriesOptions
from evomine.display.result import Result

if TYPE_CHECKING:
    from evomine.batch.jobs.in_blocks import Work
    from evomine.batch.tasks import Outcome

_NOT_SETTINGS = {"device", "progress", "scheduler", "out", "random_state"}


class BlockJobs(Protocol):
    """What a module of `batch.jobs` holds for a method on the block engine. `settings` are one point's of the grid."""

    def reading_options(self, settings: dict[str, Any]) -> SeriesOptions:
        """How its inputs are read."""

    def core_seconds(self, settings: dict[str, Any], jobs: int, samples: int) -> float:
        """About how long one CPU core takes over so many jobs, with so many samples in all."""

    def outcome_of(self, work: "Work") -> "Outcome":
        """Solves some jobs. `BadJobs` refuses a few of them, by their series' `groups`, and `InputError` all."""


class Method(NamedTuple):
    run: Callable[..., Result] | str  # one job; or the module of `batch.jobs` that holds its `BlockJobs`
    documented_by: Callable[[], list[Callable[..., Any]]]  # whose keyword parameters are its settings
    more_tables: tuple[str, ...] = ()
    long_series: bool = False  # whether the ids of a lone table are found, and the rows of an array are jobs
    takes_ids: bool = False
    block_samples: int = 0  # how many a block's jobs may add up to on a CPU, which a kill would have repeated
    more_settings: tuple[str, ...] = ()  # that only a batch has

    @property
    def in_blocks(self) -> bool:
        return isinstance(self.run, str)

    @property
    def block_jobs(self) -> BlockJobs:
        """Imported when needed, so that a batch loads no method but its own."""
        return cast(BlockJobs, import_module(f"evomine.batch.jobs.{self.run}"))

    def setting_names(self) -> set[str]:
        named = {p.name for p in self._parameters() if p.default is not p.empty and p.name.islower()}
        named |= {*self.required_settings(), *self.more_settings}
        return (named | {field.name for field in fields(SeriesOptions)} | {"seed", "profile"}) - _NOT_SETTINGS

    def required_settings(self) -> list[str]:
        return [p.name for p in self._parameters() if p.default is p.empty and p.kind is p.KEYWORD_ONLY]

    def _parameters(self) -> list[inspect.Parameter]:
        return [p for source in self.documented_by() for p in inspect.signature(source).parameters.values()]


def _classify(*files: Any, **settings: Any) -> Result:
    from evomine.classify.from_files import classify_files

    return classify_files(*files, **settings)


def _rules(data: Any, **settings: Any) -> Result:
    from evomine.rules.sources import on_prepared

    return on_prepared(em.mine_rules, data, **settings)


def _dtw(data: Any, **settings: Any) -> Result:
    from evomine.distance.result import matrix_of_files

    return matrix_of_files(data, **settings)


METHODS = {
    "summarize": Method("summaries", lambda: [em.summarize], ("segments",), long_series=True, takes_ids=True),
    "classify": Method(_classify, lambda: [em.WPAAClassifier, em.read_collection]),
    "patterns": Method(
        "patterns", lambda: [em.find_patterns], ("occurrences",), long_series=True, takes_ids=True, block_samples=2**17
    ),
    "forecast": Method(
        "forecasts", lambda: [em.backtest], ("cases",), long_series=True, takes_ids=True, more_settings=("backtest",)
    ),
    "rules": Method(_rules, lambda: [em.mine_rules, em.series_table], takes_ids=True, block_samples=2**14),
    "dtw": Method(_dtw, lambda: [em.soft_dtw_matrix, em.read_collection]),
}
