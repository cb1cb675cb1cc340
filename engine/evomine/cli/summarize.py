from pathlib import Path
from typing import Annotated

import evomine as em
from evomine.cli.options import Engine, File, Generations, Output, Population, Series, given, in_panel
from evomine.cli.running import check_saving, present


def summarize(
    file: File,
    *,
    count: Annotated[int | None, in_panel("Sentences", "The most sentences for each series; 10 by default.")] = None,
    vocabulary: Annotated[Path | None, in_panel("Sentences", "Use the labels in this .toml or .json file.")] = None,
    save_vocabulary: Annotated[Path | None, in_panel("Sentences", "Write the labels to a .toml or .json file.")] = None,
    weighting: Annotated[str | None, in_panel("Sentences", "Of trends: auto, count or duration.")] = None,
    t_norm: Annotated[str | None, in_panel("Sentences", "min, product or lukasiewicz.")] = None,
    method: Annotated[
        str | None, in_panel("Trends", "bottom_up, top_down, sliding_window or sklansky_gonzalez.")
    ] = None,
    max_error: Annotated[float | None, in_panel("Trends", "The most residual sum of squares in one trend.")] = None,
    variability: Annotated[str | None, in_panel("Trends", "iqr, range, variance or std.")] = None,
    search: Annotated[str, in_panel("Search", "auto, exhaustive, ga or nsga2.")] = "auto",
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
    if save_vocabulary is not None and save_vocabulary.suffix.lower() not in (".toml", ".json"):
        raise em.InputError(f"--save-vocabulary must end in .toml or .json; got {save_vocabulary}")
    check_saving("--save-vocabulary", save_vocabulary, file, output.out)

    def compute() -> "em.Summaries":
        result = em.summarize(file, progress=True, **options)
        if save_vocabulary is not None:
            result.save_vocabulary(save_vocabulary)
        return result

    present(compute, output, [file, vocabulary])
