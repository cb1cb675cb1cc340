from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evomine.cli.options import Engine, Generations, LabelColumn, Output, Population, Selection, given, in_panel
from evomine.cli.running import check_saving, present

if TYPE_CHECKING:
    from evomine.classify.evaluation import Evaluation


def classify(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="Labelled series, one a row, as in the UCR archive.")],
    test: Annotated[Path | None, typer.Argument(metavar="[TEST]", help="Series to measure the error on.")] = None,
    *,
    ratio: Annotated[int, typer.Option(help="Samples in each frame.")] = 8,
    normalize: Annotated[str | None, typer.Option(help="none, offset or z, for each series.")] = None,
    warp: Annotated[float | None, typer.Option(help="The largest shift, as a share of the length; 0 for none.")] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Keep the classifier, for evomine predict.")
    ] = None,
    optimizer: Annotated[str | None, in_panel("Search", "What finds the weights: gradient, cga or de.")] = None,
    combine: Annotated[
        bool | None, in_panel("Search", "Fit the frames and mix warped distances; with gradient, on.")
    ] = None,
    margin: Annotated[
        float | None, in_panel("Search", "For cga and de, the weight of a term that breaks plateaus.")
    ] = None,
    population: Population = None,
    generations: Generations = None,
    label_column: LabelColumn = None,
    reading: Selection,
    engine: Engine,
    output: Output,
) -> None:
    """Weigh the parts of labelled series by how well they tell the classes apart."""
    check_saving("--save", save, train, test, output.out)

    def compute() -> "Evaluation":
        from evomine.classify.from_files import classify_files

        options = given(optimizer=optimizer, population=population, generations=generations, margin=margin)
        options |= given(ratio=ratio, combine=combine, warp=warp, normalize=normalize, label_column=label_column)
        return classify_files(train, test, save=save, progress=True, **options, **reading.chosen(), **engine.chosen())

    present(compute, output, [train, test])
