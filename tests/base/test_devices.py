import os
import subprocess
import sys

import jax
import numpy as np
import pytest

from evomine.base import machine
from evomine.base.blocks import device_for_blocks
from evomine.base.devices import device_for
from evomine.data import simulated


@pytest.fixture
def limited(monkeypatch, tmp_path):
    """A machine of 64 cores, whose cgroup has the given files."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name in [name for name in os.environ if name.startswith("SLURM")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")

    def limit(own="", **files):
        for name, text in ({"own": own} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        machine._core_quota.cache_clear()

    yield limit
    machine._core_quota.cache_clear()


def test_cgroup_2_limits_count_at_every_level(limited):
    limited("0::/pod/job\n", **{"pod/job/cpu.max": "max 100000\n", "pod/cpu.max": "250000 100000\n"})
    limited("0::/pod/job\n", **{"pod/job/memory.max": "1000000\n", "pod/memory.max": "max\n"})
    assert (machine.core_count(), machine.machine_memory()) == (3, 1e6)


def test_cgroup_1_limits_count(limited):
    files = {"cpu,cpuacct/cpu.cfs_quota_us": "400000\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}
    limited("5:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n", **files, **{"memory/memory.limit_in_bytes": "2000000\n"})
    assert (machine.core_count(), machine.machine_memory()) == (4, 2e6)
    limited("3:cpu,cpuacct:/\n", **{"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"})
    assert machine.core_count() == 64


def test_slurms_limits_count(limited, monkeypatch):
    limited()
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "6")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "100")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    assert (machine.core_count(), machine.machine_memory()) == (6, 600 * 2**20)


def test_auto_leaves_small_work_on_the_cpu_unless_jax_has_been_given_a_device(limited):
    limited()
    assert [device_for("auto", seconds) for seconds in (60, 600)] == ["cpu", "auto"]
    assert [device_for_blocks("auto", seconds) for seconds in (600, 6000)] == ["cpu", "auto"]
    assert device_for("gpu", 0) == "gpu"
    with jax.default_device(jax.devices()[0]):
        assert device_for("auto", 0) == "auto"


# A platform that JAX would start beside the CPU, as it does CUDA.
WATCHED = """
import sys
from jax._src import xla_bridge
from evomine.base import devices
from evomine.cli.app import run_process
xla_bridge.register_backend_factory("watched", lambda: print("STARTED", file=sys.stderr), priority=-1)
devices.core_count = lambda: 16
run_process()
"""


@pytest.mark.parametrize(
    ("line", "starts"),
    [
        ("dtw curves.tsv", False),
        ("classify curves.tsv --profile paper --generations 2", False),
        ("batch rules hires.csv --out runs --target hires", False),
        ("dtw curves.tsv --device gpu", True),
    ],
)
def test_a_small_command_starts_no_other_platform(tmp_path, line, starts):
    np.savetxt(tmp_path / "curves.tsv", np.column_stack(simulated.labelled_curves()[::-1]), delimiter="\t")
    simulated.bike_hires().to_csv(tmp_path / "hires.csv", index=False)
    environment = {name: value for name, value in os.environ.items() if name != "JAX_PLATFORMS"}
    command = [sys.executable, "-c", WATCHED, *line.split()]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ("STARTED" in done.stderr) == starts
    assert starts or done.returncode == 0, done.stderr


def test_small_summaries_do_not_even_import_jax(tmp_path):
    simulated.room_temperature().to_csv(tmp_path / "room.csv", index_label="time")
    script = """
import sys
from contextlib import suppress
from evomine.cli.app import main
for line in ("summarize room.csv --json", "batch summarize room.csv --out runs"):
    with suppress(SystemExit):
        main(line.split())
assert "jax" not in sys.modules
"""
    environment = os.environ | {
        "EVOMINE_NO_CACHE": "",
        "JAX_COMPILATION_CACHE_DIR": "",
        "XDG_CACHE_HOME": str(tmp_path),
    }
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "1 job: 1 done" in done.stdout
