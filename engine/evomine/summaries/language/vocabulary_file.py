"""Vocabularies as TOML or JSON that a person can edit."""

import json
import math
import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from evomine.base.errors import InputError, check_choice
from evomine.base.saving import atomic_path, check_writable
from evomine.summaries.language.vocabulary import Vocabulary, checked_vocabulary

FORMAT = 1
SUFFIXES = (".toml", ".json")
SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0, "day": 86400.0, "year": 365.25 * 86400}
Vocabularies = Vocabulary | Mapping[str, Vocabulary]  # one for every series, or one for each by name

_SETTINGS = {"time_unit": "time_unit", "log_offset": "log_offset", "measure": "variability"}
_OPEN_ENDS = (-math.inf, -math.inf, math.inf, math.inf)
_MOST_BYTES = 2**26
_HEADING = """# An evomine vocabulary.
# Each label has four corners: it begins to hold at the first, holds in full from the
# second to the third, and has ended at the fourth. Delete a table to have it fitted to the data.
"""


def as_vocabularies(given: Any) -> Vocabularies:
    """From a file, from an earlier result, or from plain mappings."""
    if isinstance(given, str | PathLike):
        return _read(Path(given))
    if isinstance(given, Vocabulary):
        return checked_vocabulary(given.attributes, given.time_unit, given.log_offset, given.variability)
    if isinstance(given, Mapping) and given and all(isinstance(one, Vocabulary) for one in given.values()):
        return {str(name): as_vocabularies(one) for name, one in given.items()}  # type: ignore[misc]
    return checked_vocabulary(given)


def write_vocabularies(path: str | PathLike[str], vocabularies: Vocabularies) -> None:
    check_writable(path := Path(path))
    check_choice("a vocabulary file's extension", path.suffix.lower(), SUFFIXES)
    document = as_document(vocabularies)
    text = json.dumps(document, indent=1) if path.suffix.lower() == ".json" else _HEADING + _toml(document, ())
    with atomic_path(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")


def as_document(vocabularies: Vocabularies) -> dict[str, Any]:
    if isinstance(vocabularies, Vocabulary):
        return {"format": FORMAT} | _tables(vocabularies)
    return {"format": FORMAT, "series": {name: _tables(one) for name, one in vocabularies.items()}}


def _tables(vocabulary: Vocabulary) -> dict[str, Any]:
    tables = {name: value for name, field in _SETTINGS.items() if (value := getattr(vocabulary, field)) is not None}
    for key, labels in vocabulary.items():
        unit = _readable_unit(key, labels) if vocabulary.time_unit == "seconds" else None
        factor = _factor(key, unit)
        tables[key] = ({"unit": unit} if unit else {}) | {
            name: [float(f"{corner / factor:.15g}") if math.isfinite(corner) else None for corner in corners]
            for name, corners in labels.items()
        }
    return tables


def _readable_unit(key: str, labels: Mapping[str, Any]) -> str | None:
    if key == "duration":
        longest = max((c for corners in labels.values() for c in corners if math.isfinite(c)), default=0)
        return next((unit for unit in reversed(SECONDS) if longest >= 2 * SECONDS[unit]), "s")
    return {"slope": "h", "slope_daily": "h", "slope_yearly": "day", "slope_overall": "day"}.get(key)


def _factor(key: str, unit: Any) -> float:
    """What turns a table's numbers into seconds, or into change each second."""
    if unit is None:
        return 1.0
    if not key.startswith(("slope", "duration")):
        raise InputError(f"only slopes and durations have a unit, not {key}")
    seconds = SECONDS[check_choice(f"the unit of {key}", unit, SECONDS)]
    return seconds if key == "duration" else 1 / seconds


def _toml(table: Mapping[str, Any], path: tuple[str, ...]) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")

    def key(name: str) -> str:
        return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else quoted(name)

    def value(item: Any) -> str:
        if isinstance(item, list):
            return str(_with_open_ends(item))
        return quoted(item) if isinstance(item, str) else repr(item)

    lines = [f"{key(name)} = {value(item)}" for name, item in table.items() if not isinstance(item, dict)]
    heading = [f"\n[{'.'.join(map(key, path))}]"] if path else []
    inner = [_toml(item, (*path, name)) for name, item in table.items() if isinstance(item, dict)]
    return "\n".join(heading + lines + inner)


def _with_open_ends(corners: list[Any]) -> list[Any]:
    """JSON has no infinity, so null stands for it."""
    return [end if corner is None else corner for corner, end in zip(corners, _OPEN_ENDS, strict=True)]


def _read(path: Path) -> Vocabularies:
    check_choice("a vocabulary file's extension", path.suffix.lower(), SUFFIXES)
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"it is over {_MOST_BYTES >> 20} MiB")
        text = path.read_text(encoding="utf-8-sig")
        document = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
        if not isinstance(document, dict):
            raise InputError("it holds no tables of labels")
        if (version := document.pop("format", FORMAT)) != FORMAT:
            raise InputError(f"it has format {version!r}, and this evomine reads format {FORMAT}; upgrade")
        if list(document) == ["series"] and isinstance(document["series"], dict):
            return {name: _from_tables(tables) for name, tables in document["series"].items()}
        return _from_tables(document)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (ValueError, RecursionError, OverflowError) as error:
        raise InputError(f"{path} is not a usable vocabulary: {error}") from None


def _from_tables(tables: Any) -> Vocabulary:
    if not isinstance(tables, dict):
        raise InputError(f"a series needs tables of labels; got {tables!r}")
    settings, units = {field: tables.pop(name, None) for name, field in _SETTINGS.items()}, {}
    for key, labels in tables.items():
        if isinstance(labels, dict):
            units[key] = labels.pop("unit") if isinstance(labels.get("unit"), str) else None
            tables[key] = {
                n: _with_open_ends(c) if isinstance(c, list) and len(c) == 4 else c for n, c in labels.items()
            }
    if any(units.values()):
        settings["time_unit"] = "seconds"
    converted = {
        key: {name: [corner * _factor(key, units[key]) for corner in corners] for name, corners in labels.items()}
        for key, labels in checked_vocabulary(tables).items()
    }
    return checked_vocabulary(converted, **settings)
