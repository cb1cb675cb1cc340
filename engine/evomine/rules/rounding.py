"""Round numbers and dates: the bounds that a person would choose."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np
import pandas as pd
from jaxtyping import Float64

_FLOAT_DIGITS = 17
_TIME_UNITS = ("Y", "M", "D", "h", "m", "s", "ms", "us")


def round_within(low: Float64[np.ndarray, " spans"], high: Float64[np.ndarray, " spans"]) -> np.ndarray:
    """A round number in each span, such as 20, or else 25, or else 23."""
    chosen = low
    with np.errstate(all="ignore"):
        magnitude = np.ceil(np.log10(high - low))
        for multiple, power in ((1, magnitude - 1), (5, magnitude - 1), (1, magnitude), (1, magnitude + 1)):
            # Dividing by ten is exact where multiplying by a tenth is not.
            up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)
            candidate = np.ceil(low * down / up / multiple) * multiple * up / down
            chosen = np.where((low <= candidate) & (candidate <= high), candidate, chosen)
    return chosen


def shortest_number(inside: float, outside: float) -> float:
    """The number of fewest digits from `inside` up to, but short of, `outside`."""
    if inside <= 0 < outside or outside < 0 <= inside:
        return 0.0
    rounding = ROUND_CEILING if outside > inside else ROUND_FLOOR
    rounded = (float(Context(digits, rounding).create_decimal(repr(inside))) for digits in range(1, _FLOAT_DIGITS))
    return next((bound for bound in rounded if _between(inside, bound, outside)), inside)


def shortest_time(inside: pd.Timestamp, outside: pd.Timestamp) -> pd.Timestamp:
    """The start of a year, or else of a month, a day and so on, from `inside` up to, but short of, `outside`."""
    clock = inside.tz_localize(None).to_datetime64()
    for unit in _TIME_UNITS:
        start = clock.astype(f"datetime64[{unit}]")
        if outside > inside and start < clock:
            start += np.timedelta64(1, unit)  # type: ignore[call-overload]
        bound = pd.Timestamp(start).tz_localize(inside.tz, ambiguous="NaT", nonexistent="NaT")
        if bound is not pd.NaT and _between(inside, bound, outside):
            return bound
    return inside


def _between(inside: float, bound: float, outside: float) -> bool:
    return inside <= bound < outside or outside < bound <= inside
