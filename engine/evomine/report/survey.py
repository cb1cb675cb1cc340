"""`em.write_report`: summaries, patterns and rules of one table, or any finished result, as a page."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evomine.base.devices import check_device
from evomine.base.errors import InputError, check_profile, check_seed, collecting_notices, notify
from evomine.base.saving import check_destination
from evomine.data.blocks.long_series import LongSeries
from evomine.data.blocks.many_series import ManySeries
from evomine.data.formats.files import rereading
from evomine.data.layout.panel import Panel
from evomine.data.options import Reading, SeriesOptions, among, given
from evomine.data.reading import as_panel, as_table
from evomine.data.series import all_series
from evomine.display.result import Result, Run
from evomine.patterns.find import find_patterns
from evomine.report.results_page import Section, write_results_page
from evomine.rules.mine import mine_rules
from evomine.rules.sources import on_prepared
from evomine.summaries.summarize import summarize

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SERIES = 8
_ORDERLY_AUTOCORRELATION = 0.8


@dataclass(frozen=True, repr=False, eq=False)
class Report(Result):
    sections: Sequence[Section]
    path: Path
    run: Run

    @property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
        rows = [(section.heading, finding) for section in self.sections for finding in section.findings()]
        return pd.DataFrame(rows, columns=["part", "finding"])

    def plot(self) -> "Figure":
        return next(section.result for section in self.sections if section.result is not None).plot()

    def _fields(self) -> dict[str, Any]:
        parts = {s.heading: {"skipped": s.why_not} if s.result is None else s.result.to_dict() for s in self.sections}
        return {"out": self.path, "parts": parts}

    def _blocks(self) -> list[str | pd.DataFrame]:
        lines = [line for s in self.sections for line in (s.heading, *(f"  {text}" for text in s.findings()), "")]
        return [*lines, f"The page is {self.path}"]


def write_report(
    data: Any,
    out: str | os.PathLike[str],
    *,
    profile: str = "default",
    seed: int = 0,
    device: str = "auto",
    progress: bool = False,
    command: str = "",
    **options: Any,
) -> Report:
    """Write one self-contained .html page of a result, or of the summaries, patterns and rules of a table or a file.

    A method that does not suit the data is left out, and the page says why. The options are those of `summarize`
    that read and choose series. `command` is shown as the way to repeat it.
    """
    inputs = [Path(data)] if isinstance(data, str | os.PathLike) else []
    check_destination(path := Path(out), [".html"], inputs)
    if isinstance(data, Result):
        write_results_page(path, sections := [Section(data.heading, data)], [], [], command)
        return Report(sections, path, data.run)
    engine = {"profile": check_profile(profile), "seed": check_seed(seed), "progress": progress}
    engine["device"] = check_device(device)
    chosen = SeriesOptions(**options)
    with collecting_notices() as notices, rereading():
        sections = _sections(data, chosen, engine)
    for notice in dict.fromkeys(notices):
        notify(notice)
    runs = [section.result.run for section in sections if section.result is not None]
    if not runs:
        raise InputError(" ".join(dict.fromkeys(section.why_not for section in sections)))
    devices = ", ".join(dict.fromkeys(run.device for run in runs))
    run = Run(seed, devices, {"profile": profile} | given(chosen), sum(run.evaluations for run in runs))
    write_results_page(path, sections, inputs, notices, command)
    return Report(sections, path, run)


def _sections(data: Any, chosen: SeriesOptions, engine: dict[str, Any]) -> list[Section]:
    options = given(chosen)
    reading = among(options, Reading)
    try:
        data = as_panel(data, chosen)
        with collecting_notices() as notices:
            series = all_series(data, chosen)
    except InputError as error:
        if options != reading:  # the user asked for series that are not there
            raise
        data = data if isinstance(data, Panel) else as_table(data, chosen)
        sections = [Section("Summaries and patterns", None, f"There is no series: {error}.")]
    else:
        sections = _of_series(data, series, notices, options, engine)
    period = {name: options[name] for name in ("time", "start", "end") if name in options}
    return [*sections, _attempt("Rules", partial(on_prepared, mine_rules, data, **engine, **reading, **period))]


def _of_series(
    panel: Panel, series: ManySeries, notices: list[str], options: dict[str, Any], engine: dict[str, Any]
) -> list[Section]:
    # One column in order may only be the one that the table was sorted by.
    is_in_doubt = "columns" not in options and panel.frame.shape[1] > 1 and series.unit == "rows"
    if is_in_doubt and 2 * sum(map(_is_in_order, series)) < len(series):
        why = "The rows have no times and do not follow on from one another; --column takes one as a series anyway."
        return [Section("Summaries and patterns", None, why)]
    for notice in notices:
        notify(notice)
    names = list(series.names[:_MOST_SERIES])
    if len(series) > _MOST_SERIES:
        notify(f"only the first {_MOST_SERIES} of {len(series):,} series are described; --column chooses others")

    def of(method: Callable[..., Result], columns: list[str]) -> Result:
        with collecting_notices():  # they were given above
            return method(panel, **engine, **options | ({"columns": columns} if len(series) > 1 else {}))

    patterns = [_attempt(f"Patterns in {name}", partial(of, find_patterns, [name])) for name in names]
    return [_attempt("Summaries", partial(of, summarize, names)), *patterns]


def _is_in_order(series: LongSeries) -> bool:
    values = series.standardised - series.standardised.mean()
    return bool(np.dot(values[1:], values[:-1]) > _ORDERLY_AUTOCORRELATION * values @ values)


def _attempt(heading: str, method: Callable[[], Result]) -> Section:
    try:
        return Section(heading, method())
    except InputError as error:
        return Section(heading, None, f"Left out: {error}.")
