import json

import pandas as pd

from evomine.data import simulated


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


def test_a_backtest_with_context(command):
    simulated.river(days=200).to_csv("river.csv", index_label="time")
    status, text, _ = command("forecast river.csv --context rain --horizon 2 --backtest --origins 4 --json")
    found = json.loads(text)
    assert status == 0
    assert list(found["backtest"][0]) == ["step", "error", "persistence_error", "seasonal_error", "coverage"]
    assert found["run"]["settings"]["context"] == ["rain"]
    assert "only with --backtest" in command("forecast river.csv --horizon 2 --origins 4")[2]


def test_a_batch_takes_the_options_of_the_command_and_a_grid_of_horizons(command):
    simulated.river(days=200).to_csv("river.csv", index_label="time")
    line = "batch forecast river.csv --column flow --context rain --cases 3 --grid horizon=1,2 --workers 1 --out runs"
    assert command(line)[0] == 0
    assert pd.read_parquet("runs/results")[["horizon", "step"]].to_numpy().tolist() == [[1, 1], [2, 1], [2, 2]]
    assert len(pd.read_parquet("runs/cases")) == 2 * 3
