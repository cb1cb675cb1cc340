import json

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated
from evomine.patterns import mining
from evomine.patterns.grouping import forest
from evomine.patterns.search import views
from reference.planted import pattern_f1, planted_series

SERIES = simulated.recurring_shapes(seed=3, count=30)
LENGTHS = {"min_length": 70, "max_length": 140}
PULSE, WAVE = [0, 0, 0, 3, -1, 0, 0.5, 0, 0], [0, 0, -1.5, 1.5, -1.5, 1.5, 0, 0, 0]


def drawn(shape, length=100):
    return np.interp(np.linspace(0, len(shape) - 1, length), np.arange(len(shape)), shape)


def spans_of(result):
    return [part[["start", "end"]].to_numpy().tolist() for _, part in result.occurrences.groupby("pattern")]


@pytest.fixture(scope="module")
def found():
    return em.find_patterns(SERIES)


@pytest.fixture(scope="module")
def planted():
    noise = np.random.default_rng(0).normal(0, 0.05, (12, 100))
    return planted_series(np.array([drawn(PULSE), drawn(WAVE)] * 6) + noise, np.arange(12) % 2, seed=0)


def test_the_two_simulated_shapes_are_all_there_is(found):
    assert len(found.table) == 2
    assert found.table["share"].sum() > 0.75
    np.testing.assert_allclose(sorted(shape.max() for shape in found.representatives), [1.5, 3], atol=0.35)
    assert "more than they would by chance" in str(found)


def test_occurrences_are_apart_and_agree_with_the_table(found):
    spans = found.occurrences.sort_values("start")
    assert (spans["start"].to_numpy()[1:] >= spans["end"].to_numpy()[:-1]).all()
    assert found.occurrences.groupby("pattern").size().tolist() == found.table["count"].tolist()
    assert (spans["end"] - spans["start"]).sum() / len(SERIES) == pytest.approx(found.table["share"].sum())
    assert spans["similarity"].between(0.85, 1).all()
    assert json.loads(json.dumps(found.to_dict()))["patterns"][0]["representative"] == found.representatives[0].tolist()


@pytest.mark.parametrize("options", [LENGTHS, LENGTHS | {"count": 2}, {}])
def test_planted_shapes_are_recovered(planted, options):
    assert pattern_f1(planted[1], spans_of(em.find_patterns(planted[0], **options))) >= 0.9


def test_slow_drift_loses_no_occurrences(planted):
    series, truth = planted
    time = np.linspace(0, 1, len(series))
    drifting = series + 20 * time + 2 * np.sin(6 * time)
    assert pattern_f1(truth, spans_of(em.find_patterns(drifting, **LENGTHS))) >= 0.9


def test_a_long_series_is_explored_in_part_and_searched_in_full(monkeypatch):
    monkeypatch.setattr(views, "_EXPLORED", 1024)
    monkeypatch.setattr(views, "_TILE", 2048)
    monkeypatch.setattr(forest, "MOST_LEAVES", 30)
    result = em.find_patterns(simulated.recurring_shapes(count=120), **LENGTHS)
    assert len(result.table) == 2
    assert result.table["count"].sum() > 105


def test_lengths_and_count_are_kept():
    result = em.find_patterns(SERIES, min_length=90, max_length=105, count=1)
    assert len(result.table) == 1
    assert (result.occurrences["end"] - result.occurrences["start"]).between(90, 105).all()


def test_a_seed_repeats_and_a_like_series_compiles_nothing(found, compilations):
    assert em.find_patterns(SERIES).to_dict() == found.to_dict()
    em.find_patterns(simulated.recurring_shapes(count=20, length=170))
    assert not compilations


@pytest.mark.parametrize(("level", "scale"), [(1e6, 1), (0, 1e-20)])
def test_units_do_not_matter(found, level, scale):
    result = em.find_patterns(level + scale * SERIES)
    assert result.occurrences["start"].tolist() == found.occurrences["start"].tolist()
    np.testing.assert_allclose((result.representatives[0] - level) / scale, found.representatives[0], atol=0.05)


