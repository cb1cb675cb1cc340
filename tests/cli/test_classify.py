import json

import numpy as np
import pandas as pd
import pytest

from evomine.data import simulated


@pytest.fixture
def run(command):
    for name, seed in (("train", 0), ("test", 1)):
        X, y = simulated.labelled_curves(seed, length=125)
        np.savetxt(f"{name}.tsv", np.column_stack([y, 100 * X]), "%d", "\t")
    np.savetxt("bare.tsv", 100 * X, "%d", "\t")
    np.savetxt("short.tsv", X[:, :50], delimiter="\t")

    def run(line, status=0):
        code, out, err = command(line)
        assert code == status, err
        return err if status else out

    return run


def test_a_saved_model_predicts_files_with_and_without_labels(run):
    scores = json.loads(run("classify train.tsv test.tsv --save model --json"))
    assert scores["test_error"] < scores["baseline_error"] - 0.3
    found = json.loads(run("predict model test.tsv --json"))
    assert np.mean(np.array(found["labels"]) != np.arange(60) % 3) == found["error"] == scores["test_error"]
    assert "the first 50" in run("predict model bare.tsv --out labels.csv")
    assert pd.read_csv("labels.csv")["label"].tolist() == found["labels"]
    assert "50 samples, but the training series had 125" in run("predict model short.tsv", 2)


def test_options_reach_the_classifier(run):
    found = json.loads(run("classify train.tsv --ratio 16 --warp 0 --normalize z --generations 7 --json"))
    assert (len(found["weights"]), found["distances"], found["test_error"]) == (8, {"whitened frames": 1}, None)
    assert found["run"]["settings"].items() >= {"normalize": "z", "generations": 7}.items()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify train.tsv --save train.tsv", "would overwrite"),
        ("classify train.tsv --save none/model", "there is no folder"),
        ("classify train.tsv --warp 3", "warp must"),
        ("predict train.tsv test.tsv", "was not saved by evomine"),
        ("predict absent test.tsv", "cannot read absent"),
    ],
)
def test_bad_input_is_named(run, line, message):
    assert message in run(line, 2)
