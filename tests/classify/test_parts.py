from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evomine.classify.frames import equal_edges, fitted_edges, frame_means, shifted_means
from evomine.classify.nearest import nearest_points
from evomine.classify.sampling import deal_folds, spread_over_classes
from evomine.classify.whitening import Whitening
from reference import classify as slow


@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 12), st.sampled_from([0, 1, 1e6]))
def test_fitted_frames_cover_the_series_and_are_no_more(seed, length, ratio, spike):
    rng = np.random.default_rng(seed)
    samples = rng.normal(size=(3, 2, length)) * (spike > 0)
    samples[0, 0, rng.integers(length)] += spike
    edges = fitted_edges(samples, ratio)
    assert (edges[0], edges[-1], len(edges) - 1) == (0, length, -(-length // ratio))
    assert np.diff(edges).min() >= 1
    expected = np.stack([samples[..., start:end].mean(axis=2) for start, end in pairwise(edges)], axis=2)
    np.testing.assert_allclose(frame_means(samples, edges), expected, atol=1e-9)


def test_fitted_frames_are_short_where_the_series_differ(rng):
    edges = fitted_edges(rng.normal(size=(30, 1, 128)) * np.where(np.arange(128) < 32, 1, 0.02), 8)
    assert (edges <= 32).sum() > 10


def test_shifted_means_equal_their_twin(rng):
    series, edges, offsets = 50 + rng.normal(size=21), equal_edges(21, 4), np.array([-30, -2.3, 0, 0.5, 7])
    expected = [[slow.window_mean(series, a + shift, b + shift) for a, b in pairwise(edges)] for shift in offsets]
    np.testing.assert_allclose(shifted_means(series[None, None], edges, offsets)[:, 0, 0], expected)


@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from(["plain", "ties", "far cluster", "outlier"]))
def test_screening_in_float32_never_loses_the_nearest(seed, k, kind):
    rng = np.random.default_rng(seed)
    points, classes = rng.normal(size=(50, 3)), rng.integers(0, 3, 30)
    if kind == "ties":
        points = points.round()
    points[::2] += 1e6 * (kind == "far cluster")
    points[[0, -1]] *= 1e13 if kind == "outlier" else 1
    squares = ((points[30:, None] - points[:30]) ** 2).sum(axis=2)
    expected = [sorted(range(30), key=lambda j: (np.float32(row[j]), classes[j], j))[:k] for row in squares]
    found = nearest_points(points[30:], points[:30], classes, k)
    assert found.indices.tolist() == expected
    np.testing.assert_allclose(found.squares, np.take_along_axis(squares, found.indices, 1))


@pytest.mark.parametrize("width", [4, 90])
def test_whitening_equals_its_twin_with_more_or_fewer_steps_than_frames(rng, width):
    points, classes = rng.normal(size=(14, width)).cumsum(axis=1), np.array([0] * 9 + [1] * 4 + [2])
    np.testing.assert_allclose(
        Whitening.fit(points, classes)(np.eye(width)), slow.whitening_matrix(points, classes), atol=1e-9
    )


def test_subsets_and_folds_keep_the_shares_of_the_classes(rng):
    classes = rng.permutation(np.repeat([0, 1, 2], [60, 30, 10]))
    assert np.bincount(classes[spread_over_classes(classes, 20)]).tolist() == [12, 6, 2]
    folds = deal_folds(classes, 5, seed=3)
    assert [np.bincount(classes[folds == fold]).tolist() for fold in range(5)] == [[12, 6, 2]] * 5
