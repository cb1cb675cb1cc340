import json

import numpy as np
import pandas as pd
import pytest

from evomine.data import simulated


@pytest.fixture
def rules(command):
    for seed, name in enumerate(["hires.csv", "later.csv"]):
        simulated.bike_hires(seed).to_csv(name, index=False)
    return lambda line: command(f"rules {line}")


def test_rules_are_saved_and_applied(rules):
    code, out, _ = rules("hires.csv --target hires --min-confidence 0.9 --max-rules 2 --save r.npz --json")
    mined = pd.DataFrame(json.loads(out)["rules"])
    assert (code, len(mined)) == (0, 2)
    applied = pd.DataFrame(json.loads(rules("later.csv --apply r.npz --json")[1])["rules"])
    assert applied["text"].equals(mined["text"])
    assert applied["mined_support"].equals(mined["support"])
    assert not applied["support"].equals(mined["support"])
    assert applied["confidence"].min() > 0.85


def test_a_lagged_sensor_is_found(rules, rng):
    x = rng.normal(size=600)
    pd.DataFrame({"x": x, "y": np.roll(x, 2) + rng.normal(0, 0.5, 600)}).to_csv("sensors.csv", index=False)
    found = json.loads(rules("sensors.csv --lag 1 --lag 2 --json")[1])["rules"]
    assert [{c["column"] for c in rule["antecedent"] + rule["consequent"]} for rule in found] == [{"x (lag 2)", "y"}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hires.csv --save hires.csv", "would overwrite"),
        ("hires.csv --save nowhere/r.npz", "no folder"),
        ("hires.csv --apply later.csv", "not saved by evomine"),
        ("hires.csv --apply r.npz --target hires", "searches for nothing"),
        ("hires.csv --objective beauty", "each objective must"),
    ],
)
def test_bad_input_is_named(rules, line, message):
    code, _, error = rules(line)
    assert code == 2
    assert message in error


def test_a_period_is_kept(rules):
    simulated.bike_hires().assign(day=pd.date_range("2020-01-01", periods=1000)).to_csv("dated.csv", index=False)
    assert "of 731 rows" in rules("dated.csv --target hires --time day --to 2021")[1]


def test_saved_rules_are_counted_on_a_table_made_the_same_way(rules):
    days = pd.date_range("2020-01-01", periods=2000, freq="12h")
    simulated.bike_hires(rows=2000).drop(columns="weather").set_axis(days).to_csv("dated.csv", index_label="day")
    mined = json.loads(rules("dated.csv --resample 1D --save r.npz --json")[1])
    applied = json.loads(rules("dated.csv --apply r.npz --json")[1])
    assert applied["rows"] == mined["rows"] == 1000
