import json

import pytest

from evomine.data import simulated


@pytest.fixture
def summarize(command):
    simulated.room_temperature(days=28).to_csv("room.csv", index_label="time")
    return lambda options: command(f"summarize room.csv {options}")


def test_saved_words_are_used_again(summarize):
    status, out, _ = summarize("--save-vocabulary words.toml --method top_down")
    assert status == 0
    assert "On weekday mornings" in out
    assert summarize("--vocabulary words.toml --method top_down")[1] == out


def test_json_has_the_sentences_the_trends_and_the_settings(summarize):
    found = json.loads(summarize("--json --count 3 --weighting count --variability range")[1])
    assert len(found["summaries"]) == 3
    assert {"series", "text", "truth", "imprecision", "covering", "appropriateness", "front"} <= set(
        found["summaries"][0]
    )
    assert {"series", "start", "end", "slope", "duration", "variability"} <= set(found["segments"][0])
    assert {row["front"] for row in found["first_front"]} == {1}
    assert found["run"]["settings"]["variability"] == "range"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--save-vocabulary words.txt", "must end in .toml or .json"),
        ("--save-vocabulary a.json --out a.json", "would overwrite"),
        ("--vocabulary absent.toml", "cannot read absent.toml"),
    ],
)
def test_bad_files_are_refused(summarize, options, message):
    status, _, err = summarize(options)
    assert status == 2
    assert message in err
