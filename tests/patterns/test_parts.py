"""The stages of the default profile, each beside a slow twin or a known answer."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import norm

from evomine.base.blocks import host_engine, rows_of
from evomine.patterns.grouping.forest import Forest
from evomine.patterns.grouping.mismatch import AMPLITUDE, all_pairs, unwarped
from evomine.patterns.grouping.representatives import representatives_of
from evomine.patterns.prepare.grid import Cells
from evomine.patterns.prepare.shapes import CORE, Signal
from evomine.patterns.prepare.traits import usual_roughness
from evomine.patterns.search.dither import dither
from evomine.patterns.search.families import Profile, log_odds
from evomine.patterns.search.placing import winners
from evomine.patterns.search.pyramid import STEPS, Ladder, Pyramid, Scales, is_peak
from evomine.patterns.search.surrogates import surrogate
from evomine.statistics.groups import medians
from reference.cycles import NOISES, red


def cells_of(values, gap=slice(0)):
    known = np.ones((1, len(values)), bool)
    known[0, gap] = False
    return Cells(np.asarray(values, np.float32)[None, None], known, np.array([[len(values)]]))


def pyramid_of(cells):
    scales = Scales(np.array([[2.0]]), np.ones((1, 5), bool), usual_roughness(cells))
    return Pyramid.of(cells, scales, Ladder(cells.known.shape[1] // 2, 5))


def shapes_of(*parts, normalize="none"):
    """Each part has 100 samples, and lies between stretches of zeros."""
    cells = cells_of(np.concatenate([np.pad(part, 50) for part in parts]))
    places = np.arange(len(parts))
    signal = Signal(cells, usual_roughness(cells), normalize)
    return signal.shapes(0 * places, 200.0 * places + 50, np.full(len(parts), 100.0))


def bump(middle=50, width=10):
    return np.exp(-(((np.arange(100) - middle) / width) ** 2))


def forest_of(*recordings, leaves=99):
    """Of points on a line. Only the first `leaves` of each recording are linked."""
    points = np.concatenate(recordings)
    row = np.arange(len(recordings)).repeat([len(own) for own in recordings])
    is_leaf = np.concatenate([np.arange(len(own)) < leaves for own in recordings])

    def compare(chosen, _):
        return np.abs(points[chosen][:, :, None] - points[chosen][:, None])

    return Forest.grown(row, is_leaf, len(recordings), compare, "average")


def partition(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))


def test_a_pyramids_steps_are_the_slopes_of_each_width_and_no_window_spans_a_gap(rng):
    values = rng.normal(size=400)
    pyramid = pyramid_of(cells_of(values, slice(200, 204)))
    for rung, width in [(0, 2), (4, 4)]:
        own = pyramid.part(rung, rung + 1)
        for step in (1, 17, 90):
            middle = step * width + width // 2
            slope = values[middle : middle + width].mean() - values[middle - width : middle].mean()
            assert own.steps[0, 0, step] == pytest.approx(np.arcsinh(slope), abs=1e-5)
        first = np.flatnonzero(own.is_usable[0]) * width
        assert len(first) > 60
        assert ((first + (STEPS - 0.5) * width <= 200) | (first + width / 2 >= 204)).all()


def test_one_product_gives_the_gaussian_log_odds_of_every_window(rng):
    pyramid = pyramid_of(cells_of(rng.normal(size=200)))
    mean, usual = (rng.normal(size=(1, 1, 3, size)).astype(np.float32) for size in (STEPS, 1))
    variance, usual_variance = (rng.uniform(0.5, 2, part.shape).astype(np.float32) for part in (mean, usual))
    found = log_odds(pyramid, Profile(mean, variance, usual, usual_variance))[0, 0]
    for place in np.flatnonzero(pyramid.is_usable[0])[::7]:
        window = pyramid.steps[0, :, place : place + STEPS]
        odds = norm.logpdf(window, mean, variance**0.5) - norm.logpdf(window, usual, usual_variance**0.5)
        assert found[place] == pytest.approx(odds.sum(), abs=1e-3)
    assert (found[~pyramid.is_usable[0]] < -1e8).all()


@pytest.mark.parametrize("reach", [1, 5, 12])
def test_a_peak_is_the_first_highest_score_within_reach(rng, reach):
    scores = rng.integers(0, 9, 200).astype(np.float32)
    padded = np.pad(scores, reach, constant_values=-1)
    expected = [padded[place : place + 2 * reach + 1].argmax() == reach for place in range(200)]
    assert is_peak(scores, reach).tolist() == expected


def test_winners_are_those_of_a_greedy_loop(rng):
    row = rng.integers(0, 3, 300)
    start = rng.uniform(-20, 900, 300)
    length = rng.uniform(5, 80, 300)
    rank = rng.permutation(300)

    def are_rivals(one, other):
        shared = min(start[one] + length[one], start[other] + length[other]) - max(start[one], start[other])
        return row[one] == row[other] and shared > min(length[one], length[other]) / 4

    kept = []
    for match in rank.argsort():
        if not any(are_rivals(match, other) for other in kept):
            kept.append(match)
    assert winners(row, start, length, rank).tolist() == sorted(kept, key=lambda match: (row[match], start[match]))


def surrogate_of(values, rng):
    draws = rng.uniform(-1, 1, (1, len(values))).astype(np.float32)
    return surrogate(cells_of(values), np.array([[80.0]]), draws).values[0, 0]


def test_a_surrogate_keeps_memory_and_loud_spells_but_no_shapes(rng):
    values = red(rng, 4000, 0.8) * np.repeat([1, 5], 2000)
    noise = surrogate_of(values, rng)
    assert np.corrcoef(noise[1:], noise[:-1])[0, 1] == pytest.approx(0.8, abs=0.05)
    assert noise[2100:].std() / noise[:1900].std() == pytest.approx(5, rel=0.2)
    assert abs(np.corrcoef(noise, values)[0, 1]) < 0.15


@pytest.mark.parametrize("kind", ["stuck", "quantised", "clipped", "smoothed", "interpolated", "sparse"])
def test_a_surrogate_has_the_smoothness_values_and_ties_of_what_is_searched(rng, kind):
    values = NOISES[kind](rng, 3000)
    values /= values.std()
    values += dither(cells_of(values))[0, 0]
    noise = surrogate_of(values, rng)
    assert (np.diff(noise) == 0).mean() == pytest.approx((np.diff(values) == 0).mean(), abs=0.05)
    assert np.abs(np.diff(noise)).mean() == pytest.approx(np.abs(np.diff(values)).mean(), rel=0.25)
    shares = [0, 0.1, 0.5, 0.9, 1]
    np.testing.assert_allclose(np.quantile(noise, shares), np.quantile(values, shares), atol=0.25)


def test_only_ties_are_dithered_and_by_their_usual_step(rng):
    walk = rng.normal(size=2000).cumsum()
    assert not dither(cells_of(walk)).any()
    walk[500:1500] = walk[500]
    noise = dither(cells_of(walk))[0, 0]
    assert np.flatnonzero(noise).tolist() == list(range(501, 1500))
    assert noise[501:1500].std() == pytest.approx(0.5, abs=0.1)


def test_the_screening_follows_its_definition(rng):
    xs = rng.normal(size=(3, 32))
    ys = rng.normal(size=(4, 32))
    expected = [[((x - y) ** 2).sum() / np.linalg.norm(x) / np.linalg.norm(y) for y in ys] for x in xs]
    np.testing.assert_allclose(unwarped(xs, ys), expected, rtol=1e-5)


@pytest.mark.parametrize(("normalize", "is_alike"), [("offset", False), ("z", True)])
def test_a_mismatch_forgives_warping_and_perhaps_size(normalize, is_alike):
    shapes = rows_of(shapes_of(bump(), bump(57), 3 * bump(), -bump()), None)
    same, moved, louder, inverted = all_pairs(shapes, shapes, normalize, host_engine()).shape[0, 0]
    assert same == 0
    assert moved < 0.15
    assert louder == (pytest.approx(0, abs=1e-3) if is_alike else pytest.approx(2 / 3**0.5, rel=0.2))
    assert inverted > 1


def test_a_representative_is_as_sharp_as_its_members_and_has_no_spike_of_one():
    members = [bump(middle, 5) for middle in (50, 44, 47, 53, 56)]
    members[2][10] = 9
    shapes = shapes_of(*members)
    average = representatives_of(shapes, np.zeros(5, int), np.ones(5, bool), "offset", host_engine())
    np.testing.assert_allclose(average.values[0, 0, CORE], shapes.values[0, 0, CORE], atol=0.12)


def test_each_tree_of_a_forest_is_cut_as_scipy_cuts_it(rng):
    recordings = [rng.uniform(0, 2, size) for size in (9, 1, 30)]
    heights = np.array([0.3, 0.3, 0.1])
    labels = np.split(forest_of(*recordings).labels(1 - heights / AMPLITUDE), [9, 10])
    for tree in (0, 2):
        expected = fcluster(linkage(recordings[tree][:, None], "average"), heights[tree], "distance")
        assert partition(labels[tree]) == partition(expected)
    assert len({label for own in labels for label in own}) == sum(len(set(own)) for own in labels)


def test_unlinked_episodes_follow_a_near_one_or_stay_alone():
    forest = forest_of(np.array([0, 0.1, 1, 1.1, 0.05, 1.2, 2.5]), leaves=4)
    forest.leader[4:] = [0, 3, 3]
    forest.leader_mismatch[4:] = [0.05, 0.1, 1.4]
    assert partition(forest.labels(np.array([0.9]))) == [[0, 1, 4], [2, 3, 5], [6]]


@pytest.mark.parametrize(
    ("centres", "count", "expected"),
    [([0], None, 1), ([0, 0.6, 1.5], None, 3), ([0, 0.1], 2, 2), ([0, 0.03], 2, 1)],
)
def test_the_estimated_threshold_splits_only_what_is_apart_or_asked_for(rng, centres, count, expected):
    points = np.repeat(centres, 8) + rng.normal(0, 0.01, 8 * len(centres))
    forest = forest_of(points)
    labels = forest.labels(forest.best_thresholds(0 * points, 1 + 0 * points, 3, count))
    assert [len(members) for members in partition(labels)] == [len(points) // expected] * expected


def test_the_medians_of_groups(rng):
    group = rng.permutation(np.repeat([0, 1, 3], [5, 1, 9]))
    values = rng.normal(size=15)
    expected = [np.median(values[group == number]) if number != 2 else 0 for number in range(4)]
    assert medians(values, group, 4).tolist() == expected
