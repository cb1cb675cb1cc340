import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evomine as em
from reference.rules import rows_of


def test_the_rows_behind_a_rule(mixed, mined):
    rule = mined.table.iloc[1]
    lead, follow = rows_of(mixed, rule["antecedent"]), rows_of(mixed, rule["consequent"])
    assert mined.rows_behind(1).index.tolist() == np.flatnonzero(lead & follow).tolist()
    assert mined.rows_behind(1, part="exceptions").index.tolist() == np.flatnonzero(lead & ~follow).tolist()
    assert mined.matches(mixed[500:], part="antecedent")[1].tolist() == lead[500:].tolist()
    with pytest.raises(em.InputError, match="numbered from 0 to 2"):
        mined.rows_behind(3)


def test_applying_recounts_and_ignores_open_sides(mixed, mined):
    pd.testing.assert_frame_equal(mined.apply(mixed).table[mined.table.columns], mined.table)
    later = mined.apply(mixed.assign(day=mixed["day"] + pd.Timedelta(days=999))[:200])
    rule = later.table[later.table["text"].str.contains("day")].iloc[0]
    assert (later.rows, rule["antecedent_rows"], rule["confidence"]) == (200, 200, mixed["flag"][:200].mean())
    assert rule["mined_confidence"] > 0.85
    assert "when mined" in str(later)


def test_rules_that_meet_no_row_have_finite_figures(mixed, mined):
    applied = mined.apply(mixed[:1].assign(holey=np.nan, day=pd.NaT, fine=np.nan, kind="new"))
    assert not applied.table.isna().any(axis=None)
    assert applied.coverage == 0
    assert "No row here satisfies the antecedent of 3 rules" in str(applied)


def test_a_table_that_does_not_fit_is_refused(mixed, mined):
    with pytest.raises(em.InputError, match="no column 'day'"):
        mined.apply(mixed.drop(columns="day"))
    with pytest.raises(em.InputError, match="need numbers in column 'tiny'"):
        mined.apply(mixed.assign(tiny="small"))


@pytest.mark.parametrize("rows", [1000, 6])
def test_saved_rules_come_back_the_same_and_without_the_rows(mixed, tmp_path, rows):
    result = em.mine_rules(mixed[:rows])
    result.save(tmp_path / "rules.npz")
    loaded = em.load(tmp_path / "rules.npz")
    assert (loaded.to_dict(), str(loaded)) == (result.to_dict(), str(result))
    pd.testing.assert_frame_equal(loaded.table, result.table)
    pd.testing.assert_frame_equal(loaded.history, result.history)
    mixed.to_csv(tmp_path / "new.csv", index=False)
    pd.testing.assert_frame_equal(loaded.matches(tmp_path / "new.csv"), result.matches(mixed))
    with pytest.raises(em.InputError, match="pass a table"):
        loaded.matches()


def test_the_first_format_still_opens(mixed):
    loaded = em.load(Path(__file__).parent / "saved_format_1.npz")
    assert "if day ≥ 2024-10-04 then flag is True" in loaded.table["text"].tolist()
    assert loaded.apply(mixed).table["both_rows"].tolist() == loaded.table["both_rows"].tolist()


def test_the_plots_show_the_rules(mined):
    *pictured, overview = mined.figures().values()
    np.testing.assert_array_equal(overview.axes[0].collections[0].get_offsets(), mined.table[["support", "confidence"]])
    assert len(overview.axes[1].lines) == 4
    for figure, text in zip(pictured, mined.table["text"], strict=True):
        assert " ".join(axes.get_title("left").replace("\n", " ") for axes in figure.axes) == text
        figure.savefig(io.BytesIO(), dpi=20)
