import numpy as np
import pytest

import evomine as em
from evomine.data import simulated
from evomine.data.blocks.collection import as_collection
from evomine.patterns.comparison import Stretches, unstretched_mismatch
from evomine.patterns.cutting import _dtw_votes, has_settled
from evomine.patterns.grid import Grid
from evomine.patterns.similarity import similarity_of
from reference import dtw as slow


def test_the_two_simulated_shapes_lead():
    found = em.find_patterns(simulated.recurring_shapes(seed=3), profile="paper", count=2)
    assert found.table["share"].sum() > 0.5
    np.testing.assert_allclose(sorted(shape.max() for shape in found.representatives), [1.5, 3], atol=0.35)
    assert has_settled(found.history["segments"].tolist())
    assert found.threshold == 0.75
    assert "not tested against chance" in str(found)
    assert len(found.plot_votes().axes[1].lines) == len(found.history)


def test_the_dtw_expert_votes_for_both_ends_of_a_match():
    template, hidden = [0, 3, -3, 0.5], [9, 9, 0, 3, 3, -3, 0.5, 9]
    votes = _dtw_votes(as_collection([template, hidden, [9.0] * 6], "segments"), np.array([0]), 0.9)
    assert np.flatnonzero(votes).tolist() == [4 + 2, 4 + 7]


def test_the_stop_rule_is_five_segments_for_four_iterations():
    assert has_settled([50, 100, 105, 95, 100, 101])
    assert not has_settled([100, 105, 95, 100])
    assert not has_settled([100, 102, 104, 105, 106])


def test_dtwsim_follows_its_definition(rng):
    x, y = np.sin(np.linspace(0, 6, 40)), 5 + 1.2 * np.sin(np.linspace(0, 6, 34))
    grid = Grid.unbroken(np.concatenate([x, y, 100 * rng.normal(size=9)])[:, None])
    segments = Stretches(grid, np.array([[0, 40], [40, 74], [74, 83]]))
    expected = 1 - slow.dtw(x - x.mean(), y - y.mean()) / 40**0.5 / (8**0.5 * x.std())
    similarities = similarity_of(unstretched_mismatch(segments, segments, "offset", 40))
    assert similarities[0] == pytest.approx([1, expected, 0], abs=1e-5)
