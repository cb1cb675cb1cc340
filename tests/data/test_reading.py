"""A file as people save it gives the clean file's table, or a message that names the cause."""

import gzip
import re
import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evomine as em
from evomine.data.cells import delimited
from evomine.data.typed import dates, words

TIMES = pd.date_range("2024-01-11 06:30", periods=6, freq="17h")
TABLE = pd.DataFrame(
    {
        "time": TIMES,
        "débit": [1234.5, 0.25, -3.0, 1000000.125, 7.0, 0.1],
        "site": ["Köln", "São Paulo", "Köln", "a b", "Köln", "a b"],
    }
)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")


def saved(sep=",", **options):
    return TABLE.to_csv(index=False, sep=sep, lineterminator="\n", **options)


def grouped(group, decimal):
    return lambda value: f"{value:_}".replace(".", decimal).replace("_", group)


def assert_same(found, expected=TABLE):
    assert list(found.columns) == list(expected.columns)
    assert found.to_dict("list") == expected.to_dict("list")


VARIANTS = {
    "clean": CLEAN,
    "tabs": saved("\t"),
    "pipes": saved("|"),
    "semicolons and decimal commas": saved(";", decimal=","),
    "quoted decimal commas": saved(float_format=grouped("", ",")),
    "thousands commas": saved(float_format=grouped(",", ".")),
    "thousands points": saved(";", float_format=grouped(".", ",")),
    "thousands spaces": saved(";", float_format=grouped("\xa0", ",")),
    "a minus sign": CLEAN.replace("-3", "−3"),
    "all quoted": saved(quoting=1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "a byte-order mark": "\ufeff" + CLEAN,
    "titles": "Flow report\nExported 2024-02-01, by the county, in draft\n\n" + CLEAN,
    "a title as wide as the header": "Flow report,county office,first draft\n" + CLEAN,
    "facts above the header": "Latitude,50.9\nAltitude,53\n" + CLEAN,
    "a small table above the header": "from,mean,by\n2024-01-11,3.5,me\n\n" + CLEAN,
    "a line break in a name": CLEAN.replace("débit", '"débit\n"'),
    "accents apart from their letters": unicodedata.normalize("NFD", CLEAN),
    "joined files with byte-order marks": "\ufeff" + CLEAN.replace("a b\n", "a b\n\ufefftime,débit,site\n", 1),
    "statistics below": CLEAN + "Average,166873,\nMax,1000000.125,\n",
    "a markdown table": saved("|").replace("site\n", "site\n---|---|---\n"),
    "padded titles": "Flow report,,\n,,\n" + CLEAN,
    "excel's hint": "sep=;\n" + saved(";"),
    "comments": "# one, two\n" * 300 + CLEAN,
    "units": CLEAN.replace("site\n", "site\n(UTC),(l/s),\n"),
    "bare units": CLEAN.replace("site\n", "site\nUTC,l/s,town\n"),
    "a row of groups": "Details,Values,Values\n\n" + CLEAN,
    "dashes for units": CLEAN.replace("site\n", "site\n-,-,-\n"),
    "a trailing minus": CLEAN.replace("-3.0", "3.0-"),
    "full-width digits": CLEAN.replace("1234.5", "１２３４．５"),
    "a code fence": f"```csv\n{CLEAN}```\n",
    "a repeated header": CLEAN.replace("a b\n", "a b\ntime,débit,site\n", 1),
    "blank rows": CLEAN.replace("Köln\n", "Köln\n\n,,\n"),
    "a footer": CLEAN + "\nSource: the county\n",
    "a total": CLEAN + "Total,1001238.975,\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters under the header": CLEAN.replace("\n", ",\n").replace("site,", "site"),
    "stray spaces": CLEAN.replace(",", " , "),
    "day first": saved(date_format="%d/%m/%Y %H:%M"),
    "month first": saved(date_format="%m/%d/%Y %I:%M %p"),
    "dotted": saved(date_format="%d.%m.%y %H:%M:%S"),
    "month names": saved(date_format="%d %b %Y %H:%M"),
    "long month names": saved(date_format="%B %d, %Y %H:%M"),
    "iso": saved(date_format="%Y-%m-%dT%H:%M:%S.000"),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_variants_read_as_the_clean_file(write, content):
    assert_same(em.read_table(write(content)))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_common_encodings_need_no_option(write, encoding):
    assert_same(em.read_table(write(CLEAN, encoding=encoding)))


def test_gzip_and_a_named_encoding(write):
    assert_same(em.read_table(write(gzip.compress(CLEAN.encode("cp850")), "t.csv.gz"), encoding="cp850"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1.5,2\n3,4\n", {"column 1": [1.5, 3], "column 2": [2, 4]}),
        ("  1.0e+000  2\n  3  4\n", {"column 1": [1, 3], "column 2": [2, 4]}),
        ("mv\n-0,245\n1\n1,5\n", {"mv": [-0.245, 1, 1.5]}),
        ("-0,245\n1,25\n", {"column 1": [-0.245, 1.25]}),
        ('a,b\n"1",5,6\n"2",7,8\n', {"row": [1, 2], "a": [5, 7], "b": [6, 8]}),
        ("id,tags\n1,a|b\n2,c|d\n", {"id": [1, 2], "tags": ["a|b", "c|d"]}),
        ("colour,n\n#f00,1\n#0f0,2\nred,3\n", {"colour": ["#f00", "#0f0", "red"], "n": [1, 2, 3]}),
        ("n,road\n1,dry\n2,ice\n", {"n": [1, 2], "road": ["dry", "ice"]}),
        ("# t x\n0.0 1.5\n1.0 2.5\n", {"t": [0, 1], "x": [1.5, 2.5]}),
        (",0\n0,1.5\n1,2.5\n", {"column 1": [0, 1], "0": [1.5, 2.5]}),
        ("sample,400.5,401\na,.1,.2\nb,.3,.2\n", {"sample": ["a", "b"], "400.5": [0.1, 0.3], "401": [0.2, 0.2]}),
        ("Scores,spring term\nname,score\nAl,3\nBo,4\n", {"name": ["Al", "Bo"], "score": [3, 4]}),
        ("Survey,2024\n\na,b\nred,big\nblue,big\n", {"a": ["red", "blue"], "b": ["big", "big"]}),
        ("id,x\n1,1\n2,2\n2b,3\n", {"id": ["1", "2", "2b"], "x": [1, 2, 3]}),
        ("v\n1 234\n12 345\n", {"v": [1234, 12345]}),
        ("site,land\n007,NA\n07,ZA\n", {"site": ["007", "07"], "land": ["NA", "ZA"]}),
        ("n\n12345678901234567890\n12345678901234567891\n", {"n": ["12345678901234567890", "12345678901234567891"]}),
        ("a,a\n1,2\n", {"a": [1], "a (2)": [2]}),
        ("#,x\n1,2\n2,3\n", {"#": [1, 2], "x": [2, 3]}),
        ("0,1,2\n.5,1,2\n1,2,3\n", {"0": [0.5, 1], "1": [1, 2], "2": [2, 3]}),
        ("a,b\nred,big\nblue,None\n", {"a": ["red", "blue"], "b": ["big", "None"]}),
        ("price,share\n$1.50,10%\n($2.00),20%\n", {"price": [1.5, -2], "share": [10, 20]}),
        ("x\n0.1234567890123456789\n1e-320\n", {"x": [0.1234567890123456789, 1e-320]}),
    ],
)
def test_layouts(write, content, expected):
    assert em.read_table(write(content)).to_dict("list") == expected


def test_missing_values_get_one_notice_and_zeros_are_data(write):
    with pytest.warns(em.Notice, match=r"5 value\(s\) are missing") as notices:
        table = em.read_table(write("a,b\n0,1\nEqp,2\n?,3\n-9999,4\n,5\n7,6\n8,7\n"), na=8)
    assert len(notices) == 1
    np.testing.assert_array_equal(table["a"], [0, *[np.nan] * 4, 7, np.nan])


def test_a_sentinel_among_its_like_is_data(write):
    assert em.read_table(write("a\n5000\n9999\n12000\n"))["a"].tolist() == [5000, 9999, 12000]


def test_in_one_column_a_lone_blank_line_is_skipped_and_a_run_is_a_gap(write):
    with pytest.warns(em.Notice):
        column = em.read_table(write('a\n1\n \n2\n""\n3\n\n\n\n4\n\n'))["a"]
    np.testing.assert_array_equal(column, [1, 2, np.nan, 3, np.nan, np.nan, np.nan, 4])


def test_a_stray_word_in_the_first_row_is_not_a_header(write):
    table = em.read_table(write("name,score\nBo,absent\nAl,3\nCy,4\nDi,5\n"))
    assert (table["name"].tolist(), table["score"].sum()) == (["Bo", "Al", "Cy", "Di"], 12)


def test_offsets_and_clock_changes(write):
    instants = pd.date_range("2023-10-28 23:00", periods=5, freq="h", tz="UTC")
    local = instants.tz_convert("Europe/Paris")
    for written, options in (
        (local.astype(str), {}),
        (local.tz_localize(None).astype(str), {"timezone": "Europe/Paris"}),
    ):
        path = write("t,x\n" + "".join(f"{time},1\n" for time in written))
        assert em.read_series(path, **options).index.tolist() == instants.tolist()


@pytest.mark.parametrize(
    "content",
    [
        "date,time,x\n2024-01-31,23:00,1\n2024-02-01,01:30,2\n",
        "date,time,x\n2024-01-31,23:00:00,1\n2024-02-01,1:30 AM,2\n",
        "timestamp,x\n1706742000,1\n1706751000,2\n",
        "time,x\n1706742000000,1\n1706751000000,2\n",
    ],
)
def test_other_spellings_of_the_time_axis(write, content):
    series = em.read_series(write(content))
    assert series.index.strftime("%m-%d %H:%M").tolist() == ["01-31 23:00", "02-01 01:30"]
    assert list(series.columns) == ["x"]


@pytest.mark.parametrize(
    ("content", "message", "options", "settled"),
    [
        (
            "t,x\n01/02/2024,1\n02/02/2024,2\n",
            "both day-first and month-first.*--date-format",
            {"date_format": "%d/%m/%Y"},
            pd.Timestamp("2024-02-01"),
        ),
        ("a;b\n1.234;1\n567;2\n", "'1.234' in column 'a'.*--decimal", {"decimal": ","}, 1234),
        ("a\tb\n1,234\t1\n567\t2\n", "'1,234' in column 'a'.*--decimal", {"decimal": ","}, 1.234),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(write, content, message, options, settled):
    with pytest.raises(em.InputError, match=message):
        em.read_series(write(content))
    assert em.read_table(write(content), **options).iloc[0, 0] == settled


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data"),
        ("a,b\n", "no rows"),
        (bytes(range(256)), "not UTF-8"),
        ("a,b\n" + "1,2\n" * 300 + "1,2,3\n", "line 302 has 3 fields"),
        ("a,b\n1,2\n1,2\n3,4,5\n1,2\n", "line 4 has 3 fields"),
        ('a,b\n1,2\n3,"4\n', "quote"),
        ("t,x\n13/01/2024,1\n01/14/2024,2\n", "mixes day-first and month-first"),
        ('a,b\n1,"x\n2,y\n3,"z\n4,w\n', "line 2 has a quote"),
        ("x,v\n1,1,5\n2,2,5\n3,7,25\n", "decimal comma"),
        ("a,b\n" + "1,2\n" * 9 + "\nc,d\n" + "3,4\n" * 9, "second table starts on line 12"),
        ("a,b\n" + "1,2\n" * 300 + "\nc,d\n" + "3,4\n" * 9, "second table starts on line 303"),
        ("a,b\n" + "1,2\n" * 99 + "b,a\n3,4\n", "another order"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n1 2 3\n", "fewer fields"),
        ("t,x\n24-01-13,1\n24-01-14,2\n", "may start or end with the year"),
        ("t,x\n2024-12-01,1\n13/01/2024,2\n", "swapped day and month"),
        ("a;b\n1,5;1\n2.5;2\n", "decimal mark"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(write, content, message):
    with pytest.raises(em.InputError, match=rf"data\.csv: .*{message}"):
        em.read_series(write(content))


def test_a_missing_file_or_a_folder(tmp_path):
    for path, message in [(tmp_path / "none.csv", "No such file"), (tmp_path, "cannot be read")]:
        with pytest.raises(em.InputError, match=message):
            em.read_table(path)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["45292", "45293.25"], ["2024-01-01", "2024-01-02 06:00"]),
        (
            ["1/13/24 12:00 PM", "1/13/24 1:05 pm", "1/14/24 12 AM"],
            ["2024-01-13 12:00", "2024-01-13 13:05", "2024-01-14"],
        ),
        (["2024Q1", "2024-Q3"], ["2024-01-01", "2024-07-01"]),
        (["01/2024", "12/2024"], ["2024-01-01", "2024-12-01"]),
        (["2024-W01", "2024-W03"], ["2024-01-01", "2024-01-15"]),
        (["2024-01-01 23:00", "2024-01-01 24:00"], ["2024-01-01 23:00", "2024-01-02"]),
        (["13/01/2024", "2024-02-01", "01/03/2024"], ["2024-01-13", "2024-02-01", "2024-03-01"]),
        (["Mon Jan  1 10:00:00 2024", "Tue Jan  2 10:00:00 2024"], ["2024-01-01 10:00", "2024-01-02 10:00"]),
        (["2024-03-10 01:00 EST", "2024-03-10 03:00 EDT"], ["2024-03-10 01:00-05:00", "2024-03-10 03:00-04:00"]),
        (["2024-01-01T09:00+09:00", "2024-01-01T10:00+0900"], ["2024-01-01 09:00+09:00", "2024-01-01 10:00+09:00"]),
    ],
)
def test_spellings_of_dates(write, written, expected):
    times = em.read_series(write("date,x\n" + "".join(f"{word},1\n" for word in written))).index
    assert list(map(str, times)) == [str(pd.Timestamp(word)) for word in expected]


def test_day_numbers_under_any_name_and_the_options_for_layout(write):
    assert em.read_table(write("when,x\n45292,1\n"), date_format="excel").iloc[0, 0] == pd.Timestamp("2024-01-01")
    assert em.read_table(write("time,x\n45292.1,1\n45292.2,2\n"))["time"].tolist() == [45292.1, 45292.2]
    assert em.read_table(write("9,9\n5,7\n1,2\n"), header=2).to_dict("list") == {"5": [1], "7": [2]}
    assert len(em.read_table(write("a,b\nc,d\n"), header="none")) == 2
    assert em.read_table(write("a:b\n1:2\n"), delimiter=":").to_dict("list") == {"a": [1], "b": [2]}


NUMBERS = st.floats(allow_nan=False, allow_infinity=False).filter(lambda number: not 998 < abs(number) < 1e7)
ROWS = st.lists(st.tuples(st.datetimes(), NUMBERS, NUMBERS, st.text('xy é,;"\n', max_size=5)), min_size=4, max_size=8)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ROWS, st.sampled_from([(",", "."), ("\t", "."), (";", ","), (",", ","), ("|", ".")]), st.booleans())
def test_a_table_comes_back_exactly_by_the_quick_and_the_careful_way(write, monkeypatch, rows, marks, has_title):
    rows = [(time.isoformat(" "), a, b, f"x{note}y") for time, a, b, note in rows] + [("2024-01-01", 0.5, 1.5, "z")]
    table = pd.DataFrame(rows, columns=["time", "a", "b", "note"])
    saved = table.to_csv(index=False, sep=marks[0], decimal=marks[1], lineterminator="\n")
    path = write("A title\n" * has_title + saved)
    quick = em.read_table(path)
    with monkeypatch.context() as patch:
        patch.setattr(delimited, "_PIECE", 4)
        in_pieces = em.read_table(path)
        patch.setattr(delimited, "_split_if_regular", lambda *_: None)
        patch.setattr(words.WordReader, "read_if_clean", lambda *_: None)
        patch.setattr(dates, "iso_dates", lambda _: None)
        patch.setattr(words, "unadorned_numbers", lambda cells, _: np.full(len(cells), np.nan))
        careful = em.read_table(path)
    assert quick.drop(columns="time").equals(table.drop(columns="time"))
    np.testing.assert_array_equal(quick["time"], np.array(table["time"].tolist(), "datetime64[us]"))
    assert quick.equals(in_pieces)
    assert quick.equals(careful)


PIECES = [
    "1",
    "2.5",
    "3,5",
    "-",
    "a",
    "Total",
    "2024-01-13",
    "12:00",
    "NaN",
    '"',
    "#",
    ",",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\n",
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_a_table_or_an_input_error(write, content):
    with suppress(em.InputError):
        assert 0 < len(em.read_table(write(content))) <= len(re.findall("\n", content)) + 1
        assert len(em.read_series(write(content)))
    with suppress(em.InputError):
        assert all(np.isfinite(series).all() for series in em.read_collection(write(content)).series)


def test_real_files_with_quirks(data):
    office = em.read_series(data / "sensors/occupancy_datatraining.txt")
    assert (office.index[0], office["Temperature"].iloc[0]) == (pd.Timestamp("2015-02-04 17:51"), 23.18)
    river = em.read_series(next(data.glob("rivers/Wildcat*")))["Discharge, cubic feet per second (Mean)"]
    assert (len(river), river.isna().sum()) == (24_030, 63)
