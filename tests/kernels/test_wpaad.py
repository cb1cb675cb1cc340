import jax
import numpy as np
import pytest

from evomine import kernels
from evomine_kernels import wpaad
from reference import scorers as slow


@pytest.mark.parametrize("layout", ["cpu", "accelerator"])
def test_error_equals_its_twin_with_ties_and_padding(rng, monkeypatch, layout):
    monkeypatch.setattr(wpaad, "by_platform", lambda **layouts: layouts[layout]())
    kernel = jax.jit(lambda *arrays: kernels.wpaad_loo_error.__wrapped__(*arrays))
    weights, classes = np.vstack([rng.integers(0, 5, (6, 4)) / 4, np.zeros(4)]), rng.integers(0, 3, 32)
    for frames in (rng.normal(size=(32, 4)), rng.integers(0, 3, (32, 4)).astype(float)):
        for count in (2, 3, 17, 32):
            expected = [slow.loo_error(w, frames[:count], classes[:count]) for w in weights]
            np.testing.assert_allclose(kernel(weights, frames, classes, count), expected, atol=1e-6)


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
