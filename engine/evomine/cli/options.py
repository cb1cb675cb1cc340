"""The options that commands share, declared once."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer


def in_panel(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel)


File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="CSV, TSV, Excel, Parquet, JSON, .npy, UCR, .ts, .tsf or ARFF; - for standard input."
    ),
]
Population = Annotated[int | None, in_panel("Search", "Candidates in each generation.")]
Generations = Annotated[int | None, in_panel("Search", "How long to search.")]
AsJson = Annotated[bool, in_panel("Output", "Print JSON instead of a table.", "--json")]
Device = Annotated[str, in_panel("Search", "auto, cpu or gpu.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Send the work to this dask cluster.")]
Resample = Annotated[str | None, in_panel("Series", "Average over a period such as 1h, or so many time units or rows.")]
LabelColumn = Annotated[str | None, in_panel("Reading", "The labels' column: a name, a position from 0, or none.")]


@dataclass
class Group:
    """Options that are passed on to a Python function under the same names."""

    def chosen(self) -> dict[str, Any]:
        options = given(**asdict(self))
        return options | ({"time": options["time"][0]} if len(options.get("time", ())) == 1 else {})


@dataclass
class Output(Group):
    json: AsJson = False
    out: Annotated[
        Path | None, in_panel("Output", "Also write the result to a .csv, .parquet, .json or .html file.")
    ] = None


@dataclass
class Engine(Group):
    profile: Annotated[str, in_panel("Search", "default or paper.")] = "default"
    seed: Annotated[int, in_panel("Search", "The same seed repeats a result.")] = 0
    device: Device = "auto"


@dataclass
class Reading(Group):
    na: Annotated[list[str] | None, in_panel("Reading", "A word or number that means missing. Repeatable.")] = None
    keep: Annotated[list[str] | None, in_panel("Reading", "A code such as -9999 that is data. Repeatable.")] = None
    text: Annotated[list[str] | None, in_panel("Reading", "A column to keep as it is written. Repeatable.")] = None
    decimal: Annotated[str | None, in_panel("Reading", "The decimal mark, . or , if the file leaves it open.")] = None
    date_format: Annotated[str | None, in_panel("Reading", "Such as %d/%m/%Y, or excel for day numbers.")] = None
    timezone: Annotated[str | None, in_panel("Reading", "Such as Europe/Paris.")] = None
    encoding: Annotated[str | None, in_panel("Reading", "If not UTF-8, UTF-16 or Windows-1252.")] = None
    sheet: Annotated[str | None, in_panel("Reading", "A workbook's sheet: a name, or a position from 0.")] = None
    header: Annotated[str | None, in_panel("Reading", "The header's line, from 1, or none.")] = None
    delimiter: Annotated[str | None, in_panel("Reading", "Such as ; or tab or space, if it is not found.")] = None
    channels_first: Annotated[bool | None, in_panel("Reading", "Whether an array has channels before time.")] = None


@dataclass
class Selection(Reading):
    columns: Annotated[list[str] | None, in_panel("Series", "A column, or a series' id, to analyse.", "--column")] = (
        None
    )
    time: Annotated[list[str] | None, in_panel("Series", "The time column, or none. Repeat it for parts.")] = None
    id: Annotated[list[str] | None, in_panel("Series", "A column that tells series apart, or none.")] = None
    layout: Annotated[str | None, in_panel("Series", "A series in each of the columns or rows, or one folded.")] = None
    start: Annotated[str | None, in_panel("Series", "The first date, or row.", "--from")] = None
    end: Annotated[str | None, in_panel("Series", "The last date, or the row to stop before.", "--to")] = None


@dataclass
class Series(Selection):
    resample: Resample = None
    transform: Annotated[str, in_panel("Series", "auto, none, log or diff.")] = "auto"


def given(**options: Any) -> dict[str, Any]:
    """Leaves out what the user left out, so that defaults are stated once, in Python."""
    return {name: value for name, value in options.items() if value is not None}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each parameter of a Group type as that group's options."""
    parameters = inspect.signature(command).parameters.values()
    groups = {
        p.name: p.annotation for p in parameters if isinstance(p.annotation, type) and issubclass(p.annotation, Group)
    }
    flat = [p for p in parameters if p.name not in groups]
    for group in groups.values():
        hints = get_type_hints(group, include_extras=True)
        flat += [
            inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default, annotation=hints[f.name])
            for f in fields(group)
        ]

    @wraps(command)
    def flattened(**options: Any) -> None:
        built = {name: group(**{f.name: options.pop(f.name) for f in fields(group)}) for name, group in groups.items()}
        command(**built, **options)

    flattened.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    flattened.__annotations__ = {p.name: p.annotation for p in flat}
    return flattened
