from typing import Annotated

import typer

import evomine as em
from evomine.cli.options import Engine, File, Output, Series, given
from evomine.cli.running import present


def patterns(
    file: File,
    *,
    min_length: Annotated[int | None, typer.Option(help="The shortest pattern, in samples.")] = None,
    max_length: Annotated[int | None, typer.Option(help="The longest pattern, in samples.")] = None,
    count: Annotated[int | None, typer.Option(help="How many patterns to find.")] = None,
    threshold: Annotated[float | None, typer.Option(help="How alike a pattern's members must be, from 0 to 1.")] = None,
    min_members: Annotated[int | None, typer.Option(help="The fewest occurrences that make a pattern.")] = None,
    normalize: Annotated[
        str | None, typer.Option(help="offset: level does not matter. z: nor does amplitude. none: both do.")
    ] = None,
    smoothing: Annotated[int | None, typer.Option(help="First average over this many samples.")] = None,
    series: Series,
    engine: Engine,
    output: Output,
) -> None:
    """Find the shapes that recur in a series, stretched or squeezed. Several --column options are channels."""
    options = given(
        min_length=min_length, max_length=max_length, count=count, threshold=threshold, min_members=min_members
    )
    options |= given(normalize=normalize, smoothing=smoothing)
    present(
        lambda: em.find_patterns(file, progress=True, **options, **series.chosen(), **engine.chosen()), output, [file]
    )
