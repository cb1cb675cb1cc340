import subprocess
import sys

import pytest

import evomine as em
from evomine.base import progress
from evomine.base.buckets import bucket
from evomine.base.saving import atomic_path
from evomine.base.threads import in_threads


def test_buckets_are_few_and_tight():
    sizes = {size: bucket(size, smallest=32, per_doubling=4) for size in range(1, 1025)}
    assert all(size <= padded <= max(32, 1.25 * size) for size, padded in sizes.items())
    assert len(set(sizes.values())) == 21


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "kept.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.csv", "old")]


@pytest.mark.parametrize(("quiet", "expected"), [(0, "Working: 50%, about 0 s left\n"), (1000, "")])
def test_progress_appears_on_standard_error_once_work_is_long(monkeypatch, capsys, quiet, expected):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet)
    with progress.progress_bar("Working", 3, show=True) as advance:
        for _ in range(3):
            advance(1)
    assert capsys.readouterr() == ("", expected)


def test_every_public_name_loads():
    assert all(getattr(em, name) is not None for name in em.__all__)


def test_importing_is_light_and_changes_nothing():
    script = """
import os, random, sys
import evomine, evomine.cli.app
assert not {"jax", "pandas", "numpy"} & set(sys.modules)
import equinox, jax, numpy, pandas, sklearn
state = lambda: (dict(jax.config.values), dict(os.environ), random.getstate(), numpy.random.get_state()[1].tolist())
before = state()
for name in evomine.__all__:
    getattr(evomine, name)
after = state()
assert before[1:] == after[1:]
assert all(after[0][name] == value for name, value in before[0].items())
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_jobs_that_start_jobs_do_not_block_the_pool():
    def outer():
        return sum(in_threads([lambda: 1] * 3, 2))

    assert list(in_threads([outer] * 6, 2)) == [3] * 6
