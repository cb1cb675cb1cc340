"""The options for reading data, and the record of what was decided where they were left out."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from evomine.base.errors import InputError, check_choice

TRANSFORMS = ("auto", "none", "log", "diff")
LAYOUTS = ("auto", "columns", "rows", "folded")


@dataclass(frozen=True)
class Reading:
    """How to read a table. `read_table` describes each option."""

    na: Sequence[str | float] | str | float = ()
    keep: Sequence[str | float] | str | float = ()
    text: Sequence[Hashable] | Hashable = ()
    decimal: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header: str | int | None = None
    delimiter: str | None = None
    channels_first: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ','; got {self.decimal!r}")
        if self.header not in (None, "none") and not re.fullmatch(r"[1-9][0-9]{0,8}", str(self.header)):
            raise InputError(f"header must be a line of the file, counted from 1, or 'none'; got {self.header!r}")
        if self.delimiter is not None and not re.fullmatch(r"[\t !#-/:-@\[-`{-~]", str(self.delimiter_character)):
            raise InputError(f"delimiter must be tab, space or one mark of punctuation; got {self.delimiter!r}")
        check_channels_first(self.channels_first)
        for name in ("date_format", "encoding"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be text; got {getattr(self, name)!r}")

    @property
    def header_line(self) -> int | None:
        """0 if the file is said to have no header."""
        return None if self.header is None else 0 if self.header == "none" else int(self.header)

    @property
    def delimiter_character(self) -> str | None:
        return {"tab": "\t", "\\t": "\t", "space": " "}.get(str(self.delimiter), self.delimiter)

    @property
    def na_words(self) -> list[str]:
        return [str(word).strip() for word in as_list(self.na)]

    @property
    def kept_words(self) -> list[str]:
        return [str(word).strip() for word in as_list(self.keep)]


@dataclass(frozen=True)
class SeriesOptions(Reading):
    """How to find and prepare the series of a table. `summarize` describes each option."""

    columns: Sequence[Hashable] | Hashable | None = None
    time: Sequence[Hashable] | Hashable | None = None
    id: Sequence[Hashable] | Hashable | None = None
    layout: str = "auto"
    start: Any = None
    end: Any = None
    resample: str | float | None = None
    transform: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("layout", self.layout, LAYOUTS)
        check_choice("transform", self.transform, TRANSFORMS)


class Decision(NamedTuple):
    subject: str  # such as "delimiter"
    choice: str
    option: str  # that overrides it


@dataclass
class Decisions:
    """All that the stages decided about one input, in their order."""

    made: dict[str, Decision] = field(default_factory=dict)
    missing: Counter[str] = field(default_factory=Counter)  # how often each word or code stood for no value

    def add(self, subject: str, choice: str, option: str = "") -> None:
        self.made[subject] = Decision(subject, choice, option)

    def copy(self) -> "Decisions":
        return Decisions(self.made.copy(), self.missing.copy())


def check_channels_first(value: Any) -> bool | None:
    if value not in (None, True, False):
        raise InputError(f"channels_first must be True or False; got {value!r}")
    return value


def numbers_among(words: Sequence[str]) -> list[float]:
    """Those words of an option, such as `na`, that are numbers."""
    pointed = (word.replace(",", ".") for word in words)
    return [float(word) for word in pointed if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word)]


def as_list(one_or_many: Any) -> list[Any]:
    if one_or_many is None:
        return []
    return [one_or_many] if isinstance(one_or_many, str) or not hasattr(one_or_many, "__iter__") else list(one_or_many)


def among(options: Mapping[str, Any], kind: type[Reading]) -> dict[str, Any]:
    """Those of a mixture of options that are fields of `kind`."""
    return {option.name: options[option.name] for option in fields(kind) if option.name in options}


def given(options: Reading) -> dict[str, Any]:
    """The options that differ from their defaults, for the record of a run."""
    values = {option.name: (getattr(options, option.name), option.default) for option in fields(options)}
    return {name: value for name, (value, default) in values.items() if as_list(value) != as_list(default)}


def listed(names: Any, most: int = 12) -> str:
    names = list(names)
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
