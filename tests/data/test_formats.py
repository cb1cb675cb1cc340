"""Every format gives what the same data gives as clean text, and a damaged file is refused."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from contextlib import suppress
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evomine as em
from evomine.data.formats import excel, files

TABLE = pd.DataFrame(
    {
        "time": pd.date_range("2024-01-11 06:30", periods=5, freq="17h").as_unit("us"),
        "débit": [1234.5, 1.234, np.nan, 1e-7, 0.1],
        "site": ["Köln", "São Paulo", "Köln", "a b", "Köln"],
    }
)
TEXT = TABLE.to_csv(index=False).encode()
ARFF = """% a comment
@RELATION two words
@attribute time date "yyyy-MM-dd HH:mm:ss"
@attribute\t'débit'\tINTEGER
@attribute site {Köln, 'São Paulo', "a b"}
@data
""" + "".join(f"'{time}', {value}, '{site}'\n".replace("nan", "?") for time, value, site in TABLE.to_numpy())
TS = "#x\n@problemName p\n@univariate false\n@classLabel true up down\n@data\n1,2,3:4,?,6:up\n7,8:9,0:down\n"
STAMPED = "@problemName p\n@timeStamps true\n@classLabel false\n@data\n(2024-01-01 10:00,1),(2024-01-01 11:00,2.5)\n"
RELATIONAL = (
    "@relation r\n@attribute s relational\n@attribute a numeric\n@attribute b numeric\n@attribute c numeric\n@end s\n"
    "@attribute c {up,down}\n@data\n'1,2,3\\n4,?,6',up\n'7,8,?\\n9,0,?',down\n"
)
TSF = (
    "@relation r\n@attribute series_name string\n@attribute start_timestamp date\n@frequency monthly\n@data\n"
    "A:2024-01-31 00-00-00:1,?,3\nB:2030-01-01 00-00-00:4,5\n"
)
RDB = "".join(
    f"# Site {site}\n#  {code}  00060  Discharge\nsite_no\tdatetime\ttz_cd\t{code}_00060\n15s\t20d\t6s\t14n\n"
    f"{site}\t2023-11-05 01:30\tEDT\t{code}\n{site}\t2023-11-05 01:30\tEST\tIce\n{site}\t2023-11-05 02:30\tEST\t7\n"
    for site, code in (("0333", 1), ("0444", 2))
)
fuzzing = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def workbook(merged=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merged:
        sheet.merge_cells(merged)
    return saved(book.save)


def zipped(**members):
    def save(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(save)


def npy(array):
    return saved(lambda stream: np.save(stream, array))


FORMS = {
    "gzip": gzip.compress(TEXT),
    "bzip2": bz2.compress(TEXT),
    "xz": lzma.compress(TEXT),
    "zip": zipped(table=TEXT),
    "excel": saved(lambda stream: TABLE.to_excel(stream, index=False, startrow=2, startcol=1)),
    "excel with a csv unsplit": workbook(Data=[[line] for line in TEXT.decode().splitlines()]),
    "parquet": TABLE.to_parquet(),
    "parquet with an index": TABLE.set_index("time").to_parquet(),
    "npy": npy(TABLE.to_records(index=False, column_dtypes={"site": "U9"})),
    "arff": ARFF.encode(),
    "arff from windows": ARFF.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_the_content_tells_the_format_in_a_file_or_a_pipe(write, monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for source in (write(content, "no name"), "-"):
        table = em.read_table(source)
        pd.testing.assert_frame_equal(table.astype({"site": str}), TABLE, check_exact=True)
        table.iloc[0] = table.iloc[1]


def test_a_workbook_as_people_keep_it(write):
    rows = [["Flow report"], [], ["site", "day", "clock", "flow"], [None, None, None, "(l/s)"]]
    rows += [["north", date(2024, 1, 31), time(23), 1.234], [None, datetime(2024, 2, 1), time(1, 30), "2,5"]]
    rows += [[], [None, date(2024, 2, 2), time(0), 3], ["Total", None, None, 6.734]]
    path = write(workbook(merged="A5:A8", Cover=[["Read me"]], Data=rows), "book.xlsx")
    with pytest.warns(em.Notice, match="sheet 'Data' is read; --sheet chooses another: 'Cover'"):
        series = em.read_series(path)
    assert series.index.strftime("%d %H:%M").tolist() == ["31 23:00", "01 01:30", "02 00:00"]
    assert series.to_dict("list") == {"site": ["north"] * 3, "flow": [1.234, 2.5, 3]}
    for sheet in ("Data", "data", 1, "1"):
        assert em.read_series(path, sheet=sheet).equals(series)
    with pytest.raises(em.InputError, match="no sheet 'Other'; the sheets are 'Cover', 'Data'"):
        em.read_table(path, sheet="Other")


@pytest.mark.parametrize("content", [TS, RELATIONAL])
def test_channels_unequal_lengths_and_gaps(write, content):
    series, labels = em.read_collection(write(content))
    assert [one.tolist() for one in series] == [[[1, 4], [2, 5], [3, 6]], [[7, 9], [8, 0]]]
    assert labels.tolist() == ["up", "down"]
    assert em.read_collection(write(content), columns="channel 2").series[1].tolist() == [9, 0]
    assert em.read_table(write(content))["channel 1"].tolist() == [1, 2, 3, 7, 8]


def test_the_times_of_tsf_and_ts_files(write):
    table = em.read_series(write(TSF))
    assert table.index.strftime("%y-%m-%d").tolist() == ["24-01-31", "24-02-29", "24-03-31", "30-01-01", "30-02-01"]
    assert table["series"].tolist() == list("AAABB")
    for frequency, step in {"4_seconds": "4s", "half_hourly": "30min", "daily": "24h", "weekly": "168h"}.items():
        times = em.read_series(write(TSF.replace("monthly", frequency))).index
        assert times[1] - times[0] == pd.Timedelta(step)
    assert em.read_series(write(STAMPED))["value"].to_dict() == {
        pd.Timestamp("2024-01-01 10:00"): 1,
        pd.Timestamp("2024-01-01 11:00"): 2.5,
    }


def test_sparse_arff_and_categories_spelled_with_digits(write):
    table = em.read_table(write("@relation r\n@attribute x real\n@attribute c {1,2}\n@data\n{0 2.5}\n{1 2}\n"))
    assert table.to_dict("list") == {"x": [2.5, 0], "c": ["1", "2"]}


def test_usgs_sites_share_a_column_and_their_zones_part_the_repeated_hour(write):
    table = em.read_series(write(RDB))
    assert table.index.tz_convert("UTC").strftime("%H:%M").tolist() == ["05:30", "06:30", "07:30"] * 2
    assert table["site_no"].tolist() == ["0333"] * 3 + ["0444"] * 3
    np.testing.assert_array_equal(table["Discharge"], [1, np.nan, 7, 2, np.nan, 7])


def test_arrays(write, rng):
    for shape in [(3, 8), (3, 8, 2), (2, 10_001)]:
        series, labels = em.read_collection(write(npy(array := rng.normal(size=shape).astype(">f4"))))
        assert labels is None
        np.testing.assert_array_equal(series, array)
    counts = rng.integers(0, 2, (8, 5))
    np.testing.assert_array_equal(em.read_collection(write(npy(counts))).series, counts)
    assert em.read_collection(write(npy(np.c_[[1, 2] * 2, rng.normal(size=(4, 5))]))).labels.tolist() == [1, 2] * 2
    assert em.read_series(write(npy([1.5, 2])))["value"].tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TS.replace("7,8:", "7,x:"), "line 7 has 'x'"),
        (TS.replace("7,8:", "7:"), "channels on line 7 differ in length"),
        (TS.replace(":down", ""), "line 7 has 1 channel"),
        (TS.replace(":up", ":side"), "'side', which @classLabel does not list"),
        (TS.replace("#x", "@equalLength true"), "line 7 has 2 values"),
        (STAMPED[:-3], "pair"),
        (TSF.replace("B:", ""), "line 7 has 1 attribute"),
        (TSF.replace("01-31", "02-31"), "line 6 has '2024-02-31"),
        (TSF[: TSF.index("A:")], "no records"),
        (ARFF + "'2024-01-01 00:00:00',1,Köln,1\n", "line 12 .* the 3 values"),
        (ARFF.replace("0.1, 'Köln'", "0.1, Bonn"), "line 11 .* does not list"),
        (ARFF.replace("0.1,", "x,"), "line 11 has 'x'"),
        (ARFF.replace("attribute site", "attribute the site"), "quotes around any spaces"),
        (npy(np.array([{}], object)), "Python objects"),
        (npy(np.ones(99))[:300], "cut short"),
        (npy(np.ones((1, 1, 1, 1))), "shape"),
        (FORMS["parquet"][:-9], "Parquet"),
        (FORMS["excel"][:-99], "cannot be read"),
        (FORMS["gzip"][:-9], "cannot be read"),
        (zipped(a=TEXT, b=TEXT), r"2 files \(a, b\)"),
        ('{"a": 1}\n{"a": ', "line 2"),
        ('{"a": 1}', "no array of records"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_damaged_file_is_named_with_its_fault(write, content, message):
    with pytest.raises(em.InputError, match=message):
        em.read_table(write(content))


def test_every_format_has_limits(write, monkeypatch):
    far = openpyxl.Workbook()
    far.active["A1"], far.active["XFD1048576"] = 1, 2
    claims_too_much = npy(np.ones(1)).replace(b"(1,), }" + b" " * 12, b"(1000000000000,), }")
    for content in (saved(far.save), claims_too_much, "1," * 300_000):
        with pytest.raises(em.InputError, match="limit"):
            em.read_table(write(content))
    for module, name, contents in [
        (files, "MAX_BYTES", [TEXT * 9, *(pack(TEXT * 9) for pack in (gzip.compress, bz2.compress, lzma.compress))]),
        (files, "MAX_BYTES", [zipped(table=TEXT * 9)]),
        (excel, "MAX_BYTES", [FORMS["excel"]]),
        (files, "MAX_CELLS", [TEXT, ARFF, TS, FORMS["parquet"]]),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(module, name, 400 if name == "MAX_BYTES" else 9)
            for content in contents:
                with pytest.raises(em.InputError, match="limit"):
                    em.read_table(write(content))


@fuzzing
@given(
    st.lists(st.lists(st.floats(-90, 900), min_size=1, max_size=5), min_size=1, max_size=4),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from([",", ", "]),
)
def test_series_come_back_exactly_from_each_tagged_format(write, members, newline, comma):
    lists = [comma.join(map(repr, member)) for member in members]
    for header, record in [
        ("@problemName p\n@classLabel true a\n@data\n", "{}:a\n"),
        ("@relation r\n@attribute series_name string\n@missing false\n@data\n", "T:{}\n"),
        ("@relation r\n@attribute s relational\n@attribute t numeric\n@end s\n@data\n", "'{}'\n"),
    ]:
        content = (header + "".join(map(record.format, lists))).replace("\n", newline)
        assert [one.tolist() for one in em.read_collection(write(content)).series] == members


@pytest.mark.parametrize(
    "content",
    [*(text.encode() for text in (TS, STAMPED, TSF, ARFF, RELATIONAL, RDB)), npy(np.eye(3)), FORMS["npy"]],
    ids=["ts", "stamped ts", "tsf", "arff", "relational arff", "rdb", "npy", "npy records"],
)
@fuzzing
@given(
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 9), st.text(",:()'\"?@{}\\\n\t #%-e019a", max_size=2)), max_size=3
    )
)
def test_any_damage_gives_finite_series_or_an_input_error(write, content, edits):
    for place, removed, added in edits:
        at = int(place * len(content))
        content = content[:at] + added.encode() + content[at + removed :]
    with suppress(em.InputError):
        assert len(em.read_series(write(content)))
    with suppress(em.InputError):
        assert all(np.isfinite(one).all() and len(one) for one in em.read_collection(write(content)).series)


def test_every_real_file_loads(data):
    for path in data.rglob("*"):
        is_more_of_the_same = path.name.endswith("_TEST.tsv")
        if path.is_file() and path.suffix != ".md" and not is_more_of_the_same:
            assert len(em.read_table(path)) >= 16, path


@pytest.mark.parametrize(
    ("one", "other", "shape"),
    [
        ("formats/BasicMotions_TRAIN.ts", "formats/BasicMotions_TRAIN.arff", (40, 100, 6)),
        ("formats/DodgerLoopGame_TRAIN.ts", "formats/DodgerLoopGame_TRAIN.tsv", (20, 288)),
        ("formats/GunPoint_TRAIN.arff", "ucr/GunPoint/GunPoint_TRAIN.tsv", (50, 150)),
        ("formats/Gun_Point_TRAIN", "ucr/GunPoint/GunPoint_TRAIN.tsv", (50, 150)),
        ("formats/Coffee_TRAIN", "ucr/Coffee/Coffee_TRAIN.tsv", (28, 286)),
    ],
)
def test_a_real_set_is_the_same_in_each_format(data, one, other, shape):
    first, second = em.read_collection(data / one), em.read_collection(data / other)
    assert first.series.shape == shape
    np.testing.assert_allclose(first.series, second.series, atol=1e-4)
    np.testing.assert_array_equal(first.labels, second.labels)


def test_real_tables_and_forecasting_sets(data):
    river = em.read_series(data / "rivers/saugeenday_dataset.tsf")
    assert (len(river), river.index[-1], river["value"].iloc[0]) == (23_741, pd.Timestamp("1979-12-31"), 11.5)
    assert len(em.read_collection(data / "formats/m1_yearly_dataset.tsf").series) == 181
    assert em.read_table(data / "formats/labor.arff").isna().sum().sum() == 326
    np.testing.assert_array_equal(em.read_table(data / "tables/quake.arff"), em.read_table(data / "tables/quake.csv"))
