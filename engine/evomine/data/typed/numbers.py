"""Numbers as people write them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow.compute as pc
from jaxtyping import Float64

from evomine.base.errors import InputError
from evomine.data.cells.spelling import NUMBER, NUMBER_WITH, SIGNS, Words
from evomine.data.formats.tagged import plain_numbers

_COMMON_GAPS = ["", "NA", "?", "-", "N/A", "#N/A", "null", "NULL"]


def shown_mark(words: Iterable[str]) -> str | None:
    """The first decimal mark that a word can only be read with: 1,5 needs a comma, whereas 1,500 could have either."""
    for word in words:
        if "." in word or "," in word:
            fits = [mark for mark, pattern in NUMBER_WITH.items() if pattern.fullmatch(word)]
            if len(fits) == 1:
                return fits[0]
    return None


def unadorned_numbers(words: Words, decimal: str) -> Float64[np.ndarray, " words"]:
    """Each word that is just a sign, digits, the mark and an exponent. Others are not finite."""
    if decimal == ",":
        words = pc.replace_substring(pc.replace_substring(words, ".", "'"), ",", ".")
    return plain_numbers(words, _COMMON_GAPS)


def parse_numbers(words: Sequence[str], decimal: str, column: str) -> Float64[np.ndarray, " words"]:
    """Numbers in any spelling, and NaN for a word that is none."""
    ornament = re.compile(rf"[^\deEinfINFtyTY+\-{decimal}]")

    def parse(word: str) -> float:
        if not NUMBER_WITH[decimal].fullmatch(word):
            if NUMBER.fullmatch(word):
                raise InputError(
                    f"column {column!r} has {word!r}, but its decimal mark is taken to be {decimal!r}; "
                    f"mend the file, or pass --text {column!r}"
                )
            return np.nan
        digits = ornament.sub("", word.replace("−", "-").replace("–", "-")).replace(",", ".")
        try:  # accounts write a negative as (5) or as 5-
            return -float(digits.rstrip("-")) if word.endswith(")") or digits.endswith("-") else float(digits)
        except ValueError:
            return np.nan

    return np.array([parse(word) for word in words], float)


def mixes_units(adorned: Sequence[str], has_bare_numbers: bool) -> bool:
    """Whether numbers are in two currencies, or only some are per cent. A currency is often left off."""
    signs = {"".join(sign for sign in SIGNS if sign in word) for word in adorned if re.search(r"[1-9]", word)}
    return len(signs - {""}) > 1 or ("%" in signs and (has_bare_numbers or "" in signs))
