"""Finds the columns whose values part a long table's rows into series."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.data.layout.columns import is_whole
from evomine.data.layout.groups import Codes, codes_of, is_of_a_set, paired, value_codes
from evomine.data.typed.table import is_number, number_columns
from evomine.data.typed.zones import moments_of

_SOURCES = "series|ts|unique|item|sensor|device|entity|station|site|meter|subject|patient|instances?|ticker|symbol"
# The first kind of name is enough by itself. The second only tips the balance.
_ID_NAME = re.compile(rf"(?:{_SOURCES})[ _]?name|{_SOURCES}|(?P<numeric>(?:{_SOURCES})[ _]?(?:id|no)|id)", re.I)
_CODE_NAME = re.compile(
    r"(.*[\W_])?(id|uuid|key|serial|no|code)|.*[a-z](?-i:Id|ID)|series|subject|patient|sensor|site|station|device|stn",
    re.I,
)
_LABEL_NAME = re.compile(
    rf"(.*[\W_])?({_SOURCES}|name|tag|topic|metric|variable|parameter|channel|host|node|probe|room|store|location)",
    re.I,
)
_STATE_NAME = re.compile(r"status|state\b|quality|flag|mode(?!l)|weather|condition|day|month|shift|season", re.I)
_STATE_WORDS = {"on", "off", "true", "false", "yes", "no", "open", "closed", "0.0", "1.0"}
_FEWEST_SAMPLES = 3
_REGULAR = 0.6  # the share of steps that are the usual one, in a series that is sampled by the clock
_ENOUGH_ROWS = 20_000  # to judge a column whose values take turns
_DAY = 86400


def find_ids(frame: pd.DataFrame, times: pd.Index | None, measurements: Sequence[Hashable] = ()) -> list[Hashable]:
    """One that is named as a series' source is; those that account for repeated times; and those of unshared times.

    Args:
        frame: The table, without its time columns.
        times: Each row's, if there are any.
        measurements: Columns that are known to be no ids.
    """
    if frame.shape[1] < 2:
        return []
    numeric = number_columns(frame)
    labels = [name for name in frame.columns if name not in measurements]
    labels = [name for name in labels if name not in numeric or (numeric != [name] and is_whole(frame[name]))]
    found = [name for name in labels if _is_named_as_id(frame[name], times is not None)][:1]
    if times is None or len(found) == len(labels) or times.isna().all():
        return found
    if times.hasnans:
        frame = frame[times.notna()]
        times = times.dropna()
    if not times.is_unique:
        found = _accounting_for_repeats(frame[labels], times, numeric, found)
    longest = _longest_series(frame, found) if len(found) < len(labels) else np.empty(0, int)
    for name in (name for name in labels if name not in found):
        rows = longest if _is_stacked(value_codes(frame[name].iloc[longest[:_ENOUGH_ROWS]])) else longest[:_ENOUGH_ROWS]
        if _parts_unshared_times(frame, name, times, rows):
            found = [*found, name]
            longest = _longest_series(frame, found)
    return found


def _longest_series(frame: pd.DataFrame, ids: list[Hashable]) -> Int[np.ndarray, " rows"]:
    codes = codes_of(frame, ids)
    return np.flatnonzero(codes == np.bincount(codes).argmax())


def _is_named_as_id(column: pd.Series, has_times: bool) -> bool:
    """Numbers under a name such as "meter" may be its readings, so where there are times, those decide."""
    name = _ID_NAME.fullmatch(str(column.name))
    if name is None:
        return False
    if is_number(column) and not name["numeric"]:
        is_reading = has_times or name[0].lower() == "meter" or not column.is_monotonic_increasing
        if is_reading:
            return False
    return is_of_a_set(column) or 1 < column.nunique() <= len(column) / _FEWEST_SAMPLES


def _accounting_for_repeats(
    labels: pd.DataFrame, times: pd.Index, numeric: list[Hashable], named: list[Hashable]
) -> list[Hashable]:
    """Columns with few values are tried first, words before numbers. Each is kept if it parts many of the repeats."""
    moments = pd.factorize(times)[0]
    rows = len(times)
    keys = paired(moments, value_codes(labels[named[0]])) if named else moments
    at_first = _repeats(keys)
    if at_first < max(2, 0.01 * rows):
        return named
    codes = {name: value_codes(labels[name]) for name in labels.columns if name not in named}
    is_doubtful = {name: name in numeric and not _CODE_NAME.fullmatch(str(name)) for name in codes}
    most_values = min(rows / 2, 2 * np.bincount(moments).max())
    found = list(named)
    for name in sorted(codes, key=lambda name: (is_doubtful[name], codes[name].max())):
        before = _repeats(keys)
        is_last_number = set(numeric) <= {name, *found} and name in numeric
        has_too_many = codes[name].max() >= (most_values if not _is_stacked(codes[name]) else rows / _FEWEST_SAMPLES)
        if before < max(2, 0.01 * rows) or has_too_many or is_last_number:
            continue
        finer = paired(keys, codes[name])
        after = _repeats(finer)
        if after <= 0.7 * before or rows - after >= 1.5 * (rows - before):
            found = [*found, name]
            keys = finer
    # Whole numbers may be readings. Those part only some repeats, by chance, and leave each "series" full of holes.
    ids = codes_of(labels, found)
    are_full = _is_stacked(ids) or rows >= 0.5 * (ids.max() + 1) * (moments.max() + 1)
    if _repeats(keys) > 0.2 * at_first or not are_full:
        found = [name for name in found if name in named or not is_doubtful[name]]

    def is_implied(name: Hashable, later: list[Hashable]) -> bool:
        """As a country is by its town."""
        return name not in named and any(paired(codes[n], codes[name]).max() == codes[n].max() for n in later)

    return [name for place, name in enumerate(found) if not is_implied(name, found[place + 1 :])]


def _parts_unshared_times(frame: pd.DataFrame, name: Hashable, times: pd.Index, rows: np.ndarray) -> bool:
    """Whether a column tells apart sources that each sample at their own times, and not the states of one source."""
    column = frame[name].iloc[rows]
    is_hinted = bool(_CODE_NAME.fullmatch(str(name)) or (not is_number(column) and _LABEL_NAME.fullmatch(str(name))))
    codes = value_codes(column)
    is_stacked = _is_stacked(codes)
    may_be_reading = is_number(column) and not is_hinted
    if not 0 < codes.max() < len(codes) / _FEWEST_SAMPLES or (may_be_reading and not is_stacked):
        return False
    is_two_valued = codes.max() == 1 and {str(value).lower() for value in column.unique()} <= _STATE_WORDS
    if _STATE_NAME.search(str(name)) or (is_two_valued and not is_hinted):
        return False
    moments = moments_of(times[rows])
    is_dated = moments.dtype.kind == "M"
    clock = (moments - moments[0]) / np.timedelta64(1, "s") if is_dated else moments
    by_time = clock.argsort(kind="stable")
    switches = np.count_nonzero(np.diff(codes[by_time]))
    by_chance = len(codes) * (1 - ((np.bincount(codes) / len(codes)) ** 2).sum())
    is_even = _are_usual(np.diff(clock[by_time]), np.zeros(len(codes) - 1, int)).to_numpy()
    if switches <= (2 * codes.max() if is_stacked else by_chance / 2):  # the values hardly overlap in time
        return is_hinted and is_stacked and is_even[np.diff(codes[by_time]) != 0].mean() < 0.5
    by_id = by_time[codes[by_time].argsort(kind="stable")]
    follows = np.diff(codes[by_id]) == 0
    own_steps = np.diff(clock[by_id])[follows]
    owners = codes[by_id][1:][follows]
    is_usual = _are_usual(own_steps, owners)
    keeps_own_pace = is_usual.mean() >= is_even.mean() - 1e-9 and is_usual.groupby(owners).mean().mean() >= _REGULAR
    if is_even.mean() >= _REGULAR:
        days = np.median(own_steps) / _DAY * is_dated
        follows_the_calendar = abs(days - 1) < 0.05 or abs(days - 7) < 0.05 or days >= 28  # as a weekday does
        return bool(keeps_own_pace and (is_hinted or is_stacked or not follows_the_calendar))
    if keeps_own_pace or is_hinted:
        return True
    values = frame[[other for other in number_columns(frame) if other != name][:8]].iloc[rows].to_numpy(float)
    jumps = (np.abs(np.diff(values[by_id], axis=0))[follows], np.abs(np.diff(values[by_time], axis=0)))
    within, across = (pd.DataFrame(jump).mean() for jump in jumps)
    return (is_stacked and not may_be_reading) or bool((within < across / 2).any())


def _are_usual(steps: Float64[np.ndarray, " steps"], owners: Codes) -> pd.Series:
    usual = pd.Series(steps).groupby(owners).transform("median")
    return (usual - steps).abs() < 0.2 * usual


def _is_stacked(codes: Codes) -> bool:
    """Whether each value has one run of rows."""
    return np.count_nonzero(codes[1:] != codes[:-1]) == codes.max()


def _repeats(codes: Codes) -> int:
    return len(codes) - 1 - int(codes.max(initial=-1))
