from itertools import pairwise

import jax
import numpy as np
import pytest

from evomine.base.blocks import Engine
from evomine.data import simulated
from evomine.patterns.paper import cutting
from evomine.patterns.paper.cutting import cut_into_episodes, has_settled
from evomine.patterns.paper.dtw_expert import TEMPLATES, drawn_templates, dtw_votes
from evomine.patterns.paper.segments import has_shape, least_in_each, moments_of
from reference import dtw as slow

ON_HOST = Engine()


def cut(series, shortest, *, gaps=(), width=None, seed=0, engine=ON_HOST, **settings):
    """Each series is (channels, cells) or (cells,). The padding is NaN, which nothing may read."""
    series = list(map(np.atleast_2d, series))
    width = width or max(one.shape[1] for one in series)
    values = np.full((len(series), len(series[0]), width), np.nan, np.float32)
    runs = np.full((len(series), width), -1, np.int32)
    for row, one in enumerate(series):
        values[row, :, : one.shape[1]] = one
        runs[row, : one.shape[1]] = np.searchsorted(gaps, np.arange(one.shape[1]), side="right")
    shortest = np.broadcast_to(shortest, len(series))[:, None]
    seeds = np.full((len(series), 1), seed)
    settings = {"threshold": None, "smoothing": None} | settings
    return cut_into_episodes(values, runs, shortest, 2 * shortest, seeds, engine=engine, height=4, **settings)


def story(found, row):
    """All that is said of one series, without padding."""
    iterations = range(found.iterations[row])
    return {
        "episodes": np.column_stack([found.starts[row], found.stops[row]])[found.is_episode[row]].tolist(),
        "cuts": [found.cuts[row, done, : found.segments[row, done] + 1].tolist() for done in iterations],
        "votes": found.votes[row, iterations, : found.bins[row]].tolist(),
        "comparisons": found.comparisons[row],
    }


def mixed_series(rng):
    return [simulated.recurring_shapes(0, 30, 40), rng.normal(size=700).cumsum() / 5, np.ones(90)], [28, 6.5, 10]


def test_a_repeated_shape_is_cut_at_one_phase(rng):
    beat = np.interp(np.arange(40), [0, 10, 14, 20, 28, 39], [0, 0, 3, -1, 0.5, 0])
    found = cut([np.tile(beat, 20) + 0.01 * rng.normal(size=800)], 28)
    starts = found.starts[found.is_episode][1:]
    assert len(starts) >= 17
    assert np.abs(np.diff(starts) - 40).max() <= 4
    assert has_settled(found.segments, found.iterations[0]).all()
    assert found.votes[0, -1].sum() > found.votes[0, 0].sum()


def test_a_gap_always_cuts():
    found = story(cut([simulated.recurring_shapes(0, 20, 40)], 28, gaps=[100, 103, 511]), 0)
    assert all({0, 100, 103, 511} <= set(cuts) for cuts in found["cuts"])
    assert all(28 <= stop - start <= 56 for start, stop in found["episodes"])


@pytest.mark.parametrize("series", [np.zeros(1), np.arange(5.0), np.full(300, 0.1), np.ones((15, 40))])
def test_a_short_or_flat_series_has_no_episodes(series):
    assert not cut([series], 10).is_episode.any()


def test_a_shape_in_the_second_channel_cuts_as_it_does_alone():
    series = simulated.recurring_shapes(0, 20, 40)
    assert story(cut([[0 * series, series]], 28), 0) == story(cut([series], 28), 0)


def test_smoothing_and_the_threshold_are_heeded():
    series = [simulated.recurring_shapes(0, 20, 40)]
    assert story(cut(series, 28, smoothing=9), 0)["cuts"][0] != story(cut(series, 28), 0)["cuts"][0]
    exacting = cut(series, 28, threshold=1.0)
    assert (exacting.votes == exacting.votes[:, :1]).all()


def test_an_answer_depends_on_neither_the_padding_nor_the_other_series(rng):
    series, shortest = mixed_series(rng)
    together = cut(series, shortest, width=1500)
    for row, one in enumerate(series):
        assert story(cut([one], shortest[row]), 0) == story(together, row)


def test_jax_traces_it_with_fixed_shapes():
    class Tracing(Engine):
        def solve(self, solver, arrays, settings, height):
            with jax.enable_x64(True), jax.numpy_rank_promotion("allow"):
                shapes = jax.eval_shape(lambda arrays: solver(arrays, settings), arrays)
            return jax.tree.map(lambda part: np.ones(part.shape, part.dtype), shapes)

    assert cut([np.zeros(256)] * 2, 10, engine=Tracing(compiled=True)).starts.shape == (2, 32)


