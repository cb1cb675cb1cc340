"""The numbers that stand for a missing value, and the one notice of all that is missing."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.base.errors import notify
from evomine.data.options import Decisions, Reading, numbers_among

Values = Float64[np.ndarray, " rows"]
Owners = Callable[[], Int[np.ndarray, " rows"]]  # each value's series, which is seldom needed

# The name of a compass bearing.
DIRECTION = re.compile(
    r"(?<![a-z])(w(ind)?_?(dir|deg)|dir|drct|wd|dd|bearing|heading|azimuth)(?![a-z])"
    r"|direction|richtung|(?-i:Dir|Bearing)",
    re.I,
)
_NINES = np.array([999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999])
_CODES = np.concatenate([_NINES, -_NINES, [-99, -99.9, -99.99, -32767, -32768, np.inf, -np.inf]])
_FAR = 1.5  # ranges of the other values
_VERY_FAR = 5
_MENU = 10  # so few whole numbers are a list of choices, which may hold any other
_MONEY = re.compile(
    r"(?<![a-z])(price|cost|fee|charge|salary|pay(ment)?|revenue|sale|profit|balance|preis|prix|usd|eur|gbp)s?(?![a-z])"
    r"|^amount$|(?-i:Price|Cost)|[$€£¥]",
    re.I,
)


def suspect_rows(values: np.ndarray, reading: Reading) -> Int[np.ndarray, " suspects"]:
    """Those whose value may stand for a missing one."""
    large = np.flatnonzero((values >= 999) | (values <= -99))
    large = large[np.isin(values[large], _CODES)] if len(large) else large
    named = numbers_among(reading.na_words)
    return np.union1d(large, np.flatnonzero(np.isin(values, named))) if named else large


def without_codes(values: Values, name: str, owners: Owners | None, reading: Reading, decisions: Decisions) -> Values:
    """With NaN for infinities, for the numbers that `na` names, and for codes such as -9999 that cannot be data."""
    rows = suspect_rows(values, reading)
    if not len(rows):
        return values
    codes = values[rows]
    rest = values.copy()
    rest[rows] = np.nan
    is_missing = np.isinf(codes) | np.isin(codes, numbers_among(reading.na_words))
    is_open = ~is_missing & ~np.isin(codes, numbers_among(reading.kept_words))
    is_far, is_code = _judged(codes, rows, rest, owners and owners())
    is_code |= (codes > 360) & bool(DIRECTION.search(name)) & (np.fmax.reduce(rest) <= 360)
    is_code &= (is_far & (codes <= -9999)) | (not _MONEY.search(name))  # any sum may be paid or refunded
    for code in np.unique(codes[is_open & is_far & ~is_code]):
        notify(f"{code:.10g} is far from the rest of {name!r}, but is kept; if it means missing, pass --na {code:.10g}")
    for code in np.unique(codes[is_open & is_code]):
        decisions.add(f"the code {code:.10g}", "missing, since it cannot be data", f"--keep {code:.10g}")
    is_missing |= is_open & is_code
    for code, count in zip(*np.unique(codes[is_missing], return_counts=True), strict=True):
        decisions.missing[f"at {code:.10g}"] += int(count)
    rest[rows[~is_missing]] = codes[~is_missing]
    return rest if is_missing.any() else values


def report_missing(decisions: Decisions) -> None:
    missing = +decisions.missing
    kinds = ", ".join(f"{count:,} {word}" for word, count in missing.most_common(4)) + ", …" * (len(missing) > 4)
    decisions.add("missing values", kinds or "none", "--na, --keep")
    options = [decision.option for decision in decisions.made.values() if decision.option.startswith("--keep")]
    if missing:
        advice = f"; {' '.join(options)} keeps such a code" if options else ""
        notify(f"{missing.total():,} value(s) are missing: {kinds}{advice}")


def _judged(codes: Values, rows: np.ndarray, rest: Values, owners: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Whether each code is far from the rest of its series, and whether it cannot be data there."""
    if owners is None:
        series = np.zeros(len(rows), int)
        low = np.fmin.reduce(rest)
        high = np.fmax.reduce(rest)
    else:
        series = owners[rows]
        low, high = pd.Series(rest).groupby(owners).agg(["min", "max"]).loc[series].to_numpy().T
    # A whole number such as 999 or -99 is where a real outlier could land, though hardly again and again.
    recurs = pd.Series(codes).groupby([series, codes]).transform("size").to_numpy() >= 3
    is_plausible = (codes == -99) | (codes == 999)
    with np.errstate(over="ignore", invalid="ignore"):
        reach = np.where((codes < 0) & ~is_plausible, _FAR, _VERY_FAR) * (high - low)
        is_far = (codes > high + reach) | (codes < low - reach)
    is_code = (codes < 0) & (is_far | (~(low < 0) & (recurs | ~is_plausible)))
    if (is_far & ~is_code).any():
        others = pd.Series(rest, np.zeros(len(rest), int) if owners is None else owners).dropna()
        traits = {"distinct": others, "fractions": others % 1 != 0}
        # A price such as 999 has others like it, such as 49 or 9.99.
        traits["prices"] = (others % 10 == 9) | (others % 1 * 100).round().isin([95, 99])
        own = pd.DataFrame(traits).groupby(level=0).agg({"distinct": "nunique", "fractions": "any", "prices": "mean"})
        distinct, fractions, prices = own.reindex(series).to_numpy(float).T
        is_count_or_rating = (distinct > _MENU) | (high <= _MENU)
        is_measured = (fractions * distinct > 2) | (is_count_or_rating & (recurs | ~is_plausible))
        is_code |= is_far & is_measured & (prices < 0.4)
    return is_far, is_code
