import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evomine as em
from evomine.distance import tiles
from reference import dtw as slow


def walks(rng, count, longest=30, channels=1):
    return [rng.normal(size=(rng.integers(1, longest + 1), channels)).cumsum(axis=0) for _ in range(count)]


@given(st.integers(0, 999), st.sampled_from([None, 0, 1, 4]))
def test_ragged_sets_equal_the_twin(seed, radius):
    X, Y = (walks(np.random.default_rng([seed, side]), 3 + side) for side in (0, 1))
    found = em.dtw_matrix(X, Y, radius=radius)
    assert found.dtype == np.float64
    slow.assert_agrees(found, slow.matrix(X, Y, radius), X, Y)
    np.testing.assert_allclose(em.dtw_matrix(Y, X, radius=radius), found.T, rtol=1e-5)


@pytest.mark.parametrize("radius", [None, 7])
def test_it_agrees_with_tslearn(rng, radius):
    metrics = pytest.importorskip("tslearn.metrics")
    X, Y = walks(rng, 5, 300, 2), walks(rng, 6, 300, 2)
    band = {} if radius is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": radius}
    slow.assert_agrees(
        em.dtw_matrix(X, Y, radius=radius), np.array([[metrics.dtw(x, y, **band) for y in Y] for x in X]), X, Y
    )


def test_soft_dtw_agrees_with_tslearn(rng):
    metrics = pytest.importorskip("tslearn.metrics")
    X, Y = rng.normal(size=(2, 4, 30))
    np.testing.assert_allclose(em.soft_dtw_matrix(X, Y, gamma=0.1), metrics.cdist_soft_dtw(X, Y, gamma=0.1), rtol=1e-4)
    np.testing.assert_allclose(
        em.soft_dtw_matrix(X, Y, divergence=True), metrics.cdist_soft_dtw_normalized(X, Y), rtol=1e-4
    )


def test_series_of_any_magnitude_share_a_set(rng):
    X = [
        level + scale * x
        for x in walks(rng, 2)
        for level, scale in [(0, 1), (1e9, 1), (0, 1e20), (0, 1e-20), (1e20, 1e9), (0, 1e100), (5, 0)]
    ]
    found = em.dtw_matrix(X)
    slow.assert_agrees(found, slow.matrix(X, X), X, X)
    assert not found.diagonal().any()
    assert not em.dtw_matrix(X, list(X)).diagonal().any()


@pytest.mark.parametrize(("level", "scale"), [(1e9, 1), (0, 1e20), (0, 1e-20)])
def test_soft_dtw_holds_at_any_magnitude(rng, level, scale):
    X, Y = ([level + scale * x for x in walks(rng, 3)] for _ in range(2))
    for gamma in (1.0, scale**2):
        np.testing.assert_allclose(
            em.soft_dtw_matrix(X, Y, gamma=gamma), slow.matrix(X, Y, gamma=gamma), rtol=1e-4, atol=1e-5 * gamma
        )


def test_the_divergence_is_zero_on_the_diagonal_and_never_negative(rng):
    X = walks(rng, 20)
    own, crossed = em.soft_dtw_matrix(X, divergence=True), em.soft_dtw_matrix(X, list(X), divergence=True)
    soft = slow.matrix(X, X, gamma=1.0)
    np.testing.assert_allclose(
        own, np.maximum(soft - (soft.diagonal()[:, None] + soft.diagonal()) / 2, 0), rtol=1e-4, atol=1e-4
    )
    np.testing.assert_allclose(crossed, own, rtol=1e-4, atol=1e-4)
    assert own.min() == crossed.min() == 0
    assert not own.diagonal().any()


def test_many_tiles_and_buckets_fill_the_whole_matrix(rng, monkeypatch):
    monkeypatch.setattr(tiles, "_SMALL_JOB_SAMPLES", 0)
    X = walks(rng, 700, 12) + walks(rng, 40, 60)
    rng.shuffle(X)
    own = em.dtw_matrix(X)
    np.testing.assert_array_equal(own, own.T)
    np.testing.assert_allclose(em.dtw_matrix(X, list(X)), own, rtol=1e-4, atol=1e-5)
    for i, j in rng.integers(0, len(X), (200, 2)):
        assert own[i, j] == pytest.approx(slow.dtw(X[i], X[j]), rel=1e-4, abs=1e-5)


