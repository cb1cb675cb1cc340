from pathlib import Path

import pytest

from evomine.data.options import SeriesOptions
from evomine.data.series import all_series


@pytest.fixture
def cases():
    """Invented values in the layouts of real exports."""
    return Path(__file__).parent / "cases"


@pytest.fixture
def series_of():
    """Each series of some data, by name."""
    return lambda data, **options: {series.name: series for series in all_series(data, SeriesOptions(**options))}
