"""What a search is asked for, checked, and what each column may do in a rule."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool

from evomine.base.errors import InputError, check_choice, check_integer, check_number, check_profile, notify
from evomine.data.layout.columns import find_column, why_uninformative
from evomine.data.options import as_list, listed
from evomine.rules.measures import HISTORY, RuleMeasures
from evomine.rules.subjects import id_columns

MOST_COLUMNS = 1000
_MOST_CELLS = 2**30
_MOST_POPULATION = 2048
_MOST_CONDITIONS = 8
_SUPPORT = 0.05
_CLASS_SUPPORT = 0.1  # which is the same, for a class of half the rows
_PROFILES: dict[str, dict[str, Any]] = {
    "default": {
        "population": 8,
        "generations": 80,
        "objectives": ["information"],
        "max_conditions": 4,
        "max_rules": 20,
    },
    "paper": {"population": 50, "generations": 200, "objectives": list(HISTORY)},
}
_DERIVED = re.compile(r" \((trend|lag \d+|trend, lag \d+)\)$")  # how `series_table` names its columns


@dataclass(frozen=True)
class Settings:
    profile: str
    targets: list[Hashable]
    exclude: list[Hashable]
    antecedent_only: list[Hashable]
    id: list[Hashable]
    min_support: float
    population: int
    generations: int
    objectives: list[str]
    min_confidence: float | None = None
    max_conditions: int | None = None
    max_rules: int | None = None
    class_support: float | None = None  # a share of the concluded category's rows, which will do for `min_support`

    def least_rows(self, rows: int) -> int:
        """A rule about one row is no rule, whatever share of the table that is."""
        return max(2, math.ceil(self.min_support * rows - 1e-9))


def checked_settings(profile: str, min_support: float | None, columns: dict[str, Any], **options: Any) -> Settings:
    """The profile's values stand wherever an option is None."""
    chosen = _PROFILES[check_profile(profile)] | {name: value for name, value in options.items() if value is not None}
    limits = {
        "population": (2, _MOST_POPULATION),
        "generations": (1, None),
        "max_conditions": (2, _MOST_CONDITIONS if profile == "default" else None),
        "max_rules": (1, None),
    }
    chosen |= {name: check_integer(name, chosen[name], *limit) for name, limit in limits.items() if name in chosen}
    if "min_confidence" in chosen:
        chosen["min_confidence"] = check_number("min_confidence", chosen["min_confidence"], 0, 1)
    names = as_list(chosen["objectives"]) or [None]
    chosen["objectives"] = list(dict.fromkeys(check_choice("each objective", n, RuleMeasures._fields) for n in names))
    chosen |= {role: as_list(names) for role, names in columns.items()}
    if min_support is None:
        min_support = _SUPPORT
        chosen["class_support"] = _CLASS_SUPPORT if profile == "default" and chosen["targets"] else None
    return Settings(profile, min_support=check_number("min_support", min_support, 0, 1), **chosen)


class Roles(NamedTuple):
    names: list[Hashable]
    may_lead: Bool[np.ndarray, " columns"]
    may_follow: Bool[np.ndarray, " columns"]
    ids: list[Hashable]  # other columns, which tell subjects apart


def column_roles(table: pd.DataFrame, settings: Settings) -> Roles:
    if table.size > _MOST_CELLS:
        raise InputError(f"the table has {table.size:,} cells, more than the limit of about a billion; take a sample")
    targets, excluded, premises = (
        {find_column(table, name) for name in names}
        for names in (settings.targets, settings.exclude, settings.antecedent_only)
    )
    if table.shape[1] - len(excluded) > MOST_COLUMNS:
        raise InputError(f"the table has {table.shape[1]:,} columns, and rules take at most {MOST_COLUMNS:,}")
    reasons = {name: why_uninformative(table, name) for name in table.columns if name not in excluded}
    ids = [name for name in id_columns(table, settings.id) if settings.id or name not in targets | premises]
    reasons |= {name: "an id" for name in ids if name not in excluded}
    for name in targets:
        if (
            reason := "excluded too"
            if name in excluded
            else "antecedent_only too"
            if name in premises
            else reasons[name]
        ):
            raise InputError(f"the target {name!r} is {reason}")
    if left_out := [f"{str(name)!r} ({reason})" for name, reason in reasons.items() if reason]:
        notify(f"not used in rules: {', '.join(left_out)}")
    names = [name for name, reason in reasons.items() if not reason]
    if len(names) < 2:
        raise InputError(f"rules need two columns whose values vary; there is {listed(names) or 'none'}")
    may_lead = np.array([name not in targets for name in names])
    may_follow = np.array([name in targets if targets else name not in premises for name in names])
    if not may_lead.any():
        raise InputError("every column is a target, which leaves none for a rule's premise")
    if not may_follow.any():
        raise InputError("every column is antecedent_only, which leaves none for a rule to conclude")
    return Roles(names, may_lead, may_follow, ids)


def different_sources(names: list[Hashable]) -> Bool[np.ndarray, "columns columns"]:
    """False for two columns made from one series, such as x and x (lag 1), which would only restate its persistence."""
    sources = pd.factorize(np.array([_DERIVED.sub("", str(name)) for name in names], object))[0]
    return sources[:, None] != sources[None, :]
