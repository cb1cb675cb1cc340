"""Merged calls, several devices, helper processes and a cluster all give the result of one plain run."""

import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import psutil
import pytest

import evomine as em
from evomine.base.programs import Program, side_by_side
from evomine.batch import stations
from evomine.batch.helpers import Helper
from evomine.batch.tasks import Outcome, Task
from evomine.distance import blocks

PAPER = {"profile": "paper", "search": "exhaustive"}


def test_like_calls_become_one_and_a_failure_stays_with_its_job(monkeypatch):
    program, stacks = Program(lambda x, power: x**power), []
    together = program._together
    monkeypatch.setattr(program, "_together", lambda *inputs: stacks.append(inputs[0][0].shape) or together(*inputs))

    def job(size, start):
        try:
            return program(program(np.arange(start, start + size), 2), 1 if start < 9 else "x").tolist()
        except TypeError:
            return "failed"

    jobs = [partial(job, size, start) for size, start in [(2, 0), (2, 1), (3, 0), (2, 2), (2, 9)]]
    assert side_by_side(jobs, 8) == [[0, 1], [1, 4], [0, 1, 4], [4, 9], "failed"]
    assert sorted(stacks) == [(8, 2), (8, 2), (8, 3), (8, 3)]


def test_searches_side_by_side_equal_searches_alone():
    def fitness(x):
        return (x**2).sum()

    space, algorithm = em.evolution.Box(-1, 1, size=2), em.evolution.DE()
    jobs = [partial(em.evolution.minimize, fitness, space, algorithm, generations=5, seed=seed) for seed in range(3)]
    for merged, job in zip(side_by_side(jobs, 4), jobs, strict=True):
        np.testing.assert_allclose(merged.history.best, job().history.best, rtol=1e-5)


def test_a_wide_batch_equals_a_plain_one_and_compiles_once_a_bucket(files, compilations):
    names = files(11)
    plain = em.run_batch("summarize", names, out="plain", **PAPER).table
    em.run_batch("summarize", names[:5], out="wide", width=4, **PAPER)
    compiled = len(compilations)
    pd.testing.assert_frame_equal(em.run_batch("summarize", names, out="wide", width=4, **PAPER).table, plain)
    assert len(compilations) == compiled


def test_tiles_and_jobs_spread_over_all_devices(files, rng):
    files(12)
    np.save("set.npy", X := rng.normal(size=(300, 30)))
    script = f"""
import jax, numpy as np, evomine as em
from evomine.batch import stations
from evomine.base.devices import current_device
from evomine.distance import dispatch
jax.config.update("jax_num_cpu_devices", 3)
tiles, jobs, program, run = set(), set(), dispatch._program, stations.run_tasks
dispatch._program = lambda *key: tiles.add(key[-2].id) or program(*key)
stations.run_tasks = lambda *tasks, **more: jobs.add(current_device().id) or run(*tasks, **more)
em.dtw_matrix(np.load("set.npy"), out="matrix.npy")
em.run_batch("summarize", "in", out="spread", **{PAPER})
print(sorted(tiles), sorted(jobs))
"""
    environment = os.environ | {"JAX_PLATFORMS": "cpu"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.strip() == "[0, 1, 2] [0, 1, 2]", done.stderr
    np.testing.assert_allclose(np.load("matrix.npy"), em.dtw_matrix(X), rtol=1e-5)
    pd.testing.assert_frame_equal(
        pd.read_parquet("spread/results"), em.run_batch("summarize", "in", out="one", **PAPER).table
    )


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="helpers are for a CPU's cores")
def test_a_task_that_kills_its_helper_fails_alone():
    def run(keys):
        return os._exit(1) if "fatal" in keys else keys

    def station(tasks):
        return [Outcome(key) for key in helper.call(run, [task.key for task in tasks])]

    with Helper(min(os.sched_getaffinity(0))) as helper:
        outcomes = stations._elsewhere(station, [Task(key, "", (), {}, None, None) for key in ("fatal", "sound")])
    assert [(outcome.key, "died" in (outcome.error or "")) for outcome in outcomes] == [
        ("fatal", True),
        ("sound", False),
    ]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker_gives_the_result_of_one_machine(files, rng, monkeypatch):
    from distributed import Client, LocalCluster

    names, loopback = files(30), {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    options, X = PAPER | {"grid": {"seed": range(4)}}, [rng.normal(size=size) for size in rng.integers(5, 30, 40)]
    monkeypatch.setattr(blocks, "_BLOCK_SERIES", 16)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **loopback) as cluster,
        Client(cluster) as own,
    ):
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        assert {link.laddr.ip for process in family for link in process.net_connections()} == {"127.0.0.1"}
        (address, victim), *_ = own.run(os.getpid).items()

        def kill_a_busy_worker():
            while not (Path("far/manifest.json").exists() and own.processing()[address]):
                time.sleep(0.01)
            psutil.Process(victim).kill()

        (killer := threading.Thread(target=kill_a_busy_worker, daemon=True)).start()
        far = em.run_batch("summarize", names, out="far", scheduler=cluster.scheduler_address, **options)
        killer.join(5)
        assert not killer.is_alive()
        matrices = em.dtw_matrix(X, scheduler=own), em.dtw_matrix(X[:20], X, scheduler=own)
    assert (far.done, far.failed) == (120, 0)
    pd.testing.assert_frame_equal(far.table, em.run_batch("summarize", names, out="near", **options).table)
    for matrix in matrices:
        np.testing.assert_allclose(matrix, em.dtw_matrix(X)[: len(matrix)], rtol=1e-6)
