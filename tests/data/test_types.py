"""What is missing, what keeps its type, and the formats that come with types."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import arff

import evomine as em

MEASURED = np.random.default_rng(0).normal(20, 3, 60).round(1)
BEARINGS = np.random.default_rng(0).integers(0, 360, 60)


@pytest.mark.parametrize(
    ("name", "rest", "code", "is_missing"),
    [
        ("temp", MEASURED, -9999, True),
        ("temp", MEASURED, 999.9, True),
        ("temp", MEASURED - 20, -99.9, True),
        ("wind_dir", BEARINGS, 999, True),
        ("flow", MEASURED * 900, -999, True),
        ("discharge", MEASURED, -999, True),
        ("rssi", -40 - MEASURED, -99, False),
        ("price", MEASURED, 999, False),
        ("amount", MEASURED, -99, False),
        ("x", [9.99, 19.99, 49.99] * 20, 999, False),
        ("x", [5, 10, 20] * 20, 999, False),
        ("x", MEASURED * 50, 999, False),
        ("x", (MEASURED - 20) * 300, -999, False),
    ],
)
def test_a_code_is_missing_only_where_it_cannot_be_data(write, name, rest, code, is_missing):
    path = write(pd.DataFrame({name: [*rest, code, code, code]}).to_csv(index=False))
    assert em.read_table(path)[name].isna().sum() == 3 * is_missing
    assert em.read_table(path, keep=code)[name].tolist()[-1] == code
    assert em.read_table(path, na=code)[name].isna().sum() == 3


def test_a_code_is_judged_against_its_own_id(series_of):
    table = {"site": ["a"] * 61 + ["b"] * 61, "x": [*MEASURED, 999, *MEASURED * 50, 999]}
    assert [len(one.values) for one in series_of(table).values()] == [60, 61]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("k,n\nNA,1\nEurope,2\nAsia,3\n", ["NA", "Europe", "Asia"]),
        ("k,n\nNA,1\nEU,NA\nAPAC,3\n", ["NA", "EU", "APAC"]),
        ("k,n\nNA,1\nmale,NA\nfemale,3\n", [None, "male", "female"]),
        ("k,n\na,1\nb,2\nc,4\nTotal,7\n", ["a", "b", "c"]),
        ("k,n\nShell,1\nBP,2\nEsso,4\nTotal,3\n", ["Shell", "BP", "Esso", "Total"]),
        ("k,n\nRome,1\nOslo,2\nBonn,4\nNew York,\n", ["Rome", "Oslo", "Bonn", "New York"]),
        ("k,n\n1.5 kWh,1\n2 kWh,2\n", [1.5, 2]),
        ("k,n\n1.5 kWh,1\n2 MWh,2\n", ["1.5 kWh", "2 MWh"]),
        ("k,n\n<5,1\n>5,2\n", ["<5", ">5"]),
        ("k,n\n01/02/2024,1\n02/03/2024,2\n", ["01/02/2024", "02/03/2024"]),
    ],
)
def test_a_guess_keeps_what_could_be_real(write, content, column):
    assert [None if pd.isna(cell) else cell for cell in em.read_table(write(content))["k"]] == column


def test_a_table_of_words_with_names_is_no_list_of_baskets(write, rng):
    rows = [",".join(rng.permutation(list("abcdef"))[: 1 + row % 3]) + "," * (2 - row % 3) for row in range(30)]
    assert list(em.read_table(write("\n".join(["first,second,third", *rows]))).columns) == ["first", "second", "third"]
    assert list(em.read_table(write("\n".join(["Item 1,Item 2,Item 3", *rows]))).columns) == list("abcdef")


def test_a_row_with_no_ticks_is_a_row(write):
    assert len(em.read_table(write("milk,tea\n1,\n,\n1,1\n,\n,1\n"))) == 5


def test_text_with_a_type_is_not_guessed_again(write, series_of):
    table = pd.DataFrame({"day": ["2024-01-13", "2024-01-14"], "code": ["007", "?"], "x": ["1.5", "2"]})
    path = write(table.to_parquet())
    assert em.read_table(path).equals(table)
    assert series_of(path, columns="x")["x"].values.tolist() == [1.5, 2]
    assert em.read_table(write("v,x\n1.10,1\n1.1,2\n"), text="v")["v"].tolist() == ["1.10", "1.1"]


TABLE = pd.DataFrame({"t": pd.date_range("2024-01-30", periods=96, freq="h"), "x": np.sin(np.arange(96)).round(6)})
RECORDS = TABLE.astype({"t": str}).to_dict("records")


@pytest.mark.parametrize(
    "content",
    [
        "".join(f"{json.dumps(record)}\n\n" for record in RECORDS),
        json.dumps(RECORDS, indent=1),
        json.dumps({"status": "ok", "data": [{"t": r["t"], "x": str(r["x"])} for r in RECORDS]}),
        json.dumps({"units": {"x": "m"}, "hourly": TABLE.astype({"t": str}).to_dict("list")}),
        TABLE.set_index("t").to_json(date_format="iso"),
    ],
    ids=["lines", "array", "wrapped", "columns", "pandas"],
)
def test_json(write, series_of, content):
    series = series_of(write(content))["x"]
    assert (series.times.tolist(), series.values.tolist()) == (TABLE["t"].tolist(), TABLE["x"].tolist())


def test_nested_json_records_and_long_ids(write):
    table = em.read_table(write('{"a": {"id": 990000000011111111}, "x": 1}\n{"x": 0.1, "on": true}\n'))
    assert (table["a.id"][0], table["x"].tolist(), table["on"][1]) == ("990000000011111111", [1, 0.1], True)
    assert em.read_table(write('[{"y": 1.5}, {"y": {"error": 1}}]'))["y"][0] == 1.5


def test_a_folder_of_parquet_parts_is_the_table_in_one_file(tmp_path, series_of):
    table = TABLE.assign(y=np.where(TABLE.index < 48, np.nan, TABLE["x"]), n=np.r_[np.arange(8) ** 2, TABLE["x"][8:]])
    for part in range(12):
        rows = table[8 * part : 8 * part + 8].dropna(axis=1).astype({"n": float if part else int})
        rows.to_parquet(tmp_path / f"part-{part}.parquet", index=False)
    pd.testing.assert_frame_equal(em.read_table(tmp_path)[table.columns], table, check_dtype=False)
    times = TABLE["t"].dt
    for name, parts in {
        "dates": {"date": times.date},
        "ymd": {"year": times.year, "month": times.month, "day": times.day},
    }.items():
        TABLE.drop(columns="t").assign(hour=times.hour, **parts).to_parquet(tmp_path / name, partition_cols=list(parts))
        (series,) = series_of(tmp_path / name).values()
        assert (series.times.tolist(), series.first_row.tolist()) == (TABLE["t"].tolist(), list(range(96)))


def test_arff_agrees_with_scipy(write, rng):
    rows = [f"{x}, '{word}'" for x, word in zip(rng.normal(size=30), rng.choice(["a b", "c"], 30), strict=True)]
    content = "@relation r\n@attribute 'x y' real\n@attribute k {'a b',c}\n@data\n?, 'c'\n" + "\n".join(rows)
    theirs = arff.loadarff(io.StringIO(content))[0]
    ours = em.read_table(write(content))
    np.testing.assert_array_equal(ours["x y"], theirs["x y"])
    assert ours["k"].tolist() == theirs["k"].astype(str).tolist()
