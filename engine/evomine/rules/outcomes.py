"""What a numeric target is like where a rule applies, and elsewhere."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evomine.data.layout.columns import find_column
from evomine.data.typed.table import is_number
from evomine.rules.conditions import Cells
from evomine.rules.findings import Sides

COLUMNS = ["mean_inside", "spread_inside", "mean_outside", "spread_outside"]


def outcomes(rules: Sequence[Sides], table: pd.DataFrame) -> pd.DataFrame:
    """The mean and standard deviation of each rule's concluded column, or NaN if that holds no numbers."""
    cells = Cells(table)
    figures = np.full((len(rules), len(COLUMNS)), np.nan)
    for number, (antecedent, consequent) in enumerate(rules):
        target = table[find_column(table, consequent[0]["column"])]
        if is_number(target):
            inside = cells.satisfying(antecedent)
            parts = (target[rows].astype(float) for rows in (inside, ~inside))
            with np.errstate(over="ignore", invalid="ignore"):
                figures[number] = [figure for part in parts for figure in (part.mean(), part.std())]
    return pd.DataFrame(figures, columns=COLUMNS)
