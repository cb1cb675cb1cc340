"""The files in saved/ were written by earlier versions, in the formats that their names give."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.base.archive import read_archive, write_archive
from evomine.data import simulated

SAVED = Path(__file__).with_name("saved")
HOURS = pd.date_range("2024-05-06", periods=540, freq="h", tz="Europe/Paris")
FLOW = pd.Series(np.exp(np.sin(np.arange(540) / 7) + np.arange(540) % 5 / 9), HOURS, name="flow")
METER = pd.Series(100 + (2 + np.sin(np.arange(540) / 4)).cumsum(), HOURS, name="meter")
ROOM = simulated.room_temperature(days=10)


def assert_alike(found, expected):
    assert repr(found) == repr(expected)
    pd.testing.assert_frame_equal(found.history, expected.history, check_freq=False)
    forecasts = [base.forecast(4) for base in (found, expected)]
    pd.testing.assert_frame_equal(forecasts[0].table, forecasts[1].table)
    pd.testing.assert_frame_equal(forecasts[0].cases, forecasts[1].cases)
    assert forecasts[0].run == forecasts[1].run


@pytest.mark.parametrize(
    ("file", "series", "cut", "settings"),
    [
        ("flow_1.npz", FLOW, 480, {"resample": "3h", "transform": "log", "length": 10, "season": "week", "seed": 3}),
        ("meter_2.npz", METER, 240, {"resample": "2h", "transform": "diff", "length": 6, "season": 12, "seed": 5}),
    ],
    ids=["format 1", "format 2"],
)
def test_an_earlier_format_opens_whole_and_goes_on(file, series, cut, settings, tmp_path):
    """Each was revised by one forecast that missed."""
    opened = em.load(SAVED / file)
    fresh = em.CaseBase(series[:cut], level=False, **settings)
    fresh.revise(fresh.forecast(2), [1e4, 2e4])
    assert_alike(opened, fresh)
    opened.retain(series[cut:]).save(tmp_path / "again.npz")
    assert_alike(em.load(tmp_path / "again.npz"), fresh.retain(series[cut:]))


def test_the_first_format_keeps_what_was_chosen_for_it():
    assert_alike(em.load(SAVED / "room_1.npz"), em.CaseBase(ROOM, length=24, season="day"))


def test_a_saved_base_forecasts_alike_with_its_context(tmp_path):
    base = em.CaseBase(simulated.river(days=300).tz_localize("Europe/Paris"), context="rain", seed=4)
    base.save(tmp_path / "river.npz")
    assert_alike(em.load(tmp_path / "river.npz"), base)


@pytest.mark.parametrize("name", ["values", "times", "context"])
def test_damage_is_named(name, tmp_path):
    path = tmp_path / "room.npz"
    em.CaseBase(ROOM).save(path)
    archive = read_archive(path)
    write_archive(path, archive._replace(arrays=archive.arrays | {name: archive.arrays[name][..., 1:]}))
    with pytest.raises(em.InputError, match="damaged"):
        em.load(path)


@pytest.mark.parametrize(("index", "size"), [(pd.date_range("2020", periods=240, freq="h"), "4h"), (None, 4)])
def test_a_saved_base_reads_later_values_as_it_read_its_history(index, size, tmp_path, rng):
    table = pd.DataFrame(rng.normal(size=(240, 2)), index, ["a", "b"])
    em.CaseBase(table[:200], columns="b", resample=size).save(tmp_path / "base.npz")
    grown = em.load(tmp_path / "base.npz").retain(table[200:])
    assert_alike(grown, em.CaseBase(table, columns="b", resample=size))
