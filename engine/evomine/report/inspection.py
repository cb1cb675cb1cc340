"""`em.inspect`: how a file is read."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, collecting_notices
from evomine.data.blocks.many_series import ManySeries
from evomine.data.formats.files import rereading
from evomine.data.layout.columns import series_columns
from evomine.data.layout.panel import Panel
from evomine.data.layout.time_axis import TimeColumns
from evomine.data.options import Decision, Decisions, SeriesOptions, as_list, given, listed
from evomine.data.reading import as_panel, as_table
from evomine.data.series import all_series
from evomine.data.typed.table import kind_name
from evomine.display.result import Result, Run
from evomine.display.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN_ROWS = 5
_SHOWN_COLUMNS = 8
_DRAWN = 8


@dataclass(frozen=True, repr=False, eq=False)
class Inspection(Result):
    """How a file is read.

    Attributes:
        table: Each decision, what was chosen, and the option that overrides it.
        time: The columns that the time axis is built from.
        ids: The columns that tell series apart.
        left_out: Why each other column is no series.
        rows: The first rows, as read.
        notices: What a command would remark on.
    """

    heading = "Reading"

    table: pd.DataFrame
    time: list[str]
    ids: list[str]
    left_out: dict[str, str]
    rows: pd.DataFrame
    notices: list[str]
    run: Run
    _gist: str
    _found: ManySeries | None

    @property
    def series(self) -> list[str]:
        """Their names."""
        return [] if self._found is None else self._found.names.tolist()

    def plot(self) -> "Figure":
        """The first series, as read."""
        from evomine.display.plots import stacked_axes

        if self._found is None:
            raise InputError("there are no series to draw")
        figure, panels = stacked_axes(min(len(self._found), _DRAWN))
        for panel, series in zip(panels, self._found, strict=False):
            panel.plot(*series.broken_at(series.run_edges[1:-1], series.values), linewidth=0.7)
            panel.set_title(series.name, loc="left", parse_math=False)
        return figure

    def figures(self) -> dict[str, "Figure"]:
        return {} if self._found is None else {"The series, as read": self.plot()}

    def _fields(self) -> dict[str, Any]:
        fields = {"time": self.time, "ids": self.ids, "series": self.series, "left_out": self.left_out}
        return fields | {"decisions": self.table, "rows": self.rows, "notices": self.notices}

    def _blocks(self) -> list[str | pd.DataFrame]:
        shown = self.rows.iloc[:, :_SHOWN_COLUMNS]
        cut = f", in {_SHOWN_COLUMNS} of {self.rows.shape[1]:,} columns" * (self.rows.shape[1] > _SHOWN_COLUMNS)
        # Every digit, since this is where a misread number shows.
        shown = shown.map(lambda cell: f"{cell:.15g}" if isinstance(cell, float) else cell)
        notes = [f"Note: {notice}." for notice in self.notices]
        return [self._gist, self.table, f"The first rows, as read{cut}:", shown, *notes]


def inspect(path: Any, **options: Any) -> Inspection:
    """Show how a file is read: each decision, the option that overrides it, and the first rows.

    Args:
        path: A file, or data in memory.
        **options: Those of `summarize` that read and choose series.

    Returns:
        The decisions, with the time axis, ids and series that they lead to.
    """
    chosen = SeriesOptions(**options)
    with collecting_notices() as notices, rereading():
        panel = _panel(path, chosen)
        decisions = panel.table.decisions.copy()
        found = None
        try:
            found = all_series(panel, chosen)
            decisions.add("series", listed(found.names, 6), "--column")
            _add_scales(found, decisions)
        except InputError as error:
            if given(chosen).keys() & {"columns", "start", "end", "resample", "transform"}:
                raise
            decisions.add("series", f"none, since {error}", "--column")
    left_out = dict.fromkeys(panel.axis.others, "part of the time")
    with suppress(InputError):
        left_out |= series_columns(panel.measured, as_list(chosen.columns))[1]
    if found is None:
        left_out |= dict.fromkeys(panel.measured.columns, "not numeric")
    frame = panel.frame
    rows = frame.head(_SHOWN_ROWS).rename(columns=str)
    if panel.times is not None and len(panel.axis.columns) > 1:
        rows.insert(0, "(time axis)", panel.times.index[:_SHOWN_ROWS], allow_duplicates=True)
    return Inspection(
        table=pd.DataFrame(_with_types(decisions, frame), columns=["decision", "choice", "option"]),
        time=list(map(str, panel.axis.columns)),
        ids=list(map(str, panel.ids)),
        left_out={str(name): reason for name, reason in left_out.items()},
        rows=rows,
        notices=list(dict.fromkeys(notices)),
        run=Run(None, "cpu", given(chosen), 0),
        _gist=_gist(panel, found),
        _found=found,
    )


def _panel(data: Any, options: SeriesOptions) -> Panel:
    """A table whose times cannot be read is still shown, since that is when a user most needs to see it."""
    try:
        return as_panel(data, options)
    except InputError as error:
        if given(options).keys() & {"time", "id", "layout"}:
            raise
        table = as_table(data, options)
        table.decisions.add("time axis", f"refused: {error}", "--time")
        return Panel(table, TimeColumns(), None, [])


def _add_scales(found: ManySeries, decisions: Decisions) -> None:
    scales = {"the rate of": found.is_rate, "the logarithm of": ~np.isnan(found.log_offsets)}
    changed = [f"{scale} {listed(found.names[those], 3)}" for scale, those in scales.items() if those.any()]
    decisions.add("transform", "; ".join(changed) or "none", "--transform")


def _with_types(decisions: Decisions, frame: pd.DataFrame) -> list[Decision]:
    """With the types, before the decisions that rest on them."""
    kinds = pd.Series([kind_name(column) for _, column in frame.items()], list(map(str, frame.columns)))
    types = "; ".join(f"{kind}: {listed(own.index, 6)}" for kind, own in kinds.groupby(kinds, sort=False))
    made = list(decisions.made.values())
    later = next((place for place, decision in enumerate(made) if decision.subject in ("layout", "time axis")), 0)
    return [*made[:later], Decision("types", types, "--text, --na, --decimal, --date-format"), *made[later:]]


def _gist(panel: Panel, found: ManySeries | None) -> str:
    size = f"{counted(len(panel.frame), 'row')} of {counted(panel.frame.shape[1], 'column')}"
    if found is None:
        return f"{size}, with no series."
    span = "" if panel.times is None else f", from {found.times.min()} to {found.times.max()}"
    return f"{size} give {len(found):,} series{span}."
