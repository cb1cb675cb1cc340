import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evomine as em
from evomine.distance import paths
from reference import dtw as slow

LENGTHS = st.integers(1, 32)
REGIONS = st.sampled_from(
    [{}, {"radius": 0}, {"radius": 3}, {"itakura": 1.5}, {"itakura": 3}, {"itakura": 2, "radius": 2}]
)


def twin_table(x, y, radius=None, itakura=None):
    return slow.table(x, y, radius, allowed=itakura and slow.itakura_cells(len(x), len(y), itakura))[1:, 1:]


@given(st.integers(0, 99), LENGTHS, LENGTHS, REGIONS)
def test_distance_cost_matrix_and_path_agree_with_the_twin(seed, n, m, region):
    x, y = np.split(np.random.default_rng(seed).normal(size=(n + m, 2)), [n])
    expected = twin_table(x, y, **region)
    if np.isinf(expected[-1, -1]):
        for call in (em.dtw_path, em.dtw_cost_matrix, lambda x, y, **o: em.dtw_matrix([x], [y], **o)):
            with pytest.raises(em.InputError, match="no warping path"):
                call(x, y, **region)
        return
    path, distance = em.dtw_path(x, y, **region)
    np.testing.assert_allclose(em.dtw_cost_matrix(x, y, **region), expected, rtol=1e-4, atol=1e-9)
    assert np.isfinite(expected[tuple(path.T)]).all()
    found = [
        distance,
        slow.path_cost(x, y, path),
        em.dtw_matrix([x], [y], **region)[0, 0],
        em.dtw_matrix([y], [x], **region)[0, 0],
    ]
    np.testing.assert_allclose(found, expected[-1, -1] ** 0.5, rtol=1e-4)


@pytest.mark.parametrize(("n", "m"), [(100, 100), (120, 70), (3, 110), (110, 1)])
@pytest.mark.parametrize("region", [{}, {"radius": 0}, {"radius": 6}])
def test_a_long_pair_is_split_and_loses_nothing(rng, monkeypatch, n, m, region):
    monkeypatch.setattr(paths, "_LONGEST_TRACED", 32)
    x, y = np.split(rng.normal(size=(n + m, 2)).cumsum(axis=0), [n])
    expected = twin_table(x, y, **region)
    path, distance = em.dtw_path(x, y, **region)
    assert np.isfinite(expected[tuple(path.T)]).all()
    np.testing.assert_allclose([distance, slow.path_cost(x, y, path)], expected[-1, -1] ** 0.5, rtol=1e-5)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [({}, {}), ({"radius": 2}, {"sakoe_chiba_radius": 2}), ({"itakura": 2}, {"itakura_max_slope": 2.0})],
)
def test_paths_equal_tslearns(rng, ours, theirs):
    metrics = pytest.importorskip("tslearn.metrics")
    for x, y in rng.normal(size=(5, 2, 30, 2)):
        (path, distance), (their_path, their_distance) = em.dtw_path(x, y, **ours), metrics.dtw_path(x, y, **theirs)
        assert (path.tolist(), distance) == (list(map(list, their_path)), pytest.approx(their_distance))


@pytest.mark.parametrize(("level", "scale"), [(1e9, 1), (0, 1e20), (0, 1e-20), (0, 1e200)])
def test_a_path_holds_at_any_magnitude(level, scale):
    path, distance = em.dtw_path(level + scale * np.array([0, 1, 2]), level + scale * np.array([0, 0, 1, 4]))
    assert (path.tolist(), distance) == ([[0, 0], [0, 1], [1, 2], [2, 3]], pytest.approx(2 * scale, abs=0))


def test_equal_constants_take_the_diagonal_and_can_be_drawn():
    path, distance = em.dtw_path([7] * 3, [7] * 3)
    assert (path.tolist(), distance) == ([[0, 0], [1, 1], [2, 2]], 0)
    assert em.plot_alignment([0, 1, 2], [0, 0, 1, 4]).axes[0].get_title("left") == "DTW distance 2"


def test_bad_series_are_named():
    with pytest.raises(em.InputError, match="y has NaN at position 1"):
        em.dtw_path([1], [1, np.nan])
    with pytest.raises(em.InputError, match="x is empty"):
        em.dtw_cost_matrix([], [1])
