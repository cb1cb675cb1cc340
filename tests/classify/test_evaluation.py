import io

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import evomine as em
from evomine.classify.evaluation import evaluate
from evomine.classify.frames import equal_edges
from evomine.data import simulated
from reference import scorers as slow


def curves(seed, count):
    """The classes differ only in a fast wave at the start, which equal frames average away."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    series = rng.normal(0, 0.02, (count, 125))
    series[:, :16] += (labels[:, None] - 0.5) * np.tile([1, 1, 1, 1, -1, -1, -1, -1], 2)
    return series, labels


def test_the_baseline_is_plain_paa_even_when_the_frames_were_fitted():
    training, (queries, truth) = curves(0, 40), curves(1, 50)
    model = em.WPAAClassifier().fit(*training)
    assert not np.array_equal(model.frame_edges_, equal_edges(125, 8))
    means, lengths = np.array([slow.paa(x, 8)[0] for x in training[0]]), slow.paa(queries[0], 8)[1]
    plain = [slow.nearest_class(lengths, slow.paa(x, 8)[0], means, training[1]) for x in queries]
    scores = evaluate(model, queries, truth, training=training)
    assert scores.baseline_error == np.mean(plain != truth) > scores.test_error + 0.2
    assert scores.table["baseline_error"].eq(scores.baseline_error).all()
    with pytest.warns(em.Notice, match="needs the training set"):
        assert evaluate(model, queries, truth).baseline_error is None


def test_confusions_are_counted_and_drawn_with_unknown_and_awkward_labels():
    (X, y), (queries, truth) = simulated.labelled_curves(), simulated.labelled_curves(1, 90)
    names, truth[:2] = np.array(["$\\a$", "_b", "c" * 40, "new"]), 3
    model = em.WPAAClassifier(warp=0).fit(X, names[y])
    with pytest.warns(em.Notice, match="new"):
        scores = evaluate(model, queries, names[truth], training=(X, names[y]))
    expected = confusion_matrix(names[truth], model.predict(queries), labels=names)
    found = {(row["true"], row["predicted"]): row["count"] for row in scores.to_dict()["confusion"]}
    assert found == {(names[i], names[j]): expected[i, j] for i, j in np.argwhere(expected)}
    assert scores.test_error == pytest.approx(1 - model.score(queries, names[truth]))
    (figure,) = scores.figures().values()
    figure.savefig(io.BytesIO(), format="raw", dpi=20)
    assert [bar.get_height() for bar in figure.axes[0].patches] == model.weights_.tolist()
    assert sum(int(text.get_text()) for text in figure.axes[3].texts) == 90
    assert model.plot().axes[-1].lines[1].get_ydata().tolist() == model.history_["best_error"].tolist()
    assert "of 60 training series" in repr(evaluate(model))


def test_real_sets_give_the_archives_euclidean_error_and_a_gain(data):
    def scores(name, **options):
        train, test = (em.read_collection(data / f"ucr/{name}/{name}_{part}.tsv") for part in ("TRAIN", "TEST"))
        return evaluate(em.WPAAClassifier(**options).fit(*train), *test, training=train)

    assert scores("CoffeeRaw", ratio=1, combine=False, generations=1).baseline_error == pytest.approx(0.25)
    assert (gun := scores("GunPoint")).test_error < 0.8 * gun.baseline_error
