import io
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.data import simulated
from evomine_kernels import fuzzy
from reference import scorers as slow

MEASURES = ["truth", "imprecision", "covering", "appropriateness"]
ROOM = simulated.room_temperature(days=42)


@pytest.fixture(scope="module")
def room():
    return em.summarize(ROOM)


def said(result, pattern, series=None):
    table = result.table if series is None else result.table[result.table["series"] == series]
    return table[table["text"].map(lambda text: bool(re.search(pattern, text))).astype(bool)]


def test_the_rooms_story_is_told(room):
    assert len(said(room, r"^On weekday mornings, temperature is increasing .*\(30 of 30 mornings\)$")) == 1
    assert len(said(room, r"^At weekends, temperature is low .*\(\d of 6 weekends\)$")) == 1
    assert 6 <= len(room.table) <= 10
    assert room.table["truth"].min() >= 0.7
    assert not room.table.duplicated(["qualifier", "summariser"]).any()
    assert "short: under " in str(room) or "low: under " in str(room)
    assert em.summarize(ROOM, count=2).table["text"].tolist() == room.table["text"].tolist()[:2]
    pd.testing.assert_frame_equal(room.segments, em.segment(ROOM))


def test_a_calendar_sentence_equals_a_recount_from_the_samples(room):
    (row,) = said(room, "^At weekends, temperature is low").itertuples()
    low = ROOM.map(lambda value: slow.trapezoid(value, -99, -99, *room.vocabularies["temperature"]["level"]["low"][2:]))
    weekend = ROOM.index.day_of_week >= 5
    assert (row.share, row.otherwise) == pytest.approx((low[weekend].mean(), low[~weekend].mean()), abs=1e-4)
    by_weekend = low[weekend].groupby(ROOM.index[weekend].isocalendar().week).mean()
    assert (row.count, row.total, row.focus) == ((by_weekend > 0.5).sum(), 6, pytest.approx(2 / 7, abs=1e-4))


@pytest.mark.parametrize("t_norm", slow.T_NORMS)
def test_sentences_about_trends_equal_a_recount_from_the_segments(t_norm):
    result = em.summarize(ROOM, t_norm=t_norm)
    words, trends = result.vocabularies["temperature"], result.segments
    degrees = {
        name: [slow.trapezoid(value, *np.clip(corners, -1e9, 1e9)) for value in trends[attribute]]
        for attribute in ("slope", "duration")
        for name, corners in words[attribute].items()
    }
    rows = result.fronts.query("kind == 'trends' and scale == 'fine' and quantifier == 'most'")
    checked = set()
    for row in rows.itertuples():
        r, s = ([name for name in side.split(" and ") if name] for side in (row.qualifier, row.summariser))
        if set(r + s) <= set(degrees):
            weights = trends["duration"] if row.weighting == "duration" else np.ones(len(trends))
            truth, _, covering, gap = slow.summary_measures(
                (0.5, 0.65, 1, 1), r, s, degrees, dict.fromkeys(degrees, 1), weights, t_norm
            )
            assert (row.truth, row.covering, row.appropriateness) == pytest.approx((truth, covering, gap), abs=1e-4)
            assert row.length == 2 * 0.5 ** len(s)
            checked.add((row.weighting, len(r)))
    assert {("count", 1), ("count", 2), ("duration", 1)} <= checked


def test_the_tables_sentences_are_on_the_fronts_and_are_ranked_among_themselves(room):
    untold = room.table.assign(text=room.table["text"].str.replace(r" \(.*", "", regex=True))
    both = untold.merge(room.fronts, on=["text", "scale"], suffixes=("", " again"))
    assert len(both) == len(room.table)
    np.testing.assert_allclose(both[MEASURES], both[[f"{name} again" for name in MEASURES]], atol=2e-5)
    np.testing.assert_array_equal(room.table["front"], slow.pareto_ranks(-room.table[MEASURES].to_numpy()) + 1)
    assert sorted(room.first_front["text"]) == sorted(room.fronts.query("front == 1")["text"])
    assert room.fronts["front"].is_monotonic_increasing


