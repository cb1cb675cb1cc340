from contextlib import contextmanager

import numpy as np
import pytest

import evomine as em
from evomine.base.blocks import Engine
from evomine.data import simulated
from evomine.patterns import find


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["default", "paper"])
def test_the_compiled_search_equals_numpys(monkeypatch, profile):
    """Compiling takes a minute."""
    series = simulated.recurring_shapes(seed=3, count=30)
    options = {"min_length": 70, "max_length": 140, "profile": profile}
    expected = em.find_patterns(series, **options)
    monkeypatch.setattr(find, "engine_for", contextmanager(lambda *_: (yield Engine(compiled=True))))
    found = em.find_patterns(series, **options)
    assert found.table["count"].tolist() == expected.table["count"].tolist()
    np.testing.assert_allclose(found.occurrences["start"], expected.occurrences["start"], atol=8)
