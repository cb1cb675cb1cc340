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


def test_saved_patterns_label_another_file(command):
    for seed, name in enumerate(["first.csv", "second.csv"]):
        pd.DataFrame({"flow": simulated.recurring_shapes(seed, 30)}).to_csv(name, index=False)
    mined = json.loads(command("patterns first.csv --save known.npz --json")[1])
    applied = json.loads(command("patterns second.csv --apply known.npz --json")[1])
    assert applied.keys() == mined.keys()
    assert [row["representative"] for row in applied["patterns"]] == [
        row["representative"] for row in mined["patterns"]
    ]
    assert len(applied["occurrences"]) >= 28
    assert "2 of 2 known patterns" in command("patterns second.csv --apply known.npz")[1]
    assert command("patterns second.csv --apply known.npz --count 2")[0] == 2
    assert command("patterns first.csv --save first.csv")[0] == 2