def test_many_series_of_one_length_and_any_magnitude_agree_with_a_ragged_set(rng):
    """One longer member sends the same pairs through the diagonal sweep instead of the row sweep."""
    scales = rng.choice([0, 1e-20, 1, 1, 1e20], (300, 1))
    X = rng.normal(size=(300, 9)) * scales + rng.choice([0, 1e9], (300, 1))
    assert tiles.fills_rows(np.full(300, 9), 1, "off-diagonal")
    np.testing.assert_allclose(em.dtw_matrix(X), em.dtw_matrix([*X, np.zeros(10)])[:-1, :-1], rtol=1e-5)
    assert not em.dtw_matrix(X, X.copy()).diagonal().any()


def test_a_self_matrix_plans_each_pair_once(rng):
    lengths = rng.integers(1, 700, 600)
    planned = np.zeros((600, 600), int)
    for tile in tiles.plan_tiles(lengths, lengths, "triangle"):
        for row, (first, stop) in zip(tile.rows, tile.wanted, strict=True):
            planned[row, tile.columns[first:stop]] += 1
    np.testing.assert_array_equal(planned + planned.T, 1 + np.eye(600))


@pytest.mark.parametrize(
    "convert",
    [np.ndarray.tolist, jnp.asarray, pd.DataFrame, lambda a: a.astype(np.uint8), lambda a: list(map(pd.Series, a))],
)
def test_any_container_and_dtype_will_do(convert):
    assert em.dtw_matrix(convert(np.array([[0, 1, 2], [0, 1, 200]]))).tolist() == [[0, 198], [198, 0]]


def test_normalisation_is_per_series_and_channel(rng):
    x = rng.normal(size=(20, 2))
    X = [x, x + np.array([1e6, -3]), x * np.array([1e-9, 7]), np.full((5, 2), 0.1)]
    assert em.dtw_matrix(X, normalize="offset")[0, 1] < 1e-6
    np.testing.assert_allclose(em.dtw_matrix(X, normalize="z")[0], [0, 0, 0, 40**0.5], atol=1e-5)


def test_a_matrix_streams_to_a_file(rng, tmp_path):
    X = walks(rng, 5)
    np.testing.assert_array_equal(em.dtw_matrix(X, out=tmp_path / "m.npy"), em.dtw_matrix(X))
    assert [path.name for path in tmp_path.iterdir()] == ["m.npy"]


def test_the_users_jax_settings_are_left_alone():
    em.dtw_matrix([[1, 2], [3, 4]])
    assert not jax.config.jax_enable_x64
    assert jax.config.jax_default_device is None


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([[1, 2], [3, 4, np.nan]],), {}, "series 1 of X has NaN at position 2"),
        (([[1]], np.array([[1, 2], [np.inf, 0]])), {}, "series 1 of Y has an infinity at position 0"),
        (([[1], []],), {}, "series 1 of X is empty"),
        (([],), {}, "X holds no series"),
        (([1, 2, 3],), {}, "put a single series in a list"),
        (([["a"]],), {}, "real numbers only"),
        (([[1j]],), {}, "real numbers only"),
        ((np.zeros((1, 2, 2)), [[1]]), {}, r"2 channel\(s\) and Y has 1"),
        (([[1]],), {"radius": -1}, "radius must be a whole number of at least 0"),
        (([[1]],), {"radius": 0.1}, "radius must be a whole number"),
        (([[1]],), {"normalize": "minmax"}, "normalize must be one of"),
        ((np.zeros((2_000_000, 1)),), {}, "needs 32,000.0 GB.*dtw_nearest"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(em.InputError, match=message):
        em.dtw_matrix(*arguments, **options)


def test_a_very_long_member_slows_no_other_pair(rng):
    X = [*walks(rng, 30), rng.normal(size=(3000, 1))]
    found = em.dtw_matrix(X)
    slow.assert_agrees(found[:3], slow.matrix(X[:3], X), X[:3], X)
    lengths = np.array([50] * 2000 + [100_000])
    with jax.default_device("cpu"):
        planned = list(tiles.plan_tiles(lengths, lengths, "off-diagonal"))
    assert all(tile.shape.y_length <= 512 and (tile.shape.x_length == 64 or tile.rows == [2000]) for tile in planned)


def test_a_thousand_lengths_need_few_programs():
    lengths = np.arange(1, 1001) * 5
    assert len({tile.shape for tile in tiles.plan_tiles(lengths, lengths)}) <= 12
    assert len({tiles.pair_tile(int(n), 40).shape for n in lengths}) <= 12


def test_itakura_matrices_equal_the_twin(rng):
    X = [rng.normal(size=rng.integers(15, 30)) for _ in range(20)]
    for gamma, found in ((None, em.dtw_matrix(X, itakura=3)), (1.0, em.soft_dtw_matrix(X, itakura=3))):
        expected = [[slow.dtw(x, y, gamma=gamma, allowed=slow.itakura_cells(len(x), len(y), 3)) for y in X] for x in X]
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
