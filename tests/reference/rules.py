"""Rules recounted with pandas from nothing but their JSON, or their text."""

import json
import re

import numpy as np
import pandas as pd
import pytest


def rows_of(table, conditions):
    rows = np.ones(len(table), bool)
    for condition in conditions:
        column = table[condition["column"]]
        inside = (
            column.isin(condition["values"])
            if "values" in condition
            else column.between(condition["low"], condition["high"])
        )
        rows &= inside.to_numpy(bool, na_value=False)
    return rows


def rows_of_text(table, side):
    rows = np.ones(len(table), bool)
    for words in side.split(" and "):
        if " is " in words:
            name, values = words.split(" is ")
            rows &= table[name].astype(str).isin(values.split(" or ")).to_numpy()
            continue
        *low, name, sign, bound = re.split(r" ([≤≥=]) ", words)
        column = table[name]
        read = pd.Timestamp if column.dtype.kind == "M" else float
        rows &= {"≤": column.le, "≥": column.ge, "=": column.eq}[sign](read(bound)).to_numpy()
        rows &= column.ge(read(low[0])).to_numpy() if low else True
    return rows


def width(table, condition):
    if "values" in condition:
        return 0
    column = table[condition["column"]]
    read = pd.Timestamp if column.dtype.kind == "M" else float
    return (read(condition["high"]) - read(condition["low"])) / (column.max() - column.min())


def assert_recounts(table, result):
    covered = np.zeros(len(table), bool)
    for rule in json.loads(json.dumps(result.to_dict(), allow_nan=False))["rules"]:
        a, c = rows_of(table, rule["antecedent"]), rows_of(table, rule["consequent"])
        for rows, words in zip((a, c), rule["text"].removeprefix("if ").split(" then "), strict=True):
            np.testing.assert_array_equal(rows_of_text(table, words), rows)
        conditions, both, base = rule["antecedent"] + rule["consequent"], (a & c).sum(), c.mean()
        support, confidence = both / len(table), both / a.sum()
        assert (rule["support"], rule["confidence"]) == (support, confidence)
        expected = {
            "lift": confidence / base,
            "leverage": support - a.mean() * base,
            "conviction": (1 - base) / (1 - confidence) if confidence < 1 else None,
            "certainty": (confidence - base) / (1 - base),
            "comprehensibility": np.log(1 + len(rule["consequent"])) / np.log(1 + len(conditions)),
            "interestingness": confidence * both / c.sum() * (1 - support),
            "information": a.mean()
            * sum(p * np.log(p / q) for p, q in ((confidence, base), (1 - confidence, 1 - base)) if p),
            "amplitude": 1 - np.mean([width(table, condition) for condition in conditions]),
        }
        assert {name: rule[name] for name in expected} == pytest.approx(expected)
        assert rule["lift"] > 1
        assert support >= result.run.settings["min_support"]
        assert not any(rows_of(table, [condition]).all() for condition in conditions)
        covered |= a & c
    assert result.coverage == covered.mean() > 0


def columns_of(result):
    return [{c["column"] for c in both} for both in result.table["antecedent"] + result.table["consequent"]]


def short_rule_counts(levels, columns, low, high):
    def holds(row, slot):
        return columns[slot] < 0 or (row[columns[slot]] >= 0 and low[slot] <= row[columns[slot]] <= high[slot])

    lead = np.array([all(holds(row, slot) for slot in range(1, len(columns))) for row in levels])
    follow, known = np.array([holds(row, 0) for row in levels]), levels[:, columns[0]] >= 0
    return lead.sum(), follow.sum(), (lead & follow).sum(), known.sum(), (lead & known).sum()
