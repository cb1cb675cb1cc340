"""Weka's ARFF: a table or, with a relational attribute, a set of series.

No kept library reads all of it. SciPy's lacks strings, sparse rows, comments after data, and text that is not ASCII.
"""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from evomine.base.errors import InputError, notify
from evomine.data.formats.contents import Records, SeriesSet
from evomine.data.formats.files import check_cells
from evomine.data.formats.tagged import Tagged, number_lists, side_by_side

# As Weka splits a line: at commas and white space, with braces and a closing comment as tokens of their own.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {"real": "numeric", "integer": "numeric", "{": "nominal"}
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_DATE |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"}
_JAVA_DATE |= {"EEEE": "%A", "EEE": "%a", "Z": "%z", "XXX": "%z", "XX": "%z", "X": "%z", "z": "%z"}
_FEWEST_NUMBERED_STEPS = 8  # the shortest series in the UEA archive


class _Attribute(NamedTuple):
    name: str
    kind: str
    details: list[str]  # a nominal attribute's values, a date's format, or the names within a relational one


def read_arff(file: Tagged, channels_first: bool | None) -> Records | SeriesSet:
    attributes = _attributes(file)
    check_cells(len(file.records), len(attributes))
    columns = list(zip(attributes, zip(*_rows(file, attributes), strict=True), strict=True))
    bags = [(attribute, cells) for attribute, cells in columns if attribute.kind == "relational"]
    frame = pd.DataFrame({a.name: _column(a, cells, file.lines) for a, cells in columns if a.kind != "relational"})
    if not bags:
        return Records(frame, date_formats={a.name: _date_format(a) for a in attributes if a.kind == "date"})
    if len(bags) > 1:
        raise InputError("only one relational attribute can be read")
    return _series(*bags[0], frame, file.lines, channels_first)


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attributes(file: Tagged) -> list[_Attribute]:
    attributes: dict[str, _Attribute] = {}
    bag = None
    for tag, rest in file.tags:
        bag = None if tag == "end" else bag
        if tag != "attribute":
            continue
        name, kind, *details = [*map(_unquoted, _tokens(rest)), "", ""]
        kind = _KINDS.get(kind.lower(), kind.lower())
        if kind not in ("numeric", "nominal", "string", "date", "relational"):
            raise InputError(f"@attribute {rest[:60]} needs a name and an ARFF type, with quotes around any spaces")
        if bag is not None:
            bag.details.append(name)
            continue
        if name in attributes:
            raise InputError(f"two attributes are named {name!r}")
        attributes[name] = _Attribute(name, kind, [word for word in details if word not in ("", "}")])
        bag = attributes[name] if kind == "relational" else None
    if not attributes:
        raise InputError("the file declares no @attribute")
    return list(attributes.values())


def _rows(file: Tagged, attributes: list[_Attribute]) -> list[list[str]]:
    zeros = [next(iter(a.details), "?") if a.kind == "nominal" else "0" for a in attributes]
    rows = []
    weighted = 0
    for line, record in zip(file.lines, file.records, strict=True):
        tokens = _tokens(record)
        if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
            weighted += 1
            tokens = tokens[:-3]
        if tokens[:1] == ["{"]:
            given = dict(zip(tokens[1:-1:2], tokens[2:-1:2], strict=False))
            is_whole = tokens[-1] == "}" and len(tokens) % 2 == 0
            tokens = [given.pop(str(place), zero) for place, zero in enumerate(zeros)]
            tokens = tokens if is_whole and not given else []
        if len(tokens) != len(attributes):
            raise InputError(f"line {line} does not have the {len(attributes)} values declared: {record[:60]!r}")
        rows.append(tokens)
    if weighted:
        notify(f"the weights of {weighted:,} row(s) are not used; each row counts once")
    return rows


def _column(attribute: _Attribute, cells: tuple[str, ...], lines: list[int]) -> np.ndarray | pd.Categorical:
    if attribute.kind == "numeric":
        return number_lists([_unquoted(cell).replace(",", ";") for cell in cells], lines)[0]
    codes, distinct = pd.factorize(np.array(cells, object))
    words = np.array([None if cell == "?" else _unquoted(cell) for cell in distinct], object)
    if attribute.kind != "nominal":
        return words[codes]
    unlisted = ~pd.Index(words).isin([None, *attribute.details]) & pd.notna(words)
    if unlisted.any():
        line = lines[unlisted[codes].argmax()]
        raise InputError(f"line {line} has {words[unlisted][0][:40]!r}, which its @attribute does not list")
    return pd.Categorical(words[codes])  # even if they are spelled with digits


def _date_format(attribute: _Attribute) -> str | None:
    """Java's pattern, as Python writes it."""
    if not attribute.details or attribute.details[0].startswith("%"):
        return None
    pattern = " ".join(attribute.details)
    return re.sub(r"'([^']*)'|([a-zA-Z])\2*", lambda part: part[1] or _JAVA_DATE.get(part[0], part[0]), pattern)


def _series(
    bag: _Attribute, cells: tuple[str, ...], others: pd.DataFrame, lines: list[int], channels_first: bool | None
) -> SeriesSet:
    """Weka gives each time step a line of the bag. The UEA archive gives each channel one, and numbers the steps."""
    bags = [_unquoted(cell).strip().split("\n") for cell in cells]
    heights = np.array(list(map(len, bags)))
    values, widths = number_lists(list(chain.from_iterable(bags)), np.repeat(lines, heights).tolist())
    label = str(others.columns[-1]) if others.shape[1] else None
    if channels_first is None:
        stems = {re.sub(r"\d+", "", name) for name in bag.details}
        is_numbered = len(stems) == 1 and len(bag.details) >= _FEWEST_NUMBERED_STEPS
        channels_first = np.ptp(heights) == 0 and (is_numbered or heights[0] <= widths.max())
    counts = heights if channels_first else widths
    if np.ptp(counts):
        line = (lines if channels_first else np.repeat(lines, heights))[(counts != counts[0]).argmax()]
        raise InputError(f"line {line} does not have the {counts[0]} channel(s) that the file has")
    if not channels_first:
        names = bag.details if len(set(bag.details)) == len(bag.details) == widths[0] else None
        return SeriesSet(values.reshape(-1, widths[0]), heights, others, label, channel_names=names)
    widths = widths.reshape(len(bags), -1)
    return SeriesSet(side_by_side(values, widths, lines), widths[:, 0], others, label)
