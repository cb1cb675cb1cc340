"""The operations on blocks, under NumPy and under JAX in its layouts for a CPU and for an accelerator."""

import jax
import numpy as np
import pytest

from evomine_kernels import arrays, fuzzy, platform
from evomine_kernels.pieces import Pieces
from reference import scorers as slow

WIDTH = 40


@pytest.fixture(params=["numpy", "cpu", "accelerator"])
def run(request, monkeypatch):
    if request.param == "numpy":
        monkeypatch.setattr(arrays, "_TILE_FLOATS", 100)
        monkeypatch.setattr(fuzzy, "_HOST_ROWS", 16)
        return lambda function, *given: function(*given)
    monkeypatch.setattr(platform, "by_platform", lambda **layouts: layouts[request.param]())

    def compiled(function, *given):
        with jax.enable_x64(True), jax.numpy_rank_promotion("allow"):
            return jax.device_get(jax.jit(function)(*given))

    return compiled


@pytest.mark.parametrize("axes", [1, 3])
def test_sums_over_pieces_equal_a_loop_and_a_wild_value_stays_in_its_piece(run, rng, axes):
    size = np.array([[39], [1], [17]], np.int32)[:axes]
    opens = rng.random((axes, WIDTH)) < 0.3
    opens[:, 0] = True
    terms = rng.normal(size=(3, 2, WIDTH))
    terms[:, :, 0] = 1e30

    def sums(opens, size, terms):
        pieces = Pieces.opened_by(opens, size, WIDTH)
        again = Pieces.between(pieces.edges, WIDTH)
        return pieces.total(terms), again.total(terms), again.repeat(again.starts)

    found, again, first = run(sums, opens, size, terms)
    np.testing.assert_array_equal(found, again)
    for row in range(3):
        count = size[row % axes, 0]
        starts = np.flatnonzero(opens[row % axes, :count])
        expected = np.transpose([part.sum(axis=1) for part in np.split(terms[row, :, :count], starts[1:], axis=1)])
        np.testing.assert_allclose(found[row, :, : len(starts)], expected, rtol=1e-12)
        assert not found[row, :, len(starts) :].any()
        np.testing.assert_array_equal(first[row % axes, :count], starts.repeat(np.diff(starts, append=count)))


def test_even_pieces_cover_each_series(run):
    edges = run(lambda size: Pieces.even(size, 4, WIDTH).edges, np.array([[39], [2]], np.int32))
    assert edges.tolist() == [[0, 9, 19, 29, 39, 39], [0, 1, 2, 2, 2, 2]]


def test_quantiles_equal_numpys(run, rng):
    values = rng.normal(size=(3, WIDTH))
    kept = rng.random(values.shape) < np.array([[1], [0.3], [0]])

    def marks(values, kept):
        return arrays.quantiles(arrays.in_order(values, kept), kept.sum(axis=1, keepdims=True), [0, 0.3, 1])

    found = run(marks, values, kept)
    np.testing.assert_allclose(found[:2], [np.quantile(values[row][kept[row]], [0, 0.3, 1]) for row in (0, 1)])
    assert not found[2].any()


def test_the_earlier_of_equal_scores_is_the_larger(run):
    assert run(lambda scores: arrays.largest(scores, 3), np.array([[1.0, 2, 1, 2, 0]])).tolist() == [[1, 3, 0]]


@pytest.mark.parametrize("t_norm", slow.T_NORMS)
def test_grids_and_lists_of_sentences_equal_their_twin(run, rng, t_norm):
    memberships = (rng.integers(-3, 9, (3, 4, WIDTH)).clip(0) / 8).astype(np.float32)
    weights = rng.integers(0, 4, (3, WIDTH)).astype(np.float32)
    qualifiers = np.array([[-1, -1], [0, -1], [0, 1]])
    summarisers = np.array([[2, -1], [2, 3]])
    sides = [np.tile(side, (3, 1, 1)) for side in (qualifiers.repeat(2, axis=0), np.tile(summarisers, (3, 1)))]
    rising = np.array([[0.0, 1, 1, 1]])  # a quantifier whose truth is the share

    def scores(memberships, weights, *sides):
        degrees = fuzzy.with_no_label(memberships)
        grid = fuzzy.grid_sums(qualifiers, np.vstack([summarisers, [-1, -1]]), degrees, weights, t_norm)
        sentences = fuzzy.Sentences(0 * sides[0][..., 0], *sides)
        listed = fuzzy._measures(sentences, memberships, memberships[..., 0], rising, weights, t_norm)
        return grid[..., :2] / grid[..., 2:], listed

    shares, listed = run(scores, memberships, weights, *sides)
    for row, own in enumerate(memberships):
        expected = [
            slow.summary_measures(rising[0], r[r >= 0], s[s >= 0], own, own[:, 0], weights[row], t_norm)
            for r, s in zip(sides[0][row], sides[1][row], strict=True)
        ]
        np.testing.assert_allclose(np.stack(listed, axis=-1)[row], expected, atol=1e-5)
        np.testing.assert_allclose(shares[row].ravel(), np.array(expected)[:, 0], atol=1e-5)
