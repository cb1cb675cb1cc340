"""evomine mines time series and tables for results that a person can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evomine.base.errors import InputError, Notice
from evomine.base.version import __version__

if TYPE_CHECKING:
    from evomine import evolution, kernels
    from evomine.batch.run import run_batch
    from evomine.classify.estimator import WPAAClassifier
    from evomine.data.labelled import read_collection
    from evomine.data.reading import read_series, read_table
    from evomine.distance.averages import barycenter
    from evomine.distance.matrix import dtw_matrix, soft_dtw_matrix
    from evomine.distance.nearest import dtw_nearest
    from evomine.distance.paths import dtw_cost_matrix, dtw_path
    from evomine.distance.plot import plot_alignment
    from evomine.distance.search import dtw_search
    from evomine.forecast.case_base import CaseBase, backtest
    from evomine.forecast.result import Backtest, Forecast
    from evomine.loading import load
    from evomine.patterns.find import find_patterns
    from evomine.patterns.paper.voting import voting_experts
    from evomine.patterns.result import Patterns
    from evomine.report.inspection import inspect
    from evomine.report.survey import write_report
    from evomine.rules.mine import mine_rules
    from evomine.rules.result import Rules
    from evomine.rules.series import series_table
    from evomine.summaries.result import Summaries
    from evomine.summaries.summarize import summarize
    from evomine.trends.table import segment

# Each name is imported on first use, so that `import evomine` loads neither JAX nor pandas.
_HOMES = {
    "Backtest": "forecast.result",
    "CaseBase": "forecast.case_base",
    "Forecast": "forecast.result",
    "Patterns": "patterns.result",
    "Rules": "rules.result",
    "Summaries": "summaries.result",
    "WPAAClassifier": "classify.estimator",
    "backtest": "forecast.case_base",
    "barycenter": "distance.averages",
    "dtw_cost_matrix": "distance.paths",
    "dtw_matrix": "distance.matrix",
    "dtw_nearest": "distance.nearest",
    "dtw_path": "distance.paths",
    "dtw_search": "distance.search",
    "find_patterns": "patterns.find",
    "inspect": "report.inspection",
    "load": "loading",
    "mine_rules": "rules.mine",
    "plot_alignment": "distance.plot",
    "read_collection": "data.labelled",
    "read_series": "data.reading",
    "read_table": "data.reading",
    "run_batch": "batch.run",
    "segment": "trends.table",
    "series_table": "rules.series",
    "soft_dtw_matrix": "distance.matrix",
    "summarize": "summaries.summarize",
    "voting_experts": "patterns.paper.voting",
    "write_report": "report.survey",
}
__all__ = ["InputError", "Notice", "__version__", "evolution", "kernels", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'evomine' has no attribute {name!r}")
    found = (
        getattr(import_module(f"evomine.{_HOMES[name]}"), name) if name in _HOMES else import_module(f"evomine.{name}")
    )
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return __all__
