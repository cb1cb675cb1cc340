"""What a person sees first of a rule set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from evomine.display.text import counted, number_text
from evomine.rules.wording import names_text

_SHOWN_OF_A_FRONT = 10
_SHOWN_GROUPS = 5
_FEW_ROWS = 500


def rule_blocks(
    table: pd.DataFrame, coverage: float, rows: int, groups: list[dict[str, Any]], settings: Mapping[str, Any]
) -> list[str | pd.DataFrame]:
    is_paper = settings["profile"] == "paper"
    lead = target_formulas(groups)
    others = [group for group in groups if "text" not in group]
    notes = list(map(_group_text, others[:_SHOWN_GROUPS]))
    if len(others) > _SHOWN_GROUPS:
        notes.append(f"{counted(len(groups), 'such group')} in all are listed in .groups, and by --json.")
    if table.empty:
        return [*lead, _nothing_text(rows, settings), *notes]
    found = f"{counted(len(table), 'rule')}, covering {coverage:.1%} of {counted(rows, 'row')}."
    shown = table.assign(rule=listed_texts(table)).rename_axis("#").reset_index()
    figures = ["#", "rule", "support", "confidence", "lift"]
    if is_paper:
        columns = (table["antecedent"] + table["consequent"]).map(lambda both: frozenset(c["column"] for c in both))
        shown = shown[~columns.duplicated()].head(_SHOWN_OF_A_FRONT)
        found += " The best for each set of columns:"
    if "mined_confidence" in table:
        unused = int((table["antecedent_rows"] == 0).sum())
        shown = shown[[*figures, "mined_confidence"]].rename(columns={"mined_confidence": "when mined"})
        closing = ["The last column is the confidence on the rows that the rules were mined from."]
        closing += [f"No row here satisfies the antecedent of {counted(unused, 'rule')}."] * (unused > 0)
        return [found, shown, *closing, *_outcome_blocks(table)]
    if is_paper:
        closing = ["The rules describe these rows, and are not tested against chance."]
        return [found, shown[[*figures, "interestingness"]], *closing]
    limit = [f"The list stops at {len(table)}; --max-rules lengthens it."] * (len(table) == settings["max_rules"])
    return [
        *lead,
        found,
        shown[[*figures, "evidence"]],
        *_outcome_blocks(table),
        *notes,
        *_evidence_text(table, rows),
        *limit,
    ]


def listed_texts(table: pd.DataFrame) -> pd.Series:
    """Each rule's text as the list gives it, where an exception follows its rule."""
    if "exception_of" not in table:
        return table["text"]
    return table["text"].mask(table["exception_of"] >= 0, "but " + table["text"])


def target_formulas(groups: list[dict[str, Any]]) -> list[str]:
    """What a target is computed from matters more than any rule."""
    lines = []
    for group in (group for group in groups if "text" in group):
        left_out = [name for name in group["columns"] if name not in group["used"]]
        effect = f", so rules leave out {names_text(left_out)}" if left_out else ""
        lines.append(f"{group['text']}{effect}.")
    return lines


def _outcome_blocks(table: pd.DataFrame) -> list[str | pd.DataFrame]:
    """Of the rules that conclude an interval of a target."""
    if "mean_inside" not in table:
        return []
    own = table[[side[0].get("low") != side[0].get("high") for side in table["consequent"]]]
    if own["mean_inside"].isna().all():
        return []
    figures = {
        "#": own.index,
        "target": [str(side[0]["column"]) for side in own["consequent"]],
        "where it applies": list(map(_spread_text, own["mean_inside"], own["spread_inside"])),
        "elsewhere": list(map(_spread_text, own["mean_outside"], own["spread_outside"])),
    }
    return ["The mean and standard deviation under each rule:", pd.DataFrame(figures)]


def _spread_text(mean: float, spread: float) -> str:
    return f"{number_text(mean)} ± {number_text(spread)}" if np.isfinite([mean, spread]).all() else ""


def _nothing_text(rows: int, settings: Mapping[str, Any]) -> str:
    floors = f"holds for {settings['min_support']:.1%} of the {counted(rows, 'row')}"
    if settings.get("class_support"):
        floors += f" (or {settings['class_support']:.0%} of a category)"
    if settings["min_confidence"]:
        floors += f" with a confidence of {settings['min_confidence']:.1%}"
    if settings["profile"] == "paper":
        return f"No rule with a lift above 1 was found that {floors}."
    caveat = " With so few rows, only a strong dependence could show." * (rows < _FEW_ROWS)
    advice = "A lower --min-support widens the search."
    return f"No rule was found that {floors} and stands out from chance.{caveat} {advice}"


def _group_text(group: dict[str, Any]) -> str:
    names = names_text(group["columns"])
    if group["kind"] == "formula":
        return f"{names} are tied by a formula, which no rule restates."
    stand_in = f" Rules use only {names_text(group['used'])}." if 0 < len(group["used"]) < len(group["columns"]) else ""
    return f"{names} are formulas of one another, or nearly so.{stand_in}"


def _evidence_text(table: pd.DataFrame, rows: int) -> list[str]:
    lines = ["Evidence allows for the size of the search: moderate is p ≤ 0.05, strong 0.001, very strong 1e-6."]
    if not table["test"].isin(["overlap", "ranks", "exception"]).all():
        lines.append(
            "Neighbouring rows are alike, so rules were tested by circular shifts and blocks, not by shuffling."
        )
    if rows < _FEW_ROWS or table["test"].isin(["changes", "switches"]).any():
        cause = f"only {counted(rows, 'row')}" if rows < _FEW_ROWS else "few independent runs of rows"
        lines.append(f"Bounds were fitted to {cause}, so expect lower confidence on new rows.")
    return lines
