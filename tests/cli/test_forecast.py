import json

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
