import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import evomine as em


def labels_in_sight(axis):
    low, high = axis.get_view_interval()
    ticks = [*axis.get_major_ticks(), *axis.get_minor_ticks()]
    return [tick.label1 for tick in ticks if tick.label1.get_text() and low <= tick.get_loc() <= high]


@pytest.mark.parametrize(("step", "swing"), [("D", 0.3), ("D", 2.5), ("MS", 1)])
def test_dates_stand_apart_and_numbers_are_plain(step, swing, rng):
    values = 60 * np.exp(swing * np.sin(np.arange(300) / 5) + rng.normal(0, 0.05, 300))
    series = pd.Series(values, pd.date_range("1990", periods=300, freq=step), name="a long name " * 6)
    forecast = em.CaseBase(series, transform="log").forecast(12)
    figure = forecast.plot()
    figure.draw_without_rendering()
    (panel,) = figure.axes
    boxes = [label.get_window_extent() for label in labels_in_sight(panel.xaxis)]
    assert len(boxes) >= 3
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
    numbers = [label.get_text() for label in labels_in_sight(panel.yaxis)]
    assert len(numbers) >= 3
    assert all(re.fullmatch(r"[\d,.]+", number) for number in numbers)
    assert (panel.get_yscale() == "log") == (swing > 2)
    assert not panel._left_title.get_window_extent().overlaps(panel.get_legend().get_window_extent())
    assert panel.lines[-1].get_ydata()[1:].tolist() == forecast.table["value"].tolist()


def test_a_backtest_shows_its_errors_and_coverage(rng):
    result = em.backtest(rng.normal(size=80), horizon=3, origins=5)
    errors, coverage = result.plot().axes
    assert errors.lines[0].get_ydata().tolist() == result.table["error"].tolist()
    assert coverage.lines[-1].get_ydata().tolist() == result.table["coverage"].tolist()
