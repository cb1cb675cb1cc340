import json

import pandas as pd

from evomine.data import simulated


def test_patterns_takes_one_id_of_a_long_table(command):
    shapes = simulated.recurring_shapes(count=20)
    wide = pd.DataFrame({"time": pd.date_range("2024", periods=len(shapes), freq="min"), "north": 0.0, "south": shapes})
    wide.melt("time", var_name="site").to_csv("sites.csv", index=False)
    status, _, error = command("patterns sites.csv")
    assert (status, "value [south]" in error) == (2, True)
    found = json.loads(command("patterns sites.csv --column south --normalize z --smoothing 3 --json")[1])
    assert len(found["patterns"]) == 2
    assert min(row["start"] for row in found["occurrences"]) >= len(shapes)
    assert found["run"]["settings"].items() >= {"normalize": "z", "smoothing": 3}.items()
