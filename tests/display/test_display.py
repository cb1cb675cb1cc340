import io
import json

import numpy as np
import pandas as pd

import evomine as em
from evomine.data import simulated
from evomine.display.export import export
from evomine.display.result import plain

HOSTILE = "=1+1 <b>[red]\x1b[2J $\\frac$"


def test_a_users_words_stay_words_everywhere(tmp_path):
    result = em.summarize(simulated.room_temperature(days=10).rename(HOSTILE), search="exhaustive")
    assert "[red]\\x1b[2J" in str(result)
    assert "<b>" not in result._repr_html_()
    result.plot().savefig(io.BytesIO())
    for suffix in (".csv", ".parquet", ".json"):
        export(result, tmp_path / f"out{suffix}")
    assert set(pd.read_csv(tmp_path / "out.csv")["series"]) == {f"'{HOSTILE}"}
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), result.table)
    assert json.loads((tmp_path / "out.json").read_text()) == result.to_dict()


def test_json_is_strict():
    value = {1: (np.float32(0.5), np.inf, np.array([np.nan]), pd.Timestamp("2024-01-02"), np.True_)}
    assert plain(value) == {"1": [0.5, None, [None], "2024-01-02T00:00:00", True]}
