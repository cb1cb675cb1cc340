"""JSON Lines, and arrays of JSON records."""

import json
import re
from typing import Any

import pandas as pd

from evomine.base.errors import InputError
from evomine.data.formats.contents import Records
from evomine.data.formats.files import check_cells

_BETWEEN = re.compile(r"(?:[\s\x1a]|(?://|```).*+)*+")  # comments, and the fence of a pasted example
_OPENING = re.compile(r'(\[\s*([\[{]|[-\d][-+\d.,eE\snul]*+(\]\s*)?\Z)|\{\s*["}])')
_FLOAT_DIGITS = 15


def is_json(text: str) -> bool:
    start = _next_value(text, 0)
    return bool(_OPENING.match(text, start, start + 1024))


def read_json(text: str) -> Records:
    """Nested records give columns such as "main.temp"."""
    values = _values(text)
    table = _table_in(values[0]) if len(values) == 1 else values
    if not table or not _is_table(table):
        raise InputError("the JSON holds no array of records")
    if isinstance(table, list) and isinstance(table[0], dict):
        check_cells(len(table), len(set().union(*table)))
    try:
        frame = pd.DataFrame(table)
    except UnicodeError:
        raise InputError("the JSON has half of an escaped character, such as \\ud83d") from None
    if frame.empty:
        raise InputError("the file holds no data")
    if isinstance(table, list) and not isinstance(table[0], dict):
        return Records(frame.rename(columns=lambda number: f"column {number + 1}"), is_array=True)
    for name in [name for name, column in frame.items() if column.dtype == object]:
        if any(type(cell) is dict for cell in frame[name]):
            nested = pd.json_normalize([cell if type(cell) is dict else {} for cell in frame[name]])
            check_cells(len(frame), frame.shape[1] + nested.shape[1])
            frame[name] = frame[name].where([type(cell) is not dict for cell in frame[name]])
            plain = frame if frame[name].notna().any() else frame.drop(columns=name)
            frame = pd.concat([plain, nested.add_prefix(f"{name}.").set_axis(frame.index)], axis=1)
    return Records(frame.reset_index(drop=True), untyped=list(frame.columns))


def _values(text: str) -> list[Any]:
    """Each JSON value of the text, whether they are one to a line or not."""
    # pandas would turn a long id into a float wherever another record lacks it.
    decoder = json.JSONDecoder(parse_int=lambda digits: digits if len(digits) > _FLOAT_DIGITS else int(digits))
    values = []
    start = _next_value(text, 0)
    try:
        while start < len(text):
            value, end = decoder.raw_decode(text, start)
            values.append(value)
            start = _next_value(text, end)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"the file cannot be read as JSON: {error}") from None
    return values


def _next_value(text: str, start: int) -> int:
    gap = _BETWEEN.match(text, start)
    return gap.end() if gap else start


def _is_table(value: Any) -> bool:
    """Rows that are all records, all lists or all plain values; or columns of one length."""
    if isinstance(value, list):
        return len({type(row) if isinstance(row, dict | list) else None for row in value}) == 1
    if not isinstance(value, dict) or not all(isinstance(column, list) for column in value.values()):
        return False
    return len(set(map(len, value.values()))) == 1 and not any(type(row) is dict for row in next(iter(value.values())))


def _table_in(value: Any) -> Any:
    """The value itself, or the one table that an object wraps, as in {"status": "ok", "data": [...]}."""
    if _is_table(value) or not isinstance(value, dict):
        return value
    inners = list(value.values())
    if all(isinstance(inner, dict) and inner.keys() == inners[0].keys() for inner in inners):  # as pandas writes it
        if inners and len(inners) > len(inners[0]):
            return [{"index": name} | inner for name, inner in value.items()]
        return {"index": list(next(iter(inners), ()))} | {name: list(inner.values()) for name, inner in value.items()}
    tables = {name: inner for name, inner in value.items() if inner and _is_table(inner)}
    if len(tables) > 1:
        raise InputError(f"the JSON holds several arrays ({', '.join(list(tables)[:4])}); save one by itself")
    return next(iter(tables.values()), None)
