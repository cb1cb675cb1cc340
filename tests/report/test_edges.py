import numpy as np
import pandas as pd

import evomine as em
from evomine.display.result import Run


def test_a_table_that_is_only_sorted_gets_no_trends_and_its_formulas_are_a_finding(tmp_path, monkeypatch, rng):
    run = Run(0, "cpu", {"profile": "default", "min_support": 0.05, "min_confidence": None}, 0)
    nothing = pd.DataFrame(columns=["text", "confidence", "antecedent_rows"])
    twins = em.Rules(nothing, 0, 60, [{"kind": "equivalent", "columns": ["a", "b"], "used": []}], pd.DataFrame(), run)
    monkeypatch.setattr("evomine.report.survey.mine_rules", lambda *table, **options: twins)
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=["a", "b", "c"]).assign(a=np.sqrt(np.arange(60)))
    series, rules = em.write_report(table, tmp_path / "r.html").sections
    assert series.result is None
    assert "a and b are formulas of one another" in rules.findings()[-1]
