from pathlib import Path
from typing import Annotated

import typer

import evomine as em
from evomine.cli.options import Engine, File, Output, Series, given
from evomine.cli.running import check_saving, present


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
    save: Annotated[Path | None, typer.Option(help="Also save the patterns to this .npz file.")] = None,
    apply: Annotated[Path | None, typer.Option(help="Label FILE with these saved patterns, and do not search.")] = None,
    series: Series,
    engine: Engine,
    output: Output,
) -> None:
    """Find the shapes that recur in a series, stretched or squeezed. Several --column options are channels."""
    search = given(min_length=min_length, max_length=max_length, count=count, threshold=threshold)
    search |= given(min_members=min_members, normalize=normalize, smoothing=smoothing)
    if apply is not None and (search or engine != Engine(device=engine.device)):
        raise em.InputError("--apply searches for nothing, so it takes none of the search's options")
    check_saving("--save", save, file, output.out, apply)

    def compute() -> "em.Patterns":
        if apply is None:
            result = em.find_patterns(file, progress=True, **search, **series.chosen(), **engine.chosen())
        else:
            result = em.load(apply, "Patterns").found_in(file, device=engine.device, **series.chosen())
        if save is not None:
            result.save(save)
        return result

    present(compute, output, [file, apply])
