#!/usr/bin/env python3
"""Scores ten rules beside a decision tree of depth 3, on held-out rows of the real tables of EVOMINE_DATA."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import RepeatedKFold
from sklearn.tree import DecisionTreeRegressor

import evomine as em
from benchmarks.case import real_data

# Each table's target, and the columns that give it away or only number the rows.
TABLES = {
    "titanic": ("survived", []),
    "bike_days": ("cnt", ["casual", "registered", "instant", "dteday"]),
    "abalone": ("Class_Rings", []),
    "bodyfat": ("body_fat", ["body_fat_siri", "density", "ffweight"]),
    "quake": ("focal_depth", []),
    "basketball": ("points_per_minute", []),
}


def scores(name: str) -> dict[str, object]:
    target, dropped = TABLES[name]
    table = pd.read_csv(real_data(f"tables/{name}.csv")).drop(columns=dropped)
    numbers = pd.get_dummies(table.drop(columns=target))
    measure = roc_auc_score if table[target].nunique() == 2 else r2_score
    folds = []
    for train, test in RepeatedKFold(n_splits=5, n_repeats=2, random_state=0).split(table):
        rules = em.mine_rules(table.iloc[train], targets=target, max_rules=10)
        tree = DecisionTreeRegressor(max_depth=3, random_state=0).fit(numbers.iloc[train], table[target].iloc[train])
        guesses = (rules.predict(table.iloc[test].drop(columns=target)), tree.predict(numbers.iloc[test]))
        folds.append([*(measure(table[target].iloc[test], guess) for guess in guesses), len(rules.table)])
    means = dict(zip(["rules", "tree", "listed"], np.mean(folds, axis=0).round(3), strict=True))
    return {"measure": "AUC" if measure is roc_auc_score else "R²", **means}


if __name__ == "__main__":
    warnings.simplefilter("ignore", em.Notice)
    print(pd.DataFrame({name: scores(name) for name in TABLES}).T.to_string())
