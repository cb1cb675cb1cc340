"""A run or two of each kind. scripts/rule_accuracy.py measures the rates."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evomine as em
from evomine.rules import chance
from evomine.rules.attributes import encode
from reference.rules import columns_of


def walks(seed, rows=600):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3)).cumsum(axis=0), columns=list("abc"))


def timed(table):
    return table.assign(time=pd.date_range("2024-01-01", periods=len(table), freq="h"))


def test_overlap_is_fishers_exact_test(rng):
    for rows in (10, 96, 3000):
        a = rng.random(rows) < 0.4
        b = rng.random(rows) < np.where(a, 0.8, 0.2)
        assert chance.overlap(a, b) == pytest.approx(-stats.hypergeom.logsf((a & b).sum() - 1, rows, a.sum(), b.sum()))


def test_inflation_is_the_variance_over_circular_shifts():
    a, b = (walks(0, 101)[["a", "b"]] > 0).to_numpy(float).T
    shifted = [np.corrcoef(a, np.roll(b, shift))[0, 1] for shift in range(1, 101)]
    assert chance.shift_inflation(a, b) == pytest.approx(np.sum(np.square(shifted)))


@pytest.mark.parametrize("cells", [[0.0, 1], [1.0, 2, 3], np.arange(70) ** 2 / 7, ["a", "b"], list("abcde")])
def test_the_weights_of_all_conditions_sum_to_at_most_one(cells):
    attribute = encode("x", pd.Series(cells))
    size = attribute.size
    if attribute.ordered:
        intervals = [range(low, stop) for stop in range(1, size + 1) for low in range(stop) if stop - low < size]
        total = sum(math.exp(-attribute.cost(levels)) for levels in intervals)
    else:
        total = sum(math.comb(size, count) * math.exp(-attribute.cost(tuple(range(count)))) for count in range(1, size))
    assert 0.7 < total <= 1 + 1e-9


def test_shuffled_columns_give_no_rules(mixed):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        assert em.mine_rules(mixed.apply(lambda column, rng=rng: rng.permutation(column)), seed=seed).table.empty


@pytest.mark.parametrize(
    "make",
    [
        walks,
        lambda seed: timed(walks(seed)).sample(frac=1, random_state=0),
        lambda seed: timed(walks(seed))[["time", "a"]],
        lambda seed: pd.concat(
            timed(walks(10 * seed + site)[-100:]).assign(site=f"s{site}") for site in range(8)
        ).sort_values("time"),
        lambda seed: em.series_table(timed(walks(seed)), lags=[1]),
        lambda seed: em.series_table(timed(walks(seed)), trends=True),
    ],
    ids=["plain", "shuffled", "one sensor", "sites", "lags", "trends"],
)
def test_independent_walks_give_no_rules(make):
    assert em.mine_rules(make(0), generations=20).table.empty


def test_a_walk_that_follows_another_later_is_found():
    table = walks(0, 1000)
    table["b"] = table["a"].shift(3) + 0.6 * table["b"].diff()
    result = em.mine_rules(em.series_table(table, lags=[3], columns=["a", "b", "c"]), targets="b")
    assert {"a (lag 3)", "b"} in [*columns_of(result), *(set(group["columns"]) for group in result.groups)]
    assert not any("c" in columns or "b (lag 3)" in columns for columns in columns_of(result))


def test_a_few_switches_at_the_same_moments_are_evidence(rng):
    on = np.searchsorted([40, 150, 260, 420, 500, 640, 800, 930], np.arange(1000)) % 2 == 1
    result = em.mine_rules(pd.DataFrame({"light": walks(1, 1000)["a"] + 100 * on, "door": on}))
    assert columns_of(result) == [{"light", "door"}]
    assert result.table["test"][0] == "switches"
    assert "not by shuffling" in str(result)


def test_a_sorted_table_keeps_its_rule_and_a_step_in_time_is_one(rng):
    x = np.sort(rng.normal(size=200))
    assert columns_of(em.mine_rules(pd.DataFrame({"x": x, "y": x + rng.normal(size=200)}))) == [{"x", "y"}]
    step = timed(pd.DataFrame({"level": rng.normal(size=960) + 6 * (np.arange(960) >= 720)}))
    assert em.mine_rules(step).table["text"][0].startswith("if time ≥ 2024-01-31 then level ≥ ")


def test_a_sorted_table_keeps_a_curve_and_many_categories(rng):
    x, town = np.linspace(0, 20, 1000), np.repeat(list("abcdefghijklmnopqrst"), 50)
    curve = pd.DataFrame({"x": x, "y": np.sin(x) + rng.normal(0, 0.3, 1000)})
    rents = pd.DataFrame({"town": town, "rent": np.repeat(rng.normal(0, 2, 20), 50) + rng.normal(size=1000)})
    assert len(em.mine_rules(curve, generations=20).table) >= 3
    assert columns_of(em.mine_rules(rents, generations=20))[0] == {"town", "rent"}


def test_light_tells_occupancy(data):
    table = em.read_table(data / "sensors/occupancy_datatraining.txt")[::8]
    assert {"Light", "Occupancy"} in columns_of(em.mine_rules(table, generations=20))
