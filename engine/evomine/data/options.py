"""The options for reading a file and for preparing a long series, shared by Python and the command line."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from evomine.base.errors import InputError, check_choice


@dataclass(frozen=True)
class Reading:
    na: Sequence[str | float] | str | float = ()
    decimal: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header: str | int | None = None
    delimiter: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ','; got {self.decimal!r}")
        if self.header not in (None, "none") and not re.fullmatch(r"[1-9][0-9]{0,8}", str(self.header)):
            raise InputError(f"header must be a line of the file, counted from 1, or 'none'; got {self.header!r}")
        if self.delimiter is not None and not re.fullmatch(r"[\t !#-/:-@\[-`{-~]", str(self.delimiter_character)):
            raise InputError(f"delimiter must be tab, space or one mark of punctuation; got {self.delimiter!r}")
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
    def na_numbers(self) -> list[float]:
        words = (word.replace(",", ".") for word in self.na_words)
        return [float(word) for word in words if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word)]

    @property
    def na_words(self) -> list[str]:
        return [str(word).strip() for word in as_list(self.na)]


@dataclass(frozen=True)
class SeriesOptions(Reading):
    columns: Sequence[Hashable] | Hashable | None = None
    time: Hashable | None = None
    id: Sequence[Hashable] | Hashable | None = None
    start: Any = None
    end: Any = None
    resample: str | float | None = None
    transform: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("transform", self.transform, ("auto", "none", "log"))


def as_list(one_or_many: Any) -> list[Any]:
    if one_or_many is None:
        return []
    return [one_or_many] if isinstance(one_or_many, str) or not hasattr(one_or_many, "__iter__") else list(one_or_many)


def among(options: Mapping[str, Any], kind: type[Reading]) -> dict[str, Any]:
    """Those of a mixture of options that are fields of `kind`."""
    return {field.name: options[field.name] for field in fields(kind) if field.name in options}


def given(options: Reading) -> dict[str, Any]:
    """The options that differ from their defaults, for the record of a run."""
    values = {field.name: (getattr(options, field.name), field.default) for field in fields(options)}
    return {name: value for name, (value, default) in values.items() if as_list(value) != as_list(default)}


def listed(names: Any, most: int = 12) -> str:
    names = list(names)
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
