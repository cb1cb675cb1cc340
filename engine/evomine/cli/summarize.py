from pathlib import Path
from typing import Annotated, Any

import typer

import evomine as em
from evomine.base.saving import check_writable
from evomine.cli.options import Engine, File, Generations, Output, Population, Series, given
from evomine.cli.running import present


def _option(panel: str, text: str) -> Any:
    return typer.Option(help=text, rich_help_panel=panel)


def summarize(
    file: File,
    *,
    count: Annotated[int | None, _option("Sentences", "The most sentences for each series; 10 by default.")] = None,
    vocabulary: Annotated[Path | None, _option("Sentences", "Use the labels in this .toml or .json file.")] = None,
    save_vocabulary: Annotated[Path | None, _option("Sentences", "Write the labels to a .toml or .json file.")] = None,
    weighting: Annotated[str | None, _option("Sentences", "Of trends: auto, count or duration.")] = None,
    t_norm: Annotated[str | None, _option("Sentences", "min, product or lukasiewicz.")] = None,
    method: Annotated[
        str | None, _option("Trends", "bottom_up, top_down, sliding_window or sklansky_gonzalez.")
    ] = None,
    max_error: Annotated[float | None, _option("Trends", "The most residual sum of squares in one trend.")] = None,
    variability: Annotated[str | None, _option("Trends", "iqr, range, variance or std.")] = None,
    search: Annotated[str, _option("Search", "auto, exhaustive, ga or nsga2.")] = "auto",
    population: Population = None,
    generations: Generations = None,
    series: Series,
    engine: Engine,
    output: Output,
) -> None:
    """Say in sentences what each series does."""
    options = given(count=count, vocabulary=vocabulary, weighting=weighting, t_norm=t_norm, search=search)
    options |= given(method=method, max_error=max_error, variability=variability)
    options |= given(population=population, generations=generations) | series.chosen() | engine.chosen()
    if save_vocabulary is not None:
        if save_vocabulary.suffix.lower() not in (".toml", ".json"):
            raise em.InputError(f"--save-vocabulary must end in .toml or .json; got {save_vocabulary}")
        if save_vocabulary.resolve() in {path.resolve() for path in (file, output.out) if path is not None}:
            raise em.InputError(f"--save-vocabulary {save_vocabulary} would overwrite the input or the --out file")
        check_writable(save_vocabulary)

    def compute() -> "em.Summaries":
        result = em.summarize(file, progress=True, **options)
        if save_vocabulary is not None:
            result.save_vocabulary(save_vocabulary)
        return result

    present(compute, output, [file, vocabulary])
