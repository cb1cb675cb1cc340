"""What the RDB files of the U.S. Geological Survey add to tab-separated text."""

import re
from collections.abc import Sequence
from itertools import pairwise

import pyarrow.compute as pc

from evomine.data.cells.spelling import Words

_WIDTHS = re.compile(r"\n(?:\d+[sdn]\t)+\d+[sdn]\n")
_CODED_NAME = re.compile(r"(\d+_\d{5}(?:_\d{5})?)(_cd)?")


def sections(text: str) -> list[str]:
    """A file of several sites has comments, a header and a line of field widths for each."""
    if not text.startswith("#") or not _WIDTHS.search(text, 0, 2**20):
        return [text]
    starts = [0]
    for found in list(_WIDTHS.finditer(text))[1:]:
        start = text.rfind("\n", 0, found.start()) + 1
        while start and text.startswith("#", text.rfind("\n", 0, start - 1) + 1):
            start = text.rfind("\n", 0, start - 1) + 1
        starts.append(start)
    parts = [text[start:end] for start, end in pairwise([*starts, len(text)])]
    return [part for part in parts if not re.search(r"\t\d+[sdn]\s*\Z", part[-20:])] or [text]


def is_widths(cells: list[str]) -> bool:
    return bool(_WIDTHS.fullmatch("\n" + "\t".join(cells) + "\n"))


def description(name: str, comments: Sequence[str]) -> str | None:
    """What the comments say that a column such as 51605_00060_00003 measures."""
    coded = _CODED_NAME.fullmatch(name)
    if not coded:
        return None
    entry = re.compile(r"#\s+" + r"\s+".join(coded[1].split("_")) + r"\s+(\S.*)")
    found = next(filter(None, map(entry.match, comments)), None)
    return found and found[1].strip(' \t,;"') + (", code" if coded[2] else "")


def with_zones_joined(columns: dict[str, Words]) -> dict[str, Words]:
    """Readings within the day have their zone, such as EST or EDT, in a column of its own."""
    if {"datetime", "tz_cd"} <= columns.keys():
        columns["datetime"] = pc.binary_join_element_wise(columns["datetime"], columns.pop("tz_cd"), " ")
    return columns
