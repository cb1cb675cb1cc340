import json

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine import kernels
from evomine.evolution import Population
from evomine.rules import attributes
from evomine.rules.archive import admit, empty_archive
from evomine.rules.coevolution import Coevolution
from evomine.rules.genes import RuleSpace
from evomine.rules.measures import OBJECTIVES, rule_measures
from reference import scorers as slow


def mixed_table():
    """Five columns and 96 rows, like Basketball, so that these tests share one compilation."""
    rng = np.random.default_rng(0)
    x = rng.random(96)
    return pd.DataFrame(
        {
            "fine": 1e9 + x * 1e-3,  # float32 cannot tell these apart
            "kind": np.where(x > 0.5, "high", rng.choice(["low", "other"], 96)),
            "flag": rng.random(96) < 0.5,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 50, 96), unit="D"),
            "holey": np.where(rng.random(96) < 0.2, np.nan, rng.integers(0, 9, 96)),
        }
    )


@pytest.fixture(scope="module")
def mined():
    return em.mine_rules(mixed_table())


def assert_recounts(table, result):
    covered = np.zeros(len(table), bool)
    for rule in json.loads(json.dumps(result.to_dict()))["rules"]:
        a, c = slow.rows_of(table, rule["antecedent"]), slow.rows_of(table, rule["consequent"])
        both, sizes = (a & c).sum(), (len(rule["antecedent"]), len(rule["consequent"]))
        assert min(sizes) >= 1
        assert rule["support"] == both / len(table) >= result.run.settings["min_support"]
        assert rule["confidence"] == both / a.sum()
        assert rule["lift"] == pytest.approx(both / a.sum() / c.mean())
        assert rule["lift"] > 1
        assert rule["comprehensibility"] == pytest.approx(np.log(1 + sizes[1]) / np.log(1 + sum(sizes)))
        assert rule["interestingness"] == pytest.approx(both / a.sum() * both / c.sum() * (1 - both / len(table)))
        assert not any(slow.rows_of(table, [condition]).all() for condition in rule["antecedent"] + rule["consequent"])
        covered |= a & c
    assert result.coverage == covered.mean() > 0


def test_every_figure_equals_a_recount(mined):
    assert_recounts(mixed_table(), mined)


def test_the_rules_are_distinct_non_dominated_and_best_first(mined):
    assert mined.table["text"].is_unique
    assert not slow.pareto_ranks(-mined.table[list(OBJECTIVES)].to_numpy().round(6)).any()
    assert mined.table["interestingness"].is_monotonic_decreasing
    assert mined.run.evaluations == 100 * 201
    assert len(mined.history) == 201
    assert mined.plot().axes[0].get_xlabel() == "support"


def test_the_planted_rule_is_found_for_a_target():
    table = mixed_table()
    result = em.mine_rules(table, targets=["kind"])
    assert all([c["column"] for c in side] == ["kind"] for side in result.table["consequent"])
    assert (
        f"if fine ≥ {table['fine'][table['kind'] == 'high'].min()} then kind is high" in result.table["text"].tolist()
    )


def test_a_seed_repeats_and_another_differs(mined, compilations):
    assert em.mine_rules(mixed_table()).to_dict() == mined.to_dict()
    assert em.mine_rules(mixed_table()[:90], seed=1).table["text"].tolist() != mined.table["text"].tolist()
    assert not compilations


def test_finding_nothing_is_said():
    result = em.mine_rules(mixed_table(), min_support=1)
    assert (len(result.table), result.coverage) == (0, 0)
    assert {"text", "antecedent", "consequent", "support", "confidence", "lift"} <= set(result.table.columns)
    assert "No rule" in str(result)


def test_binned_columns_keep_exact_bounds(rng):
    column = pd.Series(rng.normal(size=500).round(2))
    attribute, levels = attributes._levels("x", column, 32)
    assert levels.max() == 31
    for low, high in ((0, 0), (3, 17), (30, 31)):
        inside = slow.rows_of(column.to_frame("x"), [attribute.condition(low, high)])
        np.testing.assert_array_equal(inside, (low <= levels) & (levels <= high))


