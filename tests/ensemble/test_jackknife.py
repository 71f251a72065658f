import itertools
import re
import warnings

import numpy as np
import pytest
from samples import hills, rng
from sklearn.dummy import DummyClassifier

from bagging import BaggingClassifier, BaggingRegressor, ForwardSelection
from bagging.sampling import Balanced, Blocks, Poisson


def mean_of(y, size=1500, groups=None, **settings):
    """The standard error of a bag whose members say the mean of their draws."""
    X = np.zeros((len(y), 1))
    model = BaggingRegressor(ForwardSelection(0), size, oob_score=False, random_state=0, **settings)
    return model.fit(X, y, groups=groups).predict_std(X[:1])[0]


@pytest.mark.parametrize(
    "settings", [{}, {"sampler": Poisson()}, {"max_samples": 0.3}, {"max_samples": 0.5, "bootstrap": False}]
)
def test_the_standard_error_of_a_mean(settings):
    y = rng().normal(size=100)
    assert mean_of(y, **settings) == pytest.approx(y.std() / 10, rel=0.1)


def test_groups_and_blocks_count_as_units():
    levels = rng().normal(size=60)
    assert mean_of(np.repeat(levels, 4), groups=np.arange(240) // 4) == pytest.approx(
        levels.std() / 60**0.5, rel=0.1
    )
    series = np.convolve(
        rng().normal(size=1003), np.ones(4) / 4, "valid"
    )  # its mean is as sure as the noise's
    assert mean_of(series, sampler=Blocks(25)) == pytest.approx(1000**-0.5, rel=0.25)


def test_the_standard_error_of_a_share():
    X, y = np.zeros((100, 1)), np.arange(100) < 30
    model = BaggingClassifier(DummyClassifier(), 600, random_state=0).fit(X, y)
    assert model.predict_std(X[:1])[0] == pytest.approx([np.sqrt(0.3 * 0.7 / 100)] * 2, rel=0.15)


@pytest.mark.parametrize("n_rows", [4, 30])  # fewer rows than members, and more
def test_the_estimate_is_the_u_statistic(n_rows):
    X, y = hills(n_rows)
    model = BaggingRegressor(n_estimators=6, random_state=0).fit(X, y)
    N = np.array([np.bincount(rows, minlength=n_rows) for rows in model.estimators_samples_])
    t = model.predict_members(X[:1] + 0.1)
    terms = [
        (N[a] - N[b]) @ (N[c] - N[d]) * (t[a] - t[b]) * (t[c] - t[d]) / 4
        for a, b, c, d in itertools.permutations(range(6), 4)
    ]
    assert model._bag.jackknife.estimate(t - t.mean()) == pytest.approx(np.mean(terms))


def test_trees_match_their_spread_over_learning_sets():
    new = hills(40, 99)[0]
    fits = [
        BaggingRegressor(n_estimators=400, oob_score=False, random_state=s).fit(*hills(80, s))
        for s in range(25)
    ]
    spread = np.std([model.predict(new) for model in fits], axis=0, ddof=1)
    with warnings.catch_warnings(action="error"):
        errors = np.mean([model.predict_std(new) for model in fits[:8]], axis=0)
    assert errors.mean() / spread.mean() == pytest.approx(1, abs=0.3)


def test_too_few_members_err_high_and_say_how_many():
    X, y = hills(600)
    new = hills(100, 1)[0]
    with pytest.warns(UserWarning, match="too high") as caught:
        few = BaggingRegressor(n_estimators=20, random_state=0).fit(X, y).predict_std(new)
    needed = int(re.search("about ([0-9]+)", str(caught[0].message))[1])
    with warnings.catch_warnings(action="ignore"):
        enough = BaggingRegressor(n_estimators=needed, random_state=0).fit(X, y).predict_std(new)
    assert 100 <= needed <= 1200
    assert np.isfinite(few).all()
    assert few.mean() > enough.mean() > 0


def test_members_that_agree_have_no_error():
    assert mean_of(np.ones(20), size=10) == 0


def test_draws_that_show_no_variation_are_refused():
    X, y = hills(30)
    for model in (BaggingRegressor(n_estimators=1), BaggingRegressor(n_estimators=5, bootstrap=False)):
        with pytest.raises(ValueError, match=r"n_estimators|bootstrap=True"):
            model.fit(X, y).predict_std(X)
    with pytest.raises(ValueError, match="rarest class"), warnings.catch_warnings(action="ignore"):
        BaggingClassifier(sampler=Balanced(), bootstrap=False).fit(X, y > 4).predict_std(X)
