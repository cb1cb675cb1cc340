import numpy as np
import pytest
from scipy import stats

from evomine.statistics.significance import contrast_z, critical_z, drift_z, shift_z


def test_the_critical_z_is_bonferronis():
    np.testing.assert_allclose(critical_z(0.01, np.array([[1, 50, 1]])), stats.norm.isf([[0.01, 0.0002, 0.01]]))


@pytest.mark.parametrize("width", [61, 62, 200])
def test_the_shift_z_equals_a_loop_over_shifts_whatever_the_padding(rng, width):
    x = rng.normal(size=60).cumsum()
    y = x + rng.normal(size=60)
    found = shift_z(*(np.pad(side, (0, width - 60), "edge") for side in (x, y)), np.arange(width) < 60)
    x, y = x - x.mean(), y - y.mean()
    by_shifts = x @ y / np.sqrt((np.correlate(x, y, "full") ** 2).sum() / 60)
    assert found == pytest.approx(min(by_shifts, x @ y / np.linalg.norm(x * y)))


def test_a_contrast_counts_only_the_stretches_that_have_both_sides():
    whole = np.full(5, 10.0)
    inside = np.array([5, 5, 5, 0, 10.0])
    z, telling = contrast_z(whole, inside, inside, inside)
    assert (z, telling) == (pytest.approx(3**0.5), 3)


def test_a_drift_is_students_t_or_a_sign_test(rng):
    steps = np.vstack([rng.normal(0.4, 1, 99), np.where(np.arange(99) % 10, 1, -9.0)])
    found = drift_z(np.pad(steps.cumsum(axis=1), ((0, 0), (1, 7))), np.array([[100]]))[:, 0]
    assert found[0] == pytest.approx(stats.norm.isf(stats.ttest_1samp(steps[0], 0).pvalue / 2), rel=0.01)
    assert found[1] == pytest.approx((89 - 10) / 99**0.5)
