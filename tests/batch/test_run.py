import errno
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import evomine as em
from evomine.batch import plan
from evomine.batch.jobs import reading
from evomine.data import simulated

PAPER = {"profile": "paper", "search": "exhaustive"}


def summaries(inputs, out="out", **more):
    return em.run_batch("summarize", inputs, out=out, **PAPER | more)


def counts(batch):
    return batch.done, batch.failed, batch.skipped


def test_the_tables_are_those_of_single_runs_in_the_order_of_the_jobs(files):
    names = files(3)
    batch = summaries("in", grid={"max-error": [1.0, 5.0], "seed": [0, 1]})
    table = pd.read_parquet("out/results")
    assert counts(batch) == (12, 0, 0)
    assert table[["file", "max-error", "seed"]].drop_duplicates().to_numpy().tolist() == [
        [name, error, seed] for name in names for error in (1.0, 5.0) for seed in (0, 1)
    ]
    alone = em.summarize(names[1], max_error=5.0, **PAPER)
    for name, expected in (("results", alone.table), ("segments", alone.segments)):
        found = batch[name].query(f"file == '{names[1]}' and `max-error` == 5 and seed == 1")
        pd.testing.assert_frame_equal(found[expected.columns].reset_index(drop=True), expected, check_dtype=False)
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert manifest["complete"]
    assert [one["file"] for one in manifest["inputs"]] == names
    assert (manifest["settings"], manifest["versions"]["evomine"]) == (PAPER, em.__version__)
    assert manifest["devices"] == [alone.run.device]


def test_a_bad_file_fails_alone_and_is_tried_again(files):
    names = files(3)
    Path(names[1]).write_text("")
    batch = summaries([*names, "absent.csv"])
    assert counts(batch) == (2, 2, 0)
    assert batch.jobs["status"].tolist() == ["done", "failed", "done", "failed"]
    assert "holds no data" in batch.jobs["error"][1]
    assert "holds no data" in Path("out/index.html").read_text("utf-8")
    files(3)
    assert counts(summaries(names)) == (1, 0, 2)


