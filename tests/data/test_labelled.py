import numpy as np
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


def test_the_old_and_new_ucr_files_agree(data):
    old, new = (
        em.read_collection(data / "formats/Gun_Point_TRAIN"),
        em.read_collection(data / "ucr/GunPoint/GunPoint_TRAIN.tsv"),
    )
    np.testing.assert_allclose(old.series, new.series, atol=1e-6)
    np.testing.assert_array_equal(old.labels, new.labels)
