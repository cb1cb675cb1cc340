"""`em.mine_rules`."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.devices import device_name, using
from evomine.base.errors import check_seed
from evomine.data.options import Reading, given
from evomine.data.reading import as_table
from evomine.display.result import Run
from evomine.rules.attributes import encode
from evomine.rules.conditions import amplitude
from evomine.rules.default import find_short_list, sample_rows
from evomine.rules.findings import fronts, measured
from evomine.rules.outcomes import outcomes
from evomine.rules.paper import find_front
from evomine.rules.prediction import fit_models
from evomine.rules.records import order_of, rows_of
from evomine.rules.result import Rules, with_fronts
from evomine.rules.settings import Settings, checked_settings, column_roles

Columns = Sequence[Hashable] | Hashable | None

# At the default budget an H100 saved nothing on a million rows by 30, so only a larger search is worth a GPU.
_USUAL_BUDGET = 100
_CELLS_A_SECOND = 6e10  # of the table, times the rules counted on it by one core


def mine_rules(
    table: Any,
    *,
    targets: Columns = None,
    antecedent_only: Columns = None,
    exclude: Columns = None,
    id: Columns = None,
    min_support: float | None = None,
    min_confidence: float | None = None,
    max_conditions: int | None = None,
    max_rules: int | None = None,
    objectives: Sequence[str] | str | None = None,
    profile: str = "default",
    seed: int = 0,
    population: int | None = None,
    generations: int | None = None,
    device: str = "auto",
    progress: bool = False,
    **options: Any,
) -> Rules:
    """Find a short list of rules "if these conditions, then that one" in a table or a file.

    With `targets`, only those columns are concluded, and only the others are premises. Columns in
    `antecedent_only` are never concluded. Rows with the same `id` are of one subject, and count for less as evidence.
    Every rule holds for at least `min_support` of the rows: by default 5% or, if that is less, a tenth of a target's
    category, and for an exception five rows. It has at most `max_conditions` on its two sides together, and is
    confirmed against chance. `objectives` names the measures to maximise. `profile="paper"` returns the whole Pareto
    front of REM_MOCGA instead, unconfirmed. Other options are those of `read_table`.
    """
    reading, seed = Reading(**options), check_seed(seed)
    settings = checked_settings(
        profile,
        min_support,
        {"targets": targets, "exclude": exclude, "antecedent_only": antecedent_only, "id": id},
        min_confidence=min_confidence,
        max_conditions=max_conditions,
        max_rules=max_rules,
        objectives=objectives,
        population=population,
        generations=generations,
    )
    typed = as_table(table, reading)
    frame = rows_of(typed, reading)
    roles = column_roles(frame, settings)
    sample = sample_rows(frame, roles, settings, seed)
    order = order_of(table, typed, sample, reading)
    with using(device, (population or _USUAL_BUDGET) * (generations or _USUAL_BUDGET) * frame.size / _CELLS_A_SECOND):
        attributes = [encode(name, frame[name]) for name in roles.names]
        if profile == "paper":
            found = find_front(attributes, roles, settings, seed, progress)
        else:
            found = find_short_list(frame, sample, order, attributes, roles, settings, seed, progress)
        run = Run(seed, device_name(), asdict(settings) | given(reading), found.evaluations)
    by_name = {attribute.name: attribute for attribute in attributes}
    rules, coverage = measured(found.rules, frame)
    rules = rules.assign(
        amplitude=np.array([amplitude(a + c, by_name) for a, c in found.rules], float), **found.details
    )
    models = []
    if profile == "default" and settings.targets:
        models = fit_models(found.rules, frame, list(compress(roles.names, roles.may_follow)))
        rules = rules.join(outcomes(found.rules, frame))
    if profile == "paper" and len(best := _best_first(rules, settings)):
        if len(best) < len(rules):
            coverage = measured(list(zip(best["antecedent"], best["consequent"], strict=True)), frame)[1]
        rules = best
    return Rules(with_fronts(rules, run), coverage, len(frame), found.groups, found.history, run, frame, models)


def _best_first(rules: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    if len(settings.objectives) > 1:  # A device's float32 may have let a dominated rule through.
        rules = rules[fronts(rules, settings.objectives) == 1]
    keys = sorted(settings.objectives, key=lambda name: name != "interestingness")
    return rules.sort_values(keys, ascending=False, kind="stable", ignore_index=True)[: settings.max_rules]
