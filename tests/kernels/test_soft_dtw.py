import jax
import numpy as np
import pytest

from evomine import kernels
from reference import dtw as slow

value_and_gradients = jax.jit(jax.value_and_grad(kernels.soft_dtw, argnums=(0, 1, 2)))


def finite_differences(function, point):
    point, gradient = np.array(point, float), np.zeros(np.shape(point))
    for place in np.ndindex(point.shape):
        step = np.zeros(point.shape)
        step[place] = 1e-6
        gradient[place] = (function(point + step) - function(point - step)) / 2e-6
    return gradient


@pytest.mark.parametrize("radius", [None, 1])
@pytest.mark.parametrize("gamma", [1e-3, 0.1, 1.0, 100.0])
def test_gradients_equal_finite_differences_of_the_twin(rng, gamma, radius):
    x, y = rng.normal(size=(7, 2)), rng.normal(size=(9, 2))
    value, (in_x, in_y, in_gamma) = value_and_gradients(x, y, gamma, radius=radius)
    assert float(value) == pytest.approx(slow.dtw(x, y, radius, gamma), rel=1e-4)
    np.testing.assert_allclose(in_x, finite_differences(lambda x: slow.dtw(x, y, radius, gamma), x), atol=2e-3)
    np.testing.assert_allclose(in_y, finite_differences(lambda y: slow.dtw(x, y, radius, gamma), y), atol=2e-3)
    np.testing.assert_allclose(
        in_gamma, finite_differences(lambda g: slow.dtw(x, y, radius, float(g)), gamma), atol=2e-2
    )


@pytest.mark.parametrize("gamma", [1e-3, 100.0])
@pytest.mark.parametrize("scale", [0, 1, 1e4])
def test_gradients_stay_finite_and_balanced_on_long_series(rng, gamma, scale):
    x, y = scale * rng.normal(size=(2, 400)).cumsum(axis=1)
    _, (in_x, in_y, _) = value_and_gradients(x, y + 1, gamma)
    assert np.isfinite([in_x, in_y]).all()
    assert np.abs(in_x).sum() > 1
    assert abs(in_x.sum() + in_y.sum()) <= 1e-4 * np.abs(in_x).sum()


def test_padding_gets_no_gradient_under_vmap(rng):
    X, y, lengths = rng.normal(size=(3, 8)), rng.normal(size=6), np.array([1, 5, 8])
    X[np.arange(8) >= lengths[:, None]] = np.nan
    gradients = jax.vmap(jax.grad(lambda x, n: kernels.soft_dtw(x, y, x_length=n)))(X, lengths)
    for x, length, gradient in zip(X, lengths, gradients, strict=True):
        expected = finite_differences(lambda x: slow.dtw(x, y, gamma=1.0), x[:length])
        np.testing.assert_allclose(gradient, np.pad(expected, (0, 8 - length)), atol=1e-3)


def test_the_matrix_has_gradients_too(rng):
    X, Y, weights = rng.normal(size=(2, 5)), rng.normal(size=(3, 6)), rng.normal(size=(2, 3))
    in_x, in_y = jax.grad(lambda X, Y: (weights * kernels.soft_dtw_matrix(X, Y, gamma=0.5)).sum(), (0, 1))(X, Y)
    np.testing.assert_allclose(
        in_x, finite_differences(lambda X: (weights * slow.matrix(X, Y, gamma=0.5)).sum(), X), atol=1e-3
    )
    np.testing.assert_allclose(
        in_y, finite_differences(lambda Y: (weights * slow.matrix(X, Y, gamma=0.5)).sum(), Y), atol=1e-3
    )


def test_the_divergence_is_least_where_the_series_are_equal(rng):
    x, y = rng.normal(size=(2, 12))
    value, gradient = jax.value_and_grad(kernels.soft_dtw_divergence)(x, x)
    np.testing.assert_allclose([value, *gradient], 0, atol=1e-4)
    expected = slow.dtw(x, y, gamma=1.0) - (slow.dtw(x, x, gamma=1.0) + slow.dtw(y, y, gamma=1.0)) / 2
    assert float(kernels.soft_dtw_divergence(x, y)) == pytest.approx(expected, rel=1e-4)
