import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, roc_auc_score

import evomine as em
from evomine.data import simulated
from evomine.rules import prediction

PAST = simulated.bike_hires()
NEW = simulated.bike_hires(seed=1).set_axis(range(5000, 6000))


@pytest.fixture(scope="module")
def rules():
    return em.mine_rules(PAST, targets="hires")


def test_new_rows_need_no_target_and_are_scored_as_by_a_ridge_regression(rules):
    found = rules.predict(NEW.drop(columns="hires"))
    assert found.index.equals(NEW.index)
    assert r2_score(NEW["hires"], found) > 0.8
    past, new = (prediction._features(rules._sides(), table, "hires")[:, 1:] for table in (PAST, NEW))
    np.testing.assert_allclose(found, Ridge(10).fit(past, PAST["hires"]).predict(new))


def test_saved_and_applied_rules_predict_the_same(rules, tmp_path):
    rules.save(tmp_path / "rules.npz")
    pd.testing.assert_series_equal(em.load(tmp_path / "rules.npz").predict(NEW), rules.predict(NEW))
    pd.testing.assert_series_equal(rules.apply(NEW).predict(), rules.predict(NEW))


@pytest.mark.parametrize("classes", [[False, True], [0, 1], ["no", "yes"]])
def test_two_categories_give_the_probability_of_the_later(classes):
    past = PAST.assign(hires=np.array(classes)[(PAST["hires"] > 250).astype(int)])
    found = em.mine_rules(past, targets="hires").predict(NEW)
    assert found.between(0, 1).all()
    assert roc_auc_score(NEW["hires"] > 250, found) > 0.95


def test_more_categories_give_the_likeliest_and_several_targets_need_a_choice():
    past, new = (pd.cut(table["hires"], [0, 150, 300, 999], labels=["few", "some", "many"]) for table in (PAST, NEW))
    rules = em.mine_rules(PAST.assign(hires=past.astype(str)), targets=["hires", "wind"])
    assert (rules.predict(NEW, target="hires") == new.astype(str)).mean() > 0.8
    np.testing.assert_allclose(rules.predict(NEW, target="wind"), PAST["wind"].mean())
    with pytest.raises(em.InputError, match="several targets"):
        rules.predict(NEW)


def test_rules_with_no_target_predict_nothing():
    with pytest.raises(em.InputError, match="with a target"):
        em.mine_rules(PAST).predict(NEW)
