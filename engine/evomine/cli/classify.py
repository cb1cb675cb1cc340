from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import evomine as em
from evomine.base.saving import check_writable
from evomine.cli.options import Engine, Generations, LabelColumn, Output, Population, Selection, given
from evomine.cli.running import present

if TYPE_CHECKING:
    from evomine.classify.evaluation import Evaluation


def _for_search(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Search")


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
    optimizer: Annotated[str | None, _for_search("What finds the weights: gradient, cga or de.")] = None,
    combine: Annotated[bool | None, _for_search("Fit the frames and mix warped distances; with gradient, on.")] = None,
    margin: Annotated[float | None, _for_search("For cga and de, the weight of a term that breaks plateaus.")] = None,
    population: Population = None,
    generations: Generations = None,
    label_column: LabelColumn = None,
    reading: Selection,
    engine: Engine,
    output: Output,
) -> None:
    """Weigh the parts of labelled series by how well they tell the classes apart."""
    if save is not None:
        if any(other is not None and save.resolve() == other.resolve() for other in (train, test, output.out)):
            raise em.InputError(f"--save {save} would overwrite an input or --out")
        check_writable(save)

    def compute() -> "Evaluation":
        from evomine.classify.from_files import classify_files

        options = given(optimizer=optimizer, population=population, generations=generations, margin=margin)
        options |= given(ratio=ratio, combine=combine, warp=warp, normalize=normalize, label_column=label_column)
        return classify_files(train, test, save=save, progress=True, **options, **reading.chosen(), **engine.chosen())

    present(compute, output, [train, test])