def test_the_user_says_whether_level_and_amplitude_matter(rng):
    loud = np.concatenate([drawn(PULSE) * size for size in rng.permutation([1, 1, 3] * 6)]) + rng.normal(0, 0.03, 1800)
    high = np.tile(drawn(PULSE), 18) + np.repeat([0, 4], 900) + rng.normal(0, 0.03, 1800)

    def kinds(series, normalize):
        return len(em.find_patterns(series, normalize=normalize, **LENGTHS).table)

    assert (kinds(loud, "offset"), kinds(loud, "z")) == (2, 1)
    assert (kinds(high, "offset"), kinds(high, "none")) == (1, 2)


@pytest.mark.parametrize("options", [{}, LENGTHS])
def test_shapes_that_differ_only_in_level_separate(rng, options):
    levels = rng.permutation([0, 5] * 8)
    parts = [level + np.pad(drawn(PULSE), rng.integers(20, 60, 2)) for level in levels]
    series = np.concatenate(parts)
    found = em.find_patterns(series + rng.normal(0, 0.05, len(series)), normalize="none", **options)
    assert found.table["count"].tolist() == [8, 8]
    np.testing.assert_allclose(sorted(np.median(shape) for shape in found.representatives), [0, 5], atol=0.3)


@pytest.mark.parametrize("seed", range(6))
def test_a_strong_shape_leaves_room_for_another(seed):
    assert len(em.find_patterns(simulated.recurring_shapes(seed)).table) == 2


def test_shapes_that_differ_in_one_channel_are_told_apart(rng):
    signs = rng.permutation([1, -1] * 8)
    channels = np.column_stack([np.tile(drawn(PULSE), 16), 1e6 * np.concatenate([s * drawn(WAVE) for s in signs])])
    result = em.find_patterns(channels * rng.normal(1, 0.03, channels.shape))
    assert [shape.shape[1] for shape in result.representatives] == [2, 2]
    middles = (result.occurrences["start"] + result.occurrences["end"]) // 200
    assert pd.Series(signs[middles]).groupby(result.occurrences["pattern"]).nunique().tolist() == [1, 1]
    assert len(result.plot().axes) == 2 * (1 + 2)


def test_positions_are_the_users_rows_and_skip_gaps():
    series = pd.Series(SERIES, pd.date_range("2024", periods=len(SERIES), freq="min"))
    series.iloc[1000:1040] = np.nan
    newest_first = series[::-1]
    result = em.find_patterns(newest_first)
    assert len(result.occurrences) > 24
    for row in [*result.occurrences.itertuples(), *result.discords.itertuples()]:
        part = newest_first.iloc[row.start : row.end]
        assert part.notna().all()
        assert (part.index.min(), part.index.max()) == (row.start_time, row.end_time)


@pytest.mark.parametrize("profile", ["default", "paper"])
@pytest.mark.parametrize("values", [[1.0], [1, 2, 3], np.ones(500)])
def test_short_or_constant_series_have_no_patterns(values, profile):
    result = em.find_patterns(values, profile=profile)
    assert "no patterns" in str(result)
    assert {"pattern", "count", "representative"} <= set(result.table.columns)
    assert {"pattern", "start", "end", "similarity"} <= set(result.occurrences.columns)
    assert result.to_dict()["patterns"] == result.to_dict()["occurrences"] == result.to_dict()["discords"] == []


def test_noise_has_no_patterns(rng):
    white, jumps = rng.normal(size=(2, 2000)), rng.standard_t(2, 2000).cumsum()
    smooth = np.convolve(white[0], np.hanning(30), "valid")
    for noise in (*white, *white.cumsum(axis=1), jumps, smooth):
        assert em.find_patterns(noise, **LENGTHS).table.empty
    for noise in (white[0, :600].cumsum(), rng.integers(0, 2, 600)):
        assert "no patterns" in str(em.find_patterns(noise))


