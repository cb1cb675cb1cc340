import numpy as np
import pandas as pd
import pytest

import evomine as em


@pytest.mark.parametrize(
    "content",
    [
        "1\t0.5\t1\t2\n-1\t3\t4.5\t5\n",
        "1,0.5,1,2\r\n-1,3,4.5,5\r\n",
        "  1.0000000e+000  5.0e-001 1 2\n -1.0000000e+000 3 4.5 5\n",
        "1;0,5;1;2;\n-1;3;4,5;5;\n",
        "a,b,c,class\n0.5,1,2,1\n3,4.5,5,-1\n",
    ],
)
def test_ucr_in_its_forms(write, content):
    series, labels = em.read_collection(write(content))
    assert (series.tolist(), labels.tolist()) == ([[0.5, 1, 2], [3, 4.5, 5]], [1, -1])


@pytest.mark.parametrize("padding", ["\tNaN", "\t", ""])
def test_padding_ends_a_series_and_an_inner_gap_is_filled(write, padding):
    with pytest.warns(em.Notice, match="1 missing value") as notices:
        series, labels = em.read_collection(write(f"up\t1\t2{padding}\ndown\t9\tNaN\t5\nup\t1\t2\t3\n"))
    assert len(notices) == 1
    assert ([row.tolist() for row in series], labels.tolist()) == ([[1, 2], [9, 7, 5], [1, 2, 3]], ["up", "down", "up"])


def test_the_label_column_can_be_absent_or_chosen(write):
    assert em.read_collection(write("0.5,1\n2,3\n")).labels is None
    assert em.read_collection(write("0.5,1.5,0\n2.5,3,1\n" * 2)).labels.tolist() == [0, 1, 0, 1]
    assert em.read_collection(write("4,1\n2,3\n"), label_column="none").series.tolist() == [[4, 1], [2, 3]]
    assert em.read_collection(write("4,1\n2,3\n"), label_column=-1).labels.tolist() == [1, 3]


def test_a_file_with_timestamps_has_a_series_in_each_column(write):
    series, labels = em.read_collection(write("day,a,b\n2024-01-02,2,4\n2024-01-01,1,3\n"))
    assert (series.tolist(), labels) == ([[1, 2], [3, 4]], None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,2,3\n1,NaN,NaN\n2,3,4\n", "series 1 of the file has no values"),
        ("1,2\nNaN,3\n2,4\n", "series 1 has no label"),
    ],
)
def test_bad_rows_are_named(write, content, message):
    with pytest.raises(em.InputError, match=message):
        em.read_collection(write(content))


LONG = pd.DataFrame({"who": list("aaabbbccc"), "t": [0, 1, 2] * 3, "x": np.arange(9) / 2, "kind": list("uuuvvvuuu")})


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LONG, {}),
        (LONG.iloc[[2, 5, 8, 0, 3, 6, 1, 4, 7]].rename(columns={"t": "timestamp"}), {}),
        (LONG.rename(columns={"kind": "label"}), {}),
        (LONG.rename(columns={"x": "target"}), {}),
        (LONG.drop(columns="t").rename(columns={"who": "series_id"}), {}),
        (LONG.drop(columns="t"), {"id": "who"}),
        (LONG.assign(y=np.arange(9) ** 2 / 7), {"columns": "x", "label_column": "kind"}),
    ],
)
def test_a_long_table_has_a_series_for_each_id(write, table, options):
    series, labels = em.read_collection(write(table.to_csv(index=False)), **options)
    assert (series.tolist(), labels.tolist()) == (LONG["x"].to_numpy().reshape(3, 3).tolist(), ["u", "v", "u"])


def test_a_long_table_with_channels_a_changing_label_or_a_repeated_time(write):
    assert em.read_collection(write(LONG.assign(y=np.arange(9) / 7).to_csv(index=False))).series.shape == (3, 3, 2)
    with pytest.raises(em.InputError, match="label in 'label' changes within series 'b'"):
        em.read_collection(write(LONG.assign(label=list("uuuuvvuuu")).to_csv(index=False)))
    with pytest.raises(em.InputError, match="series 'c' has a time twice"):
        em.read_collection(write(pd.concat([LONG, LONG[-1:]]).to_csv(index=False)), id="who", time="t")


def test_named_columns_are_series_and_numbered_ones_are_samples(write):
    body = "0.5,1,2\n1.5,3,5\n1,4,6\n7,2,1\n"
    assert em.read_collection(write("north,south,east\n" + body)).series.shape == (3, 4)
    assert em.read_collection(write("t1,t2,t3\n" + body)).series.shape == (4, 3)


def test_a_sentinel_is_judged_against_its_own_series(write):
    series, _ = em.read_collection(write("a,998,999,1001\nb,1,-9999,3\nc,2,2.5,3\n"))
    assert series.tolist() == [[998, 999, 1001], [1, 2, 3], [2, 2.5, 3]]
