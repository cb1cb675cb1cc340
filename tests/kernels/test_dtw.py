import jax
import jax.numpy as jnp
import numpy as np
import pytest

from evomine import kernels
from evomine_kernels.dtw import pairs, sweep
from reference import dtw as slow

X_LENGTHS, Y_LENGTHS = np.array([21, 1, 2, 9, 20]), np.array([1, 18, 2, 3, 17, 9, 18] * 3)


def ragged(rng, channels=1):
    """Padded with NaN, which must never be read."""
    padded = [rng.normal(size=(len(lengths), max(lengths), channels)) for lengths in (X_LENGTHS, Y_LENGTHS)]
    for array, lengths in zip(padded, (X_LENGTHS, Y_LENGTHS), strict=True):
        array[np.arange(array.shape[1]) >= lengths[:, None]] = np.nan
    X, Y = ([series[~np.isnan(series[:, 0])] for series in array] for array in padded)
    return padded, {"x_lengths": X_LENGTHS, "y_lengths": Y_LENGTHS}, X, Y


@pytest.fixture(params=["as chosen", "all at once"])
def unjitted(request, monkeypatch):
    """Compiles a kernel afresh in each layout, so that the one for accelerators is tested on a CPU too."""
    if request.param == "all at once":
        monkeypatch.setattr(pairs, "by_platform", lambda cpu, accelerator: accelerator())
    return lambda kernel: jax.jit(lambda *arrays, **options: kernel.__wrapped__(*arrays, **options))


@pytest.mark.parametrize("channels", [1, 3, 17])
def test_hard_matrix_equals_its_twin(rng, unjitted, channels):
    padded, lengths, X, Y = ragged(rng, channels)
    slow.assert_agrees(np.asarray(unjitted(kernels.dtw_matrix)(*padded, **lengths)), slow.matrix(X, Y), X, Y)


def test_every_radius_equals_the_twin(rng, unjitted):
    padded, lengths, X, Y = ragged(rng)
    kernel = unjitted(kernels.dtw_matrix)
    for radius in (0, 1, 2, 5, 2**31 - 1):
        slow.assert_agrees(np.asarray(kernel(*padded, radius=radius, **lengths)), slow.matrix(X, Y, radius), X, Y)


@pytest.mark.parametrize(("channels", "radii"), [(1, [None]), (2, [0, 1, 2, 5, 2**31 - 1])])
def test_the_row_sweep_equals_the_twin(rng, channels, radii):
    """It takes many series of one length. Some are far larger or smaller than the other side, and one is constant."""
    (xs, _), _, X, _ = ragged(rng, channels)
    distinct = rng.normal(size=(5, 11, channels)) * np.array([1, 1, 1e15, 1e-15, 0])[:, None, None]
    for radius in radii:
        for length in (1, 2, 10, 11):
            ys = np.tile(distinct, (30, 1, 1))
            found = kernels.dtw_matrix(xs, ys, x_lengths=X_LENGTHS, y_lengths=length, radius=radius)
            np.testing.assert_allclose(found, np.tile(slow.matrix(X, distinct[:, :length], radius), 30), rtol=1e-5)


@pytest.mark.parametrize("unjitted", ["as chosen"], indirect=True)
def test_strips_equal_the_twin(rng, unjitted, monkeypatch):
    monkeypatch.setattr(sweep, "_STRIP_FLOATS", 4 * 32)
    padded, lengths, X, Y = ragged(rng)
    slow.assert_agrees(np.asarray(unjitted(kernels.dtw_matrix)(*padded, **lengths)), slow.matrix(X, Y), X, Y)
    softs = unjitted(kernels.soft_dtw_matrix)(*padded, **lengths)
    np.testing.assert_allclose(softs, slow.matrix(X, Y, gamma=1.0), rtol=1e-4, atol=1e-5)
    found = unjitted(kernels.subsequence_matches)(*padded, **lengths)[0]
    np.testing.assert_allclose(found[:, :7], [[slow.best_stretch(x, y)[0] for y in Y[:7]] for x in X], 1e-4, 1e-6)


