import numpy as np
import pandas as pd
import pytest

import evomine as em
from evomine.batch.plan import Plan
from evomine.cli.batch import _grid

LONG = pd.DataFrame({"meter": ["a", "b"] * 10, "kwh": np.sqrt(np.arange(20))})


def plan_of(inputs, tmp_path, grid=None, **settings):
    return Plan.of("summarize", inputs, settings, grid, tmp_path)


def test_a_period_of_a_long_table_with_no_times_counts_the_whole_tables_rows(tmp_path):
    segments = em.run_batch("summarize", LONG, out=tmp_path, grid={"from": ["5"]}, end=12)["segments"].groupby("id")
    assert segments["start"].min().to_dict() == {"a": 6, "b": 5}
    assert segments["end"].max().to_dict() == {"a": 11, "b": 12}


def test_groups_levels_and_plain_lists_make_the_jobs_that_they_seem_to(tmp_path):
    assert [source.file for source in plan_of(LONG.groupby("meter")["kwh"], tmp_path).sources] == ["a", "b"]
    levels = LONG.assign(time=pd.date_range("2020", periods=10).repeat(2)).set_index(["meter", "time"])
    assert plan_of(levels, tmp_path).sources[0].table.names.tolist() == ["a", "b"]
    assert len(plan_of([1.5, 2, 3], tmp_path)) == 1


@pytest.mark.parametrize("data", [(n for n in range(3)), pd.DataFrame({"a": [[1], [2]]})])
def test_what_is_not_data_is_refused(data, tmp_path):
    with pytest.raises(em.InputError, match="plain values"):
        plan_of({"odd": data}, tmp_path)


def test_a_failure_names_its_point_of_the_grid(tmp_path):
    batch = em.run_batch("summarize", {"a": [], "b": []}, out=tmp_path, grid={"seed": [3, 4]})
    assert [(f["file"], f["seed"]) for f in batch.to_dict()["failures"]] == [("a", 3), ("a", 4), ("b", 3), ("b", 4)]


def test_a_grid_reads_true_and_false_in_any_case():
    assert _grid(["trends=False,TRUE,false"]) == {"trends": [False, True, False]}
