"""Each part of the solver beside its slow twin, and JAX's whole program beside NumPy's."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import evomine as em
from evomine.base.blocks import Engine, map_arrays
from evomine.data import simulated
from evomine.data.options import SeriesOptions
from evomine.data.series import many_series
from evomine.forecast.forecasting import forecast_all
from evomine.forecast.prepare.blocks import prepare
from evomine.forecast.prepare.choices import study
from evomine.forecast.prepare.histories import Histories
from evomine.forecast.settings import Matching, Request
from evomine.forecast.solve import calibration, retrieval, reuse
from reference import cases


def histories_of(data, context=None):
    options = SeriesOptions(transform="none")
    others = None if context is None else many_series(context, options)
    return Histories.of(many_series(data, options), others, [] if others is None else others.columns, options)


@pytest.mark.parametrize("length", [5, 12, 50])
def test_footprints(length, rng):
    walk = rng.normal(size=120).cumsum() - 50
    expected = [cases.frames(walk[end - length : end], 8) for end in range(length, 121)]
    np.testing.assert_allclose(em.CaseBase(walk, length=length).footprint[length - 1 :], expected)


@pytest.mark.parametrize("length", [7, 32])
def test_a_full_scan(length, rng):
    walk = rng.normal(size=200).cumsum() - 50
    found = em.CaseBase(walk, length=length, season=None, level=False).retrieve(k=4, horizon=5, exhaustive=True)
    ends, costs = cases.nearest_ends(walk, length, 5, 4)
    assert found["end"].tolist() == ends
    np.testing.assert_allclose(found["similarity"], 1 - np.sqrt(costs / 8), atol=1e-6)


def test_the_cases_of_past_origins(rng):
    walk = rng.normal(size=300).cumsum()
    studied = study(histories_of(walk), Matching(8, None, False, "none"), Engine(), 1)
    ((_, block, layout, _),) = prepare(studied, Request(3, k=5), None, fixed_shape=False)
    origins = np.array([[20, 150, 298]])
    found = retrieval.nearest_by_footprint(block, retrieval.episodes_of(block, False), origins, layout)
    for origin, lasts, costs in zip(origins[0], found.ends[0], found.costs[0], strict=True):
        ends, expected = cases.past_cases(walk, origin + 1, length=8, horizon=3, cell=layout.cell, count=5)
        assert (lasts[np.isfinite(costs)] + 1).tolist() == ends
        np.testing.assert_allclose(costs[: len(ends)], expected)


def test_the_parts(rng):
    walk = rng.normal(size=200).cumsum()
    lasts = np.array([30, 45, 61, 80, 99, 120, 141, 160, 170])
    timeline = reuse.Timeline(walk[None], np.arange(1, 201)[None], np.array([[12]]), np.array([[3]]))
    reused = np.arange(9) < 8
    parts, _ = reuse.forecasts_of_parts(timeline, np.array([[189]]), lasts[None, None], reused[None, None], 5)
    np.testing.assert_allclose(parts[0, 0].T, cases.parts(walk[:190], lasts[:8] + 1, length=12, season=3, horizon=5))


def test_the_shares_of_least_variance(rng):
    """Dropping parts is not exact, but its variance is within a few percent of the least."""
    errors = rng.normal(size=(20, 60, 7)) * rng.uniform(0.3, 2, (20, 1, 7)) + rng.normal(size=(20, 60, 1))
    products = errors.swapaxes(1, 2) @ errors
    for own, product, shares in zip(
        errors, products, calibration.least_variance_shares(products[None])[0], strict=True
    ):
        best = optimize.nnls(np.vstack([own, np.full(7, 1e5)]), np.append(np.zeros(60), 1e5))[0]
        assert shares.min() >= 0
        assert shares.sum() == pytest.approx(1)
        assert shares @ product @ shares == pytest.approx(best @ product @ best, rel=0.03)


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_errors_that_grow_as_a_power_of_the_step_are_not_smeared(power):
    expected = 3 * np.arange(1, 9) ** power
    errors = expected[None, :, None] * np.array([1, -1, 1, 99])
    known = np.broadcast_to(np.arange(4) < 3, errors.shape)
    np.testing.assert_allclose(calibration.usual_errors(errors, known)[0], expected, rtol=1e-6)


def test_a_range_is_the_quantiles_of_a_long_record():
    """Each step has the same skewed errors, in another order."""
    spread = stats.gamma(4, loc=-4).ppf((np.arange(4001) + 0.5) / 4001)
    errors = np.resize(spread[np.arange(4001) * 1597 % 4001], (1, 3, 4001))
    record = calibration.Record(np.ones(errors.shape, bool), np.full((1, 3), 4001.0))
    reach = calibration.range_about(errors, np.ones_like(errors), record, 0.8)
    np.testing.assert_allclose(reach[0].T, np.tile(np.quantile(spread, [0.1, 0.9]), (3, 1)), rtol=0.01)


@pytest.mark.slow
def test_the_compiled_program_agrees_with_numpy(compilations):
    """Short, gappy and skewed series share one program of each stage."""
    river = simulated.river(days=250)
    flow = river["flow"]
    table = pd.DataFrame({"flow": flow, "short": flow[:40], "gaps": flow.drop(flow.index[100:110]), "skewed": flow**3})
    histories = histories_of(table, river["rain"])
    matching = Matching(12, "auto", True, "auto")
    expected = forecast_all(histories, matching, Request(3), Engine())
    found = forecast_all(histories, matching, Request(3), Engine(height=2, compiled=True))
    assert len(compilations) <= 2
    np.testing.assert_allclose(found.values, expected.values, rtol=1e-5)
    map_arrays(np.testing.assert_allclose, found.choices, expected.choices)
