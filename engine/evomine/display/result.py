"""What every result can do: show itself as text or in a notebook, and become JSON."""

import datetime
import html
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from evomine.base.version import __version__
from evomine.display.escaping import printable
from evomine.display.text import cell_text, text_table, with_short_times

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Run:
    """What it takes to repeat a result."""

    seed: int | None
    device: str
    settings: Mapping[str, Any]
    evaluations: int
    version: str = __version__


class Result(ABC):
    table: pd.DataFrame
    run: Run
    heading: ClassVar[str] = "Findings"

    @abstractmethod
    def _blocks(self) -> list[str | pd.DataFrame]:
        """The lines and tables that a person should see first."""

    @abstractmethod
    def _fields(self) -> dict[str, Any]:
        """The JSON's keys, other than `run`."""

    @abstractmethod
    def plot(self) -> "Figure":
        """The one picture that a person should see first."""

    def blocks(self) -> list[str | pd.DataFrame]:
        return [block if isinstance(block, str) else with_short_times(block) for block in self._blocks()]

    def findings(self) -> list[str]:
        """The gist, in plain sentences."""
        return [block for block in self._blocks() if isinstance(block, str)][:1]

    def figures(self) -> dict[str, "Figure"]:
        """The pictures for a report, by caption."""
        return {"Overview": self.plot()}

    def to_dict(self) -> dict[str, Any]:
        return plain(self._fields() | {"run": vars(self.run)})

    def __repr__(self) -> str:
        return "\n".join(printable(b) if isinstance(b, str) else f"\n{text_table(b)}\n" for b in self.blocks()).strip()

    def _repr_html_(self) -> str:
        parts = (
            f"<p>{html.escape(block)}</p>"
            if isinstance(block, str)
            else block.map(cell_text).to_html(index=False, border=0)
            for block in self.blocks()
        )
        # The class stops a notebook from setting text between dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def plain(value: Any) -> Any:
    """Only what strict JSON holds: times become ISO text, and NaN and infinity become None."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return plain(value.tolist())
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if isinstance(value, str | int) else str(value)
