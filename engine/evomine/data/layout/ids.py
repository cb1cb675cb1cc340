"""The columns whose values part a long table's rows into series, and the rows of each."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int, Shaped

from evomine.data.formats.contents import SERIES_COLUMN, bytes_as_text
from evomine.data.layout.columns import is_whole
from evomine.data.typed.table import is_number, number_columns
from evomine.data.typed.zones import moments_of

_SOURCES = "series|ts|unique|item|sensor|device|entity|station|site|meter|subject|patient|instance|ticker|symbol"
# The first kind of name is enough by itself. The second only tips the balance.
_ID_NAME = re.compile(rf"(?:{_SOURCES})[ _]?name|{_SOURCES}|(?P<numeric>(?:{_SOURCES})[ _]?(?:id|no)|id)", re.I)
_HINTS_AT_ID = re.compile(
    r"(.*[\W_])?(id|uuid|key|serial|name|tag|topic|metric|variable|parameter|channel|host|node|probe|room|store|stn)"
    r"|.*[a-z](?-i:Id|ID)|series|subject|patient|station|site|device",
    re.I,
)
_FEWEST_SAMPLES = 3
_REGULAR = 0.6  # the share of steps that are the usual one, in a series that is sampled by the clock
_ENOUGH_ROWS = 20_000  # to judge a column whose values take turns
_DAY = 86400

Codes = Int[np.ndarray, " rows"]


class Groups(NamedTuple):
    names: Shaped[np.ndarray, " ids"]
    sizes: Int[np.ndarray, " ids"]
    rows: Int[np.ndarray, " rows"]  # the first id's, then the second's, and so on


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
        rows = longest if _is_stacked(_codes(frame[name].iloc[longest[:_ENOUGH_ROWS]])) else longest[:_ENOUGH_ROWS]
        if _parts_unshared_times(frame, name, times, rows):
            found = [*found, name]
            longest = _longest_series(frame, found)
    return found


def codes_of(frame: pd.DataFrame, ids: Sequence[Hashable]) -> Codes:
    """Each row's id, as a number from 0."""
    codes = _codes(frame[ids[0]]) if ids else np.zeros(len(frame), int)
    for name in ids[1:]:
        codes = _paired(codes, _codes(frame[name]))
    return codes


def group_rows(frame: pd.DataFrame, ids: list[Hashable], kept: np.ndarray) -> Groups:
    """The rows that are kept, by id. Ids are in the order in which they first appear."""
    rows = np.flatnonzero(kept)
    if not ids:
        return Groups(np.array([""], object), np.array([len(rows)]), rows)
    codes = codes_of(frame, ids)[rows]
    if (codes[1:] < codes[:-1]).any():
        order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
        rows = rows[order]
        codes = codes[order]
    starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
    return Groups(id_names(frame[ids].iloc[rows[starts]]), np.diff(starts, append=len(rows)), rows)


def id_names(ids: pd.DataFrame) -> Shaped[np.ndarray, " rows"]:
    """Each row of the id columns, as text."""
    names, *others = (_spelled(column) for _, column in ids.items())
    for other in others:
        names = names + ", " + other
    return names


def first_rows_in_set(frame: pd.DataFrame, ids: list[Hashable]) -> Int[np.ndarray, " rows"]:
    """For each row of a set of series that was read as a table, the row where its series starts. Otherwise 0."""
    if ids == [SERIES_COLUMN] and _is_of_a_set(frame[SERIES_COLUMN]):
        codes = frame[SERIES_COLUMN].cat.codes.to_numpy()
        return np.searchsorted(codes, codes)
    return np.broadcast_to(0, len(frame))


def _is_of_a_set(column: pd.Series) -> bool:
    is_declared = column.name == SERIES_COLUMN and isinstance(column.dtype, pd.CategoricalDtype)
    return is_declared and column.cat.codes.is_monotonic_increasing


def _spelled(column: pd.Series) -> Shaped[np.ndarray, " rows"]:
    cells = column.tolist()
    is_binary = column.dtype == object and pd.api.types.infer_dtype(column) == "bytes"
    words = np.array([bytes_as_text(cell or b"") for cell in cells] if is_binary else list(map(str, cells)), object)
    if column.dtype.kind == "f":
        values = column.to_numpy(float)
        whole = np.isfinite(values) & (values == np.floor(values))
        words[whole] = list(map(str, map(int, values[whole].tolist())))
    words[column.isna().to_numpy()] = "blank"
    return words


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
    return _is_of_a_set(column) or 1 < column.nunique() <= len(column) / _FEWEST_SAMPLES


