from pathlib import Path
from typing import Annotated

import typer

import evomine as em
from evomine.base.errors import check_profile
from evomine.cli.options import Engine, LabelColumn, Output, Selection, given
from evomine.cli.running import cache_compilations, check_destination, show


def dtw(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Series, one a row, as in the UCR archive.")],
    other: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Series to compare them with.")] = None,
    *,
    radius: Annotated[int | None, typer.Option(help="The Sakoe-Chiba radius, in samples.")] = None,
    itakura: Annotated[float | None, typer.Option(help="The steepest slope of an Itakura parallelogram.")] = None,
    gamma: Annotated[float | None, typer.Option(help="Compute soft-DTW, with this smoothing.")] = None,
    divergence: Annotated[bool, typer.Option("--divergence", help="Compute the soft-DTW divergence.")] = False,
    normalize: Annotated[str, typer.Option(help="none, offset or z.")] = "none",
    label_column: LabelColumn = None,
    reading: Selection,
    engine: Engine,
    output: Output,
) -> None:
    """Compute the DTW distance between every two series, and save it with --out M.npy."""
    from evomine.distance.result import MatrixSummary

    check_profile(engine.profile)
    check_destination(output.out, [".npy"], [file, other])
    cache_compilations()
    sets = [
        em.read_collection(path, label_column=label_column, **reading.chosen()).series for path in (file, other) if path
    ]
    settings = given(radius=radius, itakura=itakura, gamma=gamma, divergence=divergence or None, normalize=normalize)
    measure = em.soft_dtw_matrix if gamma is not None or divergence else em.dtw_matrix
    matrix = measure(*sets, out=output.out, device=engine.device, progress=True, **settings)
    show(MatrixSummary.of(matrix, other is None, output.out, engine.seed, engine.device, settings), output.json)
