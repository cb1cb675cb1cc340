import os
import shutil
import tempfile
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import settings

os.environ["EVOMINE_NO_CACHE"] = "1"
os.environ["MPLBACKEND"] = "agg"
jax.config.update("jax_numpy_rank_promotion", "raise")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    """Workers and subprocesses share one run's compiled programs."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = folder = tempfile.mkdtemp()
        config.add_cleanup(lambda: shutil.rmtree(folder))
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # An entry that another worker is still writing is simply compiled again.
    config.addinivalue_line("filterwarnings", "ignore:Error reading persistent compilation cache entry")


@pytest.fixture(scope="module", autouse=True)
def quick_compilation(request):
    """These folders' tests spend their time compiling, and hardly any running what was compiled."""
    is_quick = request.path.parent.name in ("batch", "evolution", "kernels", "scripts", "summaries")
    os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = str(is_quick)
    jax.config.update("jax_disable_most_optimizations", is_quick)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("EVOMINE_DATA"):
        pytest.skip("EVOMINE_DATA does not name the folder of real data")
    return Path(os.environ["EVOMINE_DATA"])


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv", encoding="utf-8"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def compilations():
    """A list that grows by one with each compilation."""
    seen = []

    def listen(event, seconds, **details):
        if event == "/jax/core/compile/backend_compile_duration":
            seen.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)
