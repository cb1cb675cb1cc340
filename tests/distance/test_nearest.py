import tracemalloc

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.distance import dispatch

SETS = "CBF Coffee ECG200 FacesUCR Fish GunPoint Lightning2 Lightning7 MedicalImages SyntheticControl Trace"


@pytest.mark.parametrize("k", [1, 5, 600, 1300])
def test_neighbours_are_the_matrixs_with_ties_by_position(rng, k):
    queries, X = ([rng.integers(0, 3, rng.integers(1, 9)) for _ in range(count)] for count in (7, 1300))
    matrix = em.dtw_matrix(queries, X, radius=1)
    distances, indices = em.dtw_nearest(queries, X, k=k, radius=1)
    np.testing.assert_array_equal(indices, np.argsort(matrix, axis=1, kind="stable")[:, :k])
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, indices, axis=1))


def test_more_than_46340_series_need_little_memory(rng, monkeypatch):
    monkeypatch.setattr(dispatch, "worker_count", lambda: 2)
    X = rng.normal(size=(50_000, 4))
    em.dtw_nearest(X[:2], X[:2], device="cpu")
    tracemalloc.start()
    distances, indices = em.dtw_nearest(X[-400:], X, device="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (indices[:, 0] == np.arange(49_600, 50_000)).all()
    assert not distances.any()
    assert peak < 400 * 50_000 * 8 / 4


def test_k_cannot_exceed_the_set():
    with pytest.raises(em.InputError, match="k must be a whole number from 1 to 2"):
        em.dtw_nearest([[1]], [[1], [2]], k=3)


@pytest.mark.parametrize("name", [*SETS.split(), pytest.param("Mallat", marks=pytest.mark.slow)])
def test_the_ucr_archives_published_errors(data, name):
    published = pd.read_csv(data / "ucr/DataSummary.csv").rename(columns=str.strip).set_index("Name").loc[name]
    (X, y), (queries, truth) = (
        em.read_collection(next(data.glob(f"ucr/{name}/*_{part}.*"))) for part in ("TRAIN", "TEST")
    )
    learned, percent = published["DTW (learned_w)"].strip(" )").split("(")
    for error, radius in ((published["DTW (w=100)"], None), (learned, int(np.ceil(int(percent) * X.shape[1] / 100)))):
        guesses = y[em.dtw_nearest(queries, X, radius=radius)[1][:, 0]]
        assert np.mean(guesses != truth) == pytest.approx(float(error), abs=5e-5)