def _accounting_for_repeats(
    labels: pd.DataFrame, times: pd.Index, numeric: list[Hashable], named: list[Hashable]
) -> list[Hashable]:
    """Columns with few values are tried first, words before numbers. Each is kept if it parts many of the repeats."""
    moments = pd.factorize(times)[0]
    rows = len(times)
    keys = _paired(moments, _codes(labels[named[0]])) if named else moments
    at_first = _repeats(keys)
    if at_first < max(2, 0.01 * rows):
        return named
    codes = {name: _codes(labels[name]) for name in labels.columns if name not in named}
    is_doubtful = {name: name in numeric and not _HINTS_AT_ID.fullmatch(str(name)) for name in codes}
    most_values = min(rows / 2, 2 * np.bincount(moments).max())
    found = list(named)
    for name in sorted(codes, key=lambda name: (is_doubtful[name], codes[name].max())):
        before = _repeats(keys)
        is_last_number = set(numeric) <= {name, *found} and name in numeric
        has_too_many = codes[name].max() >= (most_values if not _is_stacked(codes[name]) else rows / _FEWEST_SAMPLES)
        if before < max(2, 0.01 * rows) or has_too_many or is_last_number:
            continue
        finer = _paired(keys, codes[name])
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
        return name not in named and any(_paired(codes[n], codes[name]).max() == codes[n].max() for n in later)

    return [name for place, name in enumerate(found) if not is_implied(name, found[place + 1 :])]


def _parts_unshared_times(frame: pd.DataFrame, name: Hashable, times: pd.Index, rows: np.ndarray) -> bool:
    """Whether a column tells apart sources that each sample at their own times, and not the states of one source."""
    is_hinted = bool(_HINTS_AT_ID.fullmatch(str(name)))
    codes = _codes(frame[name].iloc[rows])
    is_stacked = _is_stacked(codes)
    may_be_reading = is_number(frame[name]) and not is_hinted and str(name).lower() != "sensor"
    if not 0 < codes.max() < len(codes) / _FEWEST_SAMPLES or (may_be_reading and not is_stacked):
        return False
    moments = moments_of(times[rows])
    is_dated = moments.dtype.kind == "M"
    clock = (moments - moments[0]) / np.timedelta64(1, "s") if is_dated else moments
    by_time = clock.argsort(kind="stable")
    switches = np.count_nonzero(np.diff(codes[by_time]))
    by_chance = len(codes) * (1 - ((np.bincount(codes) / len(codes)) ** 2).sum())
    if switches <= (2 * codes.max() if is_stacked else by_chance / 2):  # the values hardly overlap in time
        return is_hinted and is_stacked and not re.search("day|month", str(name), re.I)
    by_id = by_time[codes[by_time].argsort(kind="stable")]
    follows = np.diff(codes[by_id]) == 0
    own_steps = np.diff(clock[by_id])[follows]
    owners = codes[by_id][1:][follows]
    is_usual = _are_usual(own_steps, owners)
    shared = _are_usual(np.diff(clock[by_time]), np.zeros(len(codes) - 1, int)).mean()
    days = np.median(own_steps) / _DAY * is_dated
    if shared >= _REGULAR and not is_stacked and (abs(days - 1) < 0.05 or abs(days - 7) < 0.05 or days >= 28):
        return False  # it follows the calendar, as a weekday or a shift does
    keeps_own_pace = min(is_usual.mean() - shared + 1e-9, is_usual.groupby(owners).mean().mean() - _REGULAR) >= 0
    if keeps_own_pace or is_hinted or shared >= _REGULAR:
        return keeps_own_pace or is_hinted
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


def _codes(column: pd.Series) -> Codes:
    return pd.factorize(column, use_na_sentinel=False)[0]


def _paired(first: Codes, second: Codes) -> Codes:
    """Codes from 0 for the pairs that occur, in the order of the first and then the second."""
    keys = first * (second.max() + 1) + second
    if keys.max() > 8 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    occurs = np.zeros(keys.max() + 1, bool)
    occurs[keys] = True
    return (occurs.cumsum() - 1)[keys]


def _repeats(codes: Codes) -> int:
    return len(codes) - 1 - int(codes.max(initial=-1))
