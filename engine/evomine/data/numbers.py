"""Numbers as people write them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Float64

from evomine.base.errors import InputError

MISSING_LABELS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"})
# Also the codes that the USGS prints in place of a reading, and a spreadsheet's errors.
MISSING_WORDS = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "null", "none", "missing", "***"}
    | {"eqp", "ice", "ssn", "dis", "bkw", "dry", "fld", "mnt", "rat", "zfl"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)
_SENTINELS = np.array([sign * code for sign in (-1, 1) for code in (999, 999.9, 9999, 9999.9, 99999, 999999)])

_SIGN = r"[-+−]?[$€£¥]? ?[-+−]?"
_TAIL = r"(?:[eE][-+]?\d+)?-?\s?[$€£¥%]?"


def _spelling(decimal: str, group: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’\xa0\u202f]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"
    plain = rf"{_SIGN}(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+){_TAIL}"
    return rf"{plain}|\({plain}\)|[-+]?[iI]nf(?:inity)?"


_SPELLINGS = {".": re.compile(_spelling(".", ",")), ",": re.compile(_spelling(",", "."))}
NUMBER = re.compile("|".join(pattern.pattern for pattern in _SPELLINGS.values()))


def decimal_marks(words: pd.Index) -> set[str]:
    """The marks that some word can only be read with: 1,5 needs a comma, whereas 1,500 could have either."""
    marks: set[str] = set()
    for word in words[:5000]:
        fits = [mark for mark, pattern in _SPELLINGS.items() if pattern.fullmatch(word)]
        if len(fits) == 1:
            marks.update(fits)
    return marks


def plain_numbers(words: pa.Array | pa.ChunkedArray, decimal: str) -> Float64[np.ndarray, " words"]:
    try:
        numbers = words.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(
            pc.match_substring_regex(words, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"), words, None
        ).cast(pa.float64())
    return np.array(numbers.to_numpy(zero_copy_only=False))


def parse_numbers(words: pd.Index, decimal: str | None, column: str) -> Float64[np.ndarray, " words"]:
    """NaN for a word that is no number. With no known decimal mark, a word that could use either is refused."""

    def parse(word: str) -> float:
        mark = decimal or "."
        if not _SPELLINGS[mark].fullmatch(word):
            if NUMBER.fullmatch(word):
                raise InputError(f"column {column!r} has {word!r}, but its decimal mark is taken to be {mark!r}")
            return np.nan
        if decimal is None and re.search("[.,]", word):
            raise InputError(f"{word!r} in column {column!r} may hold decimals or thousands; set --decimal to . or ,")
        digits = re.sub(rf"[^\deEinfIty+\-{mark}]", "", word.replace("−", "-")).replace(",", ".")
        try:  # accounts write a negative as (5) or as 5-
            return -float(digits.rstrip("-")) if word.startswith("(") or digits.endswith("-") else float(digits)
        except ValueError:
            return np.nan

    return np.array([parse(word) for word in words], float)


def is_sentinel(values: Float64[np.ndarray, "rows *columns"]) -> Bool[np.ndarray, "rows *columns"]:
    """Infinities, and codes such as -9999 that lie far outside the other values of their column."""
    suspect, infinite = np.isin(values, _SENTINELS), np.isinf(values)
    if not suspect.any():
        return infinite
    rest = np.where(suspect | infinite, np.nan, values)
    low, high = np.fmin.reduce(rest, keepdims=True), np.fmax.reduce(rest, keepdims=True)
    far = (values > high + 3 * (high - low)) | (values < low - 3 * (high - low)) | ((values < 0) & (low >= 0))
    return infinite | (suspect & far & ((high > low) | (values < 0)))
