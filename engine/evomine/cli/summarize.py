from typing import Annotated

import typer

import evomine as em
from evomine.cli.options import Engine, File, Generations, Output, Population, Series, given
from evomine.cli.running import present


def summarize(
    file: File,
    *,
    search: Annotated[str, typer.Option(help="auto, nsga2, ga or exhaustive.", rich_help_panel="Search")] = "auto",
    max_error: Annotated[float | None, typer.Option(help="The most residual sum of squares in one trend.")] = None,
    population: Population = None,
    generations: Generations = None,
    series: Series,
    engine: Engine,
    output: Output,
) -> None:
    """Describe the trends of each series in sentences."""
    options = given(search=search, max_error=max_error, population=population, generations=generations)
    present(lambda: em.summarize(file, progress=True, **options, **series.chosen(), **engine.chosen()), output, [file])