@pytest.mark.parametrize("wave", [lambda turns: np.sin(2 * np.pi * turns), lambda turns: turns % 1 < 0.5])
def test_a_steady_oscillation_is_one_pattern_and_a_missed_beat_its_discord(wave, rng):
    series = wave(np.arange(1600) / 40) + rng.normal(0, 0.03, 1600)
    series[800:840] = series[830]
    result = em.find_patterns(series)
    assert result.table["length"].tolist() == [pytest.approx(40, abs=3)]
    assert result.discords["start"][0] < 820 < result.discords["end"][0]
    assert result.discords["similarity"][0] < result.occurrences["similarity"].median() - 0.1


def test_discords_need_patterns_that_cover_most_of_the_series():
    assert em.find_patterns(SERIES, min_length=70, max_length=72, count=1).discords.empty


def test_another_threshold_compares_no_episodes(found, monkeypatch):
    monkeypatch.setattr(forest, "all_pairs", None)
    monkeypatch.setattr(mining, "find_episodes", None)
    counts = found.thresholds.set_index("threshold")
    for threshold in (0.5, 0.975, 1):
        assert len(found.with_threshold(threshold).table) == counts["patterns"][threshold]
    assert counts["clusters"].is_monotonic_increasing
    assert (counts["clusters"] >= counts["multi_member"]).all()
    assert found.with_threshold(0.5).table["count"].tolist() == [found.history["segments"].iloc[-1]]
    assert found.with_threshold(found.threshold).occurrences.equals(found.occurrences)


def test_the_figures_show_the_result(found):
    overview, thresholds = found.figures().values()
    assert [panel.get_title() for panel in overview.axes[1:]] == [
        f"pattern {row.pattern} (×{row.count})" for row in found.table.itertuples()
    ]
    assert thresholds.axes[0].lines[0].get_ydata().tolist() == found.thresholds["clusters"].tolist()
    assert len(found.plot_votes().axes[1].lines) == len(found.history)


TIMED = pd.DataFrame({"time": pd.date_range("2024", periods=len(SERIES), freq="h"), "a": SERIES, "b": -SERIES})


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        (TIMED, {}, "2 series: 'a', 'b'; choose one with --column"),
        (TIMED.melt("time", var_name="site"), {"columns": "value", "id": "site"}, "2 series"),
        (SERIES, {"min_length": 50, "max_length": 20}, "greater than max_length"),
        (SERIES, {"threshold": 2}, "threshold must"),
        (SERIES, {"normalize": "both"}, "normalize must"),
        (SERIES, {"smoothing": 0}, "smoothing must"),
        (np.tile(SERIES, 40), {"min_length": 4, "profile": "paper"}, "15,000 segments, which is the limit"),
    ],
)
def test_bad_input_is_named(series, options, message):
    with pytest.raises(em.InputError, match=message):
        em.find_patterns(series, **options)


def test_ecg_patterns_are_whole_beats_with_narrow_and_wide_ones_apart(data):
    result = em.find_patterns(data / "ecg/mitbih_208_mlii.csv")
    assert result.table["length"][:2].between(160, 240).all()
    beats = result.representatives[:2]
    assert all(0.25 < beat.argmax() / len(beat) < 0.55 for beat in beats)
    narrow, wide = ((beat > (beat.max() + np.median(beat)) / 2).sum() for beat in beats)
    assert 2 * narrow < wide


def test_one_wild_value_hides_no_patterns_and_a_huge_length_finds_none(found):
    spiked = np.where(np.arange(len(SERIES)) == 500, -1e7, SERIES)
    assert len(em.find_patterns(spiked).occurrences) > 0.8 * len(found.occurrences)
    assert em.find_patterns(SERIES, min_length=10**9).table.empty
