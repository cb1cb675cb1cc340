from pathlib import Path
from typing import Annotated

import typer

import evomine as em
from evomine.cli.options import Engine, File, Generations, Output, Population, Resample, Selection, given, in_panel
from evomine.cli.running import check_saving, present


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
    objective: Annotated[list[str] | None, typer.Option(help="A measure to maximise, such as lift.")] = None,
    save: Annotated[Path | None, typer.Option(help="Also save the rules to this file.")] = None,
    apply: Annotated[Path | None, typer.Option(help="Count these saved rules on FILE instead of searching.")] = None,
    trends: Annotated[bool, in_panel("Series", "Relate the series' trends, not their values.", "--trends")] = False,
    lag: Annotated[list[int] | None, in_panel("Series", "Add each series as it was so many steps before.")] = None,
    calendar: Annotated[bool, in_panel("Series", "Add the hour, weekday and month.", "--calendar")] = False,
    resample: Resample = None,
    transform: Annotated[str | None, in_panel("Series", "auto, none or diff.")] = None,
    population: Population = None,
    generations: Generations = None,
    reading: Selection,
    engine: Engine,
    output: Output,
) -> None:
    """Find a short list of rules between the columns of a table."""
    search = given(targets=target, antecedent_only=antecedent_only, exclude=exclude, objectives=objective)
    search |= given(min_support=min_support, min_confidence=min_confidence, max_conditions=max_conditions)
    search |= given(max_rules=max_rules, population=population, generations=generations)
    table = given(trends=trends or None, lags=lag, calendar=calendar or None, resample=resample)
    table |= given(transform=transform) | reading.chosen()
    if apply is not None and search:
        raise em.InputError("--apply searches for nothing, so it takes none of the search's options")
    check_saving("--save", save, file, output.out)

    def compute() -> "em.Rules":
        from evomine.rules.sources import on_prepared

        if apply is None:
            result = on_prepared(em.mine_rules, file, progress=True, **table, **search, **engine.chosen())
        else:
            saved = em.load(apply, "Rules")
            prepared = saved.run.settings.get("prepared", {})
            # Rules that record no transform were found in the values as they are.
            result = on_prepared(saved.apply, file, **(prepared and {"transform": "none"} | prepared) | table)
        if save is not None:
            result.save(save)
        return result

    present(compute, output, [file, apply])
