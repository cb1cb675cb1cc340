"""What `mine_rules` returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from evomine.base.archive import Archive, write_archive
from evomine.base.errors import InputError, check_choice, check_integer, check_number
from evomine.data.options import Reading, listed
from evomine.display.result import Result, Run, plain
from evomine.rules.conditions import Cells
from evomine.rules.display import listed_texts, rule_blocks, target_formulas
from evomine.rules.findings import Sides, fronts, measured
from evomine.rules.outcomes import outcomes
from evomine.rules.prediction import Model, predictions
from evomine.rules.records import rows_of
from evomine.rules.storage import packed, unpacked

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURED = 3

_FINDINGS = 5


@dataclass(frozen=True, repr=False, eq=False)
class Rules(Result):
    FORMAT: ClassVar[int] = 1
    heading = "Rules"

    table: pd.DataFrame  # the best first
    coverage: float  # the share of rows that satisfy both sides of some rule
    rows: int
    groups: list[dict[str, Any]]  # columns that are formulas of one another
    history: pd.DataFrame
    run: Run
    data: pd.DataFrame | None = None  # the rows that the figures count, as read; never saved
    models: list[Model] = field(default_factory=list)  # what `predict` weighs the rules by

    def apply(self, table: Any, **options: Any) -> "Rules":
        """The same rules, with their figures counted on another table or file. Options are those of `read_table`."""
        frame = rows_of(table, Reading(**options))
        figures, coverage = measured(self._sides(), frame)
        if "mean_inside" in self.table:
            figures = figures.join(outcomes(self._sides(), frame))
        mined = {
            f"mined_{name}": self.table.get(f"mined_{name}", self.table[name])
            for name in ("support", "confidence", "lift")
        }
        rules = self.table.assign(**mined, **dict(figures.items()))
        return replace(self, table=with_fronts(rules, self.run), coverage=coverage, rows=len(frame), data=frame)

    def matches(self, table: Any = None, *, part: str = "both", **options: Any) -> pd.DataFrame:
        """True or false for each row and each rule. `part` is "both", "antecedent", "consequent" or "exceptions"."""
        frame = self._frame(table, options)
        cells = Cells(frame)
        flags = np.array([_satisfying(cells, sides, part) for sides in self._sides()], bool).reshape(-1, len(frame))
        return pd.DataFrame(flags.T, frame.index, self.table.index)

    def predict(self, table: Any = None, *, target: Hashable | None = None, **options: Any) -> pd.Series:
        """Score rows by the rules that apply to them, with weights that were fitted when the rules were mined.

        Args:
            table: A table or a file, which need not have the target. By default the rows that the figures count.
            target: Which to predict, if there were several.
            **options: Those of `read_table`.

        Returns:
            For each row, a number; or the probability of the later of two categories, such as 1, True or "yes"; or
            the likeliest of more categories.
        """
        names = [str(model["target"]) for model in self.models]
        if not names:
            raise InputError(
                "predict needs rules that were mined by the default profile, with a target of numbers or categories"
            )
        if target is None and len(names) > 1:
            raise InputError(f"there are several targets ({listed(names)}); choose one with target=")
        place = 0 if target is None else names.index(check_choice("target", str(target), names))
        return predictions(self.models[place], self._sides(), self._frame(table, options))

    def rows_behind(self, rule: int, table: Any = None, *, part: str = "both", **options: Any) -> pd.DataFrame:
        """The rows that satisfy a rule, given by its position in `.table`. `part` is as for `matches`."""
        frame = self._frame(table, options)
        return frame[_satisfying(Cells(frame), self._sides()[self._position(rule)], part)]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the rules, but none of the rows, to a file that `em.load` opens."""
        fields = self.to_dict() | {"models": plain(self.models)}
        write_archive(path, Archive("Rules", self.FORMAT, *packed(fields, self.table, self.history)))

    @classmethod
    def from_archive(cls, archive: Archive) -> "Rules":
        table, history = unpacked(archive)
        fields = archive.fields
        coverage = check_number("coverage", fields["coverage"], 0, 1)
        rules = cls(
            table, coverage, check_integer("rows", fields["rows"], 1), fields["groups"], history, Run(**fields["run"])
        )
        rules = replace(rules, models=fields.get("models", []))
        # Whatever these cannot use would fail later.
        with_fronts(table, rules.run)
        rules._sides()
        rules.findings()
        rules.blocks()
        if "generation" not in history or not all(isinstance(text, str) for text in table["text"]):
            raise ValueError("its history or its rules' texts are missing")
        return rules

    def findings(self) -> list[str]:
        first = self.table[:_FINDINGS]
        texts = zip(listed_texts(first), first["confidence"], first["antecedent_rows"], strict=True)
        rules = [f"{text[0].upper()}{text[1:]} ({share:.0%} of {rows:,} rows)" for text, share, rows in texts]
        # With no rules, columns that are formulas of one another are what was found.
        if not rules:
            return [block for block in self._blocks() if isinstance(block, str)]
        return [*target_formulas(self.groups), *rules]

    def plot(self) -> "Figure":
        """The rules by support and confidence with their Pareto front, and the mean measures over the generations."""
        from evomine.rules.plot import plot_overview

        return plot_overview(self.table, self.history)

    def plot_rule(self, rule: int = 0, table: Any = None, **options: Any) -> "Figure":
        """One rule's conditions over the distributions of their columns."""
        from evomine.rules.plot import plot_conditions

        position = self._position(rule)
        return plot_conditions(self._frame(table, options), *self._sides()[position])

    def figures(self) -> dict[str, "Figure"]:
        if self.table.empty:
            return {}
        pictured = range(min(len(self.table), _PICTURED) if self.data is not None else 0)
        return {f"Rule {rule}: {self.table['text'].iloc[rule]}": self.plot_rule(rule) for rule in pictured} | {
            "The rules' Pareto front, and the progress of the search": self.plot()
        }

    def _sides(self) -> list[Sides]:
        return list(zip(self.table["antecedent"], self.table["consequent"], strict=True))

    def _position(self, rule: int) -> int:
        if self.table.empty:
            raise InputError("there are no rules")
        if check_integer("rule", rule, 0) >= len(self.table):
            raise InputError(f"there is no rule {rule}; they are numbered from 0 to {len(self.table) - 1}")
        return int(rule)

    def _frame(self, table: Any, options: dict[str, Any]) -> pd.DataFrame:
        if table is not None:
            return rows_of(table, Reading(**options))
        if self.data is None:
            raise InputError("saved rules hold no rows, so pass a table")
        return self.data

    def _fields(self) -> dict[str, Any]:
        return {"rules": self.table, "coverage": self.coverage, "rows": self.rows, "groups": self.groups}

    def _blocks(self) -> list[str | pd.DataFrame]:
        return rule_blocks(self.table, self.coverage, self.rows, self.groups, self.run.settings)


def with_fronts(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """A single objective has no front to speak of, so support, confidence and lift stand in."""
    objectives = run.settings["objectives"]
    return table.assign(front=fronts(table, objectives if len(objectives) > 1 else ["support", "confidence", "lift"]))


def _satisfying(cells: Cells, sides: Sides, part: str) -> np.ndarray:
    check_choice("part", part, ("both", "antecedent", "consequent", "exceptions"))
    lead, follow = map(cells.satisfying, sides)
    return {"both": lead & follow, "antecedent": lead, "consequent": follow, "exceptions": lead & ~follow}[part]
