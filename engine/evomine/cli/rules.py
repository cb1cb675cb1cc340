from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import evomine as em
from evomine.base.errors import InputError
from evomine.base.saving import check_writable
from evomine.cli.options import Engine, File, Generations, Output, Population, Reading, given
from evomine.cli.running import present

if TYPE_CHECKING:
    from evomine.rules.result import Rules


def _for_series(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Series")


def rules(
    file: File,
    *,
    target: Annotated[list[str] | None, typer.Option(help="A column for rules to conclude. Repeatable.")] = None,
    antecedent_only: Annotated[list[str] | None, typer.Option(help="A column never to conclude. Repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeatable.")] = None,
    min_support: Annotated[float | None, typer.Option(help="The least share of rows that a rule holds for.")] = None,
    min_confidence: Annotated[float | None, typer.Option(help="The least confidence, from 0 to 1.")] = None,
    max_conditions: Annotated[int | None, typer.Option(help="The most conditions on both sides together.")] = None,
    max_rules: Annotated[int | None, typer.Option(help="The most rules to return.")] = None,
    objective: Annotated[
        list[str] | None, typer.Option(help="A measure to maximise, such as lift. Repeatable.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Also save the rules to this file.")] = None,
    apply: Annotated[Path | None, typer.Option(help="Count these saved rules on FILE instead of searching.")] = None,
    trends: Annotated[bool, _for_series("Relate the series' trends, not their values.", "--trends")] = False,
    lag: Annotated[list[int] | None, _for_series("Add each series as it was so many steps before. Repeatable.")] = None,
    calendar: Annotated[bool, _for_series("Add the hour, weekday and month.", "--calendar")] = False,
    resample: Annotated[str | None, _for_series("Average over a period such as 1h first.")] = None,
    population: Population = None,
    generations: Generations = None,
    reading: Reading,
    engine: Engine,
    output: Output,
) -> None:
    """Find a short list of rules between the columns of a table."""
    search = given(
        targets=target,
        antecedent_only=antecedent_only,
        exclude=exclude,
        min_support=min_support,
        min_confidence=min_confidence,
        max_conditions=max_conditions,
        max_rules=max_rules,
        objectives=objective,
        population=population,
        generations=generations,
    )
    series = given(trends=trends or None, lags=lag, calendar=calendar or None, resample=resample)
    if apply is not None and search:
        raise InputError("--apply searches for nothing, so it takes none of the search's options")
    if save is not None:
        if any(other is not None and save.resolve() == other.resolve() for other in (file, output.out)):
            raise InputError(f"--save {save} would overwrite the input or --out")
        check_writable(save)

    def compute() -> "Rules":
        table, options = (
            (em.series_table(file, **series, **reading.chosen()), {}) if series else (file, reading.chosen())
        )
        if apply is None:
            result = em.mine_rules(table, progress=True, **search, **options, **engine.chosen())
        else:
            result = em.load(apply, "Rules").apply(table, **options)
        if save is not None:
            result.save(save)
        return result

    present(compute, output, [file, apply])
