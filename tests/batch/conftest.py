import numpy as np
import pandas as pd
import pytest


def walk(seed, length=120):
    return pd.DataFrame({"level": np.random.default_rng(seed).normal(size=length).cumsum().round(3)})


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes so many random walks into the folder `in`, and works from the folder above it."""
    monkeypatch.chdir(tmp_path)

    def write(count):
        (tmp_path / "in").mkdir(exist_ok=True)
        for seed in range(count):
            walk(seed).to_csv(f"in/{seed:03}.csv", index=False)
        return [f"in/{seed:03}.csv" for seed in range(count)]

    return write