def test_evidence_lists_the_trends_behind_a_sentence(room):
    (row,) = said(room, "^On weekday mornings, temperature is increasing").itertuples()
    trends = room.evidence(row.Index)
    pd.testing.assert_frame_equal(trends, room.evidence(row.text))
    assert (trends.loc[trends["supports"], "slope"] > 0).all()
    time = trends["qualified"] * trends["duration"]
    assert time.sum() == pytest.approx(30 * 6 * 3600)
    assert np.average(trends["agreement"], weights=time) == pytest.approx(row.share, abs=1e-4)
    with pytest.raises(em.InputError, match="sentence must be"):
        room.evidence(99)


def test_units_and_row_order_change_no_sentence(room):
    for same in (32 + 1.8 * ROOM, ROOM * 1e-30, ROOM + 1e9, ROOM[::-1], ROOM.tz_localize("Asia/Tokyo")):
        assert em.summarize(same).table["text"].tolist() == room.table["text"].tolist()


def test_a_daily_and_a_yearly_cycle_are_both_seen(rng):
    times = pd.date_range("2020", "2024", freq="2h", inclusive="left")
    cycles = -np.cos(2 * np.pi * times.day_of_year / 365) - 0.5 * np.cos(2 * np.pi * (times.hour - 4) / 24)
    result = em.summarize(pd.Series(cycles + rng.normal(0, 0.1, len(times)), times))
    assert (
        len(said(result, r"morning.* increasing"))
        == len(said(result, r"(May|June).*(August|September).* high .*4 of 4 years"))
        == 1
    )


def test_the_calendar_is_used_only_where_rate_and_span_support_it():
    assert said(em.summarize(ROOM[: 24 * 10]), "weekend|Saturday|Sunday|January").empty
    assert em.summarize(ROOM[: 24 * 3]).table.query("kind == 'calendar'").empty
    daily = em.summarize(ROOM.resample("D").mean())
    assert not said(daily, "weekend").empty
    assert not daily.fronts["text"].str.contains("morning|night").any()
    assert "calendar" not in set(em.summarize(ROOM.to_numpy()).fronts["kind"])


def test_a_state_on_a_timetable_qualifies_its_own_rooms_sentences(rng):
    def office(name, sign):
        busy = (ROOM.index.hour >= 8) & (ROOM.index.hour < 18)
        visitors = 9 + sign * 4 * busy + rng.normal(0, 0.3, len(busy))
        return pd.DataFrame(
            {"time": ROOM.index, "room": name, "visitors": visitors, "door": np.where(busy, "open", "shut")}
        )

    result = em.summarize(pd.concat([office("a", 1), office("b", -1)]), id="room")
    assert len(said(result, "^While door is open, visitors are high", "visitors [a]")) == 1
    assert len(said(result, "^While door is open, visitors are low", "visitors [b]")) == 1


def test_among_many_columns_only_a_related_one_qualifies(rng):
    walks = rng.normal(size=(400, 12)).cumsum(axis=0)
    walks[:, 7] = rng.normal(0, 0.2, 400) - walks[:, 2]
    states = em.summarize(walks).table.query("kind == 'states'")
    assert set(states["series"]) == {"2", "7"}
    assert states["text"].str.startswith("While column 7 is decreasing, column 2 is increasing").any()


def test_evidence_and_fronts_are_those_of_each_series_alone_and_survive_a_pickle(room):
    long = pd.concat({"a": -ROOM[:500], "b": ROOM}, names=["sensor", "time"]).reset_index()
    both = pickle.loads(pickle.dumps(em.summarize(long)))
    first = both.table["series"].tolist().index("temperature [b]")
    columns = ["start_time", "slope", "qualified", "agreement", "supports"]
    pd.testing.assert_frame_equal(both.evidence(first + 2)[columns], room.evidence(2)[columns])
    assert set(both.first_front.query("series == 'temperature [b]'")["text"]) == set(room.first_front["text"])


def test_the_measures_come_from_the_public_kernel(monkeypatch):
    measures = fuzzy._measures
    monkeypatch.setattr(fuzzy, "_measures", lambda *given: measures(*given)._replace(covering=measures(*given).truth))
    for table in (em.summarize(ROOM).table, em.summarize(ROOM, profile="paper", search="exhaustive").table):
        assert table["covering"].tolist() == table["truth"].tolist() != []


