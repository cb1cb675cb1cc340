import json

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated
from evomine.summaries.sentences import ALL_CODES, decode
from evomine.summaries.vocabulary import QUANTIFIERS
from reference import scorers as slow

MEASURES = ["truth", "imprecision", "covering", "appropriateness"]
SERIES = simulated.room_temperature()


@pytest.fixture(scope="module")
def exact():
    return em.summarize(SERIES, search="exhaustive")


def test_eight_bits_hold_54_sentences():
    sentences, valid = decode(ALL_CODES)
    assert valid.sum() == len(np.unique(np.column_stack(sentences)[valid], axis=0)) == 54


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
    found = em.summarize(SERIES)
    assert set(found.table.query("front == 1")["text"]) == set(exact.table.query("front == 1")["text"])
    assert found.run.evaluations == 15 * 101
    assert len(found.history) == 101
    pd.testing.assert_frame_equal(em.summarize(SERIES, profile="paper").table, found.table)


def test_the_ga_finds_the_truest_sentence(exact):
    found = em.summarize(SERIES, search="ga")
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
    truth = em.summarize(np.concatenate(parts), max_error=1, vocabulary=labels).table.set_index("text")["truth"]
    assert truth["Most long trends have low variability"] == truth["Most trends with high variability are short"] == 1
    assert "Most long trends have high variability" not in truth


def test_each_column_is_a_series_and_a_dull_one_has_no_sentences():
    result = em.summarize(pd.DataFrame({"a": SERIES, "ramp": np.arange(len(SERIES)) / 2, "b": -SERIES}))
    assert result.table["series"].unique().tolist() == ["a", "b"]
    assert result.segments["series"].unique().tolist() == ["a", "ramp", "b"]
    assert "too few, or too alike" in str(result)
    assert len(result.plot().axes) == 3


def test_an_empty_result_keeps_its_columns():
    result = em.summarize([1, 1, 1])
    assert result.table.empty
    assert {"series", "text", "front", *MEASURES} <= set(result.table.columns)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["summaries"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "best"}, "search must be one of"),
        ({"profile": "x"}, "profile must"),
        ({"max_error": -1}, "max_error must"),
        ({"vocabulary": {"a": 1}}, "vocabulary must"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(em.InputError, match=message):
        em.summarize(SERIES, **options)


def test_no_trend_of_the_office_temperature_spans_its_gaps(data):
    segments = em.summarize(data / "sensors/ambient_temperature_system_failure.csv").segments
    hours = (segments["end_time"] - segments["start_time"]) / pd.Timedelta(hours=1)
    assert (hours <= segments["end"] - segments["start"] + 1).all()
    assert (segments["end"] - segments["start"]).sum() == 7267
