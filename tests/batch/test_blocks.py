"""Jobs in a block get the answers that they get alone, at a cost in Python that does not grow with their number."""

from contextlib import contextmanager
from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.base import blocks
from evomine.base.errors import collecting_notices
from evomine.batch import run
from evomine.data import simulated
from reference.fleets import as_long, assert_same_rows, awkward_meters, hourly_fleet, python_calls

ROOM = awkward_meters()["room"]
BAD = {"empty": np.nan * ROOM[:50], "huge": 1e306 * ROOM[:50].clip(upper=99)}
CODED = {"coded": ROOM.where(np.arange(len(ROOM)) % 97 > 0, -9999), "twice": pd.concat([ROOM[:200], ROOM[:9]])}
METERS = dict(sorted((awkward_meters() | BAD | CODED).items()))


def alone(function, *arguments, **options):
    """The result or the error, and the notices."""
    with collecting_notices() as notices:
        try:
            outcome = function(*arguments, **options)
        except em.InputError as error:
            outcome = str(error)
    return outcome, "\n".join(notices)


@pytest.mark.parametrize("form", ["table", "series"])
@pytest.mark.parametrize(
    "options",
    [{}, {"transform": "log", "start": "2024-01-09"}, {"profile": "paper", "search": "ga", "grid": {"seed": [3, 4]}}],
    ids=["default", "log", "paper"],
)
def test_summaries_in_a_block_equal_the_same_jobs_alone(tmp_path, form, options):
    batch = em.run_batch("summarize", as_long(METERS) if form == "table" else METERS, out=tmp_path, **options)
    settings = {name: value for name, value in options.items() if name != "grid"}
    tables = {name: batch[name] for name in ("results", "segments")}
    key = "id" if form == "table" else "file"
    assert list(dict.fromkeys(batch.jobs[key])) == list(METERS)
    for job in batch.jobs.to_dict("records"):
        seed = job.get("seed", 0)
        expected, notices = alone(em.summarize, METERS[job[key]].rename("kwh"), seed=seed, **settings)
        if isinstance(expected, str):
            assert job["error"].partition(";")[0] == expected.partition(";")[0]
            continue
        assert (job["finding"], job["notices"]) == (expected.findings()[0], notices)
        assert job["evaluations"] == expected.run.evaluations
        for table, own in zip(tables.values(), (expected.table, expected.segments), strict=True):
            assert_same_rows(table[(table[key] == job[key]) & (table.get("seed", 0) == seed)], own)
    assert batch.failed >= len(BAD) < batch.done


@pytest.mark.parametrize("profile", ["default", "paper"])
@pytest.mark.parametrize("method", ["patterns", "rules"])
def test_another_methods_block_equals_the_same_jobs_alone(tmp_path, method, profile):
    good = pd.DataFrame({"x": simulated.recurring_shapes()}) if method == "patterns" else simulated.bike_hires()
    good = good.select_dtypes("number").reset_index(drop=True)
    tables = {
        "bad": np.nan * good[:9],
        "constant": 0 * good,
        "gaps": good.mask(good.index.to_series() // 9 == 9, axis=0),
    }
    table = pd.concat(tables, names=["site", None]).reset_index(0).reset_index(drop=True)
    options = {"profile": profile} | ({"population": 20, "generations": 5} if method == "rules" else {})
    batch = em.run_batch(method, table, out=tmp_path, id="site", width=3, workers=1, **options)
    for job in batch.jobs.itertuples():
        expected, _ = alone(em.find_patterns if method == "patterns" else em.mine_rules, tables[job.id], **options)
        if isinstance(expected, str):
            assert job.error == expected
        else:
            assert job.finding == expected.findings()[0]
            found = batch.table[batch.table["id"] == job.id]
            assert_same_rows(found, expected.table.select_dtypes("number"))
    assert batch.jobs["status"].tolist()[::2] == ["failed", "done"]


def test_an_unforeseen_error_fails_only_its_own_job(tmp_path, monkeypatch):
    solve = blocks.Engine.solve

    def fragile(engine, solver, block, *more):
        assert not (block.series.values == 12345).any(), "unforeseen"
        return solve(engine, solver, block, *more)

    monkeypatch.setattr(blocks.Engine, "solve", fragile)
    fleet = hourly_fleet(7, length=30)
    fleet.loc[65, "kwh"] = 12345
    errors = em.run_batch("summarize", fleet, out=tmp_path).jobs.set_index("id")["error"].dropna()
    assert errors.index.tolist() == ["m2"]
    assert errors["m2"].startswith("AssertionError: unforeseen")


def test_a_wider_grid_adds_only_its_new_seeds(tmp_path):
    options = {"profile": "paper", "search": "ga", "id": "meter"}
    fleet = hourly_fleet(3, length=300)
    em.run_batch("summarize", fleet, out=tmp_path / "grown", grid={"seed": [4]}, **options)
    grown = em.run_batch("summarize", fleet, out=tmp_path / "grown", grid={"seed": [3, 4]}, **options)
    whole = em.run_batch("summarize", fleet, out=tmp_path / "whole", grid={"seed": [3, 4]}, **options)
    assert (grown.done, grown.skipped) == (3, 3)
    pd.testing.assert_frame_equal(grown.table, whole.table)


def calls_a_series(folder, few, many, method="summarize"):
    """The Python and builtin calls, in every thread, that each further series adds to a batch."""
    for count in (few, many):
        hourly_fleet(count).to_parquet(folder / f"{count}.parquet")

    def run_on(number, count):
        batch = em.run_batch(method, folder / f"{count}.parquet", out=folder / str(number), id="meter", workers=1)
        assert batch.done == count

    # The first run fills the caches.
    counts = [python_calls(partial(run_on, *run)) for run in enumerate((few, few, many))]
    return (counts[2] - counts[1]) / (many - few)


@pytest.fixture(autouse=True)
def no_tables_in_mid_run(monkeypatch):
    monkeypatch.setattr(run, "_LEAST_WAIT_SECONDS", np.inf)


def test_a_further_series_costs_at_most_50_calls(tmp_path):
    assert 0 < calls_a_series(tmp_path, 256, 768) <= 50


def test_a_further_series_of_patterns_costs_at_most_500_calls(tmp_path):
    assert 0 < calls_a_series(tmp_path, 32, 96, "patterns") <= 500


def test_beside_a_device_a_block_is_one_call_to_it(tmp_path, monkeypatch):
    """The device is a recording of NumPy's answer, so that only the host's calls are left."""
    heights = []
    answers = {}

    def recorded(solver):
        def call(block, layout):
            heights.append(len(block.series.values))
            if not answers:
                answers[0] = blocks.Engine().solve(solver, jax.device_get(block), layout, 0)
            return answers[0]

        return call

    @contextmanager
    def engine_for(*_, **__):
        yield blocks.Engine(compiled=True, samples=2**18)

    monkeypatch.setattr(blocks, "compiled", recorded)
    monkeypatch.setattr(run, "_device", lambda *_: "auto")
    for module in ("run", "jobs.in_blocks"):
        monkeypatch.setattr(f"evomine.batch.{module}.engine_for", engine_for)
    # A GPU's block is eight times as high.
    assert 0 < calls_a_series(tmp_path, 256, 768) <= 50
    assert heights == [256] * (1 + 1 + 3)
