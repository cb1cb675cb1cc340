from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evomine as em
from evomine.cli.options import Engine, Generations, LabelColumn, Output, Population, Reading, given
from evomine.cli.running import present

if TYPE_CHECKING:
    from evomine.classify.evaluation import Evaluation
    from evomine.data.labelled import Labelled


def classify(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="Labelled series, one a row, as in the UCR archive.")],
    test: Annotated[Path | None, typer.Argument(metavar="[TEST]", help="Series to measure the error on.")] = None,
    *,
    ratio: Annotated[int, typer.Option(help="Samples in each frame.")] = 8,
    optimizer: Annotated[str | None, typer.Option(help="cga (the default) or de.", rich_help_panel="Search")] = None,
    population: Population = None,
    generations: Generations = None,
    label_column: LabelColumn = None,
    reading: Reading,
    engine: Engine,
    output: Output,
) -> None:
    """Weigh the parts of labelled series by how well they tell the classes apart."""

    def read(path: Path) -> "Labelled":
        found = em.read_collection(path, label_column=label_column, **reading.chosen())
        if found.labels is None:
            raise em.InputError(f"{path}: no column of labels was found; name it with --label-column")
        return found

    def compute() -> "Evaluation":
        from evomine.classify.evaluation import evaluate

        training, held_out = read(train), () if test is None else read(test)
        budget = given(population=population, generations=generations)
        model = em.WPAAClassifier(
            ratio, engine.profile, optimizer, engine.seed, device=engine.device, progress=True, **budget
        )
        return evaluate(model.fit(*training), *held_out)

    present(compute, output, [train, test])