@pytest.mark.parametrize("radius", [None, 2])
def test_soft_matrix_equals_its_twin(rng, unjitted, radius):
    padded, lengths, X, Y = ragged(rng, 2)
    kernel = unjitted(kernels.soft_dtw_matrix)
    for gamma in (1e-3, 1.0, 100.0):
        found = kernel(*padded, gamma=gamma, radius=radius, **lengths)
        np.testing.assert_allclose(found, slow.matrix(X, Y, radius, gamma), rtol=1e-4, atol=1e-5 * gamma)


def test_subsequence_matches_equal_a_search_of_every_stretch(rng, unjitted):
    padded, lengths, X, Y = ragged(rng)
    found = unjitted(kernels.subsequence_matches)(*padded, **lengths)
    expected = np.array([[slow.best_stretch(x, y) for y in Y[:7]] for x in X])
    np.testing.assert_allclose(np.stack(found, axis=-1)[:, :7], expected, rtol=1e-4, atol=1e-6)


def test_paths_cost_the_distance(rng):
    (xs, ys), _, X, Y = ragged(rng, 2)
    for x, padded in zip(X, xs, strict=True):
        paths = np.asarray(kernels.warping_paths(padded, ys, x_length=len(x), y_lengths=Y_LENGTHS))
        for y, path in zip(Y, paths, strict=True):
            assert slow.path_cost(x, y, path[path[:, 0] >= 0]) == pytest.approx(slow.dtw(x, y), rel=1e-5)


def test_matrices_work_under_jit_and_vmap(rng):
    X, Y = rng.normal(size=(2, 3, 4, 10)).astype(np.float32)
    lengths, radii = rng.integers(1, 11, (3, 4)), np.array([0, 1, 3])
    found = jax.jit(jax.vmap(lambda X, Y, n, r: kernels.dtw_matrix(X, Y, x_lengths=n, radius=r)))(X, Y, lengths, radii)
    for batch in range(3):
        cut = [x[:n] for x, n in zip(X[batch], lengths[batch], strict=True)]
        np.testing.assert_allclose(found[batch], slow.matrix(cut, Y[batch], radii[batch]), rtol=1e-4)
    softs = jax.vmap(lambda gamma: kernels.soft_dtw_matrix(X[0], Y[0], gamma=gamma))(jnp.array([0.1, 1.0]))
    np.testing.assert_allclose(
        softs, [slow.matrix(X[0], Y[0], gamma=gamma) for gamma in (0.1, 1.0)], rtol=1e-4, atol=1e-5
    )


def test_a_non_finite_series_gives_nan_and_spares_the_rest(rng):
    padded, lengths, _, _ = ragged(rng)
    padded[0][3, 4], padded[1][1, 0] = np.nan, np.inf
    spoilt = np.isnan(kernels.dtw_matrix(*padded, **lengths))
    np.testing.assert_array_equal(spoilt, (np.arange(5) == 3)[:, None] | (np.arange(21) == 1))


def test_wrong_shapes_are_named():
    with pytest.raises(ValueError, match="1 and 2 channels"):
        kernels.dtw_matrix(np.zeros((2, 3)), np.zeros((2, 3, 2)))
    with pytest.raises(ValueError, match=r"got \(3,\)"):
        kernels.dtw_matrix(np.zeros(3), np.zeros(3))


@pytest.mark.parametrize(("count", "length"), [(1, 1), (1, 2), (1, 40), (20, 3), (80, 1)])
def test_tiny_and_constant_operands_compile(count, length):
    """A whole-loop kernel aborts the process if XLA folds one of its arguments away."""

    @jax.jit
    def of_constants():
        X, Y = jnp.zeros((1, length)), jnp.ones((count, length))
        distances = kernels.dtw_matrix(X, Y), kernels.dtw_matrix(X, Y, radius=0), kernels.subsequence_matches(X, Y)[0]
        return jnp.concatenate(distances), kernels.warping_paths(X[0], Y)

    distances, paths = of_constants()
    np.testing.assert_allclose(distances, length**0.5, rtol=1e-6)
    assert (paths[:, -1] == length - 1).all()
