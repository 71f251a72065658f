import pickle
from dataclasses import replace

import numpy as np
import pytest
from samples import blobs, hills
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from bagging import BaggingClassifier, BaggingRegressor, TreeRegressor, load, merge, save
from bagging.sampling import Poisson

X, Y = hills(60)


def bag(seed, n=20, data=None, **arguments):
    model = BaggingRegressor(n_estimators=n, random_state=seed, **arguments)
    return model.fit(**{"X": X, "y": Y} | (data or {}))


@pytest.mark.parametrize(
    "member", [None, make_pipeline(FunctionTransformer(np.sqrt), Ridge())], ids=["tree", "other"]
)
def test_members_and_out_of_bag_results_are_pooled(member):
    a, b, c = (
        bag(seed, n, estimator=member, oob_score=True, max_features=4) for seed, n in enumerate([20, 25, 22])
    )
    merged = merge([a, merge([b, c])])
    says = merged.predict_members(X)
    assert (merged.n_estimators, len(a)) == (67, 20)
    assert np.array_equal(says, np.concatenate([part.predict_members(X) for part in (a, b, c)]))
    assert np.array_equal(merged.estimators_samples_[45:], c.estimators_samples_)
    assert np.array_equal(merged.estimators_features_[20:45], b.estimators_features_)
    for k, rows in enumerate(merged.estimators_samples_):
        says[k, rows] = np.nan
    assert merged.oob_prediction_ == pytest.approx(np.nanmean(says, axis=0))


def test_vote_weights_are_kept():
    X, y = blobs(80)
    parts = [
        BaggingClassifier(n_estimators=6, voting="oob_accuracy", random_state=k).fit(X, y) for k in (0, 1)
    ]
    expected = np.average([p.predict_proba(X) for p in parts], 0, [p.member_weights_.sum() for p in parts])
    assert merge(parts).predict_proba(X) == pytest.approx(expected)


def test_a_merged_bag_can_grow():
    grown = merge([bag(0, 3), bag(1, 2)]).set_params(warm_start=True, n_estimators=9).fit(X, Y)
    assert np.array_equal(grown.predict_members(X), merge([bag(0, 3), bag(1, 6)]).predict_members(X))


def test_no_partial_out_of_bag_score():
    assert not hasattr(merge([bag(0), bag(1, oob_score=False)]), "oob_score_")


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"seed": 0}, "same seed"),
        ({"data": {"X": X[::-1]}}, r"data \(X\)"),
        ({"data": {"y": Y + 1}}, r"data \(y\)"),
        ({"data": {"X": X[1:], "y": Y[1:]}}, "rows"),
        ({"data": {"sample_weight": np.arange(60)}}, "sample_weight"),
        ({"data": {"groups": np.arange(60) // 2}}, "groups"),
        ({"estimator": TreeRegressor(max_depth=2)}, "estimator"),
        ({"estimator": Ridge()}, "estimator"),
        ({"sampler": Poisson()}, "sampler"),
        ({"max_samples": 0.5}, "max_samples"),
    ],
)
def test_strangers_are_refused(other, cause):
    with pytest.raises(ValueError, match=cause):
        merge([bag(0, 2), bag(**{"seed": 1, "n": 2} | other)])


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ([], "at least one"),
        ([BaggingRegressor()], "not fitted"),
        ([BaggingRegressor(), BaggingClassifier()], "Cannot merge"),
    ],
)
def test_what_is_no_list_of_fitted_bags(models, cause):
    with pytest.raises(ValueError, match=cause):
        merge(models)


def test_the_commands_layout_lasts_as_long_as_its_data(tmp_path):
    X, y = hills(30)
    first, second = (BaggingRegressor(n_estimators=2, random_state=seed).fit(X, y) for seed in (0, 1))
    first._bag = replace(first._bag, table_layout={"columns": []})
    merged = merge([first, second]).set_params(warm_start=True, n_estimators=5).fit(X, y)
    save(pickle.loads(pickle.dumps(merged)), tmp_path / "m.bag")
    loaded = load(tmp_path / "m.bag")
    assert loaded._bag.table_layout == {"columns": []}
    assert not hasattr(loaded, "table_layout_")
    assert first.fit(X[:, :2], y)._bag.table_layout is None


def test_a_threshold_is_kept_and_never_dropped():
    X = np.arange(60.0)[:, None]
    a, b = (BaggingClassifier(None, 5, random_state=seed).fit(X, X[:, 0] > 40) for seed in (0, 1))
    with pytest.raises(ValueError, match="differ in their threshold"):
        merge([a, b.set_threshold(0.1)])
    assert merge([a.set_threshold(0.1), b]).threshold_ == 0.1
