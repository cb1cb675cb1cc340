"""The default profile: set formulas aside, search in niches, then refine, confirm and shortlist."""

from collections.abc import Sequence
from itertools import compress, islice
from typing import Any

import numpy as np
import pandas as pd

from evomine.data.typed.table import is_date, is_number
from evomine.rules.attributes import Attribute
from evomine.rules.conditions import side_of
from evomine.rules.evidence import Judge, Verdict, grade
from evomine.rules.exceptions import exception_of
from evomine.rules.findings import Findings, history_table
from evomine.rules.formula_text import formula_text
from evomine.rules.formulas import computed_groups, twin_groups
from evomine.rules.islands import search_islands
from evomine.rules.measures import HISTORY, Goal
from evomine.rules.neighbours import persistence, row_order, sorts_rows
from evomine.rules.novelty import Knowledge
from evomine.rules.records import Order
from evomine.rules.refine import meets_floors, refined
from evomine.rules.settings import Roles, Settings, different_sources
from evomine.rules.shortlist import Shortlist
from evomine.rules.subjects import is_copy, subjects_of
from evomine.rules.terms import Coded, Draft

# A longer table is searched and tested on a sample, large enough to hold so many rows of the rarest rule allowed.
_SAMPLE, _LARGEST_SAMPLE, _ROWS_OF_A_RULE = 2**14, 2**17, 100
_FEWEST_EFFECTIVE_ROWS = 600
_NO_RULE = -1
_CALENDAR = ("hour", "weekday", "month", "year")


def find_short_list(
    table: pd.DataFrame,
    rows: np.ndarray,
    order: Order,
    attributes: Sequence[Attribute],
    roles: Roles,
    settings: Settings,
    seed: int,
    progress: bool,
) -> Findings:
    """It is sought among `rows`, which the `order` is of."""
    rows, joined = row_order(attributes, rows, order)
    sampled = [attribute.take(rows) for attribute in attributes]
    cells = table.iloc[rows]
    allowed, groups, formulas = _permissions(cells, sampled, roles, bool(settings.targets))
    whole, sample = Coded(attributes, allowed), Coded(sampled, allowed)
    memory, sorting = (np.array(list(map(trait, sampled))) for trait in (persistence, sorts_rows))
    judge = Judge(sample, joined, memory, sorting, subjects_of(cells, roles.ids))
    goal, whole_goal = (_goal(coded, settings, judge) for coded in (sample, whole))

    def polish(draft: Draft) -> Draft | None:
        if sample.rows == whole.rows:
            return draft
        draft = refined(whole, whole_goal, draft)
        return draft if meets_floors(whole, whole_goal, draft) else None

    search = {"generations": settings.generations, "seed": seed, "progress": progress}
    candidates, outcome = search_islands(sample, goal, settings.max_conditions or 2, settings.population, **search)
    shortlist = Shortlist(judge, goal, Knowledge(sample, formulas, bool(settings.targets)), polish)
    kept = list(islice(shortlist.choose(candidates), settings.max_rules))
    parents = [_NO_RULE] * len(kept)
    if settings.class_support and settings.min_confidence is None:  # It would not meet the floors that a user sets.
        kept, parents = _with_exceptions(kept, judge, settings)
    rules = [(side_of(table, attributes, d.premises), side_of(table, attributes, [d.conclusion])) for d, _ in kept]
    details = {
        "p_value": np.array([verdict.p_value for _, verdict in kept], float),
        "evidence": pd.Series([grade(verdict.p_value) for _, verdict in kept], dtype=str),
        "test": pd.Series([verdict.test for _, verdict in kept], dtype=str),
        "exception_of": np.array(parents, np.int64),
    }
    return Findings(rules, details, groups, history_table(HISTORY, outcome.history.mean[:, 1:]), outcome.evaluations)


def _with_exceptions(
    rules: list[tuple[Draft, Verdict]], judge: Judge, settings: Settings
) -> tuple[list[tuple[Draft, Verdict]], list[int]]:
    """Each after its rule, while the list has room. Also the place of the rule that each is an exception of."""
    told = [draft for draft, _ in rules]
    listed: list[tuple[Draft, Verdict]] = []
    parents = []
    for draft, verdict in rules:
        listed.append((draft, verdict))
        parents.append(_NO_RULE)
        has_room = len(told) < (settings.max_rules or 0) and len(draft.terms) < (settings.max_conditions or 0)
        if has_room and (exception := exception_of(draft, told, judge, len(rules))):
            told.append(exception[0])
            parents.append(len(listed) - 1)
            listed.append(exception)
    return listed, parents


