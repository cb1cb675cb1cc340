"""A result as a file."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.saving import atomic_path
from evomine.display.escaping import spreadsheet_cell
from evomine.display.result import Result, plain

TABLE_SUFFIXES = (".csv", ".parquet", ".json")


def json_text(result: Result) -> str:
    return json.dumps(result.to_dict(), indent=2, allow_nan=False)


def export(result: Result, path: Path) -> None:
    """The whole result as .json, or its table as .csv or .parquet, with any nested cell as JSON text."""
    with atomic_path(path) as temporary:
        if path.suffix.lower() == ".json":
            temporary.write_text(json_text(result) + "\n", encoding="utf-8")
            return
        table = flat_table(result.table)
        if path.suffix.lower() == ".parquet":
            table.to_parquet(temporary, index=False)
        else:
            # The byte-order mark is how Excel knows UTF-8.
            table.map(spreadsheet_cell).to_csv(temporary, index=False, encoding="utf-8-sig")


def flat_table(table: pd.DataFrame) -> pd.DataFrame:
    nested = [name for name, kind in table.dtypes.items() if pd.api.types.is_object_dtype(kind)]
    return table.assign(**{name: table[name].map(_flat) for name in nested if isinstance(name, str)})


def _flat(cell: Any) -> Any:
    return json.dumps(plain(cell), ensure_ascii=False) if isinstance(cell, list | tuple | dict | np.ndarray) else cell
