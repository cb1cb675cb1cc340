"""The words and numbers that stand for a missing value."""

import re
from collections import Counter

import numpy as np
from jaxtyping import Bool, Float64

from evomine.base.errors import notify

# These mean missing even in a column of text.
MISSING_LABELS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "<NA>", "\\N"})
# In lower case. Also the codes that the USGS prints in place of a reading, and a spreadsheet's errors.
MISSING_WORDS = frozenset(
    {label.lower() for label in MISSING_LABELS}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "…", ":", "n.a.", "-nan", "nat", "none", "nil", "missing", "***"}
    | {"eqp", "ice", "ssn", "dis", "bkw", "dry", "fld", "mnt", "rat", "zfl"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
)
# Words that are more likely a failed reading than a column's name.
PLACEHOLDER = re.compile(
    r"absent|unknown|err(or)?|fail(ed)?|pending|offline|invalid|tb[acd]|n\.?d\.?|no ?data|not \w+|"
    r"([<>≤≥~]|about|approx\.?|ca\.) ?-?\d[\d.,]*|#+",
    re.I,
)
_SENTINELS = np.array([999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999])


def may_be_sentinel(values: np.ndarray) -> np.ndarray:
    large = (values >= _SENTINELS[0]) | (values <= -_SENTINELS[0])
    return np.isin(np.abs(values), _SENTINELS) if large.any() else large


def is_sentinel(values: Float64[np.ndarray, "rows *columns"]) -> Bool[np.ndarray, "rows *columns"]:
    """Codes such as -9999 that lie far outside the other values of their column."""
    if not (suspect := may_be_sentinel(values)).any():
        return suspect
    rest = np.where(suspect, np.nan, values)
    low, high = np.fmin.reduce(rest, keepdims=True), np.fmax.reduce(rest, keepdims=True)
    with np.errstate(over="ignore"):
        far = (values > high + 3 * (high - low)) | (values < low - 3 * (high - low)) | ((values < 0) & (low >= 0))
    return suspect & far & ((high > low) | (values < 0))


def blanked(values: np.ndarray, coded: np.ndarray, missing: Counter[str]) -> np.ndarray:
    """With NaN for the coded values, which are added to the count."""
    if not coded.any():
        return values
    for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
        missing[f"at {code:.10g}"] += int(count)
    return np.where(coded, np.nan, values)


def report(missing: Counter[str]) -> None:
    if missing := +missing:
        kinds = ", ".join(f"{count:,} {word}" for word, count in missing.most_common(4))
        notify(f"{missing.total():,} value(s) are missing: {kinds}{', …' * (len(missing) > 4)}")
