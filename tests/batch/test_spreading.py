"""Several devices, helper processes and a cluster all give the result of one plain run."""

import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import evomine as em
from evomine.batch import workers
from evomine.batch.helpers import Helper
from evomine.batch.tasks import Item, Outcome, Task, job_table
from evomine.cli.app import main
from evomine.distance import blocks
from reference.fleets import hourly_fleet

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
PAPER = {"profile": "paper", "search": "exhaustive"}


def test_tiles_and_jobs_spread_over_all_devices(files, rng):
    files(30)
    np.save("set.npy", X := rng.normal(size=(300, 30)))
    script = f"""
import jax, numpy as np, evomine as em
from evomine.base import blocks
from evomine.batch import run
from evomine.distance import dispatch
jax.config.update("jax_num_cpu_devices", 2)
tiles, jobs, program, compiled = set(), set(), dispatch._program, blocks.compiled
dispatch._program = lambda *key: tiles.add(key[-2].id) or program(*key)
em.dtw_matrix(np.load("set.npy"), out="matrix.npy")

def on_any_device(solver):
    return lambda block, layout: jobs.update(block.series.values.devices()) or compiled(solver)(block, layout)

# The CPU's devices stand in for GPUs, and a helper process reads files beside them.
blocks.compiled, blocks.host_engine, run._device = on_any_device, blocks.compiling_engine, lambda *_: "auto"
assert not em.run_batch("summarize", "in", out="spread", width=2, workers=2, **{PAPER}).failed
jobs = [device.id for device in jobs]
print(sorted(tiles), sorted(jobs))
"""
    environment = os.environ | {"JAX_PLATFORMS": "cpu"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.strip() == "[0, 1] [0, 1]", done.stderr
    np.testing.assert_allclose(np.load("matrix.npy"), em.dtw_matrix(X), rtol=1e-5)
    pd.testing.assert_frame_equal(
        pd.read_parquet("spread/results"), em.run_batch("summarize", "in", out="one", **PAPER).table, atol=3e-5
    )


def test_a_job_that_kills_its_helper_fails_alone():
    def run(task):
        return os._exit(1) if 1 in task.places else [Outcome(task.places, job_table(len(task.places)), {})]

    jobs = np.arange(2)
    task = Task("", {}, [Item((), "")] * 2, None, jobs, jobs, jobs, "cpu", None, "")
    with Helper(min(os.sched_getaffinity(0))) as helper:
        sound, fatal = workers._surviving(partial(helper.call, run), task)
    assert (sound.places.tolist(), sound.jobs["error"].to_pylist()) == ([0], [None])
    assert (fatal.places.tolist(), "died" in fatal.jobs["error"][0].as_py()) == ([1], True)


def test_a_worker_with_other_code_does_no_job():
    task = Task("summarize", {}, [], None, np.arange(1), np.arange(1), np.arange(1), "cpu", None, "another")
    assert "install the same one" in workers.run_task(task)[0].jobs["error"][0].as_py()


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker_gives_the_result_of_one_machine(files, rng, monkeypatch):
    from distributed import Client, LocalCluster

    names = files(30)
    options = PAPER | {"grid": {"seed": range(4)}, "width": 2}
    X = [rng.normal(size=size) for size in rng.integers(5, 30, 40)]
    hourly_fleet(5, length=200).to_parquet("long.parquet")
    np.save("set.npy", rng.normal(size=(30, 9)))
    monkeypatch.setattr(blocks, "_BLOCK_SERIES", 16)
    # A default Client would stand in for the one that evomine must make for an address.
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as own,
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
        matrices = em.dtw_matrix(X, scheduler=cluster.scheduler_address), em.dtw_matrix(X[:20], X, scheduler=own)
        for line in (
            "dtw set.npy --out m.npy",
            "batch dtw set.npy --out sets",
            "batch summarize long.parquet --out ids",
        ):
            with pytest.raises(SystemExit, match="0"):
                main([*line.split(), "--scheduler", cluster.scheduler_address])
        # Only the workers are asked for a GPU.
        gpu = em.run_batch("summarize", names[:1], out="gpu", device="gpu", scheduler=own)
    assert gpu.done or "finds no GPU" in gpu.jobs["error"][0]
    np.testing.assert_allclose(np.load("m.npy"), em.dtw_matrix(np.load("set.npy")), rtol=1e-6)
    np.testing.assert_array_equal(np.load(next(Path("sets/matrices").iterdir())), np.load("m.npy"))
    pd.testing.assert_frame_equal(
        pd.read_parquet("ids/results"), em.run_batch("summarize", "long.parquet", out="own").table
    )
    assert (far.done, far.failed) == (120, 0)
    pd.testing.assert_frame_equal(far.table, em.run_batch("summarize", names, out="near", **options).table)
    for matrix in matrices:
        np.testing.assert_allclose(matrix, em.dtw_matrix(X)[: len(matrix)], rtol=1e-6)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_with_no_workers_is_refused(files, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("evomine.base.cluster._SECONDS_FOR_A_WORKER", 0.2)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        for call in (partial(em.run_batch, "summarize", files(1), out="out"), partial(em.dtw_matrix, np.eye(3))):
            with pytest.raises(em.InputError, match="has no workers; start some"):
                call(scheduler=cluster.scheduler_address)
