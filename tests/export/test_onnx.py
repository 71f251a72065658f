import json
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from onnx.reference import ReferenceEvaluator
from samples import blobs, hills, mixed_frame, rng
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bagging
from bagging import (
    BaggingClassifier,
    BaggingRegressor,
    ForwardSelection,
    LinearClassifier,
    LinearRegressor,
    NeighborsRegressor,
    TreeClassifier,
    TreeRegressor,
    to_onnx,
)
from bagging.sampling import Balanced


def run(exported, X):
    onnx.checker.check_model(exported, full_check=True)
    return onnxruntime.InferenceSession(exported.SerializeToString()).run(None, {"X": X})


def as_matrix(exported, frame):
    """By the rules of docs/shipping.md."""
    columns = []
    for column in json.loads({p.key: p.value for p in exported.metadata_props}["columns"]):
        values = frame[column["name"]]
        if column["kind"] == "category":
            values = values.map(dict(zip(column["levels"], column["codes"], strict=True)))
        elif column["kind"] == "date":
            values = (values - pd.Timestamp(0)).dt.total_seconds()
        columns.append(values.to_numpy(float))
    return np.column_stack(columns)


def assert_agrees(model, X):
    exported = to_onnx(model)
    outputs = run(exported, as_matrix(exported, X) if isinstance(X, pd.DataFrame) else X)
    if not hasattr(model, "classes_"):
        np.testing.assert_allclose(outputs[0], model.predict(X), rtol=1e-12, atol=1e-12, strict=True)
        return
    shares = model.predict_proba(X)
    np.testing.assert_allclose(outputs[1], shares, rtol=1e-12, atol=1e-15, strict=True)
    is_clear = (shares > shares.max(axis=1, keepdims=True) - 1e-12).sum(axis=1) == 1
    assert is_clear.any()
    assert outputs[0][is_clear].tolist() == model.predict(X)[is_clear].tolist()


def with_gaps(X, seed):
    return np.where(rng(seed).random(X.shape) < 0.1, np.nan, X)


@pytest.mark.parametrize("voting", ["soft", "majority", "train_accuracy", "oob_accuracy"])
@pytest.mark.parametrize("tree", [None, TreeClassifier(max_depth=3), TreeClassifier(prune="cv")], ids=repr)
def test_every_vote_rule(voting, tree):
    X, y = blobs(200, classes=5)
    model = BaggingClassifier(tree, 7, voting=voting, max_features=4, random_state=0)
    assert_agrees(model.fit(with_gaps(X, 0), y), with_gaps(blobs(300, 1, classes=5)[0], 1))


def test_a_tied_vote_goes_to_the_lowest_label():
    model = BaggingClassifier(n_estimators=2, voting="majority", random_state=0).fit(*blobs(100))
    X = blobs(200, 1)[0]
    assert (model.predict_proba(X).max(axis=1) == 0.5).any()
    assert np.array_equal(run(to_onnx(model), X)[0], model.predict(X))


def test_the_prior_is_corrected():
    X, y = blobs(300)
    model = BaggingClassifier(n_estimators=9, sampler=Balanced(correct_prior=True), random_state=0)
    assert_agrees(model.fit(X, y > 0), blobs(100, 1)[0])


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize(
    "model",
    [
        BaggingRegressor(n_estimators=5, random_state=0),
        BaggingRegressor(ForwardSelection(2), 5, max_features=4, bootstrap_features=True, random_state=0),
        BaggingRegressor(Ridge(), 5, max_features=4, bootstrap_features=True, random_state=0),
        TreeRegressor(max_depth=4, random_state=0),
        ForwardSelection(3),
    ],
    ids=repr,
)
def test_regression(model, targets):
    X, y = hills(200)
    y = y if targets == 1 else np.column_stack([y, y > 3, -X[:, 4]])
    assert_agrees(model.fit(X, y), hills(100, 1)[0])


@pytest.mark.filterwarnings("ignore:Column .* fit did not see")
@pytest.mark.parametrize("classify", [False, True])
def test_categories_dates_and_missing_values(classify):
    (X, y), (Q, _) = mixed_frame(800), mixed_frame(500, 1)
    Q.loc[::9, "town"] = "elsewhere"
    model = (BaggingClassifier if classify else BaggingRegressor)(n_estimators=6, random_state=0)
    assert_agrees(
        model.fit(X, np.array(["low", "mid", "high"])[np.digitize(y, [0, 2])] if classify else y), Q
    )


