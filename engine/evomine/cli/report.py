from pathlib import Path
from typing import Annotated

import typer

import evomine as em
from evomine.cli.cache import cache_compilations
from evomine.cli.options import AsJson, Engine, File, Series
from evomine.cli.running import command_line, show


def report(
    file: File,
    *,
    out: Annotated[Path, typer.Option(metavar="R.html", help="The page to write.")],
    as_json: AsJson = False,
    series: Series,
    engine: Engine,
) -> None:
    """Put the summaries, patterns and rules of one file on one page."""
    cache_compilations()
    options = series.chosen() | engine.chosen()
    show(em.write_report(file, out, progress=True, command=command_line(), **options), as_json)
