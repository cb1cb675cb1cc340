"""What numbers, times and missing values look like in a cell. The patterns of times also suit Arrow's RE2."""

import re
from typing import TypeAlias
from unicodedata import normalize

import pyarrow as pa

from evomine.data.formats.tagged import PLAIN_NUMBER

# A column of text, held outside Python: a million cells cost a few megabytes, and are converted in one call.
Words: TypeAlias = pa.Array | pa.ChunkedArray

# These mean missing even in a column of text.
MISSING_LABELS = frozenset({"", "?", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "<NA>", "\\N"})
# In lower case. Also the codes that the USGS prints in place of a reading, and a spreadsheet's errors.
MISSING_WORDS = frozenset(
    {label.lower() for label in MISSING_LABELS}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "…", ":", "na", "n.a.", "-nan", "nat", "none", "nil", "***"}
    | {"missing", "unknown", "unavailable", "eqp", "ice", "ssn", "dis", "bkw", "dry", "fld", "mnt", "rat", "zfl"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
)
# Words that are more likely a failed reading than a column's name.
PLACEHOLDER = re.compile(
    r"absent|err(or)?|fail(ed)?|pending|offline|invalid|tb[acd]|n\.?d\.?|no ?data|not \w+|"
    r"(~|about|approx\.?|ca\.) ?-?\d[\d.,]*|#+",
    re.I,
)

UNIT = re.compile(
    r"[^\s_]{0,5}[/%°^²³µ$€£][^\s_]{0,6}|[kMGmcnuh]?(?:m|g|s|l|L|V|A|W|Wh|VA|Hz|Pa|N|J|bar|mol)[23]?|[CFKht]|dBm?|"
    r"(?i:deg(?:rees)? ?[CFT]?|celsius|secs?|seconds|min|hours|days|years|ft|feet|in|lbs?|cfs|mph|rpm|psi|pp[mb]|pct|"
    r"percent|volts|meters|metres|units?|usd|eur|gbp|smp|avg|tot|float\d*|int\d*|integer|double|numeric|number|"
    r"yr|mo|dy|hr|mn)"
)
SIGNS = "$€£¥₹%"
BOUNDS = "<>≤≥"
FLAGS = "*#†"


def _number(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d++|[1-9]\d{{0,2}}(?:[{group} '’\xa0\u202f]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+−]?\d+)?"
    signed = rf"[-+−–]?(?:[{SIGNS}] ?[-+−–]?)? ?{digits}-?\s?[{SIGNS}]?"
    return re.compile(rf"(?:[{BOUNDS}]=? ?)?{signed}[{FLAGS}]?|[{SIGNS}]? ?\({signed}\)|[-+]?(?i:inf(?:inity)?)")


NUMBER_WITH = {".": _number(".", ","), ",": _number(",", ".")}
NUMBER = re.compile("|".join(pattern.pattern for pattern in NUMBER_WITH.values()))

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?:{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
YEAR = r"[12]\d{3}"
ZONE = r"(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?|(?:UTC|GMT)[-+]\d|(?-i:Z|UTC|[A-Z][A-Za-z][A-Z]?T)"
_HALF_DAY = r"\s?[ap]\.?m\.?"
_CLOCK = rf"\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?|\.\d\d\.\d\d|h\d\d)(?:{_HALF_DAY})?|\d\d?{_HALF_DAY}"
_DURATION = r"(?:\d{1,5} days?,? )?\d{1,5}:\d\d:\d\d(?:[.,]\d+)?|\d{1,4}:\d\d\.\d+"
_DAYS = (
    r"\d{4}[-/.] ?\d\d?[-/.] ?\d\d?\.?",
    r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)",
    rf"{YEAR}[01]\d[0-3]\d",
    rf"\d\d?(?:st|nd|rd|th|\.)?[- /]?{MONTH},?[- /]?(?:\d{{4}}|\d\d)",
    rf"{MONTH}[- ](?:\d\d?(?:st|nd|rd|th)?,?[- ])?\d{{4}}",
    rf"{YEAR}[- ]{MONTH}(?:[- ]\d\d?)?",
    rf"{YEAR}(?:[-/](?:0[1-9]|1[0-2])|[- ]?Q[1-4]|-?M[01]?\d|-?W[0-5]\d|年\d\d?月\d\d?日)",
    rf"(?:Q[1-4][- /]|(?:0?[1-9]|1[0-2])[-/]){YEAR}",
)
DAY_WITH_NO_YEAR = rf"\d\d?[-/.]\d\d?\.?|{MONTH}[- ]+\d\d?|\d\d?[- ]{MONTH}"
_AFTER_A_DAY = (
    rf"(?:[T_]|,?\s+(?:at )?)(?:{_CLOCK}|\d\d?\.\d\d|\d{{6}}(?:\.\d+)?|\d{{4}}|\d\d)|:(?:\d{{4}}|\d\d:\d\d:\d\d)"
)
_UNTIL = rf"(?: (?:to|bis|-|–|/) |/)(?:\d|{MONTH}).*| ?[(\[].*"  # or the name of the zone


def _stamp(days: str) -> str:
    return rf"{WEEKDAY}(?P<day>{days})(?:(?P<clock>{_AFTER_A_DAY})(?: ?(?P<zone>{ZONE}))?)?"


# As C's ctime writes it.
YEAR_LAST = rf"(?i)^{WEEKDAY}({MONTH}) +(\d\d?) (\d\d:\d\d:\d\d(?: (?:{ZONE}))?) (\d{{4}})$"
DATE = re.compile(rf"(?i)^(?:{_stamp('|'.join(_DAYS))}|{YEAR_LAST[5:-1]})$")
# What also places a row in time, though it is no date: a range, or a day with no year.
STAMP = re.compile(rf"(?i)^{_stamp('|'.join((*_DAYS, DAY_WITH_NO_YEAR)))}(?:{_UNTIL})?$")
CLOCK = re.compile(rf"(?i)^(?P<clock>{_DURATION}|{_CLOCK})(?: ?(?:to|-|–) ?(?:{_CLOCK}))?$")


def is_stamp(cell: str) -> bool:
    found = STAMP.match(cell)
    if found is None:
        return bool(DATE.match(cell))
    return bool(found["clock"]) or not re.fullmatch(r"\d\d?[-/.]\d\d?\.?", found["day"])


def kind_of(cell: str) -> str | None:
    """Whether a cell is a "number", a "time" or neither."""
    if PLAIN_NUMBER.match(cell):
        return "number"
    cell = normalize("NFKC", cell)
    if not re.search(r"\d|inf", cell, re.I):
        return None
    if is_stamp(cell) or CLOCK.match(cell):
        return "time"
    return "number" if NUMBER.fullmatch(cell) else None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_WORDS
