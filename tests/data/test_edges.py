import io
from pathlib import Path

import pandas as pd

from evomine.data.formats.files import read_bytes, rereading
from evomine.data.layout.columns import find_column
from evomine.data.options import SeriesOptions
from evomine.data.series import all_series


def test_a_series_can_be_asked_for_by_a_name_that_holds_brackets():
    table = pd.DataFrame({"site": ["a", "b [2]"] * 4, "flow [l/s]": [n / 3 for n in range(8)]})
    (series,) = all_series(table, SeriesOptions(columns="flow [l/s] [b [2]]"))
    assert series.first_row.tolist() == [1, 3, 5, 7]


def test_columns_that_are_spelled_alike_stay_apart():
    table = pd.DataFrame({1: [0], "1": [1]})
    assert [find_column(table, name) for name in (1, "1")] == [1, "1"]


def test_standard_input_can_be_read_again(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"1,2\n")))
    with rereading():
        assert read_bytes(Path("-")) == read_bytes(Path("-")) == b"1,2\n"