def test_a_change_is_never_answered_from_an_old_result(files):
    names = files(2)
    first = summaries(names).table
    stamp = os.stat(names[0])
    Path(names[0]).write_text(Path(names[0]).read_text().replace("1", "7"))
    os.utime(names[0], ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    changed = summaries(names)
    assert counts(changed) == (1, 0, 1)
    pd.testing.assert_frame_equal(changed.table, summaries(names, out="fresh").table)
    assert counts(summaries(names, max_error=2.0)) == (2, 0, 0)
    assert set(summaries(names[1:]).table["file"]) == {names[1]}
    files(2)
    again = summaries(names, seed=0)
    assert counts(again) == (0, 0, 2)
    pd.testing.assert_frame_equal(again.table, first)


def test_a_vocabulary_counts_by_its_contents(files):
    names = files(2)
    for name in names:
        em.summarize(name, **PAPER).vocabularies["level"].save("words.toml")
        assert counts(summaries(names[:1], vocabulary="words.toml")) == (1, 0, 0)
    assert counts(summaries(names[:1], vocabulary=Path("words.toml"))) == (0, 0, 1)


def test_a_file_that_changes_in_mid_run_fails(files, monkeypatch):
    read = reading.many_series

    def meddling(path, *options, **more):
        path.write_text(path.read_text() + "1\n")
        return read(path, *options, **more)

    monkeypatch.setattr(reading, "many_series", meddling)
    assert "changed" in summaries(files(1)).jobs["error"][0]


def test_other_code_never_answers_from_earlier_work(files, monkeypatch):
    names = files(2)
    summaries(names)
    with monkeypatch.context() as patch:
        patch.setattr(plan, "library_versions", lambda: {"numpy": "99"})
        assert counts(summaries(names)) == (2, 0, 0)
    assert counts(summaries(names)) == (0, 0, 2)
    before = plan.code_digest()
    shutil.copytree(Path(em.__file__).parent, "copy")
    monkeypatch.setattr(em, "__file__", "copy/__init__.py")
    assert plan.code_digest.__wrapped__() == before
    Path("copy/summaries/settings.py").write_text("")
    changed = plan.code_digest.__wrapped__()
    key = plan.Plan.of("summarize", names, {}, None, Path("out")).key
    first = key(0, 0)
    monkeypatch.setattr(plan, "code_digest", lambda: changed)
    assert key(0, 0) != first


def test_a_folder_of_format_1_opens_and_keeps_its_work(files):
    def stored():
        with closing(sqlite3.connect("out/.evomine-batch.sqlite")) as database:
            return [database.execute(f"SELECT * FROM {name}").fetchall() for name in ("batch", "outcomes", "tables")]

    shutil.copytree(Path(__file__).with_name("format_1"), "out")
    earlier, table = stored(), pd.read_parquet("out/results")
    files(2)
    with pytest.raises(em.InputError, match="holds a batch of summarize"):
        em.run_batch("rules", "in", out="out")
    batch = summaries("in")
    assert counts(batch) == (2, 0, 0)
    pd.testing.assert_frame_equal(batch.table, table, atol=2e-5)
    assert stored() == earlier
    assert counts(summaries("in")) == (0, 0, 2)


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_folder_that_cannot_be_locked_is_refused(files, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(em.InputError, match=r"cannot lock the folder .*file locks"):
        summaries(files(1))


def test_files_of_one_name_and_of_any_time_axis_stay_apart(files):
    times = {"a": None, "b": pd.date_range("2024-01-01", periods=120, freq="h"), "c": np.arange(120) / 2}
    for name, (folder, index) in zip(files(3), times.items(), strict=True):
        Path(folder).mkdir()
        pd.read_csv(name).assign(**{} if index is None else {"time": index}).to_csv(f"{folder}/x.csv", index=False)
    segments = summaries(["*/x.csv", "./a/x.csv"])["segments"].groupby("file").first()
    assert segments.index.tolist() == ["a/x.csv", "b/x.csv", "c/x.csv"]
    assert segments["start_time"].isna().tolist() == [True, False, False]
    assert segments["start_time"]["b/x.csv"].startswith("2024-01-01")


@pytest.mark.parametrize("saved", [True, False])
def test_a_long_table_gives_a_job_for_each_id(files, saved):
    hours = pd.date_range("2024-01-01", periods=120, freq="h")
    parts = [pd.read_csv(name).assign(sensor=f"s{i}", time=hours) for i, name in enumerate(files(3))]
    table = pd.concat(parts).sort_values("time", kind="stable", ignore_index=True)
    table.to_csv("long.csv", index=False)
    batch, whole = summaries("long.csv" if saved else table), em.summarize(table, **PAPER)
    assert batch.jobs["id"].tolist() == ["s0", "s1", "s2"]
    np.testing.assert_allclose(batch.table["truth"], whole.table["truth"])
    np.testing.assert_array_equal(batch["segments"][["start", "end"]], whole.segments[["start", "end"]])
    assert counts(summaries("long.csv" if saved else table.copy())) == (0, 0, 3)


def test_arrays_are_inputs_too(files, rng):
    rows = rng.normal(size=(2, 120)).cumsum(axis=1)
    assert summaries(rows).jobs["file"].tolist() == ["0", "1"]
    named = summaries({"left": rows[0], "right": rows[1] + 1})
    assert counts(named) == (1, 0, 1)
    assert named.jobs["file"].tolist() == ["left", "right"]


def test_training_files_pair_with_their_test_files(files):
    for seed, name in enumerate(["A_TRAIN.tsv", "A_TEST.tsv", "B.tsv"]):
        np.savetxt(name, np.column_stack(simulated.labelled_curves(seed)[::-1]), delimiter="\t")
    batch = em.run_batch("classify", "*.tsv", out="out", grid={"seed": [0, 1]}, profile="paper")
    errors = batch.table.groupby(["file", "seed"])["test_error"].first()
    assert errors.index.tolist() == [(name, seed) for name in ("A_TRAIN.tsv", "B.tsv") for seed in (0, 1)]
    model = em.WPAAClassifier(profile="paper", random_state=1).fit(*em.read_collection("A_TRAIN.tsv"))
    assert errors["A_TRAIN.tsv", 1] == pytest.approx(1 - model.score(*em.read_collection("A_TEST.tsv")))
    assert errors["B.tsv"].isna().all()


def test_a_matrix_is_saved_beside_the_table_of_neighbours(files):
    np.savetxt("set.tsv", [[0.5, 1, 2], [0.5, 1, 4], [9.5, 9, 9]], delimiter="\t")
    table = em.run_batch("dtw", "set.tsv", out="out", grid={"radius": [0]}).table
    assert table["nearest"].tolist() == [1, 0, 1]
    matrix = Path("out/matrices", table["matrix"][0])
    assert np.load(matrix)[0, 1] == 2
    matrix.unlink()
    assert counts(em.run_batch("dtw", "set.tsv", out="out", grid={"radius": [0]})) == (1, 0, 0)


def test_a_folder_is_guarded(files):
    names = files(1)
    Path("mine/results").mkdir(parents=True)
    with pytest.raises(em.InputError, match="would overwrite"):
        summaries(names, out="mine")
    assert os.listdir("mine") == ["results"]
    summaries(names)
    with FileLock("out/.evomine-batch.lock"), pytest.raises(em.InputError, match="another batch is running"):
        summaries(names)
    with pytest.raises(em.InputError, match="holds a batch of summarize"):
        em.run_batch("rules", names, out="out")
    with closing(sqlite3.connect("out/.evomine-batch.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(em.InputError, match="later evomine"):
        summaries(names)


def test_a_folder_inside_the_inputs_is_not_an_input(files):
    files(2)
    summaries("in", out="in/out")
    shutil.move("in", "moved")
    assert counts(summaries("moved", out="moved/out")) == (0, 0, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"max_eror": [1]}}, "did you mean 'max_error'"),
        ({"grid": {"seed": []}}, "no values"),
        ({"grid": {"seed": [0, -1]}}, "seed must be"),
        ({"grid": {"decimal": [",", "."]}}, "cannot vary"),
        ({"grid": {"seed": range(4000), "population": range(4000)}}, "the limit is 10,000,000"),
        ({"transform": "root"}, "transform must be"),
        ({"out": "in/000.csv"}, "cannot make the folder"),
    ],
)
def test_bad_settings_are_refused_before_any_work(files, options, message):
    with pytest.raises(em.InputError, match=message):
        summaries(files(1), **options)
    assert not Path("out").exists()


def test_a_folder_of_parquet_files_counts_by_its_contents(files):
    Path("parts").mkdir()
    for name in files(2):
        pd.read_csv(name).to_parquet("parts/0.parquet")
        assert counts(summaries({"all": "parts"})) == (1, 0, 0)
    assert counts(summaries({"all": "parts"})) == (0, 0, 1)
