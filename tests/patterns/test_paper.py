import numpy as np
import pytest

import evomine as em
from evomine.base.blocks import host_engine
from evomine.data import simulated
from evomine.patterns.grouping.mismatch import similarity_of
from evomine.patterns.paper.grouping import unstretched_mismatch
from reference import dtw as slow


def test_the_two_simulated_shapes_lead():
    series = simulated.recurring_shapes(seed=3)
    series[2000:2050] = np.nan
    found = em.find_patterns(series, profile="paper", count=2)
    assert found.table["share"].sum() > 0.5
    np.testing.assert_allclose(sorted(shape.max() for shape in found.representatives), [1.5, 3], atol=0.35)
    assert np.ptp(found.history["segments"][-5:]) <= 10
    assert found.threshold == 0.75
    assert "not tested against chance" in str(found)
    assert not found.table["beats_chance"].any()
    assert not any(np.isnan(series[row.start : row.end]).any() for row in found.occurrences.itertuples())
    assert len(found.plot_votes().axes[1].lines) == len(found.history)


def test_dtwsim_follows_its_definition(rng):
    x, y = np.sin(np.linspace(0, 6, 40)), 1.2 * np.sin(np.linspace(0, 6, 34))
    segments = [part[:, None] - part.mean() for part in (x, y, 100 * rng.normal(size=9))]
    expected = 1 - slow.dtw(x - x.mean(), y - y.mean()) / 40**0.5 / (8**0.5 * x.std())
    similarities = similarity_of(unstretched_mismatch(segments, segments, host_engine()))
    assert similarities[0] == pytest.approx([1, expected, 0], abs=1e-5)
