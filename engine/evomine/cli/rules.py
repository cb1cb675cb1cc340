from typing import Annotated

import typer

import evomine as em
from evomine.cli.options import Engine, File, Generations, Output, Population, Reading, given
from evomine.cli.running import present


def rules(
    file: File,
    *,
    target: Annotated[list[str] | None, typer.Option(help="A column for rules to conclude. Repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeatable.")] = None,
    min_support: Annotated[float | None, typer.Option(help="The least share of rows that a rule holds for.")] = None,
    population: Population = None,
    generations: Generations = None,
    reading: Reading,
    engine: Engine,
    output: Output,
) -> None:
    """Find rules between the columns of a table."""
    options = given(
        targets=target, exclude=exclude, min_support=min_support, population=population, generations=generations
    )
    present(
        lambda: em.mine_rules(file, progress=True, **options, **reading.chosen(), **engine.chosen()), output, [file]
    )
