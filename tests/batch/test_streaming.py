"""A long Parquet table, however it is laid out, gives what the same table in memory gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import evomine as em
from evomine.batch import streaming
from evomine.data.formats import files as limits
from evomine.data.formats import parquet as parquet_stream
from reference.fleets import assert_same_rows, hourly_fleet

FLEET = hourly_fleet(12, length=150)[5:].reset_index(drop=True)
BY_TIME = FLEET.sort_values("time", kind="stable", ignore_index=True)
PAPER = {"profile": "paper", "search": "exhaustive"}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, tmp_path):
    """So that these small tables are sampled, read in several batches, and partitioned."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parquet_stream, "_BATCH_CELLS", 1)
    for name, cells in {"_CELLS_TO_FIND_IDS": 2400, "_CELLS_TO_TYPE": 240, "_PARTITION_CELLS": 1500}.items():
        monkeypatch.setattr(streaming, name, cells)


def summaries(inputs, out="out", **options):
    return em.run_batch("summarize", inputs, out=out, width=5, **PAPER | options)


def assert_as_in_memory(batch, table, **options):
    expected = summaries(table, "memory", **options)
    assert batch.done == expected.done == len(expected.jobs) > 1
    for name in ("results", "segments"):
        pd.testing.assert_frame_equal(batch[name].drop(columns="file"), expected[name].drop(columns="file"))


@pytest.mark.parametrize(
    "table",
    [
        FLEET,
        BY_TIME,
        BY_TIME.astype({"meter": str})[::-1].reset_index(drop=True),
        FLEET.assign(meter=FLEET["meter"].cat.codes.astype("Int64").mask(lambda codes: codes == 3) * 1000),
        FLEET.assign(meter=FLEET["meter"].cat.codes * 1.0, time=FLEET["time"].dt.tz_localize("Asia/Tokyo")),
        FLEET.assign(time=FLEET["time"].astype(str)),
        BY_TIME.drop(columns="time"),
        FLEET.set_index("time"),
    ],
    ids=["by id", "by time", "reversed text", "numbers and blanks", "floats and a zone", "text", "no times", "index"],
)
def test_a_file_of_any_size_and_order(table, monkeypatch):
    table.to_parquet("long.parquet", row_group_size=400)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_CELLS", 1000)
        patch.setattr(streaming, "_CELLS_IN_MEMORY", 1000)
        batch = summaries("long.parquet", id="meter")
    assert_as_in_memory(batch, table, id="meter")
    assert [path.name for path in Path("out").glob(".evomine-*") if "batch" not in path.name] == []


