"""A call's settings, and the method's tuned constants."""

from contextlib import suppress
from typing import Any, NamedTuple

from evomine.base.errors import check_choice, check_integer, check_number

COVERAGE = 0.8  # of a range, by default
DAY = 86400.0
CALENDAR_SECONDS = {"day": DAY, "week": 7 * DAY, "year": 365.2425 * DAY}


class Tuning:
    """The tuned constants.

    Each was set by backtests on the design series of `scripts/forecast_backtest.py`. Halving or doubling a count,
    a tolerance, a cost or a share moved the mean error by under 1%, for each of the twenty that were varied. `wild`,
    `context_cost` and those of revision are judgements.

    A cost of 1 is a mismatch as large as a typical episode's swings.
    """

    # Episodes and seasons
    length = 12  # samples in an episode of a series with no period
    longest_sharp_year = 60  # samples. Days of one year are too unlike another's to match; weeks and months are not.
    same_period = 0.05  # the relative gap within which a period is the calendar's
    highest_harmonic = 4  # A period that fits more times into a calendar cycle is its own, as 5 workdays are.
    # In turns: how far round a day, a week, a year and any other season a case may be at a cost of 1.
    sharp_tolerance = (1 / 64, 1 / 32, 1 / 64, 1 / 64)
    loose_tolerance = (1 / 8, 1 / 3, 1 / 8)  # for a calendar cycle that the series does not show

    # Retrieval
    frames = 8  # in a footprint
    points = 16  # of an episode under DTW
    radius = 1  # of the DTW band, in points
    shortlist = 32  # episodes that DTW ranks, for each case that is wanted
    wild = 20.0  # standard deviations, beyond which all values match alike
    age_cost = 1.0  # of a case as old as the whole history. It lets a forecast follow a season that drifts.
    context_cost = 4.0  # of context that is one standard deviation away
    cases = 16  # that a forecast reuses, at most
    long_history = 500  # episodes, end to end
    long_history_cases = 40  # which lowered a river's error by 2%, and raised that of shorter series
    few_cases = 4
    worse = 2.0  # how much more than the last of those few a case may cost
    worst = 12.0  # and than the nearest. A month off the year costs 28.
    trimmed = 0.25  # the share of the cases, at each end, that their mean leaves out

    # Calibration
    origins = 64  # past forecasts. Half as many raised the error by 0.1%.
    untested_share = 1 / 3  # of the history, in which no past forecast begins, since cases are too few there
    forgetting = 1.5  # nats, by which the earliest past forecast counts less than the latest
    nearby_steps = 1.5  # A step shares its past errors with those within this ratio of it.
    prior_forecasts = 4.0  # how many independent past forecasts the equal blend is worth
    reweightings = 3  # of least squares, towards the least absolute error
    least_error = 0.3  # of the mean; a smaller error is given no more weight
    scatter_share = 0.6  # of the range's width, that follows how far the cases disagree
    scatter_doubt = 4.0  # cases, at which their scatter is given half that share
    roughness_share = 0.25  # of the range's width, that follows the size of the latest changes
    skew_doubt = 40.0  # independent past forecasts, at which the range takes half their asymmetry

    # Revision
    revision = 0.1  # the widening, in nats, for each unit of coverage that was missed
    widenings = (0.5, 5.0)


class Matching(NamedTuple):
    """How episodes are compared. `CaseBase` describes each setting."""

    length: int | None
    season: str | float | None
    level: bool
    transform: str  # "auto", "none" or "log"

    @staticmethod
    def checked(length: Any, season: Any, level: Any, transform: str) -> "Matching":
        if isinstance(season, str):
            with suppress(ValueError):  # a command gives a number of samples as text
                season = float(season)
        if isinstance(season, str):
            check_choice("season", season, ("auto", "none", *CALENDAR_SECONDS))
        elif season is not None:
            season = check_number("season", season, 2)
        length = None if length is None else check_integer("length", length, 2)
        return Matching(
            length, None if season == "none" else season, bool(level), "none" if transform == "diff" else transform
        )


class Request(NamedTuple):
    """What is asked of the cases. `CaseBase.forecast` describes each setting."""

    horizon: int
    k: int | None = None
    coverage: float = COVERAGE
    exhaustive: bool = False

    @staticmethod
    def checked(horizon: Any, k: Any = None, coverage: Any = COVERAGE, exhaustive: Any = False) -> "Request":
        return Request(
            check_integer("horizon", horizon, 1, 2**31 - 1),
            None if k is None else check_integer("k", k, 1),
            check_number("coverage", coverage, 0, 1, above=True),
            bool(exhaustive),
        )


class Layout(NamedTuple):
    """All that a compiled program depends on, beside the shapes of its arrays."""

    request: Request
    level: bool
    cell: int  # neighbouring episodes that compete for one place in a shortlist; a power of two
    cases: int  # that are retrieved for each origin
