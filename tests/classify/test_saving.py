from pathlib import Path

import numpy as np
import pytest

import evomine as em
from evomine.base.archive import read_archive, write_archive
from evomine.classify.evaluation import evaluate
from evomine.data import simulated

X, Y = simulated.labelled_curves(length=125)
QUERIES, _ = simulated.labelled_curves(1, 40, 125)
FORMAT_1 = Path(__file__).with_name("format_1.evomine")


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, np.array(["a", "é", "c"])),
        ({"warp": 0, "normalize": "z", "random_state": None}, np.array([1, "a", 2.5], object)),
        ({"profile": "paper", "optimizer": "de", "ratio": np.int64(8)}, np.arange(3)),
    ],
)
def test_a_saved_model_answers_as_the_fitted_one(tmp_path, options, names):
    model = em.WPAAClassifier(**options).fit(X, names[Y])
    model.save(tmp_path / "model")
    loaded = em.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.kneighbors(QUERIES, 3), model.kneighbors(QUERIES, 3))
    assert loaded.predict(QUERIES).tolist() == model.predict(QUERIES).tolist()
    assert evaluate(loaded).to_dict() == evaluate(model).to_dict()
    sizes = {
        name: array.shape for name, array in read_archive(tmp_path / "model").arrays.items() if len(X) in array.shape
    }
    assert sizes == {"means": (60, 1, 16), "classes": (60,)}


def test_the_first_format_still_gives_its_answers():
    distances, rows = em.load(FORMAT_1).kneighbors(np.sin(np.arange(64) / np.array([[3], [7], [20]])))
    assert rows[:, 0].tolist() == [16, 6, 17]
    np.testing.assert_allclose(distances[:, 0], [1.2378, 1.6229, 1.9722], rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [("classes", lambda a: a + 3), ("means", lambda a: a * np.nan), ("edges", np.flip), ("weights", np.ravel)],
)
def test_a_damaged_model_is_refused(tmp_path, name, spoil):
    archive = read_archive(FORMAT_1)
    write_archive(tmp_path / "model", archive._replace(arrays=archive.arrays | {name: spoil(archive.arrays[name])}))
    with pytest.raises(em.InputError, match="damaged"):
        em.load(tmp_path / "model")
