"""The options for reading a file and for preparing a long series, shared by Python and the command line."""

from collections.abc import Hashable, Sequence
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

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ','; got {self.decimal!r}")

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


def given(options: Reading) -> dict[str, Any]:
    """The options that differ from their defaults, for the record of a run."""
    values = {field.name: (getattr(options, field.name), field.default) for field in fields(options)}
    return {name: value for name, (value, default) in values.items() if as_list(value) != as_list(default)}
