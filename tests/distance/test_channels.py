"""The order of channels and time, and columns that are matched by name."""

import numpy as np
import pandas as pd
import pytest

import evomine as em

X = np.random.default_rng(0).normal(size=(6, 24, 2))
FLIPPED = X.swapaxes(1, 2)
FRAMES = [pd.DataFrame(series, columns=["a", "b"]) for series in X]
REORDERED = [frame[["b", "a"]] for frame in FRAMES]


@pytest.mark.parametrize(
    "function",
    [
        em.dtw_matrix,
        lambda data, **options: em.dtw_matrix(list(data), **options),
        lambda data, **options: em.dtw_nearest(data[:2], data, **options)[0],
        lambda data, **options: em.dtw_path(data[0], data[1], **options)[1],
        lambda data, **options: em.segment(data, **options)["slope"],
    ],
)
def test_aeons_layout_is_refused_unless_it_is_named(function):
    with pytest.raises(em.InputError, match="channels_first=True"):
        function(FLIPPED)
    np.testing.assert_array_equal(function(FLIPPED, channels_first=True), function(X))


def test_many_channels_and_few_steps_can_be_meant():
    short = FLIPPED[:, :1]
    euclidean = np.linalg.norm(short[:, None, 0] - short[None, :, 0], axis=2)
    np.testing.assert_allclose(em.dtw_matrix(short, channels_first=False), euclidean, atol=1e-5)


def test_columns_are_matched_by_name():
    np.testing.assert_array_equal(em.dtw_matrix(FRAMES[:3] + REORDERED[3:], REORDERED), em.dtw_matrix(X, X.copy()))
    assert em.dtw_path(FRAMES[0], REORDERED[0])[1] == 0
    steps = pd.DataFrame(X[:, :, 0]).add_prefix("t")
    assert not em.dtw_matrix(steps, steps.iloc[:, ::-1]).diagonal().any()
    with pytest.raises(em.InputError, match="'a', 'c', where 'a', 'b' are expected"):
        em.dtw_path(FRAMES[0], FRAMES[1].rename(columns={"b": "c"}))


def test_a_saved_classifier_keeps_its_layout_and_its_names(tmp_path):
    options = {"profile": "paper", "generations": 1}
    labels = [0, 1] * 3
    steps = pd.DataFrame(X[:, :, 0]).add_prefix("t")
    for model, data in [
        (em.WPAAClassifier(**options).fit(steps, labels), steps.iloc[:, ::-1]),
        (em.WPAAClassifier(**options).fit(FRAMES, labels), REORDERED),
        (em.WPAAClassifier(**options, channels_first=True).fit(FLIPPED, labels), FLIPPED),
    ]:
        model.save(tmp_path / "model")
        distances, rows = em.load(tmp_path / "model").kneighbors(data)
        assert rows[:, 0].tolist() == list(range(6))
        assert distances.max() < 1e-3
