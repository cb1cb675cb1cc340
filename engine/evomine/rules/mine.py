"""`em.mine_rules`."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import jax
import numpy as np
import pandas as pd

from evomine.base.devices import device_name, using
from evomine.base.errors import InputError, check_integer, check_number, check_profile, check_seed
from evomine.data.options import Reading, as_list, given
from evomine.data.tables import as_table, find_column, listed, why_uninformative
from evomine.display.result import Run
from evomine.evolution import minimize
from evomine.rules.attributes import Attribute, encode, informative_columns
from evomine.rules.coevolution import Coevolution
from evomine.rules.genes import RuleSpace, parts
from evomine.rules.measures import OBJECTIVES, RuleCost, rule_measures
from evomine.rules.result import Rules
from evomine.rules.wording import rule_text
from evomine_kernels.rule_counts import ANTECEDENT, CONSEQUENT, RowIndex, covered_rows, rule_counts

Columns = Sequence[Hashable] | Hashable | None
_MOST_POPULATION = 2048


def mine_rules(
    table: Any,
    *,
    targets: Columns = None,
    exclude: Columns = None,
    min_support: float = 0.05,
    profile: str = "default",
    seed: int = 0,
    population: int = 50,
    generations: int = 200,
    device: str = "auto",
    progress: bool = False,
    **options: Any,
) -> Rules:
    """Find rules "if these intervals, then those" in a table or a file.

    With `targets`, only those columns are concluded, and only the others are premises. Every rule holds for at
    least `min_support` of the rows and has a lift above 1. `population` is the size of each of the two working
    populations. Other options are those of `read_table`.
    """
    reading, seed = Reading(**options), check_seed(seed)
    min_support = check_number("min_support", min_support, 0, 1)
    size = check_integer("population", population, 2, _MOST_POPULATION)
    settings: dict[str, Any] = {
        "profile": check_profile(profile),
        "targets": as_list(targets),
        "exclude": as_list(exclude),
    }
    settings |= {"min_support": min_support, "population": size, "generations": generations} | given(reading)
    frame, concluded = _usable(as_table(table, reading), as_list(targets), as_list(exclude))
    rows = len(frame)
    # A rule about one row is no rule, whatever share of the table that is.
    least_rows = max(2, math.ceil(min_support * rows - 1e-9))
    with using(device):
        attributes, index = encode(frame)
        space = _space(attributes, concluded)
        outcome = minimize(
            RuleCost(index, np.int32(rows), np.int32(least_rows)),
            space,
            Coevolution(space),
            population=2 * size,
            generations=generations,
            seed=seed,
            batched=True,
            progress=progress,
        )
        held = int(np.isfinite(np.asarray(outcome.fitness)[:, 0]).sum())
        rules, covered = _describe(np.asarray(outcome.population), held, attributes, index, rows)
        run = Run(seed, device_name(), settings, outcome.evaluations)
    history = pd.DataFrame(-np.asarray(outcome.history.mean, float), columns=[f"mean_{name}" for name in OBJECTIVES])
    return Rules(rules, covered / rows, rows, history.rename_axis("generation").reset_index(), run)


def _usable(
    table: pd.DataFrame, targets: list[Hashable], exclude: list[Hashable]
) -> tuple[pd.DataFrame, set[Hashable]]:
    concluded, excluded = ({find_column(table, name) for name in names} for names in (targets, exclude))
    for name in concluded:
        if reason := "excluded too" if name in excluded else why_uninformative(table, name):
            raise InputError(f"the target {name!r} is {reason}")
    frame = informative_columns(table.drop(columns=list(excluded)))
    if frame.shape[1] < 2:
        raise InputError(f"rules need two columns whose values vary; there is {listed(frame.columns) or 'none'}")
    if len(concluded) == frame.shape[1]:
        raise InputError("every column is a target, which leaves none for a rule's premise")
    return frame, concluded


def _space(attributes: list[Attribute], concluded: set[Hashable]) -> RuleSpace:
    is_target = np.array([[attribute.name in concluded for attribute in attributes]])
    top = np.array([[len(attribute.lows) - 1 for attribute in attributes]], np.int32)
    categorical = np.array([[attribute.highs is None for attribute in attributes]])
    return RuleSpace(top, categorical, ~is_target, is_target | (not concluded))


def _describe(
    archive: np.ndarray, held: int, attributes: list[Attribute], index: RowIndex, rows: int
) -> tuple[pd.DataFrame, int]:
    """The first `held` rules as a table, best first, and the number of rows that they cover."""
    # The empty places repeat the first rule, so that every archive has one shape on the device.
    genes = parts(archive[np.where(np.arange(len(archive)) < held, np.arange(len(archive)), 0)])
    counts = jax.tree.map(lambda count: np.asarray(count, np.int64)[:held], rule_counts(index, *genes))

    def sides(role: int) -> list[list[dict[str, Any]]]:
        return [
            [
                column.condition(low, high)
                for column, (own, low, high) in zip(attributes, rule, strict=True)
                if own == role
            ]
            for rule in archive[:held].tolist()
        ]

    antecedents, consequents = sides(ANTECEDENT), sides(CONSEQUENT)
    table = pd.DataFrame(
        {
            "text": pd.Series(list(map(rule_text, antecedents, consequents)), dtype=str),
            "antecedent": pd.Series(antecedents, dtype=object),
            "consequent": pd.Series(consequents, dtype=object),
            **rule_measures(counts, genes[0][:held], rows, np)._asdict(),
            **{f"{side}_rows": count for side, count in counts._asdict().items()},
        }
    )
    table = table.sort_values(["interestingness", "confidence"], ascending=False, kind="stable", ignore_index=True)
    return table, int(covered_rows(index, *genes)) if held else 0
