import os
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
