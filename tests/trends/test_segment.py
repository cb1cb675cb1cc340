from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import evomine as em
from reference import sequences as slow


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
        assert (trend.start_time, trend.end_time) == (part.index[0], part.index[-1])
    assert trends["duration"].sum() == np.ptp(seconds) + np.median(np.diff(seconds))


@pytest.mark.parametrize(("level", "scale"), [(1e9, 1), (0, 1e-30), (0, 1e30), (32, 1.8)])
def test_units_do_not_change_the_trends(rng, level, scale):
    values = rng.normal(size=2000).cumsum()
    assert em.segment(level + scale * values)["start"].tolist() == em.segment(values)["start"].tolist()


@pytest.mark.parametrize("values", [[5.0], [1, 2], [1, 9, 2], [3] * 50_000, np.arange(50_000) * 0.1])
def test_a_short_constant_or_straight_series_is_one_trend(values):
    trends = em.segment(values)
    assert trends[["start", "end"]].to_numpy().tolist() == [[0, len(values)]]
    assert trends.notna().all(axis=None)


def test_no_trend_spans_a_gap():
    values = np.arange(100.0)
    values[[10, *range(40, 50)]] = np.nan
    with pytest.warns(em.Notice, match=r"1 gap\(s\).*1 short break"):
        assert em.segment(values)[["start", "end"]].to_numpy().tolist() == [[0, 40], [50, 100]]


def test_one_wild_value_leaves_the_other_trends_alone(rng):
    values = np.sin(np.arange(1200) / 6) + rng.normal(0, 0.03, 1200)
    assert len(em.segment(np.where(np.arange(1200) == 500, 1e7, values))) == pytest.approx(
        len(em.segment(values)), rel=0.05
    )
