from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated

ROOM = simulated.room_temperature(days=28)
RIVER = np.exp(np.exp(ROOM - 20.5)).rename("flow")


def texts(*arguments, **options):
    return em.summarize(*arguments, **options).table["text"].tolist()


@pytest.mark.parametrize("suffix", [".toml", ".json"])
@pytest.mark.parametrize(
    "data", [ROOM, RIVER, pd.DataFrame({'a "b"': ROOM, "ü.1": -ROOM})], ids=["plain", "log", "two"]
)
def test_saved_words_give_the_same_sentences(tmp_path, suffix, data):
    result = em.summarize(data, variability="std")
    result.save_vocabulary(path := tmp_path / f"words{suffix}")
    again = em.summarize(data, vocabulary=path)
    pd.testing.assert_frame_equal(again.table, result.table)
    assert str(again) == str(result)


def test_another_sensor_is_described_in_the_same_words():
    words = em.summarize(ROOM).vocabularies["temperature"]
    warmer = em.summarize(ROOM + 10, vocabulary=words)
    assert warmer.vocabularies["temperature"] == words
    assert "All the time, temperature is high (28 of 28 days)" in warmer.table["text"].tolist()


def test_a_vocabulary_brings_its_log_scale_even_to_a_river_that_runs_dry():
    words = em.summarize(RIVER).vocabularies["flow"]
    assert "on a log scale" in str(em.summarize(ROOM, vocabulary=words))
    assert texts(RIVER.where(RIVER.min() < RIVER, 0), vocabulary=words)
    for data, options, message in [(-RIVER, {}, "negative"), (RIVER, {"transform": "none"}, "for a log scale")]:
        with pytest.raises(em.InputError, match=message):
            em.summarize(data, vocabulary=words, **options)


def test_a_file_of_format_1_renames_labels_and_moves_the_weekend():
    result = em.summarize(ROOM.shift(-1, freq="D"), vocabulary=Path(__file__).with_name("words_format_1.toml"))
    assert result.table["text"].str.match(r"At weekends, temperature is chilly .*\(4 of 4 weekends\)").any()
    assert result.vocabularies["temperature"]["duration"]["short"][2:] == (4 * 3600, 6 * 3600)
    assert "chilly: under 19" in str(result)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[level", "not a usable vocabulary"),
        ("format = 2", "upgrade"),
        ("[height]\nlow = [0, 1, 2, 3]", "must name attributes"),
        ("[level]\nlow = [3, 2, 1, 0]", "rising order"),
        ("[level]\nlow = [0, nan, 1, 2]", "rising order"),
        ("[level]\nlow = [0, 1]", "four numbers"),
        ("level = 3", "from 1 to 12 labels"),
        ("[slope]\nup = [0, 1, 2, 3]", "must be one of"),
        ('[duration]\nunit = "week"\nshort = [0, 1, 2, 3]', "unit of duration"),
        ("[time_of_day]\nlate = [20, 22, 25, 26]", "from 0 to 24"),
        ('time_unit = "rows"\n[duration]\nshort = [0, 1, 2, 3]', "measures time in rows"),
        ("[series.other.level]\nlow = [0, 1, 2, 3]", "has words for"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, text, message):
    with pytest.raises(em.InputError, match=message):
        em.summarize(ROOM, vocabulary=write(text, "words.toml"))
