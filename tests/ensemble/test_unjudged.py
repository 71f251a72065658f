"""Rows that are in every draw. Where they matter, no figure may stand without them."""

import re

import numpy as np
import pytest
from samples import blobs, hills, rng

import bagging
from bagging import BaggingClassifier, BaggingRegressor
from bagging.sampling import Balanced

X, IS_HEAVY = rng().normal(size=(600, 3)), np.arange(600) < 10
WEIGHTS = np.where(IS_HEAVY, 59.0, 1.0)  # half of all


def remedied(model, said):
    return model.set_params(max_samples=int(re.search(r"max_samples to (\d+)", str(said[0].message))[1]))


def test_no_figure_stands_without_the_heavy_rows(tmp_path):
    with pytest.warns(UserWarning, match="10 rows with 50% of the weight") as said:
        model = BaggingClassifier(random_state=0).fit(X, IS_HEAVY, WEIGHTS)
    bagging.save(model, tmp_path / "model.bag")
    assert np.isnan(bagging.load(tmp_path / "model.bag").oob_score_)
    with pytest.raises(ValueError, match="no valid out-of-bag"):
        model.predict_set(X)
    with pytest.warns(UserWarning, match="no valid out-of-bag"):
        oob = bagging.out_of_bag(model, X, IS_HEAVY)
    assert np.isnan(
        [oob.score("roc_auc"), oob.error_632plus(), oob.decomposition().variance, *oob.curve()]
    ).all()
    report = bagging.report(model, X, IS_HEAVY)
    assert "no valid out-of-bag" in str(report)
    assert "On new rows" not in report._repr_html_()
    assert remedied(model, said).fit(X, IS_HEAVY, WEIGHTS).oob_score_ == pytest.approx(
        0.5, abs=0.24
    )  # 3 s.e.


def test_the_remedy_gives_intervals_that_cover_the_heavy_rows():
    heavy, shares = np.arange(600) < 30, []
    for draw in map(rng, range(1, 6)):
        y, weights = np.where(heavy, 20, 1) * draw.normal(size=600), np.where(heavy, 19.0, 1.0)
        with pytest.warns(UserWarning, match="Heavy rows") as said:
            model = BaggingRegressor(random_state=0).fit(X, y, weights)
        with pytest.raises(ValueError, match="Heavy rows"):
            model.predict_interval(X)
        lower, upper = (
            remedied(model, said).fit(X, y, weights).predict_interval(draw.normal(size=(2000, 3))).T
        )
        truth = np.tile([20, 1], 1000) * draw.normal(size=2000)
        shares.append(np.mean((lower <= truth) & (truth <= upper)))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.07)


def test_a_class_that_is_drawn_whole_voids_the_score():
    model = BaggingClassifier(sampler=Balanced(), bootstrap=False, random_state=0)
    with pytest.warns(UserWarning, match="all rows of class True") as said:
        assert np.isnan(model.fit(X, IS_HEAVY).oob_score_)
    assert 0 < remedied(model, said).fit(X, IS_HEAVY).oob_score_ < 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [2, 5, 100])
def test_rows_that_are_missed_by_chance_do_no_harm(size):
    weights = rng().uniform(0.5, 1.5, 300)
    for Bagging, data in [(BaggingClassifier, blobs(300)), (BaggingRegressor, hills(300))]:
        assert np.isfinite(Bagging(n_estimators=size, random_state=0).fit(*data, weights).oob_score_)
