"""One contract for every algorithm, and what is particular to each."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evomine as em
from evomine import evolution as ev
from evomine.evolution import driver

BOX = ev.Box([-5, 0, 100], [5, 2, 104])
OPTIMUM = np.array([1, 0.5, 101])
SINGLE = [ev.GA(), ev.DE(), ev.CGA(), ev.BacterialForaging()]


def holed_bowl(x):
    """Over half of the box has no finite fitness."""
    return jnp.where(x[0] < -1, jnp.nan, jnp.where(x[1] > 1.5, -jnp.inf, ((x - OPTIMUM) ** 2).sum()))


def zdt1(x):
    g = 1 + 9 * x[1:].mean()
    return jnp.stack([x[0], g * (1 - jnp.sqrt(x[0] / g))])


def dtlz2(x):
    a, b = x[:2] * jnp.pi / 2
    return (1 + ((x[2:] - 0.5) ** 2).sum()) * jnp.stack([jnp.cos(a) * jnp.cos(b), jnp.cos(a) * jnp.sin(b), jnp.sin(a)])


@pytest.mark.parametrize("algorithm", SINGLE, ids=lambda a: type(a).__name__)
def test_the_contract(algorithm, compilations, monkeypatch):
    def run(seed=0, generations=150):
        return ev.minimize(holed_bowl, BOX, algorithm, population=31, generations=generations, seed=seed)

    outcome = run()
    np.testing.assert_allclose(outcome.best, OPTIMUM, atol=0.1)
    np.testing.assert_allclose(outcome.best_fitness, holed_bowl(outcome.best), atol=1e-5)
    assert outcome.best_fitness <= outcome.history.best.min()
    assert ((outcome.population >= BOX.low[None]) & (outcome.population <= BOX.high[None])).all()
    assert len(outcome.history.mean) == 151
    assert np.isfinite(outcome.history.mean).all()
    assert outcome.evaluations == 31 * (1 + 150 * (9 if isinstance(algorithm, ev.CGA) else 1))
    if not isinstance(algorithm, ev.BacterialForaging):
        assert (np.diff(outcome.history.best) <= 0).all()

    compilations.clear()
    assert not np.array_equal(run(seed=1, generations=300).history.mean[:151], outcome.history.mean)
    monkeypatch.setattr(driver, "_CHUNK_SECONDS", 0)
    np.testing.assert_array_equal(run().population, outcome.population)
    assert not compilations


def test_runs_map_over_seeds_data_and_settings():
    def run(seed, target, scale):
        return ev.minimize(lambda x: ((x - target) ** 2).sum(), ev.Box(-1, 1, size=2), ev.DE(scale=scale), seed=seed)

    targets = jnp.array([-0.5, 0.0, 0.5])
    outcomes = jax.jit(jax.vmap(run))(jax.random.split(jax.random.PRNGKey(0), 3), targets, jnp.array([0.5, 0.7, 0.9]))
    np.testing.assert_allclose(outcomes.best, np.tile(targets[:, None], 2), atol=1e-3)
    assert outcomes.history.best.shape == (3, 101)


def test_a_mapped_run_starts_as_the_same_seed_does_alone():
    def run(seed):
        return ev.minimize(holed_bowl, BOX, ev.DE(), population=31, generations=5, seed=seed).history.mean

    np.testing.assert_allclose(jax.vmap(run)(jnp.arange(2))[1], run(1), rtol=1e-4)


def test_a_ga_solves_one_max_with_chosen_operators():
    algorithm = ev.GA(ev.Breeding(ev.rank_selection, ev.two_point_crossover), elites=2)
    assert ev.minimize(lambda bits: (~bits).sum(), ev.Bits(30), algorithm).best.all()


def test_cga_has_its_three_mechanisms():
    cga, key = ev.CGA(first_step=0.01, last_step=0.0001, moves=3), jax.random.key(0)
    cells = jnp.array([[0.4, 0.4], [0.5, 0.5], [0.6, 0.6]])
    state = cga.init(ev.Population(cells, jnp.ones(3)))
    for round_, size in ((1, 0.01), (2, 0.001), (3, 0.0001)):
        moved, asked = cga.ask(key, state, ev.Step(0, 1, jnp.int32(round_)))
        assert np.linalg.norm(moved[1] - cells[1]) == pytest.approx(size, rel=0.01)
        assert cells.min() <= moved.min() <= moved.max() <= cells.max()
    after = cga.tell(key, asked, ev.Population(moved, jnp.array([2.0, 0.0, 2.0])), ev.Step(0, 1, jnp.int32(3)))
    np.testing.assert_array_equal(after.population.genomes, [cells[0], moved[1], cells[2]])


def test_bacteria_reproduce_and_disperse():
    foraging, key = ev.BacterialForaging(lifetime=2, reproductions=2, step=0.0), jax.random.key(0)
    cells = ev.Population(jnp.linspace(0.49, 0.51, 400)[:, None], jnp.arange(400.0) * 100)
    state = foraging.init(cells)
    assert len(np.unique(foraging.tell(key, state, cells, ev.Step(0, 9, 0)).population.fitness)) == 400
    copied = foraging.tell(key, state, cells, ev.Step(1, 9, 0)).population.fitness
    np.testing.assert_array_equal(copied, np.tile(cells.fitness[:200], 2))
    moved = [
        (foraging.ask(key, state, ev.Step(generation, 9, 0))[0] != cells.genomes).mean() for generation in (0, 2, 4)
    ]
    np.testing.assert_allclose(moved, [0, 0, 0.25], atol=0.06)


@pytest.mark.parametrize(
    ("problem", "genes", "objectives"), [pytest.param(zdt1, 30, 2, marks=pytest.mark.slow), (dtlz2, 12, 3)]
)
def test_nsga2_reaches_pymoos_hypervolume(problem, genes, objectives):
    pytest.importorskip("pymoo")
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.indicators.hv import HV
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    volume, twin = HV(ref_point=np.full(objectives, 1.1)), get_problem(problem.__name__, n_var=genes)
    theirs = [minimize(twin, NSGA2(100), ("n_eval", 15_000), seed=seed).F for seed in range(4)]
    ours = [
        ev.minimize(problem, ev.Box(0, 1, genes), ev.NSGA2(), population=100, generations=149, seed=seed)
        for seed in range(12)
    ]
    assert ours[0].evaluations == 15_000
    assert np.mean([volume(np.asarray(run.fitness, float)) for run in ours]) >= 0.99 * np.mean(
        list(map(volume, theirs))
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ev.minimize(holed_bowl, BOX, ev.DE(), population=3), "population must be a whole number from 4"),
        (lambda: ev.minimize(holed_bowl, BOX, ev.DE(), generations=0), "generations must"),
        (lambda: ev.minimize(holed_bowl, BOX, ev.DE(), seed=-1), "seed must"),
        (lambda: ev.minimize(holed_bowl, BOX, ev.NSGA2()), "NSGA2 needs a vector of objectives"),
        (lambda: ev.minimize(zdt1, BOX, ev.GA()), "GA needs one number"),
        (lambda: ev.minimize(jnp.sum, ev.Bits(3), ev.DE()), "DE searches a Box"),
        (lambda: ev.minimize(holed_bowl, ev.DE(), BOX), "takes a fitness function, a space"),
        (lambda: ev.Box(1, 0), "low ≤ high"),
        (lambda: ev.Box([0, 0], [1, 1, 1]), "do not agree"),
        (lambda: ev.DE(crossover_rate=2), "crossover_rate must be a number of at least 0 and at most 1; got 2"),
    ],
)
def test_bad_settings_are_named(call, message):
    with pytest.raises(em.InputError, match=message):
        call()
