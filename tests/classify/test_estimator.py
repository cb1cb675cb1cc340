import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import evomine as em
from evomine.classify import mixing, weights
from evomine.classify.evaluation import evaluate
from evomine.classify.sampling import deal_folds
from evomine.classify.warps import OFFSETS
from evomine.data import simulated
from reference import classify as twin
from reference import scorers as slow

X, Y = simulated.labelled_curves(length=125)
TEST_X, TEST_Y = simulated.labelled_curves(1, 200, 125)
PAPER = {"profile": "paper", "optimizer": "de"}
BOTH = pytest.mark.parametrize("options", [{}, PAPER], ids=["default", "paper"])


def fit(series=X, labels=Y, **options):
    return em.WPAAClassifier(**options).fit(series, labels)


def drifting_pulses(seed, count):
    """One pulse or two, a little early or late."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    time = np.arange(125) - rng.uniform(50, 74, (count, 1))
    apart = 5 * labels[:, None]
    return np.exp(-(((time - apart) / 4) ** 2)) + np.exp(-(((time + apart) / 4) ** 2)) + rng.normal(
        0, 0.1, time.shape
    ), labels


@parametrize_with_checks([em.WPAAClassifier(ratio=2, generations=5)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(FunctionTransformer(np.negative), em.WPAAClassifier())
    search = GridSearchCV(pipeline, {"wpaaclassifier__ratio": [8, 125]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"wpaaclassifier__ratio": 8}
    assert search.score(TEST_X, TEST_Y) > 0.9
    reducing = make_pipeline(em.WPAAClassifier(warp=0), KNeighborsClassifier(1)).set_output(transform="pandas")
    assert reducing.fit(X, Y).predict(TEST_X).tolist() == reducing[0].predict(TEST_X).tolist()


@pytest.mark.parametrize("optimizer", ["de", "cga", "gradient"])
def test_the_paper_profile_equals_a_recount_and_beats_plain_paa(optimizer):
    model = fit(profile="paper", optimizer=optimizer)
    means, weights = np.array([slow.paa(x, 8)[0] for x in X]), model.weights_ * slow.paa(X[0], 8)[1]
    assert model.train_error_ == pytest.approx(slow.loo_error(weights, means, Y))
    assert model.baseline_train_error_ == pytest.approx(slow.loo_error(slow.paa(X[0], 8)[1], means, Y))
    assert model.predict(TEST_X).tolist() == [slow.nearest_class(weights, slow.paa(x, 8)[0], means, Y) for x in TEST_X]
    assert model.score(TEST_X, TEST_Y) > np.mean(model.predict(TEST_X, weighted=False) == TEST_Y) + 0.15
    assert model.history_["best_error"].iloc[-1] == pytest.approx(model.train_error_)
    assert model.history_["generation"].tolist() == list(range(101))


def test_a_margin_goes_on_improving_where_the_error_is_flat():
    model = fit(optimizer="de", margin=1)
    means, weights = np.array([slow.paa(x, 8)[0] for x in X]), model.weights_ * slow.paa(X[0], 8)[1]
    fitness = model.history_["best_error"]
    assert fitness.iloc[-1] == pytest.approx(model.train_error_ + twin.mean_closeness(weights, means, Y), abs=1e-5)
    assert fitness.iloc[-1] < fitness[fitness < fitness.iloc[-1] + 1 / len(X)].iloc[0]


@given(st.integers(0, 999), st.integers(1, 40), st.integers(3, 50), st.integers(1, 2))
def test_the_paper_profile_is_a_lower_bound_of_the_euclidean_distance(seed, length, ratio, channels):
    series = np.random.default_rng(seed).normal(size=(9, length, channels)).cumsum(axis=1)
    model = fit(series[:6], Y[:6], ratio=ratio, profile="paper", optimizer="gradient", generations=9)
    distances, rows = model.kneighbors(series, 6)
    frames, flat = model.transform(series), series.reshape(9, -1)
    assert frames.shape == (9, channels * -(-length // ratio))
    np.testing.assert_allclose(distances, np.take_along_axis(cdist(frames, frames), rows, 1), atol=1e-9)
    assert (distances <= np.take_along_axis(cdist(flat, flat), rows, 1) + 1e-9).all()


def test_the_combined_distance_equals_its_twin():
    model = fit().fitted_.model
    warp, spans, unit = model.warp, list(pairwise(model.edges)), model.scaling.units[0, 0]
    stored = np.array([[x[a:b].mean() for a, b in spans] for x in X]) / unit
    gains = np.sqrt(model.weights[0] * np.diff(model.edges))
    matrix = gains[:, None] * twin.whitening_matrix(stored * gains, Y)
    shifted = np.array([[twin.window_mean(TEST_X[0], a + s, b + s) for a, b in spans] for s in 15 * OFFSETS]) / unit
    expected = []
    for frames in stored:
        squares = [
            *twin.rigid_and_elastic((shifted @ matrix)[..., None], (frames @ matrix)[:, None], warp.step_cost),
            twin.banded_dtw_square(shifted[8], frames, 2),
            twin.banded_dtw_square(np.diff(shifted[8]), np.diff(frames), 2),
        ]
        expected.append(np.sqrt(np.prod((squares / warp.usual + 0.01) ** warp.shares) - 0.01))
    distances, rows = fit().kneighbors(TEST_X[:1], len(X))
    np.testing.assert_allclose(distances[0], np.sort(expected), rtol=1e-4)
    assert rows[0, 0] == np.argmin(expected)


def test_the_default_finds_the_telling_part_and_allows_for_shifts():
    model = fit()
    assert model.score(TEST_X, TEST_Y) > 0.95
    assert 50 < model.frame_edges_[model.weights_.argmax()] < 70
    assert Y[model.kneighbors(TEST_X, 3, return_distance=False)[:, 0]].tolist() == model.predict(TEST_X).tolist()
    training, test = drifting_pulses(0, 12), drifting_pulses(1, 200)
    assert fit(*training).score(*test) > max(0.95, fit(*training, warp=0).score(*test) + 0.05)


@pytest.mark.parametrize("options", [{}, {"warp": 0}, PAPER])
def test_each_training_series_costs_only_its_frames_and_its_class(options):
    def size(count):
        model = fit(X[:count], Y[:count], **options)
        model.predict(X)
        return len(pickle.dumps(model))

    confusions = 9 * 3 * 8
    assert size(60) - size(50) <= 10 * (16 * 8 + 4) + confusions


@BOTH
@pytest.mark.parametrize(("level", "scale"), [(1e9, 1), (0, 2.0**-700), (0, 2.0**700)])
def test_magnitude_does_not_matter(options, level, scale):
    moved = fit(level + scale * X, **options).predict(level + scale * TEST_X)
    np.testing.assert_array_equal(moved, fit(**options).predict(TEST_X))


@BOTH
def test_odd_series_spoil_no_others(options):
    odd = np.vstack([X, 1e200 * X[:1], 0 * X[:1], X[:1]]), [*Y, 0, 1, 2]
    model = fit(*odd, **options)
    assert model.score(TEST_X, TEST_Y) > 0.8
    assert np.isfinite(model.kneighbors(odd[0], 63)[0]).all()
    assert model.predict(X[:1]) == 0  # of two copies, the label that sorts first


@pytest.mark.parametrize("series", [np.full((6, 20), 0.1), X[:2], X[:6, :1], np.repeat(X[:2], 40, axis=0)])
def test_constant_tiny_and_repeated_sets_give_finite_answers(series):
    model = fit(series, np.arange(len(series)) % 2)
    assert np.isfinite([*model.weights_, *model.distances_.values(), model.train_error_]).all()
    np.testing.assert_allclose(model.kneighbors(series)[0], 0, atol=1e-4)


def test_a_small_channel_counts_beside_a_large_one(rng):
    def with_noise(series):
        return np.stack([1e6 * rng.normal(size=series.shape), series], axis=2)

    model = fit(with_noise(X), ratio=16)
    assert model.score(with_noise(TEST_X), TEST_Y) > 0.85
    assert evaluate(model).table["channel"][0] == 1


def test_z_normalising_removes_each_series_level_and_size(rng):
    model, moved = fit(normalize="z"), TEST_X * rng.uniform(1, 99, (200, 1)) + rng.normal(0, 99, (200, 1))
    assert model.predict(moved).tolist() == model.predict(TEST_X).tolist()


@pytest.mark.parametrize("names", [["low", "mid", "high"], [0.5, 1.5, 2.5], np.array([1, "a", 2.5], object)])
def test_any_labels(names):
    labels = np.asarray(names)[Y]
    assert fit(labels=labels).score(X, labels) == 1


@BOTH
def test_a_set_of_like_size_compiles_nothing(compilations, options):
    model = fit(**options)
    compilations.clear()
    assert clone(model).set_params(random_state=1).fit(X[:58, :118], Y[:58]).score(X[:7, :118], Y[:7]) == 1
    assert not compilations


def test_unequal_series_are_stretched_and_gaps_are_filled():
    series = [x.copy() for x in X]
    series[0], series[1][5] = np.interp(np.linspace(0, 124, 249), np.arange(125), X[0]), np.nan
    with pytest.warns(em.Notice) as notices:
        assert fit(series).predict(X[:2]).tolist() == Y[:2].tolist()
    assert ["interpolated" in str(notices[0].message), "stretched to 125" in str(notices[1].message)] == [True, True]


def test_a_large_set_is_tuned_on_a_part_and_stored_whole(monkeypatch):
    monkeypatch.setattr(weights, "_MOST_SERIES", 60)
    monkeypatch.setattr(mixing, "_MOST_QUERIES", 40)
    monkeypatch.setattr(mixing, "_MOST_STORED", 90)
    model = fit(TEST_X, TEST_Y)
    assert model.kneighbors(TEST_X)[1][:, 0].tolist() == list(range(200))
    assert model.score(X, Y) > 0.95


def test_a_sweep_equals_separate_fits():
    table = em.WPAAClassifier().sweep(X, Y, ratios=[8, 16], seeds=[0, 1], folds=2)
    assert len(table) == 8
    for row in table.itertuples():
        held = deal_folds(Y, 2, 0) == row.fold
        training = X[~held], Y[~held]
        alone = evaluate(fit(*training, ratio=row.ratio, random_state=row.seed), X[held], Y[held], training=training)
        assert row[-3:] == pytest.approx((alone.train_error, alone.test_error, alone.baseline_error))


def test_a_sweep_of_evolution_is_one_program_and_equals_separate_fits(compilations):
    table = em.WPAAClassifier(**PAPER).sweep(X, Y, ratios=[8, 16], seeds=range(4), test=(TEST_X, TEST_Y))
    assert len(compilations) <= 1
    for row in table.iloc[[0, 3]].itertuples():
        assert row.test_error == pytest.approx(
            1 - fit(ratio=row.ratio, random_state=row.seed, **PAPER).score(TEST_X, TEST_Y)
        )
    assert table["test_error"].nunique() > 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit(labels=Y[1:]), "one label for each of the 60"),
        (lambda: fit(labels=np.zeros(60)), "at least two classes"),
        (lambda: fit(labels=[None, *Y[1:]]), "series 0 has no label"),
        (lambda: fit(labels=["a"] * 30 + [np.nan] * 30), "series 30 has no label"),
        (lambda: fit(labels=X[:, 0]), "looks continuous"),
        (lambda: fit(X * 1e300), "rescale"),
        (lambda: fit(np.full((60, 9), "a")), "real numbers"),
        (lambda: fit(np.zeros((2, 70_000)), [0, 1], ratio=1), "raise ratio"),
        (lambda: fit(ratio=0), "ratio must"),
        (lambda: fit(optimizer="pso"), "optimizer must be one of cga, de, gradient"),
        (lambda: fit(profile="paper", warp=0.1), "no warp"),
        (lambda: fit(combine=False, warp=0.1), "combine=False"),
        (lambda: fit(margin=1), "margin belongs"),
        (lambda: fit().predict(X[:, :99]), "99 samples, but the training series had 125"),
        (lambda: fit().predict(np.where(X > 5, np.inf, X)), "an infinity"),
        (lambda: fit().kneighbors(X, 61), "n_neighbors must"),
        (lambda: em.WPAAClassifier().sweep(X, Y, seeds=5), "seeds must be a list"),
        (lambda: em.WPAAClassifier().sweep(X, Y, folds=1), "folds must"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(em.InputError, match=message):
        call()
