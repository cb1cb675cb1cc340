"""What .ts, .tsf and ARFF share: a header of @tags, then @data, then a record a line."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Float64, Int

from evomine.base.errors import InputError
from evomine.data.formats.files import check_cells

_OPENING = re.compile(
    r"(?:\s*+[#%].*+)*+\s*+@(?:relation|attribute|problemname|timestamps|univariate|classlabel)\s", re.I
)
_DATA = re.compile(r"\n@(?i:data)[ \t]*\n")
_MISSING = ["?", "nan", "NaN", "NAN", "NA"]
PLAIN_NUMBER = re.compile(r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$")


class Tagged(NamedTuple):
    tags: list[tuple[str, str]]  # each in lower case, with the rest of its line
    records: list[str]
    lines: list[int]  # of each record in the file, from 1

    def tag(self, name: str) -> str:
        """The tag's first word, in lower case; empty if there is none."""
        return next((rest.split()[0].lower() for tag, rest in self.tags if tag == name and rest), "")


def is_tagged(text: str) -> bool:
    return bool(_OPENING.match(text) or _DATA.search(text, 0, 2**20))


def split_tagged(text: str) -> Tagged:
    found, in_data = Tagged([], [], []), False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith(("%", "# ") if in_data else ("%", "#")):
            continue
        if in_data:
            found.records.append(line)
            found.lines.append(number)
        elif line.startswith("@"):
            tag, *rest = line.split(maxsplit=1)
            found.tags.append((tag[1:].lower(), "".join(rest)))
            in_data = tag.lower() == "@data"
        else:
            raise InputError(f"line {number} comes before @data, but is no @tag or comment: {line[:40]!r}")
    if not found.records:
        raise InputError("the file has no records after @data")
    return found


def number_lists(
    texts: Sequence[str], lines: Sequence[int]
) -> tuple[Float64[np.ndarray, " values"], Int[np.ndarray, " texts"]]:
    """Each text's comma-separated numbers, end to end, and how many each has. `lines` are for messages."""
    lists = pc.split_pattern(pc.utf8_rtrim(pa.array(texts, pa.large_string()), ", "), ",")
    words = pc.utf8_trim_whitespace(lists.flatten())
    lengths = pc.list_value_length(lists).to_numpy().astype(int)
    check_cells(len(words), 1)
    values = plain_numbers(words, _MISSING)
    odd = np.flatnonzero(~np.isfinite(values))
    wrong = odd[~pc.is_in(words.take(odd), pa.array(_MISSING, words.type)).to_numpy(zero_copy_only=False)]
    if len(wrong):
        line = lines[np.searchsorted(lengths.cumsum(), wrong[0], side="right")]
        raise InputError(f"line {line} has {words[wrong[0]].as_py()[:40]!r} where a finite number or ? belongs")
    return values, lengths


def plain_numbers(words: pa.Array | pa.ChunkedArray, gaps: Sequence[str]) -> Float64[np.ndarray, " words"]:
    """Each word that is just a sign, digits, a point and an exponent, correctly rounded. Others are not finite.

    It is quickest if every other word is among the `gaps`.
    """
    try:
        numbers = pc.if_else(pc.is_in(words, pa.array(gaps, words.type)), None, words).cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(words, PLAIN_NUMBER.pattern), words, None).cast(pa.float64())
    return np.require(numbers.to_numpy(zero_copy_only=False), requirements="W")


def side_by_side(
    values: Float64[np.ndarray, " values"], lengths: Int[np.ndarray, "series channels"], lines: Sequence[int]
) -> Float64[np.ndarray, "samples channels"]:
    """From each series' channels one after another."""
    if (uneven := np.ptp(lengths, axis=1) > 0).any():
        sizes = sorted(set(lengths[uneven.argmax()].tolist()))
        raise InputError(f"the channels on line {lines[uneven.argmax()]} differ in length: {sizes}")
    parts = np.split(values, lengths.sum(axis=1).cumsum()[:-1])
    return np.concatenate([part.reshape(lengths.shape[1], -1).T for part in parts])
