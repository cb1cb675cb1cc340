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


def test_a_forecast_can_be_saved_and_brought_up_to_date(command):
    room = simulated.room_temperature(days=30)
    room[:-24].to_csv("room.csv", index_label="time")
    room[-24:].to_csv("today.csv", index_label="time")
    status, text, _ = command("forecast room.csv --horizon 3 --season 168 --no-level --save room.npz")
    assert (status, "matched on shape, season" in text) == (0, True)
    found = json.loads(command("forecast room.npz --horizon 2 --cases 7 --retain today.csv --json")[1])
    assert [row["time"] for row in found["forecast"]] == ["2024-01-31T00:00:00", "2024-01-31T01:00:00"]
    assert found["forecast"][0].keys() >= {"step", "value", "low", "high"}
    assert len(found["cases"]) == 7
    assert "keeps its own --length" in command("forecast room.npz --horizon 2 --length 9")[2]
