from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated
from evomine.rules import default
from reference.planted import planted_table, rule_recovery
from reference.rules import assert_recounts, columns_of, rows_of


def uniform(rng, columns, rows=1000):
    return pd.DataFrame(rng.random((rows, len(columns))), columns=list(columns))


def test_each_dependence_is_told_once_and_recounts(mixed, mined):
    assert_recounts(mixed, mined)
    assert sorted(map(sorted, columns_of(mined))) == [["day", "flag"], ["fine", "kind"], ["holey", "tiny"]]
    assert mined.table["text"].str.fullmatch(r"if day ≥ 2024-10-0\d then flag is True").any()
    assert (mined.table["evidence"] == "very strong").all()
    assert (mined.run.evaluations, len(mined.history)) == (2048 * 81, 81)


def test_a_seed_repeats_and_a_like_table_compiles_nothing(mixed, mined, compilations):
    assert em.mine_rules(mixed).to_dict() == mined.to_dict()
    assert not em.mine_rules(mixed.iloc[:300, :5], seed=1).history.equals(mined.history)
    assert not compilations


@pytest.mark.parametrize("columns", [12, 30])
def test_planted_rules_are_found_and_their_shadows_are_not(columns):
    """With so few rows, bounds are less exact than on the 20,000 of scripts/rule_accuracy.py."""
    table, truth = planted_table(columns, rows=1000, columns=columns)
    result = em.mine_rules(table)
    assert rule_recovery(truth, list(result.matches().to_numpy().T)) > 0.8
    assert [len(found) for found in columns_of(result)] == [3, 3, 3]


def test_a_long_table_is_searched_on_a_sample_and_refined_on_all_rows(rng, monkeypatch):
    monkeypatch.setattr(default, "_SAMPLE", 1000)
    table = uniform(rng, "xz", 30_000).round(3).assign(y=lambda t: t["x"] >= 0.613)
    result = em.mine_rules(table, targets="y", min_support=0.1)
    assert set(result.table["text"]) == {"if x ≥ 0.613 then y is True", "if x ≤ 0.612 then y is False"}


def test_bounds_are_short_conditions_work_and_rules_differ():
    table = simulated.bike_hires() + pd.Series({"temperature": 0.123, "weather": "", "wind": 0, "hires": 0.456})
    result = em.mine_rules(table := table.infer_objects(), targets="hires")
    assert len(result.table) >= 3
    for side in [*result.table["antecedent"], *result.table["consequent"]]:
        for condition in side:
            assert condition["column"] != "wind"
            assert rows_of(table, [c for c in side if c is not condition]).sum() > rows_of(table, side).sum()
            assert all(condition[end] % 1 == 0 for end in ("low", "high") if condition.get(f"open_{end}") is False)
    rows, columns = result.matches(), columns_of(result)
    for a, b in combinations(rows, 2):
        assert columns[a] != columns[b] or (rows[a] & rows[b]).sum() <= 0.5 * (rows[a] | rows[b]).sum()


def test_a_strong_cluster_does_not_crowd_out_a_weak_rule(rng):
    table = pd.DataFrame(rng.normal(size=(1000, 1)) + 0.3 * rng.normal(size=(1000, 28))).add_prefix("size")
    table = table.join(uniform(rng, "ab"))
    table.loc[(table["a"] > 0.8) & (rng.random(1000) < 0.6), "b"] *= 0.25
    assert {"a", "b"} in columns_of(em.mine_rules(table))


def test_an_interaction_with_no_pairwise_trace_is_found(rng):
    table = uniform(rng, "abcd").assign(y=lambda t: (t["a"] > 0.5) ^ (t["b"] > 0.5))
    result = em.mine_rules(table, targets="y")
    assert columns_of(result) == [{"a", "b", "y"}] * len(result.table)
    assert result.coverage > 0.95


def test_both_arms_of_a_u_are_found(rng):
    table = uniform(rng, "xz").assign(y=lambda t: (t["x"] - 0.5) ** 2 + rng.normal(0, 0.03, 1000))
    covered = table["x"][em.mine_rules(table, targets="y").matches().any(axis=1)]
    assert min((covered < 0.15).sum(), (covered > 0.85).sum()) > 100


def test_categories_are_gathered(rng):
    town = rng.choice(list("ABCDEFGHIJKL"), 1000)
    table = pd.DataFrame({"town": town, "rent": rng.normal(size=1000) + 4 * np.isin(town, list("BGK"))})
    assert em.mine_rules(table).table["antecedent"][0] == [{"column": "town", "values": list("BGK")}]


def test_cells_that_go_missing_together_make_no_rule(rng):
    table = uniform(rng, "abc")
    table.loc[rng.random(1000) < 0.5, ["a", "b"]] = np.nan
    assert em.mine_rules(table).table.empty


