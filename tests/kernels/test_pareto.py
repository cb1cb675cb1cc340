import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evomine import kernels
from reference import scorers as slow


def tied_points(seed, levels, count=45):
    return np.random.default_rng(seed).integers(-levels, levels + 1, (count, 3)) / 4


@given(st.integers(0, 999), st.sampled_from([0, 1, 2, 50]))
def test_ranks_and_crowding_equal_their_twins(seed, levels):
    points = tied_points(seed, levels)
    ranks = np.asarray(kernels.pareto_ranks(points))
    np.testing.assert_array_equal(ranks, slow.pareto_ranks(points))
    crowding = np.asarray(kernels.crowding_distance(points, ranks))
    for rank in set(ranks):
        np.testing.assert_allclose(crowding[ranks == rank], slow.crowding(points[ranks == rank]), rtol=1e-5)


@pytest.mark.parametrize("levels", [0, 1, 2, 50])
def test_ranks_and_crowding_equal_pymoo(levels):
    sorting = pytest.importorskip("pymoo.util.nds.non_dominated_sorting").NonDominatedSorting()
    theirs = pytest.importorskip("pymoo.operators.survival.rank_and_crowding.metrics").get_crowding_function("cd")
    for seed in range(10):
        points = tied_points(seed, levels, 300 if seed % 2 else 45)
        fronts, ranks = sorting.do(points, return_rank=True)
        np.testing.assert_array_equal(kernels.pareto_ranks(points), ranks)
        crowding = np.asarray(kernels.crowding_distance(points, ranks))
        for front in map(np.sort, fronts):
            np.testing.assert_allclose(crowding[front], theirs.do(points[front]), rtol=1e-5)


def test_the_summary_papers_table_2_sorts_into_its_fronts():
    measures = [
        [0.944, 0.329, 0.473, 0.024],
        [0.939, 0.115, 0.701, 0.080],
        [0.873, 0.230, 0.686, 0.090],
        [0.753, 0.115, 0.812, 0.030],
        [0.837, 0.329, 0.445, 0.003],
        [0.700, 0.329, 0.454, 0.005],
    ]
    assert (kernels.pareto_ranks(-np.array(measures)) + 1).tolist() == [1, 1, 1, 1, 2, 2]


def test_non_finite_points_rank_last_and_crowd_nobody():
    points = np.array([[0, 2], [np.nan, 0], [1, 1], [-np.inf, 0], [2, 0], [3, 3], [np.inf, 0]])
    ranks = kernels.pareto_ranks(points)
    assert ranks.tolist() == [0, 2, 0, 2, 0, 1, 2]
    assert kernels.crowding_distance(points, ranks).tolist() == [np.inf, 0, 1, 0, np.inf, np.inf, 0]


def test_ranking_stops_once_enough_are_ranked():
    assert kernels.pareto_ranks(np.arange(5.0)[:, None], 2).tolist() == [0, 1, 2, 2, 2]
