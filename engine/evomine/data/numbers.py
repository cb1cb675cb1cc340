"""Numbers as people write them."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Float64

from evomine.base.errors import InputError

# A column of text, held outside Python: a million cells cost a few megabytes, and are converted in one call.
Words: TypeAlias = pa.Array | pa.ChunkedArray

PLAIN = re.compile(r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$")
_COMMON_GAPS = pa.array(["", "NA", "?", "-", "N/A", "#N/A", "null", "NULL"])
_SIGN = r"[-+−–]?(?:[$€£¥] ?[-+−–]?)?"
_TAIL = r"(?:[eE][-+−]?\d+)?-?\s?[$€£¥%]?"


def _spelling(decimal: str, group: str) -> str:
    whole = rf"(?:\d++|[1-9]\d{{0,2}}(?:[{group} '’\xa0\u202f]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"
    plain = rf"{_SIGN} ?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+){_TAIL}"
    return rf"{plain}|[$€£¥]? ?\({plain}\)|[-+]?(?i:inf(?:inity)?)"


_SPELLINGS = {".": re.compile(_spelling(".", ",")), ",": re.compile(_spelling(",", "."))}
NUMBER = re.compile("|".join(pattern.pattern for pattern in _SPELLINGS.values()))


def shown_mark(words: Iterable[str]) -> str | None:
    """The first decimal mark that a word can only be read with: 1,5 needs a comma, whereas 1,500 could have either."""
    for word in words:
        if "." in word or "," in word:
            fits = [mark for mark, pattern in _SPELLINGS.items() if pattern.fullmatch(word)]
            if len(fits) == 1:
                return fits[0]
    return None


def plain_numbers(words: Words, decimal: str) -> Float64[np.ndarray, " words"]:
    """Each word that is just a sign, digits, the mark and an exponent, correctly rounded. Others are not finite."""
    if decimal == ",":
        words = pc.replace_substring(pc.replace_substring(words, ".", "'"), ",", ".")
    try:
        numbers = pc.if_else(pc.is_in(words, _COMMON_GAPS), None, words).cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(words, PLAIN.pattern), words, None).cast(pa.float64())
    return np.require(numbers.to_numpy(zero_copy_only=False), requirements="W")


def parse_numbers(words: Sequence[str], decimal: str, column: str) -> Float64[np.ndarray, " words"]:
    """Numbers in any spelling, and NaN for a word that is none."""
    spelling, ornament = _SPELLINGS[decimal], re.compile(rf"[^\deEinfINFtyTY+\-{decimal}]")

    def parse(word: str) -> float:
        if not spelling.fullmatch(word):
            if NUMBER.fullmatch(word):
                raise InputError(f"column {column!r} has {word!r}, but its decimal mark is taken to be {decimal!r}")
            return np.nan
        digits = ornament.sub("", word.replace("−", "-").replace("–", "-")).replace(",", ".")
        try:  # accounts write a negative as (5) or as 5-
            return -float(digits.rstrip("-")) if word.endswith(")") or digits.endswith("-") else float(digits)
        except ValueError:
            return np.nan

    return np.array([parse(word) for word in words], float)