def test_the_options_hold():
    table = simulated.bike_hires()
    options = {"antecedent_only": ["weather", "temperature"], "max_conditions": 2, "min_confidence": 0.97}
    result = em.mine_rules(table, exclude="wind", min_support=0.2, **options)
    assert_recounts(table, result)
    assert result.table["confidence"].min() >= 0.97
    assert {side[0]["column"] for side in result.table["consequent"]} == {"hires"}
    assert {len(columns) for columns in columns_of(result)} == {2}
    assert "stops at 1" in str(em.mine_rules(table, max_rules=1))


def test_the_objectives_steer_the_search():
    usual, steered = (em.mine_rules(simulated.bike_hires(), objectives=names) for names in (None, ["lift"]))
    assert steered.table["lift"][0] > 2 * usual.table["lift"][0]


def test_formulas_are_reported_once(rng):
    table = (1 + uniform(rng, ["mass", "height", "other"])).assign(
        pounds=lambda t: (2.2 * t["mass"]).round(2),
        index=lambda t: (t["mass"] / t["height"] ** 2).round(3),
        code=rng.choice(list("abc"), 1000),
        label=lambda t: t["code"].str.upper(),
    )
    result = em.mine_rules(table)
    assert [(group["kind"], group["columns"]) for group in result.groups] == [
        ("equivalent", ["mass", "pounds"]),
        ("equivalent", ["code", "label"]),
        ("formula", ["mass", "height", "index"]),
    ]
    assert len(result.table) == 1
    assert "mass and pounds are formulas of one another" in str(result)
    assert all("mass" not in columns for columns in columns_of(em.mine_rules(table, targets="pounds")))


def test_columns_that_are_only_zero_together_are_no_formula(rng):
    table = uniform(rng, "abc").mul(rng.random(1000) < 0.1, axis=0)
    assert not em.mine_rules(table).groups


def test_row_numbers_identifiers_and_constants_are_left_out(mixed):
    table = mixed.assign(n=range(1000), name=[f"p{i}" for i in range(1000)], same=1, skip=mixed["noise"])
    with pytest.warns(em.Notice, match=r"'n' \(row numbers\), 'name' \(an identifier\), 'same' \(constant\)"):
        assert len(em.mine_rules(table, exclude="skip").table) == 3


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"a": [1.5, 2], "b": ["x", "y"]}),
        pd.DataFrame({"a": [1.5, 2, None, None], "b": [None, None, 1.5, 4]}),
        pd.DataFrame({"a": [-1e308, 1e308, 0, 5e-324] * 2, "b": [True] * 4 + [False] * 4, "c": np.arange(8) / 3}),
    ],
)
def test_tiny_and_extreme_tables_give_no_rules_and_say_so(table):
    result = em.mine_rules(table, min_support=0)
    assert (len(result.table), result.coverage) == (0, 0)
    assert {"text", "antecedent", "consequent", "support", "confidence", "lift", "p_value"} <= set(result.table.columns)
    assert "stands out from chance" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": ["nope"]}, "no column 'nope'; the columns are 'fine'"),
        ({"min_support": 5}, "min_support must"),
        ({"min_confidence": -1}, "min_confidence must"),
        ({"max_conditions": 1}, "max_conditions must"),
        ({"objectives": ["beauty"]}, "each objective must be one of support, confidence"),
        ({"objectives": []}, "each objective must"),
        ({"targets": "kind", "exclude": "kind"}, "excluded too"),
        ({"targets": "kind", "antecedent_only": "kind"}, "antecedent_only too"),
        ({"targets": ["fine", "kind"]}, "every column is a target"),
        ({"antecedent_only": ["fine", "kind"]}, "every column is antecedent_only"),
        ({"exclude": "kind"}, "two columns whose values vary"),
    ],
)
def test_bad_input_is_named(mixed, options, message):
    with pytest.raises(em.InputError, match=message):
        em.mine_rules(mixed[["fine", "kind"]], **options)


def test_too_many_columns_are_refused():
    with pytest.raises(em.InputError, match="at most 1,000"):
        em.mine_rules(np.eye(3, 1001))


def test_bodyfat(data):
    result = em.mine_rules(path := data / "tables/bodyfat.csv")
    assert_recounts(pd.read_csv(path, dtype=str).map(float), result)
    assert result.groups[0]["columns"] == ["body_fat", "body_fat_siri", "density"]
    assert any(columns >= {"abdomen", "body_fat"} for columns in columns_of(result))
    assert not set().union(*columns_of(result)) & {"body_fat_siri", "density"}


def test_basketball_says_how_strong_its_evidence_is(data):
    result = em.mine_rules(data / "tables/basketball.csv")
    assert any(columns >= {"height", "assists_per_minute"} for columns in columns_of(result))
    assert "only 96 rows" in str(result)
    assert set(result.table["evidence"]) <= {"moderate", "strong", "very strong"}
