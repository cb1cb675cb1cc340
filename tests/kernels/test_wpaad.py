import jax
import numpy as np
import pytest

from evomine import kernels
from evomine_kernels import wpaad
from evomine_kernels.neighbour_loss import ABSENT, neighbour_error, neighbour_loss
from reference import scorers as slow
from reference.classify import mean_closeness, neighbour_chances


@pytest.mark.parametrize("layout", ["cpu", "accelerator"])
def test_error_equals_its_twin_with_ties_and_padding(rng, monkeypatch, layout):
    monkeypatch.setattr(wpaad, "by_platform", lambda **layouts: layouts[layout]())
    kernel = jax.jit(lambda *arrays: kernels.wpaad_loo_error.__wrapped__(*arrays))
    weights, classes = np.vstack([rng.integers(0, 5, (6, 4)) / 4, np.zeros(4)]), rng.integers(0, 3, 32)
    for frames in (rng.normal(size=(32, 4)), rng.integers(0, 3, (32, 4)).astype(float)):
        for count in (2, 3, 17, 32):
            expected = [slow.loo_error(w, frames[:count], classes[:count]) for w in weights]
            np.testing.assert_allclose(kernel(weights, frames, classes, count), expected, atol=1e-6)


@pytest.mark.parametrize("layout", ["cpu", "accelerator"])
def test_margin_equals_its_twin_with_lone_series_and_zero_distances(rng, monkeypatch, layout):
    monkeypatch.setattr(wpaad, "by_platform", lambda **layouts: layouts[layout]())
    kernel = jax.jit(lambda *arrays: kernels.wpaad_margin_error.__wrapped__(*arrays))
    weights, classes = np.vstack([rng.integers(0, 5, (3, 4)) / 4, np.zeros(4)]), np.append(3, rng.integers(0, 3, 31))
    for frames in (rng.normal(size=(32, 4)), rng.integers(0, 2, (32, 4)).astype(float)):
        for count in (2, 17, 32):
            data = frames[:count], classes[:count]
            expected = [slow.loo_error(w, *data) + 0.5 * mean_closeness(w, *data) for w in weights]
            np.testing.assert_allclose(kernel(weights, frames, classes, 0.5, count), expected, atol=1e-5)


def test_smooth_loss_equals_its_twin_and_ignores_padding(rng):
    distances, alike = 3 * rng.random((9, 5)), rng.random((9, 5)) < 0.4
    padded = np.pad(distances.T, (0, 2)), np.pad(alike.T.astype(int), (0, 2), constant_values=ABSENT)
    (loss, soft_error), error = jax.jit(lambda *arrays: (neighbour_loss(*arrays), neighbour_error(*arrays)))(*padded)
    chances = np.array(neighbour_chances(distances, alike))
    assert float(loss) == pytest.approx(-np.log((chances + 0.02) / 1.02).sum(), rel=1e-5)
    assert float(soft_error) == pytest.approx(1 - chances.mean(), rel=1e-5)
    assert float(error) == pytest.approx(1 - alike[np.arange(9), distances.argmin(axis=1)].mean())


def test_prediction_settles_ties_as_the_search_does(rng):
    frames, queries, classes = rng.integers(0, 3, (30, 3)), rng.integers(0, 3, (50, 3)), rng.integers(0, 4, 30)
    weights = np.array([1, 0.5, 0])
    expected = [slow.nearest_class(weights, query, frames, classes) for query in queries]
    np.testing.assert_array_equal(kernels.wpaad_predict(weights, queries, frames, classes), expected)


def test_error_can_be_mapped_over_data_sets(rng):
    weights, frames, classes = rng.random((2, 3)), rng.normal(size=(4, 11, 3)), rng.integers(0, 2, (4, 11))
    found = jax.jit(jax.vmap(kernels.wpaad_loo_error, (None, 0, 0)))(weights, frames, classes)
    expected = [[slow.loo_error(w, *data) for w in weights] for data in zip(frames, classes, strict=True)]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_products_ask_for_full_precision():
    program = kernels.wpaad_loo_error.lower(np.ones((2, 3)), np.ones((4, 3)), np.ones(4, int)).as_text()
    products = [line for line in program.splitlines() if "dot_general" in line]
    assert products
    assert all("HIGHEST" in line for line in products)
