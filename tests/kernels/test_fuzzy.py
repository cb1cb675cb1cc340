import jax
import numpy as np
import pytest

from evomine import kernels
from reference import scorers as slow

QUANTIFIERS = np.array([[0, 0, 0.2, 0.4], [0.2, 0.4, 0.55, 0.75], [0.55, 0.75, 1, 1]])


@pytest.mark.parametrize("t_norm", slow.T_NORMS)
def test_measures_equal_their_twin(rng, t_norm):
    memberships, widths, weights = rng.integers(-3, 9, (6, 40)).clip(0) / 8, rng.random(6), rng.integers(0, 4, 40)
    memberships[5] = 0
    summarisers = np.column_stack([rng.integers(0, 6, 200), rng.integers(-1, 6, 200)])
    sentences = kernels.Sentences(rng.integers(0, 3, 200), rng.integers(-1, 6, (200, 2)), summarisers)
    found = kernels.summary_measures(sentences, memberships, widths, QUANTIFIERS, weights=weights, t_norm=t_norm)
    expected = [
        slow.summary_measures(QUANTIFIERS[q], r[r >= 0], s[s >= 0], memberships, widths, weights, t_norm)
        for q, r, s in zip(*sentences, strict=True)
    ]
    assert np.isnan(expected).any()
    np.testing.assert_allclose(np.column_stack(found), expected, atol=1e-5)


def test_measures_can_be_mapped_over_series(rng):
    memberships = rng.random((3, 2, 10)).round()
    sentences = kernels.Sentences(np.array([1]), np.zeros((1, 0), int), np.array([[1]]))
    found = jax.jit(jax.vmap(lambda m: kernels.summary_measures(sentences, m, np.ones(2), QUANTIFIERS)))(memberships)
    np.testing.assert_allclose(found.covering[:, 0], memberships[:, 1].mean(axis=1), rtol=1e-6)


def test_trapezoids_have_upright_edges_and_shoulders():
    x = np.array([-1, 0, 0.3, 0.4, 1, np.nan])
    np.testing.assert_allclose(kernels.trapezoid(x, [0, 0, 0.2, 0.4]), [0, 1, 0.5, 0, 0, np.nan], atol=1e-6)
    np.testing.assert_allclose(kernels.trapezoid(x, [0, 0.6, np.inf, np.inf]), [0, 0, 0.5, 2 / 3, 1, np.nan], atol=1e-6)
