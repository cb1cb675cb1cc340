"""Files with one series a row, as in the UCR archive."""

import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.collection import as_collection
from evomine.data.columns import is_date, is_number
from evomine.data.contents import SeriesSet
from evomine.data.options import Reading
from evomine.data.sources import naming, read_file
from evomine.data.tables import find_column, listed, why_uninformative

_LABEL_NAME = re.compile(r"labels?|class(es)?|target|category", re.IGNORECASE)


class Labelled(NamedTuple):
    series: np.ndarray | list[np.ndarray]  # a list if the lengths differ
    labels: np.ndarray | None


def read_collection(path: str | os.PathLike[str], *, label_column: Hashable | None = None, **options: Any) -> Labelled:
    """The series of a file, one a row, and their labels. Trailing gaps end a series; inner ones are interpolated.

    `label_column` is a name, a position from 0, or "none". By default it is a column named like "label" or
    "class", or one of text, or with no header a first column of whole numbers. A file with a single column, or
    with timestamps, has a series in each column instead. Other options are those of `read_table`.
    """
    reading = Reading(**options)
    with naming(file := Path(path)):
        cells = read_file(file, reading, ragged=True)
        if isinstance(cells, SeriesSet):
            values = cells.values[:, 0] if cells.values.shape[1] == 1 else cells.values
            found = as_collection(np.split(values, cells.lengths.cumsum()[:-1]), "the file", fill_gaps=True)
            members = [found[i].reshape(-1, *values.shape[1:]) for i in range(len(found))]
            labels = None if cells.label is None else _labels(cells.attributes[cells.label])
            return Labelled(members if np.ptp(found.lengths) else np.array(members), labels)
        frame = cells.frame
        dated = [name for name, kind in frame.dtypes.items() if is_date(kind)]
        if label_column is None and (dated or frame.shape[1] == 1):
            in_order = frame.sort_values(dated[0], kind="stable") if dated else frame
            return Labelled(_rows_as_series(_samples(in_order.drop(columns=dated), cells.has_header).T), None)
        label = _label_column(frame, label_column, cells.has_header)
        if label is None:
            return Labelled(_rows_as_series(_samples(frame, cells.has_header)), None)
        return Labelled(_rows_as_series(_samples(frame.drop(columns=[label]), cells.has_header)), _labels(frame[label]))


def _label_column(frame: pd.DataFrame, asked: Hashable | None, has_header: bool) -> Hashable | None:
    if asked is not None:
        if asked not in frame.columns and str(asked) == "none":
            return None
        is_position = asked not in frame.columns and re.fullmatch(r"-?\d+", str(asked))
        if is_position and -frame.shape[1] <= int(str(asked)) < frame.shape[1]:
            return frame.columns[int(str(asked))]
        return find_column(frame, asked)
    named = [name for name in frame.columns if _LABEL_NAME.fullmatch(name)]
    worded = [name for name, kind in frame.dtypes.items() if not is_number(kind)]
    if named or worded:
        return named[0] if named else min(worded, key=lambda name: frame[name].nunique())
    whole = pd.Series((np.nan_to_num(frame.to_numpy(float)) % 1 == 0).all(axis=0), frame.columns)
    candidates = [
        name for name in frame.columns[:2] if not (has_header and why_uninformative(frame, name) == "row numbers")
    ]
    if not candidates or not whole[first := candidates[0]]:
        return None
    if has_header or (whole.all() and frame[first].nunique() > len(frame) / 2):
        notify(f"{first!r} is taken as the label; --label-column names another, or none")
    return first


def _samples(frame: pd.DataFrame, has_header: bool) -> np.ndarray:
    idle = [
        name
        for position, (name, kind) in enumerate(frame.dtypes.items())
        if has_header
        and (position == 0 < frame.shape[1] - 1 or not is_number(kind))
        and why_uninformative(frame, name) in ("row numbers", "an identifier")
    ]
    if idle:
        notify(f"not part of the series: {listed(idle)}")
    for name, kind in (frame := frame.drop(columns=idle)).dtypes.items():
        if not is_number(kind):
            raise InputError(
                f"{name!r} holds text among the series' values: {listed(frame[name].dropna().unique(), 3)}"
            )
    return frame.to_numpy(float)


def _rows_as_series(rows: np.ndarray) -> np.ndarray | list[np.ndarray]:
    collection = as_collection(rows, "the file", fill_gaps=True)
    if np.ptp(collection.lengths) == 0:
        return collection.values.reshape(len(collection), -1)
    return np.split(collection.values[:, 0], collection.starts[1:])


def _labels(column: pd.Series) -> np.ndarray:
    if column.isna().any():
        raise InputError(f"series {column.isna().argmax()} has no label in {column.name!r}")
    return column.to_numpy(int) if is_number(column) and (column % 1 == 0).all() else np.array(column.tolist())
