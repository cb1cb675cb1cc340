"""The .tsf files of the Monash forecasting archive: each series' attributes, then its values, parted by colons."""

import re

import numpy as np
import pandas as pd
from jaxtyping import Int

from evomine.base.errors import InputError, notify
from evomine.data.formats.contents import SERIES_COLUMN, SeriesSet, positions_within
from evomine.data.formats.tagged import Tagged, number_lists

_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_SECONDS = {"second": 1, "minute": 60, "half_hour": 1800, "hour": 3600, "dai": 86400, "day": 86400, "week": 604800}
_FREQUENCY = re.compile(rf"(?:([1-9]\d{{0,3}})_)?({'|'.join(_SECONDS)})(?:ly|s)?")


def read_tsf(file: Tagged) -> SeriesSet:
    declared = [rest.rsplit(maxsplit=1) for tag, rest in file.tags if tag == "attribute"]
    if any(len(pair) != 2 for pair in declared):
        raise InputError("each @attribute needs a name and a type")
    records = [record.split(":") for record in file.records]
    for line, record in zip(file.lines, records, strict=True):
        if len(record) != len(declared) + 1:
            raise InputError(
                f"line {line} has {len(record) - 1} attribute(s) before its values, but {len(declared)} are declared"
            )
    values, lengths = number_lists([record[-1] for record in records], file.lines)
    attributes, times = {}, None
    for position, (name, kind) in enumerate(declared):
        cells = [record[position].strip() for record in records]
        if kind.lower() == "date" and times is None:
            times = _times(_starts(cells, file.lines), lengths, file.tag("frequency"))
        else:
            attributes[SERIES_COLUMN if name == "series_name" else name] = cells
    return SeriesSet(values[:, None], lengths, pd.DataFrame(attributes), times=times)


def _starts(cells: list[str], lines: list[int]) -> np.ndarray:
    starts = np.empty(len(cells), "datetime64[us]")
    for index, cell in enumerate(cells):
        try:
            if not (found := re.fullmatch(r"(\d{4}-\d\d-\d\d)(?: (\d\d-\d\d-\d\d))?", cell)):
                raise ValueError
            starts[index] = np.datetime64(f"{found[1]}T{(found[2] or '00').replace('-', ':')}")
        except ValueError:
            raise InputError(f"line {lines[index]} has {cell!r} for a date such as 2020-01-31 00-00-00") from None
    return starts


def _times(starts: np.ndarray, lengths: Int[np.ndarray, " series"], frequency: str) -> pd.DatetimeIndex | None:
    steps, origins = positions_within(lengths), starts.repeat(lengths)
    if frequency in _MONTHS:
        first_months, days = origins.astype("datetime64[M]"), origins.astype("datetime64[D]")
        months = first_months + steps * _MONTHS[frequency]
        last_days = (months + 1).astype("datetime64[D]") - 1
        times = np.minimum(months + (days - first_months), last_days) + (origins - days)
    elif found := _FREQUENCY.fullmatch(frequency):
        times = origins + steps * np.timedelta64(int(found[1] or 1) * _SECONDS[found[2]], "s")
    else:
        notify(f"the @frequency {frequency!r} is not known, so samples are placed by position")
        return None
    if times.max() >= np.datetime64("10000-01-01"):
        notify("the dates would run past the year 9999, so samples are placed by position")
        return None
    return pd.DatetimeIndex(times)
