"""Weka's ARFF: a table or, with a relational attribute as in the UEA archive, a set of series."""

import re
from typing import NamedTuple

import arff
import numpy as np
import pandas as pd

from evomine.base.errors import InputError
from evomine.data.columns import typed_frame
from evomine.data.contents import SeriesSet, Table
from evomine.data.files import check_cells
from evomine.data.formats.tagged import Tagged, number_lists, side_by_side
from evomine.data.options import Reading

_WORD = r"""(?>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s,'"{}]+)"""
# A list of values is checked here, as the library takes exponential time to refuse a malformed one.
_ATTRIBUTE = re.compile(rf"({_WORD})\s*(\{{\s*{_WORD}(?:\s*,\s*{_WORD})*\s*\}}|[a-zA-Z]+)\s*(.*)")
_NUMERIC = ("numeric", "real", "integer")
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_DATE |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"}
_JAVA_DATE |= {"EEEE": "%A", "EEE": "%a", "Z": "%z", "XXX": "%z", "X": "%z"}


class _Attribute(NamedTuple):
    name: str
    kind: str  # a type in lower case, or a list of values in braces
    detail: str  # a date's format


def read_arff(file: Tagged, reading: Reading) -> Table | SeriesSet:
    attributes = _attributes(file)
    check_cells(len(file.records), len(attributes))
    columns = dict(zip(attributes, zip(*_records(file, attributes), strict=True), strict=True))
    nested = [columns.pop(attribute) for attribute in attributes if attribute.kind == "relational"]
    frame = pd.DataFrame({attribute.name: _column(attribute, cells) for attribute, cells in columns.items()})
    if not nested:
        return typed_frame(frame, reading)
    if len(nested) > 1:
        raise InputError("only one relational attribute can be read")
    series = [(text or "?").strip().split("\n") for text in nested[0]]
    for line, channels in zip(file.lines, series, strict=True):
        if len(channels) != len(series[0]):
            raise InputError(f"line {line} has {len(channels)} channel(s), where the file has {len(series[0])}")
    lines = np.repeat(file.lines, len(series[0])).tolist()
    values, lengths = number_lists([channel for channels in series for channel in channels], lines)
    lengths = lengths.reshape(len(series), -1)
    label = str(frame.columns[-1]) if frame.shape[1] else None
    return SeriesSet(side_by_side(values, lengths, file.lines), lengths[:, 0], frame, label)


def _attributes(file: Tagged) -> list[_Attribute]:
    """Those at the top level. A relational attribute's own only number its samples."""
    attributes: dict[str, _Attribute] = {}
    is_nested = False
    for tag, rest in file.tags:
        is_nested &= tag != "end"
        if tag != "attribute" or is_nested:
            continue
        found = _ATTRIBUTE.fullmatch(rest)
        kind = "" if found is None else found[2] if found[2].startswith("{") else found[2].lower()
        if found is None or not (kind.startswith("{") or kind in (*_NUMERIC, "string", "date", "relational")):
            raise InputError(f"@attribute {rest[:60]} needs a name and an ARFF type, with quotes around any spaces")
        if (name := _unquoted(found[1])) in attributes:
            raise InputError(f"two attributes are named {name!r}")
        attributes[name] = _Attribute(name, kind, _unquoted(found[3]))
        is_nested = kind == "relational"
    if not attributes:
        raise InputError("the file declares no @attribute")
    return list(attributes.values())


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if len(text) > 1 and text[0] == text[-1] in "'\"" else text


def _records(file: Tagged, attributes: list[_Attribute]) -> list[list]:
    """The library knows neither dates nor relations, and rounds integers, so it is told of strings and reals."""
    kinds = [a.kind if a.kind.startswith("{") else "real" if a.kind in _NUMERIC else "string" for a in attributes]
    header = ["@relation r", *(f"@attribute a{number} {kind}" for number, kind in enumerate(kinds)), "@data"]
    records: list[list] = []
    try:
        for record in arff.load(iter(header + file.records), return_type=arff.DENSE_GEN)["data"]:
            records.append(record)
    except (arff.ArffException, ValueError, IndexError, TypeError) as error:
        cause = {
            arff.BadDataFormat: f"it does not have the {len(attributes)} values that are declared",
            arff.BadNominalValue: "it has a value that its @attribute does not list",
            arff.BadNumericalValue: "it has text in a numeric attribute",
        }.get(type(error), "it, or a list of values in the header, is malformed")
        line, text = file.lines[len(records)], file.records[len(records)]
        raise InputError(f"line {line} cannot be read, as {cause}: {text[:60]!r}") from None
    return records


def _column(attribute: _Attribute, cells: tuple) -> np.ndarray | pd.api.extensions.ExtensionArray:
    if attribute.kind in _NUMERIC:
        return np.array(cells, float)
    if attribute.kind.startswith("{"):  # declared as categories, even if they are spelled with digits
        return pd.Categorical(cells)
    if attribute.kind == "date" and attribute.detail and not attribute.detail.startswith("%"):
        layout = re.sub(r"'([^']*)'|([a-zA-Z])\2*", lambda m: m[1] or _JAVA_DATE.get(m[0], m[0]), attribute.detail)
        try:
            return pd.to_datetime(list(cells), format=layout, utc="%z" in layout).array
        except (ValueError, re.error):
            raise InputError(f"the dates of {attribute.name!r} do not fit its format, {attribute.detail}") from None
    return np.array(cells, object)
