"""A case base's form in a saved file.

Formats 1 and 2 hold the length and the season that were chosen, which then stand as if the user had given them.
Format 2 added the last reading of a series of differences. Format 3 adds context, and holds the settings as they were
asked for, so that what is left open is chosen again as the history grows.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from evomine.base.archive import Archive
from evomine.base.errors import check_choice, check_number, check_seed
from evomine.data.blocks.long_series import LongSeries
from evomine.data.typed.zones import moments_of
from evomine.forecast.later import History
from evomine.forecast.settings import Matching, Tuning

FORMAT = 3


class Saved(NamedTuple):
    history: History
    matching: Matching
    seed: int
    widening: float


def archive_of(saved: Saved) -> Archive:
    history = saved.history
    series = history.series
    is_zoned = getattr(series.times, "tz", None) is not None
    fields = {
        "name": series.name,
        "unit": series.unit,
        "origin": series.origin,
        "timezone": pa.array(series.times[:1]).type.tz if is_zoned else None,
        "context": history.context_names,
        "resample": history.resample,
        "last_reading": history.last_reading,
        **saved.matching._asdict(),
        "seed": saved.seed,
        "widening": saved.widening,
    }
    arrays = {
        "values": series.values,
        "times": moments_of(series.times),
        "first_row": series.first_row,
        "last_row": series.last_row,
        "context": history.context,
    }
    return Archive("CaseBase", FORMAT, fields, arrays)


def restored(archive: Archive) -> Saved:
    """Raises anything, if the archive is damaged."""
    fields = archive.fields
    series = _series_of(archive)
    names = tuple(map(str, fields.get("context", ())))
    context = archive.arrays.get("context", np.empty((0, len(series.values)))).astype(float)
    if context.shape != (len(names), len(series.values)) or np.isinf(context).any():
        raise ValueError("its context does not fit its history")
    reading = fields.get("last_reading")
    history = History(series, context, names, fields.get("resample"), None if reading is None else float(reading))

    season = fields["season"]
    if archive.version < FORMAT:
        # The transform was not saved. It was the default, unless that would have given another scale.
        is_logged = fields["log_offset"] is not None
        is_skewed = not np.isnan(history.as_block.series.transformed("auto").log_offsets[0])
        transform = "auto" if is_logged == is_skewed else "log" if is_logged else "none"
        is_on_the_axis = isinstance(season, int | float)
        season = max(round(season / series.step, 9), 2) if is_on_the_axis else season
    else:
        transform = check_choice("transform", fields["transform"], ("auto", "none", "log"))
    matching = Matching.checked(fields["length"], season, fields["level"], transform)
    widening = check_number("widening", fields["widening"], *Tuning.widenings)
    return Saved(history, matching, check_seed(fields["seed"]), widening)


def _series_of(archive: Archive) -> LongSeries:
    fields = archive.fields
    times = pd.Index(archive.arrays["times"])
    if fields["timezone"] is not None:
        times = times.tz_localize("UTC").tz_convert(str(fields["timezone"]))
    values = archive.arrays["values"].astype(float)
    first_row = archive.arrays["first_row"].astype(int)
    last_row = archive.arrays["last_row"].astype(int)
    if {values.shape, first_row.shape, last_row.shape} != {times.shape} or not len(times):
        raise ValueError("its values, times and rows differ in number")
    if not (np.isfinite(values).all() and times.is_monotonic_increasing and times.is_unique):
        raise ValueError("its values are not all finite, or its times are out of order")
    unit = str(fields["unit"])
    return LongSeries(str(fields["name"]), values, times, first_row, last_row, unit, origin=int(fields["origin"]))