@pytest.mark.filterwarnings("ignore:Column .* fit did not see")
def test_levels_that_are_numbers_stand_for_themselves():
    levels = np.array([-3, 0, 0.5, 1, 2, 7, 31, 32, 33, 63, 64, 65, 2**24 + 1, 1e300])
    X = rng().choice(levels, (600, 2))
    y = rng(1).normal(size=(len(levels), len(levels)))[tuple(np.searchsorted(levels, X).T)]
    model = BaggingRegressor(TreeRegressor(categorical_features=[0, 1]), 4, random_state=0).fit(X, y)
    assert_agrees(model, rng(2).choice([*levels, 1.5, 2.5, 3, 2**24, -1, -0.0, np.nan], (2000, 2)))


def test_subsets_of_one_column_in_a_row():
    for seed in range(10):
        X = rng(seed).integers(0, 8, (100, 1)).astype(float)
        assert_agrees(TreeClassifier(categorical_features=[0], random_state=seed).fit(X, X[:, 0] % 5), X)


def test_thresholds_keep_their_digits():
    X = 1e9 + np.arange(50)[:, None] * 1e-6
    assert_agrees(TreeRegressor().fit(X, np.arange(50.0)), X)


def test_a_split_that_only_sets_missing_values_apart():
    X = np.array([[1.0], [1.0], [np.nan], [np.nan]])
    assert_agrees(TreeRegressor().fit(X, [0, 0, 5, 5]), np.array([[-1e308], [1], [1e308], [np.nan]]))


@pytest.mark.parametrize("value", [0.0, 2.5])
def test_trees_of_one_leaf(value):
    X, y = blobs(30)
    assert_agrees(BaggingRegressor(n_estimators=3).fit(X, np.full(30, value)), X)
    assert_agrees(TreeClassifier().fit(np.zeros_like(X), y), X)


@pytest.mark.parametrize(
    "labels",
    [np.array([-5, 2**40]), np.array([1, 2], np.uint8), np.array([1.0, 2.0]), np.array([False, True]),
     np.array(["naïve", "日本"]), np.array(["1", "2"], object)],
    ids=str,
)  # fmt: skip
def test_labels_keep_their_type(labels):
    X, y = blobs(60, classes=2)
    [predicted, _] = run(to_onnx(TreeClassifier().fit(X, labels[y])), X)
    assert list(map(repr, predicted.tolist())) == list(map(repr, labels[y].tolist()))


def test_the_reference_implementation_agrees_too():
    (X, y), (Q, _) = mixed_frame(300), mixed_frame(20)
    model = BaggingRegressor(TreeRegressor(max_depth=4, min_category_size=1), 2, random_state=0).fit(X, y)
    exported = to_onnx(model)
    [predicted] = ReferenceEvaluator(exported).run(None, {"X": as_matrix(exported, Q)})
    assert predicted == pytest.approx(model.predict(Q))


@pytest.mark.parametrize(
    ("member", "name"),
    [
        (KNeighborsRegressor(), "KNeighborsRegressor"),
        (PoissonRegressor(), "PoissonRegressor"),
        (make_pipeline(StandardScaler(), Ridge()), r"Pipeline \(StandardScaler, Ridge\)"),
    ],
)
def test_other_members_are_refused_by_name(member, name):
    X, y = hills(40)
    with pytest.raises(ValueError, match=f"Cannot export a bag of {name}"):
        to_onnx(BaggingRegressor(member, 2).fit(X, abs(y)))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda bag: FixedThresholdClassifier(bag),
        lambda bag: FixedThresholdClassifier(FrozenEstimator(bag), threshold=0.3),
        lambda bag: FixedThresholdClassifier(bag, threshold=0.1, pos_label="no"),
        lambda bag: FixedThresholdClassifier(bag, threshold=np.inf),
        lambda bag: TunedThresholdClassifierCV(bag, cv=2, scoring=make_scorer(f1_score, pos_label="no")),
    ],
)
def test_a_threshold_decides_the_labels_even_where_the_votes_just_reach_it(wrap):
    X, new = rng().normal(size=(2, 300, 3))
    y = np.where(X[:, 0] + X[::-1, 1] > 0, "yes", "no")
    rule = wrap(BaggingClassifier(n_estimators=10, random_state=0).fit(X, y)).fit(X, y)
    labels, shares = run(to_onnx(rule), new)
    assert labels.tolist() == rule.predict(new).tolist()
    assert np.array_equal(shares, rule.predict_proba(new))
    assert np.isin([0.1, 0.3, 0.5], shares).all()


