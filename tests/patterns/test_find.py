import json

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated
from evomine.data.collection import as_collection
from evomine.patterns.clusters import complete_linkage
from evomine.patterns.cutting import _dtw_votes, has_settled
from evomine.patterns.period import main_period
from evomine.patterns.similarity import dtwsim
from reference import dtw as slow

SERIES = simulated.recurring_shapes(seed=3)


@pytest.fixture(scope="module")
def found():
    return em.find_patterns(SERIES)


def test_the_two_simulated_shapes_lead(found):
    assert found.table["share"][:2].sum() > 0.5
    peaks = sorted(shape.max() for shape in found.representatives[:2])
    np.testing.assert_allclose(peaks, [1.5, 3], atol=0.35)
    assert has_settled(found.history["segments"].tolist())


def test_occurrences_are_apart_and_agree_with_the_table(found):
    spans = found.occurrences.sort_values("start")
    assert (spans["start"].to_numpy()[1:] >= spans["end"].to_numpy()[:-1]).all()
    assert found.occurrences.groupby("pattern").size().tolist() == found.table["count"].tolist()
    assert spans["similarity"].between(0.7, 1).all()
    assert json.loads(json.dumps(found.to_dict()))["patterns"][0]["representative"] == found.representatives[0].tolist()
    assert len(found.plot().axes) == 1 + min(6, len(found.table))


def test_lengths_and_count_are_kept():
    result = em.find_patterns(SERIES, min_length=80, max_length=110, count=1)
    assert len(result.table) == 1
    assert (result.occurrences["end"] - result.occurrences["start"]).between(80, 110).all()


@pytest.mark.parametrize(("level", "scale"), [(1e6, 1), (0, 1e-20)])
def test_units_do_not_matter(found, level, scale):
    result = em.find_patterns(level + scale * SERIES)
    assert result.occurrences["start"].tolist() == found.occurrences["start"].tolist()
    np.testing.assert_allclose((result.representatives[0] - level) / scale, found.representatives[0], atol=0.05)


def test_positions_are_the_users_rows_and_skip_gaps():
    series = pd.Series(SERIES, pd.date_range("2024", periods=len(SERIES), freq="min"))
    series.iloc[1000:1040] = np.nan
    newest_first = series[::-1]
    occurrences = em.find_patterns(newest_first).occurrences
    assert len(occurrences) > 30
    for row in occurrences.itertuples():
        part = newest_first.iloc[row.start : row.end]
        assert part.notna().all()
        assert (part.index.min(), part.index.max()) == (row.start_time, row.end_time)


@pytest.mark.parametrize("values", [[1.0], [1, 2, 3], np.ones(500), np.random.default_rng(0).normal(size=3000)])
def test_short_constant_or_white_series_have_no_patterns(values):
    result = em.find_patterns(values)
    assert "no patterns" in str(result)
    assert {"pattern", "count", "representative"} <= set(result.table.columns)
    assert {"pattern", "start", "end", "similarity"} <= set(result.occurrences.columns)
    assert result.to_dict()["patterns"] == result.to_dict()["occurrences"] == []


def test_the_dtw_expert_votes_for_both_ends_of_a_match():
    template, hidden = [0, 3, -3, 0.5], [9, 9, 0, 3, 3, -3, 0.5, 9]
    votes = _dtw_votes(as_collection([template, hidden, [9.0] * 6], "segments"), np.array([0]), 0.9)
    assert np.flatnonzero(votes).tolist() == [4 + 2, 4 + 7]


def test_the_stop_rule_is_five_segments_for_four_iterations():
    assert has_settled([50, 100, 105, 95, 100, 101])
    assert not has_settled([100, 105, 95, 100])
    assert not has_settled([100, 102, 104, 105, 106])


def test_dtwsim_follows_its_definition(rng):
    x, y = np.sin(np.linspace(0, 6, 30)), 5 + 1.2 * np.sin(np.linspace(0, 6, 22))
    both = as_collection([x, y, 100 * rng.normal(size=9)], "X")
    expected = 1 - slow.dtw(x - x.mean(), y - y.mean()) / 22**0.5 / (8**0.5 * x.std())
    np.testing.assert_allclose(dtwsim(both, both)[0], [1, expected, 0], atol=1e-5)


def test_every_two_members_of_a_cluster_are_similar():
    chain = 1 - np.abs(np.subtract.outer(*[[0, 0.08, 0.17, 0.5, 0.55]] * 2))
    assert sorted(map(sorted, complete_linkage(chain, 0.9))) == [[0, 1], [2], [3, 4]]


@pytest.mark.parametrize("period", [9, 50, 700])
def test_the_period_is_found_under_noise_and_drift(rng, period):
    time = np.arange(12 * period + 200)
    values = np.sin(2 * np.pi * time / period) + rng.normal(0, 0.2, len(time)) + time / period
    assert main_period(values) == pytest.approx(period, rel=0.1)


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        (pd.DataFrame({"a": SERIES, "b": -SERIES}), {}, "2 series: 'a', 'b'; choose one with --column"),
        (SERIES, {"min_length": 50, "max_length": 20}, "greater than max_length"),
        (SERIES, {"threshold": 2}, "threshold must"),
        (np.tile(SERIES, 20), {"min_length": 4}, "15,000 segments, which is the limit"),
    ],
)
def test_bad_input_is_named(series, options, message):
    with pytest.raises(em.InputError, match=message):
        em.find_patterns(series, **options)


def test_the_leading_ecg_patterns_each_hold_a_heartbeat(data):
    result = em.find_patterns(data / "ecg/mitbih_208_mlii.csv", count=3)
    assert result.table["length"].between(150, 280).all()
    assert all(np.ptp(shape) > 1 for shape in result.representatives)


def test_one_wild_value_hides_no_patterns_and_a_huge_length_finds_none(found):
    spiked = np.where(np.arange(len(SERIES)) == 500, -1e7, SERIES)
    assert len(em.find_patterns(spiked).occurrences) > 0.8 * len(found.occurrences)
    assert em.find_patterns(SERIES, min_length=10**9).table.empty
