"""Copies, subjects, rare classes, and targets that are formulas."""

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated
from evomine.rules.sources import on_prepared
from evomine.rules.subjects import design_effect, is_copy
from reference.planted import dependent_rows


def columns_in(result):
    return {term["column"] for side in ("antecedent", "consequent") for terms in result.table[side] for term in terms}


@pytest.mark.parametrize("kind", ["repeated", "grouped"])
def test_dependent_rows_give_no_false_rules_and_keep_a_true_one(kind):
    assert all(em.mine_rules(dependent_rows(kind, seed)).table.empty for seed in range(3))
    related = em.mine_rules(dependent_rows(kind, 0).assign(b=lambda table: table["a"] + table["b"] / 2))
    assert columns_in(related) == {"a", "b"}
    assert related.rows == (2500 if kind == "repeated" else 1800)


def test_an_id_may_be_named_or_turned_off(write):
    table = dependent_rows("grouped", 0)
    assert not em.mine_rules(table, id="none").table.empty
    renamed = table.rename(columns={"customer_id": "who"})
    assert em.mine_rules(renamed).table.empty
    renamed["who"] += "x"
    assert not em.mine_rules(renamed).table.empty
    assert em.mine_rules(renamed, id="who").table.empty
    assert on_prepared(em.mine_rules, write(renamed.to_csv(index=False)), id=["who"]).rows == 1800
    with pytest.raises(em.InputError, match="is an id"):
        em.mine_rules(renamed, id="who", targets="who")


def test_equal_rows_are_copies_only_where_chance_would_not_make_them(rng):
    measured = pd.DataFrame(rng.random((300, 4)))
    assert np.flatnonzero(is_copy(pd.concat([measured, measured[:50]]))).tolist() == list(range(300, 350))
    assert not is_copy(pd.DataFrame(rng.integers(0, 3, (300, 4)))).any()
    assert not is_copy(pd.DataFrame(np.tile(rng.random((900, 1)) < 0.02, 4))).any()
    assert not is_copy(measured.mul(rng.random(300) < 0.7, axis=0)).any()


def test_the_design_effect_is_the_variance_of_a_product_sum(rng):
    subjects = np.repeat(np.arange(200), rng.integers(1, 12, 200))

    def draw():
        return (rng.normal(size=200)[subjects] + rng.normal(size=len(subjects))) / 2**0.5

    variance = np.var([draw() @ draw() for _ in range(2000)]) / len(subjects)
    assert np.mean([design_effect(draw(), draw(), subjects) for _ in range(20)]) == pytest.approx(variance, rel=0.1)


def test_a_rare_class_is_concluded_unless_the_support_is_set(rng):
    table = pd.DataFrame(rng.random((5000, 4)).round(3), columns=list("abcd"))
    subgroup = (table["a"] > 0.9) & (table["b"] < 0.1)
    table["fault"] = rng.random(5000) < np.where(subgroup, 0.6, 0.024)
    rows = em.mine_rules(table, targets="fault").matches(part="antecedent")[0]
    assert (rows & subgroup).sum() / (rows | subgroup).sum() > 0.7
    strict = em.mine_rules(table, targets="fault", min_support=0.05)
    assert (strict.table["support"] >= 0.05).all()


def test_a_targets_parts_are_named_first_and_left_out(rng, tmp_path):
    warmth, other = rng.random((2, 1000))
    day, night = (size * (warmth + rng.random(1000)) for size in (300, 100))
    table = pd.DataFrame({"warmth": warmth, "other": other, "day": day.round(), "night": night.round()})
    result = em.mine_rules(table.assign(total=table["day"] + table["night"]), targets="total")
    assert result.findings()[0] == "total is day + night, so rules leave out day and night."
    assert columns_in(result) == {"warmth", "total"}
    result.save(tmp_path / "rules.npz")
    assert em.load(tmp_path / "rules.npz").findings() == result.findings()


def test_a_target_that_is_a_multiple_says_so_and_an_empty_list_gives_advice(rng):
    table = pd.DataFrame(rng.normal(size=(1000, 3)), columns=list("abc"))
    findings = em.mine_rules(table.assign(y=2 * table["a"] + rng.normal(0, 0.01, 1000)), targets="y").findings()
    assert findings[0] == "y is about 2 × a, so rules leave out a."
    assert "--min-support" in findings[1]


@pytest.mark.parametrize("seed", range(4))
def test_columns_that_are_mostly_equal_draw_no_others_into_a_formula(seed):
    rng = np.random.default_rng(seed)
    built = rng.integers(1920, 2010, 400)
    garage, remodelled = (np.where(rng.random(400) < same, built, rng.integers(built, 2011)) for same in (0.8, 0.45))
    area = rng.lognormal(7, 0.3, 400).round()
    price = (100 * area * (1 + (built - 1960) / 150) * rng.lognormal(0, 0.2, 400)).round()
    table = pd.DataFrame({"built": built, "garage": garage, "remodelled": remodelled, "area": area, "price": price})
    assert all("price" not in group["columns"] for group in em.mine_rules(table, targets="price").groups)


def test_bike_hires_follow_the_weather(data):
    result = em.mine_rules(data / "tables/bike_days.csv", targets="cnt")
    assert result.findings()[0].startswith("cnt is casual + registered")
    assert {"temp", "weathersit"} <= columns_in(result)


def claims(rng, reverses):
    table = pd.DataFrame(rng.random((2000, 3)).round(3), columns=["size", "age", "other"])
    is_paid = (table["size"] > 0.5) & ~(reverses & (table["age"] < 0.03))
    return table.assign(paid=rng.random(2000) < np.where(is_paid, 0.9, 0.1))


def test_an_exception_follows_its_rule_only_where_it_reverses(rng):
    result = em.mine_rules(claims(rng, True), targets="paid")
    (place,) = np.flatnonzero(result.table["exception_of"] >= 0)
    rule, exception = result.table.iloc[place - 1], result.table.iloc[place]
    assert exception["exception_of"] == place - 1
    assert (rule["text"].endswith("True"), exception["text"].endswith("False")) == (True, True)
    assert exception["antecedent"][-1]["high"] == pytest.approx(0.03, abs=0.005)
    assert result.findings()[place].startswith("But if size")
    assert all((em.mine_rules(claims(rng, False), targets="paid").table["exception_of"] < 0).all() for _ in range(5))
    assert (em.mine_rules(claims(rng, True), targets="paid", min_support=0.05).table["exception_of"] < 0).all()


def test_young_boys_survived_and_first_class_men_mostly_did_not(data):
    texts = em.mine_rules(data / "tables/titanic.csv", targets="survived").table["text"].tolist()
    assert any("male and age ≤" in text and text.endswith("survived = 1") for text in texts)
    assert "if pclass = 1 and sex is male then survived = 0" in texts


def test_a_numeric_targets_mean_and_spread_are_counted_on_any_rows(tmp_path):
    result = em.mine_rules(simulated.bike_hires(), targets="hires")
    assert "elsewhere" in str(result)
    result.save(tmp_path / "rules.npz")
    for own in (result, em.load(tmp_path / "rules.npz").apply(simulated.bike_hires(seed=1))):
        groups = own.data["hires"].groupby(own.matches(part="antecedent")[0]).agg(["mean", "std"])
        figures = own.table.loc[0, ["mean_outside", "spread_outside", "mean_inside", "spread_inside"]]
        np.testing.assert_allclose(figures.astype(float), groups.to_numpy().ravel())
