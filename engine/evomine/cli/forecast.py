from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evomine as em
from evomine.base.errors import InputError, check_profile
from evomine.base.saving import check_destination
from evomine.cli.options import Engine, Output, Series, given
from evomine.cli.running import present

if TYPE_CHECKING:
    from evomine.forecast.result import Backtest, Forecast

_SAVED = ".npz"


def forecast(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A series, or a case base that --save wrote.")],
    *,
    horizon: Annotated[int, typer.Option(help="How many samples ahead.")],
    length: Annotated[int | None, typer.Option(help="The episode that is matched, in samples.")] = None,
    cases: Annotated[int | None, typer.Option(help="How many past episodes to reuse.")] = None,
    season: Annotated[str | None, typer.Option(help="auto, year, week, day, none or a number of samples.")] = None,
    level: Annotated[bool | None, typer.Option(help="Whether cases must end near the present value.")] = None,
    coverage: Annotated[float | None, typer.Option(help="The share of outcomes that the range should hold.")] = None,
    context: Annotated[
        list[str] | None, typer.Option(help="A further column in which cases should resemble the present. Repeatable.")
    ] = None,
    backtest: Annotated[bool, typer.Option("--backtest", help="Show how past forecasts would have fared.")] = False,
    origins: Annotated[
        int | None, typer.Option(help="The most forecasts that a backtest makes; by default 100.")
    ] = None,
    retain: Annotated[Path | None, typer.Option(metavar="FILE", help="First add these later values.")] = None,
    save: Annotated[Path | None, typer.Option(help=f"Save the case base to this {_SAVED} file.")] = None,
    series: Series,
    engine: Engine,
    output: Output,
) -> None:
    """Forecast a series from what followed the past episodes most like its present one."""
    check_profile(engine.profile)  # the thesis leaves this step open, so both profiles take ours
    is_saved = file.suffix.lower() == _SAVED
    check_destination(save, (_SAVED,), [retain] if is_saved else [file, retain])
    if origins is not None and not backtest:
        raise InputError("--origins applies only with --backtest")
    matching = given(length=length, season=season, level=level, context=context)
    if is_saved and matching:
        raise InputError(f"a saved case base keeps its own --{next(iter(matching))}")

    reading = series.chosen()
    if is_saved and retain is None and reading != Series().chosen():
        raise InputError("a saved case base is already read; options for reading a series apply only to --retain")

    def compute() -> "Forecast | Backtest":
        base = em.load(file, "CaseBase") if is_saved else em.CaseBase(file, seed=engine.seed, **matching, **reading)
        base.device = engine.device
        if retain is not None:
            period = () if is_saved else ("start", "end")  # they choose from FILE
            base.retain(retain, **{name: value for name, value in reading.items() if name not in period})
        run = base.backtest if backtest else base.forecast
        result = run(horizon, **given(k=cases, coverage=coverage, origins=origins))
        if save is not None:
            base.save(save)
        return result

    present(compute, output, [file, retain])
