import numpy as np
import pandas as pd
import pytest

import evomine as em


@pytest.fixture(scope="session")
def mixed():
    """Every kind of column, in three related sets. Tables of up to 1,024 rows share one compilation."""
    rng = np.random.default_rng(0)
    x, days, count = rng.random(1000), rng.integers(0, 400, 1000), rng.integers(0, 9, 1000)
    return pd.DataFrame(
        {
            "fine": 1e9 + x * 1e-3,  # float32 cannot tell these apart
            "kind": np.where(x > 0.7, "high", rng.choice(["low", "other"], 1000)),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, unit="D"),
            "flag": rng.random(1000) < np.where(days >= 274, 0.9, 0.1),
            "holey": np.where(rng.random(1000) < 0.2, np.nan, count),
            "noise": rng.normal(size=1000),
            "tiny": 1e-12 * (rng.normal(size=1000) + 3 * (count >= 6)),
        }
    )


@pytest.fixture(scope="session")
def mined(mixed):
    return em.mine_rules(mixed)
