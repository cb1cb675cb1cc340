from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import evomine as em
from reference import sequences as slow
from reference import trends as twins

METHODS = ["bottom_up", "top_down", "sliding_window", "sklansky_gonzalez"]


@pytest.mark.parametrize("max_error", [0.5, 10, 300])
def test_bottom_up_matches_one_merge_at_a_time(rng, max_error):
    values, times = rng.normal(size=1501).cumsum(), np.arange(1501.0)
    trends = em.segment(values, max_error=max_error)
    edges = [*trends["start"], len(values)]
    assert trends["end"].tolist() == edges[1:]
    assert all(slow.residual(times[a:b], values[a:b]) <= max_error for a, b in pairwise(edges))
    assert all(slow.residual(times[a:b], values[a:b]) > max_error for a, b in zip(edges, edges[2:], strict=False))
    assert len(trends) == pytest.approx(len(slow.bottom_up(values, max_error)), rel=0.05)


def test_attributes_equal_a_recount_in_real_time(rng):
    seconds = np.cumsum(rng.integers(50, 70, 300))
    series = pd.Series(rng.normal(size=300).cumsum(), pd.to_datetime(seconds, unit="s"))
    trends = em.segment(series)
    for trend in trends.itertuples():
        part = series.iloc[trend.start : trend.end]
        assert trend.slope == pytest.approx(np.polyfit(seconds[trend.start : trend.end], part, 1)[0])
        assert trend.variability == pytest.approx(part.quantile(0.75) - part.quantile(0.25))
        assert trend.level == pytest.approx(part.mean())
        assert (trend.start_time, trend.end_time) == (part.index[0], part.index[-1])
    assert trends["duration"].sum() == np.ptp(seconds) + np.median(np.diff(seconds))


@pytest.mark.parametrize("method", METHODS)
def test_units_do_not_change_the_trends(rng, method):
    values = rng.normal(size=2000).cumsum()
    expected = em.segment(values, method=method)["start"].tolist()
    for level, scale in [(1e9, 1), (0, 1e-30), (0, 1e200), (32, 1.8)]:
        assert em.segment(level + scale * values, method=method)["start"].tolist() == expected


@pytest.mark.parametrize("values", [[5.0], [1, 2], [1, 9, 2], [3] * 40_000, np.arange(40_000) * 0.1])
@pytest.mark.parametrize("method", METHODS)
def test_a_short_constant_or_straight_series_is_one_trend(values, method):
    trends = em.segment(values, method=method)
    assert trends[["start", "end"]].to_numpy().tolist() == [[0, len(values)]]
    assert trends.notna().all(axis=None)


@pytest.mark.parametrize("method", METHODS)
def test_no_trend_spans_a_gap(method):
    values = np.arange(100.0)
    values[[10, *range(40, 50)]] = np.nan
    assert em.segment(values, method=method)[["start", "end"]].to_numpy().tolist() == [[0, 40], [50, 100]]


def test_one_wild_value_leaves_the_other_trends_alone(rng):
    values = np.sin(np.arange(1200) / 6) + rng.normal(0, 0.03, 1200)
    assert len(em.segment(np.where(np.arange(1200) == 500, 1e7, values))) == pytest.approx(
        len(em.segment(values)), rel=0.05
    )


@pytest.mark.parametrize("method", METHODS[1:])
def test_each_method_equals_its_twin_on_uneven_times(rng, method):
    times, values = np.cumsum(rng.uniform(0.7, 1.3, 200)), rng.normal(size=200).cumsum()
    trends = em.segment(pd.DataFrame({"time": times, "x": values}), method=method, max_error=6)
    assert trends["start"].tolist() == getattr(twins, method)(times, values, 6)
    assert all(slow.residual(times[t.start : t.end], values[t.start : t.end]) <= 6 for t in trends.itertuples())


def test_top_down_ends_within_tolerance_on_a_long_oscillation():
    times = np.arange(6000.0)
    trends = em.segment(values := np.sin(times / 5), method="top_down", max_error=0.5)
    assert all(slow.residual(times[t.start : t.end], values[t.start : t.end]) <= 0.5 for t in trends.itertuples())
    assert len(trends) < 1000


@pytest.mark.parametrize(("measure", "recount"), [("range", np.ptp), ("variance", np.var), ("std", np.std)])
def test_each_variability_equals_a_recount(rng, measure, recount):
    trends = em.segment(values := rng.normal(size=300).cumsum(), variability=measure)
    np.testing.assert_allclose(trends["variability"], [recount(values[t.start : t.end]) for t in trends.itertuples()])


def test_a_variance_that_cannot_be_held_is_refused(rng):
    with pytest.raises(em.InputError, match="use std"):
        em.segment(rng.normal(size=50) * 1e200, variability="variance")
