import inspect
import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import evomine as em
from evomine.cli import classify, dtw, forecast, patterns, rules, summarize
from evomine.cli.cache import cache_compilations
from evomine.cli.options import AsJson, Scheduler, with_groups
from evomine.cli.running import show

_NOT_IN_A_BATCH = {"out", "json", "save", "apply", "retain", "save_vocabulary"}
_MOST_VALUES = 1_000_000


def _run(
    method: str,
    files: Annotated[list[str], typer.Argument(metavar="FILES...", help="Files, folders or quoted patterns.")],
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The results' folder. The same command resumes in it.")],
    grid: Annotated[
        list[str] | None, typer.Option(metavar="NAME=A,B", help="Values of a setting, such as seed=0..9. Repeatable.")
    ] = None,
    scheduler: Scheduler = None,
    workers: Annotated[int | None, typer.Option(help="Processes on this machine; by default, one a core.")] = None,
    width: Annotated[int | None, typer.Option(help="Jobs in a block; by default, what suits the device.")] = None,
    as_json: AsJson = False,
    **settings: Any,
) -> None:
    cache_compilations()
    settings |= {"grid": _grid(grid or []), "scheduler": scheduler, "workers": workers, "width": width}
    batch = em.run_batch(method, files, out=out, progress=True, **settings)
    show(batch, as_json)
    raise typer.Exit(1 if batch.failed else 0)


def _grid(entries: list[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for entry in entries:
        name, _, values = (part.strip() for part in entry.partition("="))
        if not name or not values:
            raise em.InputError(f"--grid takes NAME=A,B; got {entry!r}")
        grid.setdefault(name, []).extend(value for text in values.split(",") for value in _values(text.strip()))
    return grid


def _values(text: str) -> list[Any]:
    span = re.fullmatch(r"(\d{1,18})\.\.(\d{1,18})", text)
    if span:
        numbers = range(int(span[1]), int(span[2]) + 1)
        if not 0 < len(numbers) <= _MOST_VALUES:
            raise em.InputError(f"a range in --grid holds from 1 to {_MOST_VALUES:,} values; got {text}")
        return list(numbers)
    if text.lower() in ("true", "false"):
        return [text.lower() == "true"]
    for parse in (int, float, json.loads):
        with suppress(ValueError):
            return [parse(text)]
    return [text] if text else []


def _batch_of(command: Callable[..., None]) -> Callable[..., None]:
    """A command with the batch's options, and with those of the method's own command as its settings."""
    own = [p for p in list(inspect.signature(_run).parameters.values())[1:] if p.kind != p.VAR_KEYWORD]
    taken = _NOT_IN_A_BATCH | {p.name for p in own}
    theirs = inspect.signature(with_groups(command)).parameters.values()
    settings = {p.name: p for p in theirs if p.kind == p.KEYWORD_ONLY and p.name not in taken}
    # A setting that the command requires may come from the grid instead.
    settings = {name: p.replace(default=None) if p.default is p.empty else p for name, p in settings.items()}

    def batch(**options: Any) -> None:
        chosen = {name: v for name, v in options.items() if name not in settings or v != settings[name].default}
        _run(command.__name__, **chosen)

    batch.__signature__ = inspect.Signature([*own, *settings.values()])  # type: ignore[attr-defined]
    batch.__annotations__ = {p.name: p.annotation for p in (*own, *settings.values())}
    return batch


app = typer.Typer(no_args_is_help=True, help="Run a method over many files or series, times a grid of settings.")
for method in (summarize.summarize, classify.classify, patterns.patterns, forecast.forecast, rules.rules, dtw.dtw):
    app.command(method.__name__, help=f"Run evomine {method.__name__} on each input.")(_batch_of(method))
