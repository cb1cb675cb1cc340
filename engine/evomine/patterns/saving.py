"""A saved result: its tables, and its patterns as they are needed to label another recording."""

from typing import Any, NamedTuple
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from evomine.base.archive import Archive
from evomine.display.result import Run, plain
from evomine.patterns.known import Known, Measures, Source, Templates
from evomine.patterns.prepare.shapes import MARGIN, POINTS, Shapes

_TABLES = ("table", "candidates", "occurrences", "discords")
_PARTS: dict[str, Any] = {"measures": Measures, "shapes": Shapes, "templates": Templates}


class Saved(NamedTuple):
    run: Run
    headline: str
    verdict: str
    known: Known
    table: pd.DataFrame
    candidates: pd.DataFrame
    occurrences: pd.DataFrame
    discords: pd.DataFrame


def as_archive(saved: Saved, version: int) -> Archive:
    fields = {"run": plain(vars(saved.run)), "headline": saved.headline, "verdict": saved.verdict}
    fields["source"] = saved.known.source._asdict()
    arrays = {
        f"{part}.{name}": array for part in _PARTS for name, array in getattr(saved.known, part)._asdict().items()
    }
    for table in _TABLES:
        fields[table] = []
        for name, column in getattr(saved, table).items():
            entry = {"name": name}
            if name in ("text", "representative"):
                entry["values"] = column.tolist()
            elif isinstance(column.dtype, pd.DatetimeTZDtype):
                entry["zone"] = _zone_name(column)
                arrays[f"{table}.{name}"] = column.dt.tz_convert(None).to_numpy()
            else:
                arrays[f"{table}.{name}"] = column.to_numpy()
            fields[table].append(entry)
    return Archive("Patterns", version, fields, arrays)


def from_archive(archive: Archive) -> Saved:
    """Of format 1."""
    fields = archive.fields
    parts = [kind(*(archive.arrays[f"{part}.{name}"] for name in kind._fields)) for part, kind in _PARTS.items()]
    known = Known(Source(**fields["source"]), *parts)
    tables = [pd.DataFrame({own["name"]: _column(archive, table, own) for own in fields[table]}) for table in _TABLES]
    if known.shapes.values.shape != (len(tables[0]), len(known.source.channels), POINTS + 2 * MARGIN):
        raise ValueError("its shapes do not match its table")
    return Saved(Run(**fields["run"]), fields["headline"], fields["verdict"], known, *tables)


def _column(archive: Archive, table: str, entry: dict) -> pd.Series:
    if "values" in entry:
        return pd.Series(entry["values"], dtype=object if entry["name"] == "representative" else str)
    column = pd.Series(np.array(archive.arrays[f"{table}.{entry['name']}"]))
    return column.dt.tz_localize("UTC").dt.tz_convert(entry["zone"]) if "zone" in entry else column


def _zone_name(times: pd.Series) -> str:
    """One that pandas takes back. For a zone with no such name, the instants are kept in UTC."""
    name = str(times.dt.tz)
    return name if name.startswith("UTC") or name in available_timezones() else "UTC"
