import json
import os
import subprocess
import sys

import jax
import numpy as np
import pandas as pd
import pytest
import typer

import evomine as em
from evomine.batch.methods import METHODS
from evomine.batch.plan import setting_named
from evomine.cli import batch
from evomine.data import simulated


@pytest.fixture
def evomine(command):
    simulated.room_temperature().to_csv("room.csv", index_label="time")
    pd.Series(simulated.recurring_shapes(), name="mv").to_csv("shapes.csv", index=False)
    simulated.bike_hires().to_csv("hires.csv", index=False)
    for seed, name in enumerate(["train.tsv", "test.tsv"]):
        np.savetxt(name, np.column_stack(simulated.labelled_curves(seed)[::-1]), delimiter="\t")
    return command


@pytest.mark.parametrize(
    ("line", "keys", "words"),
    [
        (
            "summarize room.csv --column temperature",
            {
                "summaries": "series text truth imprecision covering appropriateness front",
                "segments": "series start end slope duration variability",
            },
            "On weekday mornings",
        ),
        (
            "classify train.tsv test.tsv",
            dict.fromkeys(["train_error", "test_error", "baseline_error", "weights"], ""),
            "plain PAA",
        ),
        (
            "patterns shapes.csv --count 2",
            {"patterns": "pattern count representative", "occurrences": "pattern start end similarity"},
            "2 patterns",
        ),
        (
            "rules hires.csv --target hires",
            {
                "rules": "text antecedent consequent support confidence lift comprehensibility interestingness",
                "coverage": "",
            },
            "then hires",
        ),
        ("dtw train.tsv test.tsv", {"shape": ""}, "60 × 60"),
    ],
)
def test_each_command_prints_a_table_or_the_promised_json(evomine, line, keys, words):
    status, out, notes = evomine(line)
    assert status == 0
    assert words in out
    assert notes.count("evomine: note: time axis: ") == 1
    output = json.loads(evomine(f"{line} --json --seed 3")[1])
    for key, fields in keys.items():
        assert output[key] is not None
        assert not fields or set(fields.split()) <= set(output[key][0])
    assert set(output["run"]) == {"version", "seed", "device", "settings", "evaluations"}
    assert output["run"]["seed"] == 3


def test_the_command_gives_what_python_gives(evomine):
    assert evomine("dtw train.tsv --radius 3 --gamma 0.5 --out m.npy")[0] == 0
    np.testing.assert_array_equal(
        np.load("m.npy"), em.soft_dtw_matrix(simulated.labelled_curves()[0], radius=3, gamma=0.5)
    )
    assert evomine("rules hires.csv --out r.csv")[0] == 0
    assert pd.read_csv("r.csv")["text"].tolist() == em.mine_rules(simulated.bike_hires()).table["text"].tolist()


