import numpy as np
import pytest

import evomine as em
from evomine.data import simulated
from evomine.summaries.solve.genomes import decode
from evomine.summaries.tabulate.pareto import first_front, pareto_fronts
from reference import scorers as slow

MEASURES = ["truth", "imprecision", "covering", "appropriateness"]
QUANTIFIERS = {"few": (0, 0, 0.2, 0.4), "around half": (0.2, 0.4, 0.55, 0.75), "most": (0.55, 0.75, 1, 1)}
SERIES = simulated.room_temperature()


@pytest.fixture(scope="module")
def exact():
    return em.summarize(SERIES, profile="paper", search="exhaustive")


def test_eight_bits_hold_54_sentences(exact):
    quantifier, sides, valid = decode(np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) > 0, None)
    assert valid.sum() == len(np.unique(np.column_stack([quantifier, sides])[valid], axis=0)) == exact.space_size == 54


def test_the_papers_table_sorts_into_its_fronts():
    table = [
        [0.944, 0.329, 0.473, 0.024], [0.939, 0.115, 0.701, 0.080], [0.873, 0.230, 0.686, 0.090],
        [0.753, 0.115, 0.812, 0.030], [0.837, 0.329, 0.445, 0.003], [0.7, 0.329, 0.454, 0.005],
    ]  # fmt: skip
    assert pareto_fronts(np.array([table]), np.ones((1, 6), bool))[0].tolist() == [1, 1, 1, 1, 2, 2]


def test_fronts_with_ties_equal_their_twin(rng):
    points = rng.integers(0, 4, (3, 120, 4)) / 4
    kept = rng.random((3, 120)) < np.array([[1], [0.5], [0.1]])
    for own, mask, fronts, first in zip(
        points, kept, pareto_fronts(points, kept), first_front(points, kept), strict=True
    ):
        np.testing.assert_array_equal(fronts[mask], np.asarray(slow.pareto_ranks(-own[mask])) + 1)
        np.testing.assert_array_equal(first, fronts == 1)
        assert not fronts[~mask].any()


def test_measures_and_fronts_equal_a_recount_from_the_segments(exact):
    memberships, widths = {}, {}
    for attribute, labels in exact.vocabularies["temperature"].items():
        values = exact.segments[attribute]
        for label, corners in labels.items():
            memberships[label] = [slow.trapezoid(value, *corners) for value in values]
            widths[label] = (min(corners[3], values.max()) - max(corners[0], values.min())) / np.ptp(values)
    for row in exact.table.itertuples():
        sentence = QUANTIFIERS[row.quantifier], [row.qualifier], [row.summariser]
        expected = slow.summary_measures(*sentence, memberships, widths, np.ones(len(exact.segments)))
        np.testing.assert_allclose([getattr(row, name) for name in MEASURES], expected, atol=1e-5)
    np.testing.assert_array_equal(exact.table["front"], slow.pareto_ranks(-exact.table[MEASURES].to_numpy()) + 1)
    assert exact.table["front"].is_monotonic_increasing


def test_nsga2_finds_the_exact_front(exact):
    found = em.summarize(SERIES, profile="paper")
    assert set(found.table.query("front == 1")["text"]) == set(exact.table.query("front == 1")["text"])
    assert found.run.evaluations == 15 * 101
    assert len(found.history) == 101


def test_the_ga_finds_the_truest_sentence(exact):
    found = em.summarize(SERIES, profile="paper", search="ga")
    assert found.table["truth"].iloc[0] == found.history["best_truth"].iloc[-1] == exact.table["truth"].max()
    assert found.table["truth"].is_monotonic_decreasing


def test_a_planted_link_is_put_in_words(rng):
    parts = [
        np.linspace(0, 50, rng.integers(4, 8) * 2) if k % 2 else rng.normal(-20, 0.01, rng.integers(30, 60) * 2)
        for k in range(60)
    ]
    labels = {
        "duration": {"short": (0, 0, 20, 30), "average": (20, 30, 40, 50), "long": (40, 50, 200, 200)},
        "variability": {"low": (0, 0, 1, 2), "moderate": (1, 2, 5, 10), "high": (5, 10, 99, 99)},
    }
    truth = em.summarize(
        np.concatenate(parts), profile="paper", search="exhaustive", max_error=1, vocabulary=labels
    ).table.set_index("text")["truth"]
    assert truth["Most long trends have low variability"] == truth["Most trends with high variability are short"] == 1
    assert "Most long trends have high variability" not in truth
