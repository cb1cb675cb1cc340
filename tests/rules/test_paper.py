import equinox as eqx
import jax
import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.evolution import Population
from evomine.rules.archive import admit, empty_archive
from evomine.rules.coevolution import Coevolution
from evomine.rules.findings import measured
from evomine.rules.genes import RuleSpace
from reference import scorers as slow
from reference.rules import assert_recounts, columns_of


@pytest.fixture(scope="module")
def small(mixed):
    """Five columns and 96 rows, like Basketball, so that these tests share one compilation."""
    return mixed[["fine", "kind", "flag", "day", "holey"]][:96]


@pytest.fixture(scope="module")
def front(small):
    return em.mine_rules(small, profile="paper")


def test_every_figure_equals_a_recount(small, front):
    assert_recounts(small, front)


def test_the_rules_are_distinct_non_dominated_and_best_first(front):
    assert front.table["text"].is_unique
    assert not slow.pareto_ranks(-front.table[front.run.settings["objectives"]].to_numpy().round(6)).any()
    assert (front.table["front"] == 1).all()
    assert front.table["interestingness"].is_monotonic_decreasing
    assert front.run.evaluations == 100 * 201
    assert len(front.history) == 201
    assert "not tested against chance" in str(front)


def test_the_options_hold_and_compile_nothing(small, front, compilations):
    options = {"antecedent_only": "fine", "min_confidence": 0.9, "max_conditions": 3, "max_rules": 7}
    result = em.mine_rules(small[:90], profile="paper", **options)
    assert_recounts(small[:90], result)
    assert len(result.table) == 7
    assert result.table["confidence"].min() >= 0.9
    assert max(map(len, columns_of(result))) <= 3
    assert all(c["column"] != "fine" for side in result.table["consequent"] for c in side)
    assert "No rule with a lift above 1" in str(em.mine_rules(small, profile="paper", min_support=1))
    assert not compilations


def test_the_archive_keeps_only_distinct_unbeaten_rules():
    def rules(*costs):
        return Population(np.arange(len(costs), dtype=np.int32), -np.array(costs, np.float32))

    archive = jax.jit(admit)(empty_archive(rules((1, 1)), 4), rules((1, 5), (1, 5), (2, 2), (1, 1), (-3, -3)))
    assert (-np.asarray(archive.fitness)[:3]).tolist() == [[1, 5], [2, 2], [-np.inf, -np.inf]]
    archive = jax.jit(admit)(archive, rules((3, 3), (1, 5), (9, 1), (2.9, 3.1), (2.8, 3.2)))
    assert sorted((-archive.fitness).tolist()) == [[-np.inf, -np.inf], [1, 5], [3, 3], [9, 1]]


def test_the_level_set_mutates_one_gene_and_the_rest_several():
    everywhere = np.ones((1, 12), bool)
    space = RuleSpace(np.full((1, 12), 99), ~everywhere, everywhere, everywhere)
    rules = np.tile(np.array([1, 40, 60]), (200, 12, 1))
    members = Population(rules, np.repeat(np.array([[-0.9], [-0.1]]), 100, axis=0))
    key = jax.random.key(0, impl="philox4x32")
    changed = (eqx.filter_jit(Coevolution._mutate)(Coevolution(space), key, members) != rules).any(axis=2).sum(axis=1)
    assert (changed[:100] == 1).all()
    assert (changed[100:] >= 2).all()


def test_the_papers_table_4(data):
    def side(**bounds):
        closed = {"open_low": False, "open_high": False}
        return [{"column": name, "low": low, "high": high} | closed for name, (low, high) in bounds.items()]

    late = side(age=(22.6136, 36.4582), points_per_minute=(0.2147, 0.6917))
    published = [
        (
            side(assists_per_minute=(0.1774, 0.3378)),
            side(height=(159.0117, 193.1042), points_per_minute=(0.0873, 0.7739)),
        ),
        (
            side(assists_per_minute=(0.1481, 0.2916)),
            side(height=(154.1368, 188.8475), time_played=(5.578, 43.1713)) + late,
        ),
        (side(height=(169.9881, 185.0751)), side(assists_per_minute=(0.1546, 0.3595)) + late),
    ]
    table, _ = measured(published, em.read_table(data / "tables/basketball.csv"))
    assert table.filter(like="_rows").to_numpy().tolist() == [[37, 71, 37], [53, 40, 34], [29, 51, 27]]
    np.testing.assert_allclose(table["confidence"], [1, 0.6415, 0.9310], atol=1e-4)
    np.testing.assert_allclose(table["comprehensibility"], [0.7925, 0.8982, 0.8614], atol=1e-4)
    # The paper prints the first as 0.3023, which its own counts do not give.
    np.testing.assert_allclose(table["interestingness"], [0.3203, 0.3522, 0.3543], atol=1e-4)


def test_basketball_reaches_the_published_figures(data):
    result = em.mine_rules(path := data / "tables/basketball.csv", profile="paper")
    assert_recounts(pd.read_csv(path, dtype=str).map(float), result)
    assert result.table["confidence"].mean() >= 0.88
    assert result.table["support"].mean() >= 0.4693
    assert result.coverage == 1
