"""What a CPU cannot show by running, read from each program as it is lowered for CUDA."""

import re
from contextlib import suppress
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine import evolution, kernels
from evomine.base.blocks import Engine
from evomine.base.programs import Program
from evomine.data import simulated
from evomine.forecast.solve.program import solve as solve_forecasts


def faults(function, *arguments, **named):
    arrays, rest = eqx.partition((arguments, named), eqx.is_array)

    def traced(arrays):
        arguments, named = eqx.combine(arrays, rest)
        return eqx.filter(function(*arguments, **named), eqx.is_array)

    # Another promotion setting keeps these traces apart from the cached ones, which hold only the CPU's layouts.
    with pytest.MonkeyPatch.context() as patch, jax.numpy_rank_promotion("allow"):
        patch.setattr(jax, "default_backend", lambda: "gpu")
        patch.setenv("EVOMINE_FUSED_DTW", "0")
        text = jax.jit(traced).trace(arrays).lower(lowering_platforms=("cuda",)).as_text()
    products = re.findall(r"stablehlo\.(?:dot_general|convolution).*xf32>.*", text)
    scatters = re.findall(r'"stablehlo\.scatter".*?stablehlo\.return', text, re.DOTALL)
    found = {
        "host round trip": re.search(r"callback|stablehlo\.(infeed|outfeed|send|recv)\b", text),
        "reduced precision": any("HIGHEST" not in product for product in products),
        "contended scatter": any(
            "unique_indices = true" not in s and re.search(r"\.add .*<f\d\d>", s) for s in scatters
        ),
        "CPU layout": "xla_cpu_small_call" in text,
    }
    return [name for name, is_there in found.items() if is_there]


def test_each_fault_is_seen():
    found = faults(lambda x, where: x @ x.at[where].add(x), jnp.eye(3), jnp.zeros(3, int))
    assert found == ["reduced precision", "contended scatter"]
    with suppress(ValueError):  # with no card here, a call to the host cannot even be lowered
        assert faults(lambda x: jax.pure_callback(np.sin, x, x), jnp.eye(3)) == ["host round trip"]


@pytest.mark.parametrize(
    "kernel",
    [
        partial(kernels.dtw_matrix, radius=2),
        partial(kernels.soft_dtw_matrix, itakura=2.0),
        jax.grad(lambda X, Y: kernels.soft_dtw_matrix(X, Y).sum()),
        kernels.subsequence_matches,
        lambda X, Y: kernels.warping_paths(X[0], Y),
    ],
)
def test_dtw(kernel):
    assert not faults(kernel, jnp.zeros((2, 9)), jnp.zeros((128, 9)))


@pytest.mark.parametrize("name", ["GA", "DE", "CGA", "BacterialForaging", "NSGA2"])
def test_a_whole_search(name):
    def search(seed):
        fitness = (lambda x: x[:2]) if name == "NSGA2" else jnp.sum
        return evolution.minimize(fitness, evolution.Box(0, 1, size=3), getattr(evolution, name)(), seed=seed)

    assert not faults(search, jnp.uint32(0))


@pytest.mark.parametrize(
    "method",
    [
        lambda: em.summarize(simulated.room_temperature(), profile="paper"),
        lambda: em.WPAAClassifier().fit(*(curves := simulated.labelled_curves())).predict(curves[0]),
        lambda: em.WPAAClassifier(profile="paper").fit(*simulated.labelled_curves()),
        lambda: em.mine_rules(simulated.bike_hires(), targets="hires"),
    ],
    ids=["paper summaries", "classifier", "paper classifier", "rules"],
)
def test_every_program_of_a_method(method, monkeypatch):
    calls, call = {}, Program.__call__

    def recorded(program, *arguments, **named):
        calls.setdefault(program, (arguments, named, jax.config.jax_enable_x64))
        return call(program, *arguments, **named)

    with monkeypatch.context() as patch:
        patch.setattr(Program, "__call__", recorded)
        method()
    assert calls
    for program, (arguments, named, x64) in calls.items():
        with jax.enable_x64(x64):
            assert not faults(program.function, *arguments, **named), program.function


def test_the_summaries_solver(monkeypatch):
    calls, solve = {}, Engine.solve
    monkeypatch.setattr(Engine, "solve", lambda *given: calls.setdefault(given[1], given[2:4]) and solve(*given))
    room = simulated.room_temperature(days=28).resample("20min").interpolate()
    em.summarize(pd.DataFrame({"room": room, "wall": room.shift(3), "door": room.index.hour < 9}))
    assert len(calls) == 2
    for solver, (block, layout) in calls.items():
        with jax.enable_x64(True):
            assert not faults(partial(solver, layout=layout), block), solver


@pytest.mark.parametrize(("profile", "solvers"), [("default", 6), ("paper", 1)])
def test_the_pattern_solvers(monkeypatch, profile, solvers):
    calls = {}
    solve = Engine.solve
    monkeypatch.setattr(Engine, "solve", lambda *given: calls.setdefault(given[1], given[2:4]) and solve(*given))
    em.find_patterns(simulated.recurring_shapes(count=14), min_length=80, max_length=120, profile=profile)
    assert len(calls) == solvers
    for solver, (block, settings) in calls.items():
        with jax.enable_x64(True):
            assert not faults(lambda block, own=(solver, settings): own[0](block, own[1]), block), solver


def test_the_forecast_solver(monkeypatch):
    calls = {}
    solve = Engine.solve
    monkeypatch.setattr(Engine, "solve", lambda *given: calls.setdefault(given[1], given[2:4]) and solve(*given))
    em.CaseBase(simulated.river(days=256), context="rain").forecast(3)
    block, layout = calls[solve_forecasts]
    with jax.enable_x64(True):
        assert not faults(partial(solve_forecasts, layout=layout), block)
