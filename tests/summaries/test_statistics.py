"""Small versions of scripts/summary_statistics.py."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import evomine as em

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/summary_statistics.py"))


@pytest.mark.parametrize("case", SCRIPT["PLANTED"])
def test_a_planted_behaviour_is_among_the_first_three(case):
    assert SCRIPT["found_rate"](*SCRIPT["PLANTED"][case], range(2)) == 1


def test_noise_rarely_earns_a_claim():
    calendar, anything = np.mean([SCRIPT["claim_rates"](make, range(4)) for make in SCRIPT["NOISE"].values()], axis=0)
    assert calendar <= 0.05
    assert anything <= 0.1


def test_nsga2_reaches_the_front_with_a_tenth_of_the_evaluations():
    size, effort, volume = SCRIPT["front_quality"](0)
    assert size > 100_000
    assert effort <= 0.1
    assert volume >= 0.99


@pytest.mark.slow
def test_the_ga_improves_on_its_first_population_and_finds_a_planted_shape(rng):
    teeth = np.interp(np.arange(1800) % 30, [0, 5, 30], [0, 9, 0]) + rng.normal(0, 0.1, 1800)
    result = em.summarize(teeth, search="ga", weighting="count", population=20, generations=100)
    scores = result.history["best_score"]
    assert scores.is_monotonic_increasing
    assert scores.iloc[-1] > scores.iloc[0]
    assert result.table["text"].str.contains("rises in the series are .*quick").any()