@pytest.mark.slow
def test_jax_agrees_with_numpy(rng):
    series, shortest = mixed_series(rng)
    plain = cut(series, shortest, gaps=[50])
    compiled = cut(series, shortest, gaps=[50], engine=Engine(compiled=True))
    for row in range(len(series)):
        assert story(compiled, row) == story(plain, row)


def test_the_stop_rule_is_five_segments_for_four_iterations():
    def settled(*counts):
        return has_settled(np.array([counts]), len(counts)).item()

    assert settled(50, 100, 105, 95, 100, 101)
    assert not settled(100, 105, 95, 100)
    assert not settled(100, 102, 104, 105, 106)


@pytest.mark.parametrize("shortest", [1, 4, 13.2, 40])
def test_the_cuts_equal_taking_the_strongest_peak_each_time(rng, shortest):
    votes = rng.permutation(601) - 100
    gaps = [0, 250, 600]
    cuts = list(gaps)
    for place in np.argsort(-votes):
        is_peak = 0 < place < 600 and votes[place] > max(2, votes[place - 1], votes[place + 1])
        if is_peak and min(abs(place - other) for other in cuts) >= shortest:
            cuts.append(place)
    is_gap = np.isin(np.arange(601), gaps)[None]
    fixed = cutting._Fixed(None, is_gap, np.array([[600]]), np.array([[shortest]]), None, None)
    found = cutting._cuts(votes[None], fixed, cutting._Settings(0.75, capacity=600, triplings=4))
    assert np.unique(found).tolist() == sorted(cuts)


def test_the_least_of_each_segment_equals_a_loop(rng):
    keys = rng.integers(0, 99, (2, 3, 20), np.int32)
    edges = np.array([[0, 4, 5, 20, 20], [0, 9, 12, 12, 12]])
    expected = [
        [[row[start:stop].min(initial=2**31 - 1) for start, stop in pairwise(cuts)] for row in rows]
        for rows, cuts in zip(keys, edges, strict=True)
    ]
    assert least_in_each(keys, edges).tolist() == expected


def test_neither_a_flat_segment_nor_noise_has_a_shape(rng):
    wave = np.sin(np.arange(40) / 5)
    moments = moments_of(np.concatenate([wave, wave / 100, rng.normal(size=40), -wave])[None, None])
    assert has_shape(moments, np.array([[0, 40, 80, 120, 160, 160]])).tolist() == [[True, False, False, True, False]]


def votes_of_the_first(segments, threshold):
    moments = moments_of(np.concatenate(segments)[None, None])
    edges = np.cumsum([[0, *map(len, segments), 0]], axis=1)
    templates = drawn_templates(moments, edges, np.arange(len(segments) + 1)[None] == 0, np.array([[0]]))
    return np.flatnonzero(dtw_votes(moments, edges, templates, np.array([[32]]), threshold)).tolist()


def test_the_dtw_expert_votes_for_both_ends_of_a_match():
    def shape(length):
        return np.interp(np.linspace(0, 3, length), range(4), [0, 3, -3, 0.5])

    hidden = np.concatenate([[9] * 5, shape(18), [9] * 7])
    # The last is too short to be searched.
    ends = votes_of_the_first([shape(16), hidden, np.full(20, 9), shape(15)], 0.9)
    assert ends == pytest.approx([16 + 5, 16 + 23], abs=1)


def test_a_match_votes_if_its_similarity_by_the_slow_dtw_is_enough():
    template = np.sin(np.linspace(0, 6, 16))
    other = 1.3 * np.sin(np.linspace(0, 6**0.5, 16) ** 2)
    stretches = [other[start:stop] for start in (0, 2) for stop in (14, 16)]
    resampled = [stretch.repeat(16).reshape(16, -1).mean(axis=1) for stretch in stretches]
    error = min(slow.dtw(template, stretch, radius=3) for stretch in resampled) / 16**0.5
    similarity = 1 - error / (8**0.5 * template.std())
    assert votes_of_the_first([template, other], similarity - 0.001)
    assert not votes_of_the_first([template, other], similarity + 0.001)


def test_the_seed_draws_the_templates_from_the_usable_segments(rng):
    edges = np.tile(np.arange(0, 4001, 4), (3, 1))
    usable = np.tile(np.arange(1000) % 2 == 0, (3, 1))
    drawn = drawn_templates(moments_of(rng.normal(size=(3, 1, 4000))), edges, usable, np.array([[0], [0], [1]]))
    first, same, other = map(set, drawn.segment.tolist())
    assert len(first) == TEMPLATES
    assert first == same
    assert 100 < len(first & other) < 160
    assert not (drawn.segment % 2).any()