def test_row_numbers_identifiers_and_constants_are_left_out():
    table = mixed_table().assign(n=range(96), name=[f"p{i}" for i in range(96)], same=1, skip=1.5 * np.arange(96))
    with pytest.warns(em.Notice, match=r"'n' \(row numbers\), 'name' \(an identifier\), 'same' \(constant\)"):
        assert_recounts(table, em.mine_rules(table, exclude="skip"))


def test_the_archive_keeps_only_distinct_unbeaten_rules():
    def rules(*costs):
        return Population(jnp.arange(len(costs)), -jnp.array(costs, jnp.float32))

    archive = admit(empty_archive(rules((1, 1)), 4), rules((1, 5), (1, 5), (2, 2), (1, 1), (-3, -3)))
    assert (-archive.fitness[:3]).tolist() == [[1, 5], [2, 2], [-np.inf, -np.inf]]
    archive = admit(archive, rules((3, 3), (1, 5), (9, 1), (2.9, 3.1), (2.8, 3.2)))
    assert sorted((-archive.fitness).tolist()) == [[-np.inf, -np.inf], [1, 5], [3, 3], [9, 1]]


def test_the_level_set_mutates_one_gene_and_the_rest_several():
    everywhere = np.ones((1, 12), bool)
    space = RuleSpace(np.full((1, 12), 99), ~everywhere, everywhere, everywhere)
    rules = jnp.tile(jnp.array([1, 40, 60]), (200, 12, 1))
    members = Population(rules, jnp.repeat(jnp.array([[-0.9], [-0.1]]), 100, axis=0))
    changed = (
        (jax.jit(lambda key: Coevolution(space)._mutate(key, members))(jax.random.key(0)) != rules)
        .any(axis=2)
        .sum(axis=1)
    )
    assert (changed[:100] == 1).all()
    assert (changed[100:] >= 2).all()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (mixed_table(), {"targets": ["nope"]}, "no column 'nope'; the columns are 'fine'"),
        (mixed_table(), {"min_support": 5}, "min_support must"),
        (mixed_table(), {"targets": "kind", "exclude": "kind"}, "excluded too"),
        (mixed_table()[["fine", "kind"]], {"targets": ["fine", "kind"]}, "every column is a target"),
        (mixed_table()[["fine"]], {}, "two columns whose values vary"),
        (pd.DataFrame(), {}, "empty"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(em.InputError, match=message):
        em.mine_rules(table, **options)


def test_the_papers_table_4(data):
    table = em.read_table(data / "tables/basketball.csv")
    columns, index = attributes.encode(table)
    late = {"age": (2, 22.6136, 36.4582), "points_per_minute": (2, 0.2147, 0.6917)}
    published = [
        {
            "assists_per_minute": (1, 0.1774, 0.3378),
            "height": (2, 159.0117, 193.1042),
            "points_per_minute": (2, 0.0873, 0.7739),
        },
        {
            "assists_per_minute": (1, 0.1481, 0.2916),
            "height": (2, 154.1368, 188.8475),
            "time_played": (2, 5.578, 43.1713),
        }
        | late,
        {"height": (1, 169.9881, 185.0751), "assists_per_minute": (2, 0.1546, 0.3595)} | late,
    ]
    genes = np.zeros((3, 3, 5), int)
    for number, rule in enumerate(published):
        for place, column in enumerate(columns):
            role, low, high = rule.get(column.name, (0, 0, 0))
            genes[:, number, place] = (
                role,
                np.searchsorted(column.lows, low),
                np.searchsorted(column.highs, high, "right") - 1,
            )
    counts = jax.tree.map(np.asarray, kernels.rule_counts(index, *genes))
    assert np.column_stack(counts).tolist() == [[37, 71, 37], [53, 40, 34], [29, 51, 27]]
    measures = rule_measures(counts, genes[0], len(table), np)
    np.testing.assert_allclose(measures.confidence, [1, 0.6415, 0.9310], atol=1e-4)
    np.testing.assert_allclose(measures.comprehensibility, [0.7925, 0.8982, 0.8614], atol=1e-4)
    # The paper prints the first as 0.3023, which its own counts do not give.
    np.testing.assert_allclose(measures.interestingness, [0.3203, 0.3522, 0.3543], atol=1e-4)


def test_basketball_is_recounted_and_covered(data):
    result = em.mine_rules(path := data / "tables/basketball.csv")
    assert_recounts(pd.read_csv(path, dtype=str).map(float), result)
    assert result.coverage == 1