def test_a_page_has_the_findings_the_notices_and_the_command(evomine, tmp_path):
    pd.read_csv("room.csv").assign(site="A").to_csv("room.csv", index=False)
    status, out, err = evomine(f"summarize {tmp_path}/room.csv --count 2 --out page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert status == 0
    assert all("On weekday mornings" in text for text in (out, page))
    assert all("not analysed as series" in text for text in (err, page))
    assert "evomine summarize room.csv --count 2 --out page.html" in page


def test_a_batch_counts_its_jobs_and_fails_if_one_does(evomine):
    line = "batch summarize room.csv absent.csv --out runs --grid seed=0..1 --grid t-norm=min --count 1 --json"
    for done in (2, 0):
        status, out, _ = evomine(line)
        assert (status, *map(json.loads(out).get, ("done", "failed", "skipped"))) == (1, done, 2, 2 - done)
    table = pd.read_parquet("runs/results")
    assert table[["file", "seed", "t-norm"]].to_numpy().tolist() == [["room.csv", 0, "min"], ["room.csv", 1, "min"]]
    assert evomine("batch rules hires.csv --target hires --out rules")[0] == 0
    assert json.loads(pd.read_parquet("rules/results")["consequent"][0])[0]["column"] == "hires"
    assert evomine("batch patterns shapes.csv --grid count=2 --out shapes")[0] == 0
    occurrences = pd.read_parquet("shapes/occurrences")
    assert pd.read_parquet("shapes/results")["count_found"].sum() == len(occurrences) > 0


@pytest.mark.parametrize("method", METHODS)
def test_every_option_of_a_batch_is_a_setting_of_its_method(method):
    options = {option.name for option in typer.main.get_command(batch.app).commands[method].params}
    settings = options - {"files", "out", "grid", "scheduler", "workers", "width", "as_json", "device"}
    assert {"seed", "profile", "na"} <= {setting_named(method, name) for name in settings}


def test_the_doctor_passes_and_lists_versions(evomine):
    status, out, _ = evomine("doctor --json")
    assert (status, json.loads(out)["passed"], json.loads(out)["versions"]["jax"]) == (0, True, jax.__version__)


def test_the_demo_runs_every_method_on_data_called_simulated(evomine):
    status, out, _ = evomine("demo")
    assert status == 0
    assert all(f"evomine {name}: simulated" in out for name in ("summarize", "classify", "patterns", "rules"))
    assert json.loads(evomine("demo --json")[1])["rules"]["coverage"] > 0.5


def test_notices_go_to_standard_error(evomine, write):
    write("x\n1\n?\n3\n4\n")
    status, out, err = evomine("summarize data.csv --json")
    assert (status, len(json.loads(out)["segments"])) == (0, 1)
    assert err.startswith("evomine: note: 1 value(s) are missing")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("summarize absent.csv", "absent.csv: the file cannot be read"),
        ("summarize room.csv --column x", "no column 'x'"),
        ("summarize room.csv --out room.csv", "would overwrite the input"),
        ("summarize room.csv --out r.txt", "--out must end in"),
        ("summarize room.csv --out none/r.csv", "there is no folder"),
        ("classify shapes.csv", "no column of labels"),
        ("patterns shapes.csv --min-length 1", "min_length must"),
        ("rules hires.csv --profile best", "profile must"),
        ("dtw train.tsv --gamma 0", "gamma must be a number above 0"),
        ("dtw train.tsv --out m.csv", "must end in .npy"),
        ("batch rules hires.csv --out runs --grid seed", "takes NAME=A,B"),
        ("batch rules - --out runs", "could not resume"),
        ("report absent.csv --out r.html", "absent.csv: the file cannot be read"),
        ("report room.csv --out r.pdf", "must end in .html"),
        pytest.param(
            "demo --device gpu --json",
            "no GPU",
            marks=pytest.mark.skipif(jax.default_backend() == "gpu", reason="there is one"),
        ),
    ],
)
def test_bad_input_is_one_line_and_status_2(evomine, line, message):
    status, out, err = evomine(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_real_process_reads_standard_input_and_keeps_a_private_cache(tmp_path):
    environment = os.environ | {"EVOMINE_NO_CACHE": "", "XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    command = [sys.executable, "-m", "evomine", "dtw", "-", "--out", str(tmp_path / "m.npy")]
    for state in ("cold", "cached", "cut short"):
        for entry in tmp_path.glob("evomine/jax-*/*cache") if state == "cut short" else ():
            entry.write_bytes(entry.read_bytes()[:50])
        done = subprocess.run(command, input=b"1,0.5,1\n2,0.5,4\n", env=environment, check=True, capture_output=True)
        assert np.load(tmp_path / "m.npy").tolist() == [[0, 3], [3, 0]]
        assert done.stderr.startswith(b"evomine: note: time axis") and done.stderr.count(b"\n") == 1
    assert (tmp_path / "evomine").stat().st_mode & 0o777 == 0o700
    assert min(entry.stat().st_size for entry in tmp_path.glob("evomine/jax-*/*cache")) > 50
