import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import evomine as em
from evomine.classify.evaluation import evaluate
from evomine.classify.frames import paa_frames
from evomine.data import simulated
from evomine.data.collection import as_collection
from reference import scorers as slow

X, Y = simulated.labelled_curves(length=125)
TEST_X, TEST_Y = simulated.labelled_curves(1, 200, 125)


def fit(series=X, labels=Y, optimizer="de", **options):
    return em.WPAAClassifier(optimizer=optimizer, **options).fit(series, labels)


@pytest.mark.parametrize("optimizer", ["de", "cga"])
def test_errors_and_predictions_equal_a_recount_and_beat_plain_paa(optimizer):
    model = fit(optimizer=optimizer)
    means, weights = np.array([slow.paa(x, 8)[0] for x in X]), model.weights_ * slow.paa(X[0], 8)[1]
    assert model.train_error_ == pytest.approx(slow.loo_error(weights, means, Y))
    assert model.predict(TEST_X).tolist() == [slow.nearest_class(weights, slow.paa(x, 8)[0], means, Y) for x in TEST_X]
    scores = evaluate(model, TEST_X, TEST_Y)
    assert scores.test_error == pytest.approx(1 - model.score(TEST_X, TEST_Y))
    assert scores.test_error < scores.baseline_error - 0.15
    assert scores.to_dict()["weights"] == model.weights_.tolist()
    assert model.history_["best_error"].iloc[-1] == pytest.approx(model.train_error_)


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 50))
def test_wpaad_is_a_lower_bound_of_the_euclidean_distance(seed, length, ratio):
    rng = np.random.default_rng(seed)
    pair = rng.normal(size=(2, length, 2)).cumsum(axis=1)
    a, b = paa_frames(as_collection(pair, "X"), length, ratio)
    assert len(a) == 2 * -(-length // ratio)
    assert (rng.random(len(a)) * (a - b) ** 2).sum() <= ((pair[0] - pair[1]) ** 2).sum() * (1 + 1e-12)


@pytest.mark.parametrize(("level", "scale"), [(1e9, 1), (0, 2.0**-100), (0, 2.0**100)])
def test_magnitude_does_not_matter(level, scale):
    moved = fit(level + scale * X).predict(level + scale * TEST_X)
    np.testing.assert_array_equal(moved, fit().predict(TEST_X))


def test_it_is_an_estimator_with_any_labels(compilations):
    names = np.array(["low", "mid", "high"])
    model = fit(labels=names[Y])
    assert (model.predict(X) == names[Y]).all()
    compilations.clear()
    assert not np.array_equal(clone(model).set_params(random_state=1).fit(X[:58], Y[:58]).weights_, model.weights_)
    assert not compilations
    assert model.plot().axes[0].get_ylabel() == "weight"
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


def test_unequal_series_are_stretched_and_gaps_are_filled():
    series = [x.copy() for x in X]
    series[0], series[1][5] = np.interp(np.linspace(0, 124, 249), np.arange(125), X[0]), np.nan
    with pytest.warns(em.Notice) as notices:
        assert fit(series).predict(X[:2]).tolist() == Y[:2].tolist()
    assert ["interpolated" in str(notices[0].message), "stretched to 125" in str(notices[1].message)] == [True, True]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit(labels=Y[1:]), "one label for each of the 60"),
        (lambda: fit(labels=np.zeros(60)), "at least two classes"),
        (lambda: fit(labels=[None, *Y[1:]]), "series 0 has no label"),
        (lambda: fit(ratio=0), "ratio must"),
        (lambda: fit(optimizer="pso"), "optimizer must be one of cga, de"),
        (lambda: fit().predict(X[:, :99]), "99 samples, but the training series had 125"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(em.InputError, match=message):
        call()


def test_plain_paa_at_ratio_1_gives_the_archives_euclidean_error(data):
    train, test = (em.read_collection(data / f"ucr/ECG200/ECG200_{part}.tsv") for part in ("TRAIN", "TEST"))
    assert evaluate(fit(*train, ratio=1, generations=1), *test).baseline_error == pytest.approx(0.12)