def test_many_series_are_printed_in_brief(rng):
    times = ROOM.index[:240]
    fleet = pd.DataFrame(
        {"meter": np.repeat(range(20), 240), "time": np.tile(times, 20), "kwh": np.tile(ROOM[:240], 20)}
    )
    result = em.summarize(fleet, id="meter")
    lines = str(result).splitlines()
    assert lines[1] == f"     0  {result.table['text'][0]}"
    assert sum(line.startswith("kwh [") for line in lines) == 20
    assert "--column" in lines[-1]
    assert result.findings()[0] == f"kwh [0]: {result.table['text'][0]}"


def test_a_drift_and_a_sawtooth_need_no_timestamps(rng):
    rows = np.arange(900)
    assert not said(
        em.summarize(rows / 20 + rng.normal(size=900)), "^Over the long run, the series is increasing"
    ).empty
    teeth = np.interp(rows % 30, [0, 5, 30], [0, 9, 0]) + rng.normal(0, 0.1, 900)
    assert not said(em.summarize(teeth), "rises in the series are .*short").empty


@pytest.mark.parametrize("values", [[1, 1, 1], [4.0], [1, 2.5], [3, 1, 4, 1, 5, 9, 2, 6, 5]])
def test_an_empty_result_keeps_its_columns(values):
    result = em.summarize(values)
    assert result.table.empty
    assert {"series", "text", "front", *MEASURES} <= set(result.table.columns)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["summaries"] == []
    assert len(str(result).splitlines()) == 2


def test_plots_show_the_trends_the_evidence_the_labels_and_the_front(room):
    figures = room.figures()
    assert len(figures) == 4
    for figure in figures.values():
        figure.savefig(io.BytesIO(), dpi=20)
    (row,) = said(room, "^On weekday mornings, temperature is increasing").itertuples()
    times, marked = room.plot(row.Index).axes[0].lines[-1].get_data()
    assert set(pd.DatetimeIndex(times)[np.isfinite(marked)].hour) <= set(range(6, 12))
    assert np.isfinite(marked).sum() > 100


def test_a_cpu_compiles_nothing(compilations):
    for days in (5, 30, 200):
        em.summarize(simulated.room_temperature(days, days))
    assert not compilations


@pytest.mark.parametrize(
    "name", ["search", "profile", "max_error", "method", "t_norm", "weighting", "variability", "count"]
)
def test_bad_settings_are_named(name):
    with pytest.raises(em.InputError, match=f"{name} must be"):
        em.summarize(ROOM, **{name: -1})


def test_the_offices_daily_cycle_is_found_and_no_trend_spans_its_gaps(data):
    result = em.summarize(data / "sensors/ambient_temperature_system_failure.csv")
    assert len(said(result, "^On weekday.*afternoon.* increasing")) == len(said(result, "^At night.* decreasing")) == 1
    for trends in (result.segments, result.evidence(0)):
        hours = (trends["end_time"] - trends["start_time"]) / pd.Timedelta(hours=1)
        assert (hours <= trends["end"] - trends["start"] + 1).all()
    assert (result.segments["end"] - result.segments["start"]).sum() == 7267


@pytest.mark.parametrize("river", ["saugeenday_dataset.tsf", "WildcatCreek_Discharge_03335000_19540601-20200315.txt"])
def test_a_rivers_spring_high_and_late_summer_low_are_found(data, river):
    result = em.summarize(data / "rivers" / river)
    assert len(said(result, "March.*April.* is high")) == len(said(result, "August.*September.* is low")) == 1


def test_occupancy_qualifies_and_its_one_weekend_does_not(data):
    result = em.summarize(data / "sensors/occupancy_datatraining.txt", columns=["Light", "CO2"])
    assert len(said(result, "^While Occupancy is 1, .* is high")) == 2
    assert not said(result, "^On weekday mornings, CO2 is increasing").empty
    assert said(result, "weekend|Saturday|Sunday").empty