def test_two_id_columns_are_found_and_positions_are_the_tables():
    table = BY_TIME.assign(site=BY_TIME["meter"].cat.codes.mod(2).map({0: "north", 1: "south"}))
    table = table.assign(meter="m" + (table["meter"].cat.codes // 2).astype(str))
    table.to_parquet("long.parquet", row_group_size=300)
    batch = summaries("long.parquet")
    assert len(batch.jobs) == 12
    for trend in batch["segments"][::17].itertuples():
        first = table.iloc[trend.start]
        assert (f"{first.meter}, {first.site}", first.time) == (trend.id, trend.start_time)


@pytest.mark.parametrize("options", [{"id": "meter"}, {}])
@pytest.mark.parametrize("table", [FLEET, BY_TIME], ids=["by id", "by time"])
def test_a_folder_of_parts_is_one_table(table, options):
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for number, first in enumerate(range(0, len(table), 160)):
        table[first : first + 160].astype({"meter": str}).to_parquet(f"parts/part-{number}.parquet", index=False)
    assert_as_in_memory(summaries("parts", **options), table, **options)


def test_an_id_may_be_in_the_names_of_folders():
    FLEET.to_parquet("parts", partition_cols=["meter"])
    assert_as_in_memory(summaries("parts", id="meter"), FLEET)


def test_tables_that_only_share_their_ids_stay_apart():
    Path("sites").mkdir()
    for site in ("north", "south"):
        FLEET[:400].to_parquet(f"sites/{site}.parquet")
    with pytest.warns(em.Notice, match="each file is read by itself, because an id's times start again"):
        jobs = summaries("sites", id="meter").jobs
    assert jobs.groupby("file")["id"].agg(list).to_dict() == {
        f"sites/{site}.parquet": ["m0", "m1", "m2"] for site in ("north", "south")
    }


def test_files_with_no_ids_are_a_job_each():
    Path("meters").mkdir()
    for meter, rows in FLEET[:400].groupby("meter", observed=True):
        rows.to_parquet(f"meters/{meter}.parquet")
    assert summaries("meters").jobs["file"].tolist() == [f"meters/m{number}.parquet" for number in range(3)]


def test_a_columns_role_is_judged_on_all_its_rows():
    late = FLEET.index % 400 > 10  # which no sample of the row groups' first rows sees
    table = FLEET.assign(
        heat=np.where(late, FLEET["kwh"] ** 2, 0), door=np.where(late & (FLEET["kwh"].diff() > 0), "open", "shut")
    )
    table.to_parquet("long.parquet", row_group_size=400)
    batch = em.run_batch("summarize", "long.parquet", out="out", id="meter")
    assert set(batch["segments"]["series"]) == {"kwh", "heat"}
    assert batch.table["text"].str.startswith("While door is open").any()
    assert_same_rows(batch.table, em.run_batch("summarize", table, out="memory", id="meter").table.drop(columns="file"))


@pytest.mark.parametrize("table", [FLEET, BY_TIME], ids=["by id", "by time"])
def test_a_stopped_batch_reads_on_from_where_it_was(table, monkeypatch):
    table.to_parquet("long.parquet", row_group_size=400)
    slabs = streaming.StreamedTable.slabs

    def stopping(*arguments):
        yield next(slabs(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(streaming.StreamedTable, "slabs", stopping)
        summaries("long.parquet", id="meter", workers=1)
    resumed = summaries("long.parquet", id="meter")
    assert (resumed.skipped, resumed.done) == (5, 7)
    whole = summaries("long.parquet", "whole", id="meter")
    for name in ("results", "segments"):
        pd.testing.assert_frame_equal(resumed[name], whole[name], check_exact=True)


def test_a_table_that_changes_while_it_is_read_stops_the_batch(monkeypatch):
    FLEET.to_parquet("long.parquet")
    slabs = streaming.StreamedTable.slabs

    def meddling(*arguments):
        FLEET.assign(kwh=-FLEET["kwh"]).to_parquet("long.parquet")
        return slabs(*arguments)

    monkeypatch.setattr(streaming.StreamedTable, "slabs", meddling)
    with pytest.raises(em.InputError, match="changed while it was being read"):
        summaries("long.parquet", id="meter")


def test_a_damaged_file_and_a_wrong_id_fail_with_their_causes():
    FLEET.to_parquet("long.parquet")
    Path("cut.parquet").write_bytes(Path("long.parquet").read_bytes()[:5000])
    errors = summaries(["cut.parquet", "long.parquet"], id="metre").jobs["error"]
    assert "cannot be read as Parquet" in errors[0]
    assert "there is no column 'metre'" in errors[1]


def test_a_table_with_a_series_in_each_row_gives_a_job_for_each():
    wide = FLEET[145:595].pivot_table("kwh", "meter", "time", observed=True)
    wide.set_axis(wide.columns.astype(str), axis=1).reset_index(drop=True).to_parquet("wide.parquet")
    assert summaries("wide.parquet").done == 3


SMALL = hourly_fleet(3, length=240).astype({"meter": str})
IS_FIRST = SMALL["meter"] == "m0"
LATER = SMALL["time"] + pd.to_timedelta(np.where(IS_FIRST, 0, 9), "D")


@pytest.mark.parametrize(
    "columns",
    [
        {"time": SMALL["time"].astype(str) + np.where(IS_FIRST, "+09:00", "+00:00")},
        {"time": LATER.dt.strftime("%d/%m/%Y %H:%M")},
        {"time": np.where(IS_FIRST, 1.6e9, 1e7) + 3600 * (SMALL.index % 240)},
        {"time": np.where(SMALL.index == 7, np.nan, SMALL.index % 240)},
        {"mode": np.where(SMALL["kwh"].diff() > 0, "01", np.where(IS_FIRST, "02", " off"))},
    ],
    ids=["offsets", "days first", "some like Unix times", "one missing", "words like numbers"],
)
def test_an_ids_result_does_not_depend_on_the_ids_that_it_is_read_with(columns, monkeypatch):
    monkeypatch.setattr(streaming, "_CELLS_TO_TYPE", 10**6)
    SMALL.assign(**columns).to_parquet("long.parquet")
    alone, together = (
        em.run_batch("summarize", "long.parquet", out=str(width), id="meter", time="time", width=width)
        for width in (1, 3)
    )
    assert together.done == 3
    assert_same_rows(alone.table, together.table)
    assert alone.jobs["notices"].tolist() == together.jobs["notices"].tolist()
    assert together.jobs["notices"][1] == ""
    assert "mode" not in columns or together.table["text"].str.startswith("While mode is 01").any()


def test_offsets_in_a_folders_text_times_are_each_ids_own():
    Path("parts").mkdir()
    SMALL.assign(time=SMALL["time"].astype(str) + np.where(IS_FIRST, "+09:00", "+00:00")).to_parquet("parts/0.parquet")
    found, expected = (
        em.run_batch("summarize", data, out=out, id="meter") for data, out in (("parts", "a"), (SMALL, "b"))
    )
    assert found.table["text"].tolist() == expected.table["text"].tolist()


def test_times_that_start_again_in_a_later_part_are_seen():
    Path("parts").mkdir()
    for number, days in enumerate([0, 10, 0]):
        SMALL.assign(time=SMALL["time"] + pd.Timedelta(days=days)).to_parquet(f"parts/{number}.parquet")
    assert summaries("parts", id="meter").done == 9


@pytest.mark.parametrize("kind", ["uuid", "string_view"])
def test_ids_of_newer_types(kind):
    codes = BY_TIME["meter"].cat.codes
    ids = pa.array([bytes([code] * 16) for code in codes], pa.uuid()) if kind == "uuid" else None
    words = pa.array(BY_TIME["meter"].astype(str)).cast(pa.string_view())
    columns = {"meter": ids or words, "note": words, "time": BY_TIME["time"], "kwh": BY_TIME["kwh"]}
    parquet.write_table(pa.table(columns), "long.parquet")
    assert summaries("long.parquet", id="meter").done == 12


def test_a_folders_name_can_be_an_id_and_is_no_series(monkeypatch):
    monkeypatch.setattr(streaming, "_CELLS_TO_FIND_IDS", 10**6)
    SMALL.assign(day=SMALL["time"].dt.day).to_parquet("parts", partition_cols=["meter", "day"])
    batch = summaries("parts")
    assert batch.jobs["id"].tolist() == ["m0", "m1", "m2"]
    assert set(batch["segments"]["series"]) == {"kwh"}


def test_a_folder_that_is_cut_by_date_is_one_series():
    times = SMALL["time"][IS_FIRST].dt
    SMALL[IS_FIRST][["kwh"]].assign(date=times.date, hour=times.hour).to_parquet("parts", partition_cols=["date"])
    assert summaries("parts").table["text"].tolist() == em.summarize(SMALL[IS_FIRST], **PAPER).table["text"].tolist()


def test_an_empty_first_part_hides_no_ids():
    Path("parts").mkdir()
    for number, rows in enumerate([SMALL[:0], SMALL[:300], SMALL[300:]]):
        rows.to_parquet(f"parts/{number}.parquet", index=False)
    assert summaries("parts").jobs["status"].tolist() == ["done"] * 3