def sample_rows(table: pd.DataFrame, roles: Roles, settings: Settings, seed: int) -> np.ndarray:
    """The rows that count as evidence: all or, of very many, a sample; and none that is a copy of another."""
    support = settings.min_support
    if settings.class_support and len(table) > _SAMPLE:
        for name in compress(roles.names, roles.may_follow):
            shares = table[name].value_counts(normalize=True)
            if not is_number(table[name]) or shares.max() > 0.5:
                support = min(support, settings.class_support * min(shares.max(), 1 - shares.max()))
    size = _SAMPLE if support * _SAMPLE >= _ROWS_OF_A_RULE else _LARGEST_SAMPLE
    rows = np.arange(len(table))
    if len(rows) > size:
        rows = np.sort(np.random.default_rng(seed).choice(len(rows), size, replace=False))
    return rows[~is_copy(table.iloc[rows][[*roles.names, *roles.ids]])]


def _goal(table: Coded, settings: Settings, judge: Judge) -> Goal:
    # As for two first-order autoregressions. It only steers the search; the judge measures it for each rule.
    both = judge.persistence * np.max(judge.persistence[None, :] * table.allowed, axis=1)
    inflation = np.clip((1 + both) / (1.000001 - both), 1, max(judge.table.rows / _FEWEST_EFFECTIVE_ROWS, 1))
    return Goal(
        tuple(settings.objectives),
        table.rows,
        settings.least_rows(table.rows),
        settings.class_support or 0,
        -1.0 if settings.min_confidence is None else settings.min_confidence,
        # A column that is mostly one value, such as a claim that is mostly 0, is as good as two categories.
        np.array([a.is_state or 2 * a.counts.max() > a.counts.sum() for a in table.attributes]),
        inflation * np.where(inflation > 2, table.rows / judge.table.rows, 1),
    )


def _permissions(
    table: pd.DataFrame, attributes: Sequence[Attribute], roles: Roles, has_targets: bool
) -> tuple[np.ndarray, list[dict[str, Any]], list[frozenset[int]]]:
    """Which columns may lead to which, the groups to report, and the sets of columns that no rule may join."""
    comparable = different_sources(roles.names)
    is_target, in_use = roles.may_follow & has_targets, np.ones(len(attributes), bool)
    twins = twin_groups(attributes, comparable)
    for members in twins:
        leader = max(members, key=lambda i: (roles.may_follow[i], attributes[i].present.sum()))
        in_use[members] = is_target[members]
        in_use[leader] = True
    used = np.flatnonzero(in_use)
    computed = computed_groups(table, [attributes[int(i)] for i in used], comparable[np.ix_(used, used)])
    formulas = [frozenset(used[members].tolist()) for members in computed]
    # Rules from a target's own parts would only restate their sum, and would crowd out its causes.
    for members in map(list, formulas):
        if is_target[members].any():
            in_use[members] = is_target[members]

    pairs = roles.may_follow[:, None] & roles.may_lead[None, :] & ~np.eye(len(attributes), dtype=bool)
    dates = np.array([not has_targets and (is_date(table[n]) or str(n).lower() in _CALENDAR) for n in roles.names])
    # Each restriction gives way if it would leave nothing to search. Time explains, and is not explained.
    for restriction in (in_use[:, None] & in_use[None, :], comparable, ~dates[:, None]):
        pairs = pairs & restriction if (pairs & restriction).any() else pairs
    searched = pairs.any(axis=0) | pairs.any(axis=1)

    def group(kind: str, members: Sequence[int]) -> dict[str, Any]:
        names = [roles.names[i] for i in members]
        found = {"kind": kind, "columns": names, "used": [roles.names[i] for i in members if searched[i]]}
        if is_target[list(members)].any():
            target = roles.names[max(members, key=is_target.__getitem__)]
            parts = [name for name in names if name != target]
            # Columns that each stand for the target do not add up to it.
            found["text"] = formula_text(table, target, parts if kind == "formula" else parts[:1])
        return found

    groups = [group("equivalent", members) for members in twins] + [group("formula", sorted(f)) for f in formulas]
    return pairs, groups, formulas
