"""What `mine_rules` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evomine.display.result import Result, Run
from evomine.display.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 10


@dataclass(frozen=True, repr=False, eq=False)
class Rules(Result):
    table: pd.DataFrame  # the most interesting first
    coverage: float  # the share of rows that satisfy both sides of some rule
    rows: int
    history: pd.DataFrame
    run: Run

    def plot(self) -> "Figure":
        """The rules by support and confidence, and their mean measures over the generations."""
        from evomine.rules.plot import plot_rules

        return plot_rules(self.table, self.history)

    def _fields(self) -> dict[str, Any]:
        return {"rules": self.table, "coverage": self.coverage, "rows": self.rows}

    def _blocks(self) -> list[str | pd.DataFrame]:
        if self.table.empty:
            floor = self.run.settings["min_support"]
            return [f"No rule with a lift above 1 was found that holds for {floor:.1%} of the rows."]
        columns = (self.table["antecedent"] + self.table["consequent"]).map(
            lambda both: frozenset(c["column"] for c in both)
        )
        shown = self.table[~columns.duplicated()].head(_SHOWN)
        return [
            f"{counted(len(self.table), 'rule')}, covering {self.coverage:.1%} of {counted(self.rows, 'row')}. "
            "The most interesting for each set of columns:",
            shown[["text", "support", "confidence", "lift", "interestingness"]].rename(columns={"text": "rule"}),
            "The rules describe these rows, and are not tested against chance.",
        ]
