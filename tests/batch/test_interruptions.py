"""Real processes, really stopped."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pandas as pd
import psutil

import evomine as em

COMMAND = [sys.executable, "-m", "evomine", "batch", "summarize", "in", "--out", "out", "--profile", "paper"]
COMMAND += ["--search", "exhaustive", "--grid", "seed=0..19", "--width", "2"]
SETTINGS = {"profile": "paper", "search": "exhaustive", "grid": {"seed": range(20)}, "width": 2}
# Or the batch might be over before a signal came.
SLOWLY = """
import time
from evomine.batch import workers
from evomine.cli.app import run_process
run_task = workers.run_task
workers.Local._here = lambda self, device, task: time.sleep(0.2) or run_task(task)
run_process()
"""


def finished():
    with suppress(sqlite3.Error), closing(sqlite3.connect("file:out/.evomine-batch.sqlite?mode=rw", uri=True)) as store:
        return store.execute("SELECT count(*) FROM done").fetchone()[0]
    return 0


def stopped_in_mid_run(sent, *more):
    before = finished()
    with subprocess.Popen(
        [sys.executable, "-c", SLOWLY, *COMMAND[3:], *more], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        while finished() <= before or (more and not psutil.Process(process.pid).children()):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.send_signal(sent)
        # The pipes close only when its helpers have gone too.
        return process.communicate(timeout=60)[1], process.returncode


def test_a_batch_resumes_after_a_full_disk_a_kill_and_ctrl_c(files):
    files(10)
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (1_000_000, 1_000_000))"
    script = f"{limit}; from evomine.cli.app import main; main()"
    full = subprocess.run([sys.executable, "-c", script, *COMMAND[3:]], capture_output=True, text=True)
    assert full.returncode == 1
    assert "evomine: error" in full.stderr
    assert "Traceback" not in full.stderr

    assert stopped_in_mid_run(signal.SIGKILL, "--workers", "2")[1] == -signal.SIGKILL
    errors, status = stopped_in_mid_run(signal.SIGINT)
    assert (status, "Traceback" in errors) == (130, False)

    kept = finished()
    resumed = em.run_batch("summarize", "in", out="out", workers=1, **SETTINGS)
    assert 0 < kept == resumed.skipped < 200
    assert (resumed.done + resumed.skipped, resumed.failed) == (200, 0)
    whole = em.run_batch("summarize", "in", out="whole", workers=1, **SETTINGS)
    for name in ("results", "segments"):
        pd.testing.assert_frame_equal(resumed[name], whole[name], check_exact=True)
    assert os.listdir("out/results") == ["all.parquet"]