def test_thresholds_that_cannot_be_exported():
    X = rng().normal(size=(60, 2))
    bag, y = BaggingClassifier(n_estimators=2), X[:, 0] > 0
    with pytest.raises(NotFittedError):
        to_onnx(FixedThresholdClassifier(bag))
    with pytest.raises(TypeError, match="not a Pipeline"):
        to_onnx(FixedThresholdClassifier(make_pipeline(StandardScaler(), bag)).fit(X, y))
    with pytest.raises(ValueError, match="pos_label is 'yes'"):
        to_onnx(FixedThresholdClassifier(bag, pos_label="yes").fit(X, y))
    with pytest.raises(ValueError, match="threshold on probabilities"):
        to_onnx(FixedThresholdClassifier(bag, response_method="decision_function").fit(X, y))


def test_other_refusals(monkeypatch):
    with pytest.raises(TypeError, match="not a Ridge"):
        to_onnx(Ridge())
    with pytest.raises(NotFittedError):
        to_onnx(BaggingRegressor())
    model = TreeRegressor().fit(*hills(100))
    monkeypatch.setattr("bagging._util.graph._MAX_BYTES", to_onnx(model).ByteSize() // 2)
    with pytest.raises(ValueError, match="2 GB"):
        to_onnx(model)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r"\[onnx\]"):
        to_onnx(model)


@pytest.mark.filterwarnings("ignore:.*unseen level")
@pytest.mark.parametrize("knots", [0, 4])
def test_linear_models(knots):
    (X, y), new = mixed_frame(400), mixed_frame(200, 1)[0]
    for model in (
        LinearRegressor(knots=knots),
        BaggingRegressor(LinearRegressor(knots=knots), 5, max_features=3, random_state=0),
    ):
        assert_agrees(model.fit(X, y), new)
    for voting in "soft", "majority", "oob_accuracy":
        model = BaggingClassifier(LinearClassifier(knots=knots), 5, voting=voting, random_state=0)
        assert_agrees(model.fit(X, np.digitize(y, [0, 1])), new)
    assert_agrees(LinearClassifier(knots=knots).fit(*blobs(100)), blobs(100, 1)[0])
    assert_agrees(LinearRegressor(knots=knots).fit(X[["colour"]], y), new[["colour"]])


def test_linear_models_from_partitions(client):
    import dask.array as da

    import bagging.dask

    X, y = blobs(300)
    model = BaggingClassifier(LinearClassifier(), 3, voting="train_accuracy", random_state=0)
    assert_agrees(
        bagging.dask.fit(model, da.from_array(X, (100, 6)), da.from_array(y, 100), client=client), X
    )


def test_neighbours_are_refused_by_name():
    with pytest.raises(ValueError, match="Cannot export NeighborsRegressor"):
        to_onnx(BaggingRegressor(NeighborsRegressor(), 2).fit(*hills(30)))


@pytest.mark.parametrize("learner", [TreeRegressor, bagging.LinearRegressor])
def test_the_size_limit_counts_all_bags_of_a_blend(learner, monkeypatch):
    candidates = {"trees": TreeRegressor(max_features=2), "other": learner()}
    model = bagging.AutoBaggingRegressor(candidates, effort="fast", random_state=0).fit(*hills(100))
    sizes = [to_onnx(bag).ByteSize() for bag in model.bags_.values()]
    assert len(sizes) == 2
    monkeypatch.setattr("bagging._learners.tree.export._BYTES_PER_SPLIT", 1)
    monkeypatch.setattr("bagging._util.graph._MAX_BYTES", max(sizes) + min(sizes) // 4)
    with pytest.raises(ValueError, match="2 GB"):
        to_onnx(model)
