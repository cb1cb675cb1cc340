"""The .ts files of aeon and sktime: each series' channels, then its label, parted by colons."""

import re

import numpy as np
import pandas as pd
from jaxtyping import Int

from evomine.base.errors import InputError
from evomine.data.formats.contents import SeriesSet
from evomine.data.formats.tagged import Tagged, number_lists, side_by_side

_OUTER_COLON = re.compile(r"(?<=\))\s*:")  # a timestamp has colons of its own
_PAIR = re.compile(r"\s*\(([^(),]+),([^(),]+)\)\s*(?:,|$)")


def read_ts(file: Tagged) -> SeriesSet:
    stamped = file.tag("timestamps") == "true"
    labelled = "true" in (file.tag("classlabel"), file.tag("targetlabel"))
    # aeon writes the colon that would come before a label even where there is none.
    lines_of_text = file.records if labelled else [record.removesuffix(":") for record in file.records]
    records = [_OUTER_COLON.split(record) if stamped else record.split(":") for record in lines_of_text]
    labels = [record.pop().strip() for record in records] if labelled else []
    channels = _count_channels(file, records)
    texts, lines = [text for record in records for text in record], np.repeat(file.lines, channels).tolist()
    stamps: list[list[str]] = []
    if stamped:
        stamps, texts = map(list, zip(*map(_split_pairs, texts, lines), strict=True))
    values, lengths = number_lists(texts, lines)
    samples, lengths = side_by_side(values, lengths.reshape(-1, channels), file.lines), lengths[::channels]
    _check_against_header(file, lengths, labels)
    attributes = pd.DataFrame({"label": [None if word in ("?", "") else word for word in labels]} if labelled else {})
    times = _times(stamps, channels, lines) if stamped else None
    return SeriesSet(samples, lengths, attributes, "label" if labelled else None, times)


def _count_channels(file: Tagged, records: list[list[str]]) -> int:
    declared = "1" if file.tag("univariate") == "true" else file.tag("dimensions")
    channels = (int(declared) if declared.isdecimal() else len(records[0])) or 1
    for line, record in zip(file.lines, records, strict=True):
        if len(record) != channels:
            raise InputError(
                f"line {line} has {len(record)} channel(s), where the file has {channels}; "
                "channels end in a colon, and a label follows if @classLabel is true"
            )
    return channels


def _check_against_header(file: Tagged, lengths: Int[np.ndarray, " series"], labels: list[str]) -> None:
    """A file that was cut short or edited shows here."""
    if file.tag("equallength") == "true" and (differs := lengths != lengths[0]).any():
        raise InputError(
            f"line {file.lines[differs.argmax()]} has {lengths[differs][0]} values and the first series has "
            f"{lengths[0]}, but @equalLength is true"
        )
    classes = {word for tag, rest in file.tags if tag == "classlabel" for word in rest.lower().split()[1:]}
    for line, label in zip(file.lines, labels if classes else (), strict=False):
        if label != "?" and not (label and classes.issuperset(label.lower().split())):
            raise InputError(f"line {line} ends in {label[:40]!r}, which @classLabel does not list")


def _split_pairs(text: str, line: int) -> tuple[list[str], str]:
    """The times, and the values as a list with commas."""
    if rest := _PAIR.sub("", text):
        raise InputError(f"line {line} has {rest[:40]!r} where a (time,value) pair belongs")
    pairs = _PAIR.findall(text)
    return [time.strip() for time, _ in pairs], ",".join(value.strip() or "?" for _, value in pairs)


def _times(stamps: list[list[str]], channels: int, lines: list[int]) -> pd.Index:
    """As they are written."""
    for index, channel in enumerate(stamps):
        if channel != stamps[index - index % channels]:
            raise InputError(f"the channels on line {lines[index]} have different times")
    return pd.Index([stamp for channel in stamps[::channels] for stamp in channel], name="time")
