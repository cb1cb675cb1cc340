import numpy as np
import pytest

from evomine.patterns.chance import Chance, surrogate
from evomine.patterns.clusters import Tree
from evomine.patterns.grid import Grid
from evomine.patterns.period import main_period
from evomine.patterns.scale import Lengths
from evomine.patterns.similarity import AMPLITUDE, rigid_mismatch_squared, warped_mismatch
from evomine.patterns.windows import Windows
from reference import dtw as slow


def tree_of(points, method="average", linked=None):
    gaps = np.abs(np.subtract.outer(points, points))
    linked = np.arange(len(points)) if linked is None else np.array(linked)
    return Tree.grown(lambda rows, columns: gaps[np.ix_(rows, columns)], len(points), linked, method)


def test_mismatches_follow_their_definitions(rng):
    xs, ys = (rng.normal(size=(count, 32, 1)).cumsum(axis=1) for count in (1100, 18))
    xs, ys = (part - part.mean(axis=1, keepdims=True) for part in (xs, ys))
    warped, rigid = warped_mismatch(xs, ys, 3), rigid_mismatch_squared(xs, ys)
    for row, column in [(0, 0), (1023, 15), (1024, 16), (1099, 17)]:
        x, y = xs[row, :, 0], ys[column, :, 0]
        sizes = np.linalg.norm(x) * np.linalg.norm(y)
        assert warped[row, column] == pytest.approx(slow.dtw(x, y, radius=3) / sizes**0.5, rel=1e-4)
        assert rigid[row, column] == pytest.approx(((x - y) ** 2).sum() / sizes)


def test_windows_are_the_stretches_that_they_name_and_span_no_gap(rng):
    values = rng.normal(size=(400, 1))
    windows = Windows(Grid(values, np.arange(400.0), np.array([0, 150, 400]), 1), Lengths(32, 64), "offset", 0)
    ids = np.flatnonzero(windows.usable & np.isin(windows.stop - windows.first, [32, 64]))
    assert len(ids) > 100
    for (first, stop), shape in zip(windows.spans(ids), windows.shapes(ids), strict=True):
        assert stop <= 150 or first >= 150
        np.testing.assert_allclose(
            shape[:, 0], values[first:stop].reshape(32, -1).mean(1) - values[first:stop].mean(), atol=1e-5
        )


def test_a_surrogate_keeps_memory_and_loud_spells(rng):
    shocks = rng.normal(size=4000) * np.repeat([1, 5], 2000)
    red = np.convolve(shocks, 0.8 ** np.arange(60))[:4000, None]
    noise = surrogate(Grid.unbroken(red), np.ones(4000, bool), Lengths(40, 40), 99, rng).values[:, 0]
    assert np.corrcoef(noise[1:], noise[:-1])[0, 1] == pytest.approx(0.8, abs=0.05)
    assert noise[2100:].std() / noise[:1900].std() == pytest.approx(5, rel=0.2)


def test_chance_recovers_a_power_law_and_is_surprised_only_beyond_it(rng):
    def best(count):
        return np.sort(rng.random((200, count)) ** (1 / 6), axis=1)[:, :40]

    chance = Chance.fitted(best(1000), 1000)
    assert np.exp(chance.log_matches(np.full((200, 1), 0.01 ** (1 / 6)), 1000)).mean() == pytest.approx(10, rel=0.15)
    assert np.quantile(chance.judge(best(100), 100, 2).surprise, 0.95) < 3
    assert chance.judge(0.5 * best(100), 100, 2).surprise.min() > 10


def test_complete_linkage_makes_every_two_members_similar():
    tree = tree_of(AMPLITUDE * np.array([0, 0.08, 0.17, 0.5, 0.55]), "complete")
    assert sorted(map(sorted, tree.clusters(0.9))) == [[0, 1], [2], [3, 4]]


def test_unlinked_episodes_follow_a_near_one_or_stay_alone():
    tree = tree_of(np.array([0, 0.1, 1, 1.1, 0.05, 1.2, 2.5]), linked=range(4))
    assert sorted(map(sorted, tree.clusters(0.9))) == [[0, 1, 4], [2, 3, 5], [6]]


@pytest.mark.parametrize(("centres", "count", "expected"), [([0], None, 1), ([0, 0.6, 1.5], None, 3), ([0, 0.1], 2, 2)])
def test_the_estimated_threshold_splits_only_what_is_apart_or_asked_for(rng, centres, count, expected):
    tree = tree_of(np.repeat(centres, 8) + rng.normal(0, 0.01, 8 * len(centres)))
    assert [len(members) for members in tree.clusters(tree.best_threshold(3, count))] == [8] * expected


@pytest.mark.parametrize(("period", "noise"), [(9, 0.2), (24, 0.7), (50, 0.2), (700, 0.2)])
def test_the_period_is_found_under_noise_and_drift(rng, period, noise):
    time = np.arange(12 * period + 600)
    values = np.sin(2 * np.pi * time / period) + rng.normal(0, noise, len(time)) + time / period
    assert main_period(values[:, None]).lag == pytest.approx(period, rel=0.1)


def test_a_recording_played_in_a_loop_keeps_its_own_period(rng):
    beats = np.concatenate([np.sin(np.linspace(0, 2 * np.pi, size)) for size in rng.integers(34, 47, 100)])
    assert main_period(np.tile(beats, 6)[:, None]).lag == pytest.approx(40, rel=0.1)
