from pathlib import Path
from typing import Annotated

import typer

from evomine.base.saving import check_destination
from evomine.cli.cache import cache_compilations
from evomine.cli.options import Engine, LabelColumn, Output, Scheduler, Selection, given
from evomine.cli.running import show


def dtw(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Series, one a row, as in the UCR archive.")],
    other: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Series to compare them with.")] = None,
    *,
    radius: Annotated[int | None, typer.Option(help="The Sakoe-Chiba radius, in samples.")] = None,
    itakura: Annotated[float | None, typer.Option(help="The steepest slope of an Itakura parallelogram.")] = None,
    gamma: Annotated[float | None, typer.Option(help="Compute soft-DTW, with this smoothing.")] = None,
    divergence: Annotated[bool, typer.Option("--divergence", help="Compute the soft-DTW divergence.")] = False,
    normalize: Annotated[str, typer.Option(help="none, offset or z.")] = "none",
    scheduler: Scheduler = None,
    label_column: LabelColumn = None,
    reading: Selection,
    engine: Engine,
    output: Output,
) -> None:
    """Compute the DTW distance between every two series, and save it with --out M.npy."""
    from evomine.distance.result import matrix_of_files

    check_destination(output.out, [".npy"], files := [path for path in (file, other) if path])
    cache_compilations()
    options = given(radius=radius, itakura=itakura, gamma=gamma, divergence=divergence, normalize=normalize)
    options |= given(out=output.out, scheduler=scheduler, label_column=label_column)
    show(matrix_of_files(*files, progress=True, **options, **reading.chosen(), **engine.chosen()), output.json)
