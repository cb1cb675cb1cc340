"""A series in a block gets the answer that it gets alone, from NumPy and from the program that a GPU runs."""

from contextlib import contextmanager

import jax
import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.base import blocks
from reference.fleets import as_long, assert_same_rows, awkward_meters, hourly_fleet

METERS = awkward_meters()
PAPER = {"profile": "paper", "search": "exhaustive"}


def of(table, name):
    return table[table["series"] == f"kwh [{name}]"]


@pytest.fixture
def compiling(monkeypatch):
    """Has `summarize` compile its blocks, as it does for a GPU."""

    @contextmanager
    def engine_for(*_):
        yield blocks.compiling_engine(4)

    return lambda: monkeypatch.setattr("evomine.summaries.summarize.engine_for", engine_for)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"t_norm": "lukasiewicz", "variability": "std", "count": 15},
        {"method": "top_down", "weighting": "duration"},
        {"method": "sliding_window", "max_error": 2.0},
        {"method": "sklansky_gonzalez"},
        {"resample": "5h"},
        PAPER,
        {"profile": "paper", "search": "ga", "seed": 3},
        {"profile": "paper"},
    ],
    ids=str,
)
def test_a_block_equals_its_series_alone(options):
    together = em.summarize(as_long(METERS), **options)
    spaces = 0
    for name, series in METERS.items():
        alone = em.summarize(series, **options)
        assert_same_rows(of(together.table, name), alone.table)
        assert_same_rows(of(together.segments, name), alone.segments)
        spaces += alone.space_size
    assert together.space_size == spaces
    assert together.table["series"].nunique() >= 6


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({}, {"trends", "calendar"}),
        pytest.param({}, {"trends", "calendar", "states"}, marks=pytest.mark.slow),
        pytest.param({"profile": "paper"}, {"trends"}, marks=pytest.mark.slow),
    ],
)
def test_the_compiled_solver_equals_numpy(compiling, options, kinds):
    # These have the same cycles, and so share a program.
    table = as_long({name: series for name, series in METERS.items() if len(series) > 500 and name != "quarter hours"})
    if "states" in kinds:
        table = table[table["meter"] != "constant"]
        table = table.assign(heat=-table["kwh"].shift(1), door=table["time"].dt.hour // 12)
    expected = em.summarize(table, **options)
    compiling()
    found = em.summarize(table, **options)
    assert_same_rows(found.table, expected.table)
    assert_same_rows(found.segments, expected.segments)
    assert set(found.table["kind"]) == kinds


def test_ragged_lengths_need_at_most_a_dozen_programs_and_a_block_one_call(compiling, monkeypatch, rng):
    calls = []

    def recorded(solver):
        def call(arrays, settings):
            calls.append((settings, tuple((leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(arrays))))
            with np.errstate(all="ignore"):
                return solver(jax.device_get(arrays), settings)

        return call

    lengths = np.exp(rng.uniform(np.log(5), np.log(5000), 120)).astype(int)
    fleet = hourly_fleet(len(lengths), length=5000)
    fleet = fleet[np.tile(np.arange(5000), len(lengths)) < lengths.repeat(5000)]
    monkeypatch.setattr(blocks, "compiled", recorded)
    compiling()
    result = em.summarize(fleet, id="meter")
    assert len(set(calls)) <= 12
    assert len(calls) == len(result._description.blocks) <= len(lengths) / 4 + 12


def test_series_of_one_id_qualify_each_other_at_their_own_times():
    room = METERS["room"]
    frame = pd.DataFrame({"inside": room, "vent": 40 - room})
    ragged = frame.assign(vent=frame["vent"].where(np.arange(len(room)) > 300))
    for data in (frame, ragged):
        table = em.summarize(data).table
        assert table["text"].str.match("While inside is (high, vent is low|low, vent is high)").any()
    (row,) = table[table["text"].str.match("While vent is low, inside is high")].itertuples()
    assert row.share > 0.8
    assert row.focus < 0.3
