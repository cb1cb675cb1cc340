import numpy as np
import pandas as pd
import pytest

import evomine as em
from reference import dtw as slow

QUERY = 3 * np.sin(np.linspace(0, 6, 12))


@pytest.mark.parametrize("length", [5, 300, 5000])
def test_matches_equal_the_twin(rng, length):
    series = rng.normal(size=length) * 2
    np.testing.assert_allclose(em.dtw_search(QUERY, series, k=8), slow.best_stretches(QUERY, series, 8), rtol=1e-4)


def test_stretched_copies_are_found_across_the_joins_of_pieces_and_beside_a_wild_value(rng):
    series, starts = 9 + rng.random(20_000), [0, 1940, 2030, 3970, 19_964]
    for start in starts:
        series[start : start + 36] = QUERY.repeat(3)
    series[3000] = 1e12
    found = em.dtw_search(QUERY, pd.Series(series, pd.date_range("2024", periods=20_000, freq="s")), k=5)
    assert sorted(found["start"]) == pytest.approx(starts, abs=2)
    assert not found["distance"].any()
    assert ((found["end_time"] - found["start_time"]).dt.seconds == found["end"] - found["start"] - 1).all()


@pytest.mark.parametrize("normalize", ["offset", "z"])
def test_normalised_windows_equal_the_twin(rng, normalize):
    def normalised(x):
        return (x - x.mean(axis=0)) / (x.std(axis=0) if normalize == "z" else 1)

    query, series = rng.normal(size=(10, 2)), 1e6 + rng.normal(size=(150, 2)).cumsum(axis=0)
    distances = [slow.dtw(normalised(query), normalised(series[start : start + 10]), 2) for start in range(141)]
    expected = []
    for start in np.argsort(distances):
        if all(abs(start - other) >= 10 for other, _, _ in expected):
            expected.append((start, start + 10, distances[start]))
    np.testing.assert_allclose(em.dtw_search(query, series, k=99, normalize=normalize, radius=2), expected, rtol=1e-4)


def test_the_best_match_equals_tslearns(rng):
    metrics = pytest.importorskip("tslearn.metrics")
    series = rng.normal(size=3000).cumsum() % 5 - 2
    path, distance = metrics.dtw_subsequence_path(QUERY, series)
    np.testing.assert_allclose(em.dtw_search(QUERY, series), [[path[0][1], path[-1][1] + 1, distance]], rtol=1e-4)


def test_bad_input_is_named():
    with pytest.raises(em.InputError, match="the series has NaN at position 2"):
        em.dtw_search([1], [1, 2, np.nan])
    with pytest.raises(em.InputError, match="no window"):
        em.dtw_search([1, 2, 3], [1, 2], normalize="z")


def test_normalising_finds_heartbeats_all_along_a_drifting_baseline(data):
    ecg = em.read_series(data / "ecg/mitbih_208_mlii.csv")["mv"].to_numpy()
    beat = ecg[2234:2414]
    found = em.dtw_search(beat, ecg, k=40, normalize="z", radius=18)
    assert found.iloc[0].tolist() == [2234, 2414, 0]
    assert all(abs(ecg[start:end].argmax() - beat.argmax()) <= 18 for start, end in found[["start", "end"]].to_numpy())
    assert np.ptp([np.median(ecg[start:end]) for start, end in found[["start", "end"]].to_numpy()]) > 0.7


@pytest.mark.parametrize("wild", [30, 900])
def test_a_level_far_from_the_query_hides_no_match_and_is_still_matched_last(rng, wild):
    series = rng.normal(size=1500)
    series[:wild] += 1e9
    assert em.dtw_search(series[1010:1030], series).iloc[0].tolist() == [1010, 1030, 0]
    np.testing.assert_allclose(
        em.dtw_search([0, 1], [5e9, 0, 1, 2e9], k=9),
        [[1, 3, 0], [3, 4, 8**0.5 * 1e9], [0, 1, 50**0.5 * 1e9]],
        rtol=1e-5,
    )
