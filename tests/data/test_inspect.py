"""Every decision is shown, and the option that a message names does what it says."""

import json
import re
import shlex

import numpy as np
import pytest

import evomine as em
from evomine.cli.app import main

BODY = "".join(f"2024-01-{day},{np.sin(day):.2f}\n" for day in range(10, 31))


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        return ending.value.code, *capsys.readouterr()

    return run


def test_the_decisions_and_the_first_rows(write, run):
    path = write(
        "Flow\n\nTag;Zeit;Ort;Débit;n\n13.01.2024;6:00;A;1,5;1\n13.01.2024;6:00;B;2,5;1\n"
        + "14.01.2024;6:00;A;3;1\n14.01.2024;6:00;B;?;1\n",
        encoding="cp1252",
    )
    found = json.loads(run("inspect", path, "--json")[1])
    assert (found["time"], found["ids"], found["left_out"]) == (["Tag", "Zeit"], ["Ort"], {"n": "constant"})
    assert found["series"] == ["Débit [A]", "Débit [B]"]
    made = {row["decision"]: (row["choice"], row["option"]) for row in found["decisions"]}
    assert (
        made.items()
        >= {
            "encoding": ("cp1252", "--encoding"),
            "delimiter": (";", "--delimiter"),
            "header": ("line 3", "--header"),
            "decimal mark": (",", "--decimal"),
            "dates in 'Tag'": ("%d.%m.%Y", "--date-format"),
            "missing values": ("1 '?'", "--na, --keep"),
            "layout": ("a series in each column", "--layout"),
        }.items()
    )
    assert re.search(r"2024-01-13 06:00:00 .* A +1\.5", str(em.inspect(path)))
    assert em.inspect(path).plot().axes[0].get_title("left") == "Débit [A]"


def test_a_file_whose_times_are_refused_is_still_shown(write):
    found = em.inspect(write("date,x\n01/02/2024,1\n02/03/2024,2\n"))
    assert "reads both day-first and month-first" in found.table.set_index("decision")["choice"]["time axis"]
    assert found.rows["date"].tolist() == ["01/02/2024", "02/03/2024"]


@pytest.mark.parametrize(
    ("content", "samples", "first"),
    [
        ("t,x\n01/02/2024 10:00,1\n02/02/2024 24:00,2\n", 2, "2024-02-01T10:00:00"),
        ("t,x\n24-01-13,1\n24-01-14,2\n", 2, "2024-01-13T00:00:00"),
        ("t,x\n01/02 10:00,1\n01/03 10:00,2\n", 2, "1700-02-01T10:00:00"),
        ("date,x\nweek 1,1\nweek 2,2\n", 2, None),
        ("a;b\n1.234;1\n567;2\n", 2, None),
        ("a,b\n" + "1,2\n" * 9 + "\nc,d\n" + "3,4\n5,7\n6,1\n", 3, None),
        ("a,b\n" + "1,2\n" * 300 + "\nc,d\n" + "3,4\n5,7\n6,1\n", 3, None),
        ("t,x\n" + BODY + "2024-02-01,T\n2024-02-02,M\n2024-02-03,T\n", 21, "2024-01-10T00:00:00"),
        ("t,x\n" + BODY + "2024-01-31,-9999\n", 22, "2024-01-10T00:00:00"),
    ],
)
def test_advice_works_when_it_is_followed(write, run, content, samples, first):
    path = write(content)
    said = run("summarize", path)[2]
    advice = re.search(r"(--date-format %\S+|--time none|--decimal \.|--header \d+|( ?--na \w+)+|--keep \S+)", said)
    trends = json.loads(run("summarize", path, *shlex.split(advice[1]), "--json")[1])["segments"]
    assert (trends[-1]["end"], trends[0].get("start_time")) == (samples, first)


def test_a_batch_names_those_of_its_first_file(write, run, tmp_path):
    files = [write("t,x\n" + BODY, name) for name in ("a.csv", "b.csv")]
    said = run("batch", "summarize", *files, "--out", tmp_path / "out", "--workers", 1)[2]
    assert said == f"evomine: note: {files[0]}: time axis: 't'; ids: none\n"
