import jax
import jax.numpy as jnp
import numpy as np
import pytest

from evomine import evolution as ev
from evomine.evolution.differential import three_others

KEY = jax.random.key(0, impl="philox4x32")
DRAWS = 20_000
FITNESS = jnp.array([3.0, jnp.nan, 1.0, -jnp.inf, 2.0, jnp.inf])


def shares(chosen, size):
    return np.bincount(chosen, minlength=size) / len(chosen)


@pytest.mark.parametrize(
    ("select", "expected"),
    [(ev.roulette_selection, [0, 0, 2 / 3, 0, 1 / 3, 0]), (ev.rank_selection, [1 / 6, 0, 3 / 6, 0, 2 / 6, 0])],
)
def test_proportional_selection_never_picks_the_non_finite(select, expected):
    found = shares(select(KEY, FITNESS, DRAWS), 6)
    np.testing.assert_allclose(found, expected, atol=0.015)
    assert not found[1::2].any()


@pytest.mark.parametrize("select", [ev.roulette_selection, ev.rank_selection, ev.tournament_selection])
@pytest.mark.parametrize("value", [7.0, np.nan])
def test_equals_have_equal_chances(select, value):
    np.testing.assert_allclose(shares(select(KEY, jnp.full(6, value), DRAWS), 6), 1 / 6, atol=0.015)


def test_a_tournament_of_two_has_the_textbook_odds():
    expected = np.array([7, 3, 11, 3, 9, 3]) / 36
    np.testing.assert_allclose(shares(ev.tournament_selection(KEY, FITNESS, DRAWS), 6), expected, atol=0.015)


def test_the_elite_come_best_first():
    assert ev.elite(FITNESS, 4).tolist() == [2, 4, 0, 1]
    assert ev.pareto_elite(jnp.array([[1, 8], [9, 9], [0, 9], [2, 7], [9, 0]]), 4).tolist() == [2, 4, 3, 0]


@pytest.mark.parametrize(("cross", "switches"), [(ev.one_point_crossover, 1), (ev.two_point_crossover, 2)])
def test_point_crossovers_cut_inside_the_genome(cross, switches):
    first, second = map(np.asarray, cross(KEY, jnp.zeros((500, 5), int), jnp.ones((500, 5), int)))
    assert (first + second == 1).all()
    assert (np.abs(np.diff(first)).sum(axis=1) == switches).all()
    assert len(np.unique(first, axis=0)) == (4 if switches == 1 else 6)


def test_uniform_crossover_swaps_whole_genes_at_its_rate():
    first, second = ev.uniform_crossover(KEY, jnp.zeros((2000, 5, 3)), jnp.ones((2000, 5, 3)), 0.2)
    assert (first + second == 1).all()
    assert not np.ptp(first, axis=2).any()
    assert first.mean() == pytest.approx(0.2, abs=0.015)


def test_sbx_spreads_children_as_published():
    first, second = ev.sbx_crossover(KEY, jnp.full((DRAWS, 1), 0.49), jnp.full((DRAWS, 1), 0.51), eta=2.0)
    spread = np.abs(first - second)[first != 0.49] / 0.02
    assert len(spread) / DRAWS == pytest.approx(0.5, abs=0.015)
    np.testing.assert_allclose(first + second, 1, atol=1e-5)
    np.testing.assert_allclose([(spread < 0.8).mean(), (spread > 1.5).mean()], [0.8**3 / 2, 1.5**-3 / 2], atol=0.015)


def test_sbx_stays_in_range_even_for_equal_parents():
    mothers = jnp.tile(jnp.array([[0.0, 1.0, 0.0, 0.3]]), (500, 1))
    children = np.array(ev.sbx_crossover(KEY, mothers, mothers.at[:, 2].set(1)))
    assert ((children >= 0) & (children <= 1)).all()
    np.testing.assert_allclose(children[..., [0, 1, 3]], np.broadcast_to([0, 1, 0.3], (2, 500, 3)), atol=1e-6)


@pytest.mark.parametrize(
    ("mutate", "start", "mean_step"),
    [
        (ev.bit_mutation, False, 1),
        (ev.gaussian_mutation, 0.5, 0.1 * (2 / np.pi) ** 0.5),
        (ev.polynomial_mutation, 0.5, 1 / 22),
    ],
)
def test_mutation_has_its_rate_and_its_step(mutate, start, mean_step):
    steps = np.abs(np.asarray(mutate(KEY, jnp.full((DRAWS, 2), start), 0.3), float) - start)
    assert (steps > 0).mean() == pytest.approx(0.3, abs=0.01)
    assert steps[steps > 0].mean() == pytest.approx(mean_step, rel=0.04)


@pytest.mark.parametrize("mutate", [ev.gaussian_mutation, ev.polynomial_mutation])
def test_mutation_stays_in_range(mutate):
    mutants = mutate(KEY, jnp.tile(jnp.array([[0.0, 1.0]]), (500, 1)), 1.0)
    assert mutants.min() == 0
    assert 0.999 < mutants.max() <= 1


def test_a_cell_swims_on_while_it_improves_and_at_most_four_times():
    cells = jnp.zeros((2, 3))
    heading, directions = ev.Heading.at_rest(cells), []
    for key in jax.random.split(KEY, 6):
        moved, heading = ev.chemotaxis(key, cells, heading, 0.1)
        np.testing.assert_allclose(np.linalg.norm(moved, axis=1), 0.1, rtol=1e-5)
        heading = ev.swim_on(heading, jnp.array([True, False]))
        directions.append(moved)
    kept = (np.diff(directions, axis=0) == 0).all(axis=2)
    assert kept.T.tolist() == [[True] * 4 + [False], [False] * 5]


def test_swarming_follows_passinos_formula():
    expected = -0.1 * np.exp(-0.2 * 0.25) + 0.1 * np.exp(-10 * 0.25)
    np.testing.assert_allclose(ev.swarming(jnp.array([[0.0, 0.0], [0.3, 0.4]])), [expected] * 2, rtol=1e-5)


def test_de_draws_three_different_others():
    others = np.asarray(jax.vmap(lambda key: three_others(key, 4))(jax.random.split(KEY, 200)))
    for member in range(4):
        assert (np.sort(others[:, :, member]) == np.delete(np.arange(4), member)).all()
    assert len(np.unique(others[:, :, 0], axis=0)) == 6
