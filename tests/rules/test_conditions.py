import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evomine import kernels
from evomine.rules.attributes import encode
from evomine.rules.conditions import Cells, condition_of
from evomine.rules.index import Bins
from evomine.rules.rounding import shortest_number, shortest_time
from reference.rules import rows_of

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("inside", "outside", "bound"),
    [
        (3.14, 2.9, 3),
        (3.14, 3.0, 3.1),
        (2.9, 3.14, 3),
        (2.9, 3.0, 2.9),
        (0.2, -0.1, 0),
        (-17.5, -31, -20),
        (0.3, 0.29, 0.3),
    ],
)
def test_the_shortest_number_is_chosen(inside, outside, bound):
    assert shortest_number(inside, outside) == bound


@given(FINITE, FINITE)
def test_a_short_bound_parts_the_same_values(inside, outside):
    if inside != outside:
        bound = shortest_number(inside, outside)
        assert inside <= bound < outside or outside < bound <= inside


@pytest.mark.parametrize(
    ("inside", "outside", "bound"),
    [
        ("2024-03-02 07:10", "2024-02-27", "2024-03-01"),
        ("2024-03-02 07:10", "2024-03-02 09:00", "2024-03-02 08:00"),
        ("2024-03-31 01:50", "2024-03-31 03:05", "2024-03-31 01:50"),  # there was no two o'clock that night
    ],
)
def test_the_roundest_time_is_chosen(inside, outside, bound):
    inside, outside, bound = (pd.Timestamp(time, tz="Europe/Paris") for time in (inside, outside, bound))
    assert shortest_time(inside, outside) == bound


@pytest.mark.parametrize("kind", ["numbers", "huge", "dates"])
def test_merged_levels_keep_exact_bounds(rng, kind):
    values = rng.lognormal(size=5000)
    times = pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + pd.to_timedelta(values, "D")
    table = pd.DataFrame({"x": {"numbers": values, "huge": values * 1e300, "dates": times}[kind]}).mask(
        values[:, None] > 9
    )
    attribute = encode("x", table["x"])
    assert attribute.size < 2500
    for levels in (range(1), range(3, 700), range(900, attribute.size)):
        condition = condition_of(attribute, levels)
        np.testing.assert_array_equal(rows_of(table, [condition]), attribute.holds(levels))
        np.testing.assert_array_equal(Cells(table).satisfying([condition]), attribute.holds(levels))


def test_the_hosts_index_is_the_kernels(mixed):
    bins = Bins.of([encode(name, column) for name, column in mixed.items()], 8)
    levels = [np.searchsorted(edges, a.levels, "right") - 1 for a, edges in zip(*bins, strict=True)]
    expected = kernels.index_rows(np.pad(np.column_stack(levels), ((0, 24), (0, 0))), 8, 1000)
    for ours, theirs in zip(bins.bitsets(7, 9), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)
