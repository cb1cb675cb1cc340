"""Tables that have a series in each row, as in the UCR archive."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.cells.spelling import CLOCK, DATE
from evomine.data.formats.contents import SERIES_COLUMN, SeriesSet, positions_within
from evomine.data.layout.columns import IDENTIFIER, find_column, is_whole, why_uninformative
from evomine.data.layout.groups import id_names
from evomine.data.options import Decisions, Reading, listed
from evomine.data.typed.dates import parse_dates
from evomine.data.typed.missing import without_codes
from evomine.data.typed.table import Table, as_words, date_columns, is_number, number_columns

LABEL_NAME = re.compile(r"labels?|class(es)?|class_?(label|val)|target|category", re.IGNORECASE)
ARCHIVE_NAME = re.compile(r".+_(TRAIN|TEST)\b")
_WIDE = 20
_MOST_CLASSES = 60
_MOST_TEXT_COLUMNS = 6


def is_numbered(table: Table) -> bool:
    """Whether the numeric columns have no names, or names that only count, such as t1, t2, t3."""
    if dated_columns(table) or sum(bool(CLOCK.match(str(name))) for name in table.frame.columns) > 3:
        return True
    stems = pd.Series([re.sub(r"\d+", "#", str(name)) for name in number_columns(table.frame)], dtype=object)
    return not table.has_header or stems[stems.str.contains("#")].duplicated().sum() + 1 > max(2, len(stems) - 4)


def dated_columns(table: Table) -> list[Hashable]:
    """The numeric columns that are named by dates or by years, if most are."""
    numeric = number_columns(table.frame) if table.has_header else []
    dated: list[Hashable] = [name for name in numeric if DATE.match(str(name)) and not str(name).isdecimal()]
    if not dated:
        years: list[Hashable] = [name for name in numeric if isinstance(name, str) and name.isdecimal()]
        dated = years if all(1800 <= int(str(year)) < 2200 for year in years) else []
    return dated if len(dated) > max(2, len(numeric) / 2) else []


def seems_to_hold_rows(table: Table, file_name: str) -> bool:
    """For a command that expects series in columns: whether they surely run along the rows of a table with no dates."""
    frame = table.frame
    is_archive = ARCHIVE_NAME.match(file_name)
    if dated_columns(table):
        return True
    if frame.shape[1] <= (2 if is_archive or len(frame) == 1 else _WIDE) or not is_numbered(table):
        return False
    numeric = number_columns(frame)
    if len(numeric) < max(2, frame.shape[1] - _MOST_TEXT_COLUMNS):
        return False
    if is_archive or len(numeric) > len(frame):
        return True
    # Neighbours in time are alike.
    values = frame[numeric[1:-1]].iloc[:200].to_numpy(float)
    with np.errstate(over="ignore", invalid="ignore"):
        along, down = (np.abs(np.diff(values, axis=axis)) for axis in (1, 0))
        return bool(np.nansum(along) / along.size < 0.8 * np.nansum(down) / down.size)


def find_label(table: Table, asked: Hashable | None, *, is_expected: bool = True) -> Hashable | None:
    """Where a label is not expected, a first column of whole numbers must also show classes to be one."""
    frame = table.frame
    if asked is not None:
        return chosen_label(frame, asked)
    named = [name for name in frame.columns if LABEL_NAME.fullmatch(str(name))]
    if named:
        return named[0]
    typed = {*number_columns(frame), *date_columns(frame)}
    worded = [name for name in frame.columns if name not in typed and not _is_row_name(table, name)]
    if worded:
        return min(worded, key=lambda name: frame[name].nunique())
    candidates = [name for name in number_columns(frame)[:2] if not _is_row_name(table, name)]
    if not candidates or frame.shape[1] == 1 or dated_columns(table):
        return None
    first = candidates[0]
    if not is_whole(frame[first]):
        last = frame[frame.columns[-1]]
        may_be_label = is_number(last) and is_whole(last) and not last.hasnans
        if table.has_header or not may_be_label or not 1 < last.nunique() <= min(len(last) / 2, _MOST_CLASSES):
            return None
        notify("the last column is taken as the label; --label-column names another, or none")
        return last.name
    all_whole = not (np.nan_to_num(frame[number_columns(frame)].iloc[:100].to_numpy(float)) % 1).any()
    classes = frame[first].nunique()
    repeats = classes <= len(frame) / 2
    if (table.is_array or not is_expected) and (all_whole or not repeats or classes == 1):
        return None
    if table.has_header and not (repeats and is_numbered(table)):
        return None
    if table.has_header or table.is_array or classes == 1 or (all_whole and not repeats):
        notify(f"{first!r} is taken as the label; --label-column names another, or none")
    return first


def chosen_label(frame: pd.DataFrame, asked: Hashable) -> Hashable | None:
    """By name, by position from 0, or "none"."""
    if asked not in frame.columns:
        if str(asked).lower() == "none":
            return None
        if re.fullmatch(r"-?\d+", str(asked)) and -frame.shape[1] <= int(str(asked)) < frame.shape[1]:
            return frame.columns[int(str(asked))]
    return find_column(frame, asked)


def rows_as_series(table: Table, label: Hashable | None, date_format: str | None) -> SeriesSet:
    frame = table.frame
    dated = [name for name in dated_columns(table) if name != label]
    samples = dated or _sample_columns(table, label)
    others = frame.columns.difference(samples, sort=False)
    idle = [name for name in others if name != label]
    if idle:
        notify(f"not part of the series: {listed(idle)}")
    times = None
    if dated:
        times, order = _named_times(list(map(str, dated)), date_format).sort_values(return_indexer=True)
        samples = [dated[place] for place in order]
        times = times[np.tile(np.arange(len(dated)), len(frame))]
    attributes = {} if label is None else {"label": frame[label].to_numpy()}
    names = [name for name in others if _is_row_name(table, name) or not is_number(frame[name])]
    names = [name for name in names if frame[name].nunique() == len(frame)][:1] or [
        n for n in names if frame[n].nunique() > 1
    ]
    if names:
        attributes[SERIES_COLUMN] = id_names(frame[names])
    values = frame[samples].to_numpy(float)
    return replace(
        SeriesSet.of_array(values, pd.DataFrame(attributes), None if label is None else "label"),
        times=times,
        step_names=list(map(str, samples)) if table.has_header and not dated else None,
    )


def without_padding(found: SeriesSet, reading: Reading, decisions: Decisions) -> SeriesSet:
    """With NaN for codes, each judged against its own series, and without the NaN that pad a shorter series."""
    # Blanks and NaN may only be padding, so they are counted later, if they prove to be gaps.
    for word in [word for word in decisions.missing if word.lower() in ("blank", "'nan'")]:
        del decisions.missing[word]
    count = found.values.shape[1]

    def owners() -> np.ndarray:
        return (count * found.owners[:, None] + np.arange(count)).ravel()

    values = without_codes(found.values.ravel(), "the series", owners, reading, decisions).reshape(-1, count)
    if not np.isnan(values).any():
        return replace(found, values=values)
    positions = positions_within(found.lengths)
    starts = found.lengths.cumsum() - found.lengths
    lengths = np.maximum.reduceat(np.where(np.isnan(values).all(axis=1), 0, positions), starts) + 1
    kept = positions < lengths.repeat(found.lengths)
    return replace(
        found, values=values[kept], lengths=lengths, times=None if found.times is None else found.times[kept]
    )


def _named_times(names: list[str], date_format: str | None) -> pd.Index:
    if names[0].isdecimal():
        return pd.Index(list(map(float, names)), name="year")
    times = parse_dates(as_words(pd.Index(names)), date_format, "header").times
    if times.hasnans:
        raise InputError(f"the name {names[times.isna().argmax()]!r} cannot be read as a date; check --date-format")
    return times


def _sample_columns(table: Table, label: Hashable | None) -> list[Hashable]:
    """Beside numbered samples, named columns of text describe the row. Any other text is a fault."""
    frame = table.frame
    numeric = set(number_columns(frame))
    dates = date_columns(frame)
    samples = [name for name in frame.columns if name != label and name not in dates and not _is_row_name(table, name)]
    for name in samples:
        if name not in numeric and not (is_numbered(table) and not re.search(r"\d", str(name))):
            raise InputError(
                f"{name!r} holds text among the series' values: {listed(frame[name].dropna().unique(), 3)}; "
                "if it tells the series of a long table apart, pass it to --id"
            )
    if not numeric.intersection(samples):
        raise InputError("the file has no columns of values")
    return [name for name in samples if name in numeric]


def _is_row_name(table: Table, name: Hashable) -> bool:
    frame = table.frame
    if not table.has_header or frame.shape[1] == 1:
        return False
    if IDENTIFIER.fullmatch(str(name)):
        return True
    may_be = name == frame.columns[0] or frame[name].dtype != float
    return may_be and why_uninformative(frame, name) in ("row numbers", "an identifier")
