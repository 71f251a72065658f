"""The four forests. The oracle is scikit-learn's class of the same name."""

import inspect
import pickle
import warnings

import numpy as np
import pytest
import sklearn.ensemble
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.metrics import f1_score, mean_absolute_error
from sklearn.utils.estimator_checks import check_estimator

import bagging
from bagging import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from bagging.sampling import Stratified

FORESTS = [RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor]
each_forest = pytest.mark.parametrize("forest", FORESTS)


def theirs(forest):
    return getattr(sklearn.ensemble, forest.__name__)


def table(forest, n=300, seed=0):
    return (blobs if is_classifier(forest()) else hills)(n, seed)


def rare(n, share=0.2, seed=0):
    X = rng(seed).normal(size=(n, 4))
    score = X[:, 0] + rng(seed + 50).normal(size=n)
    return X, np.where(score > np.quantile(score, 1 - share), "rare", "common")


@each_forest
def test_it_has_every_argument_default_method_and_attribute(forest):
    ours, other = (inspect.signature(kind).parameters for kind in (forest, theirs(forest)))
    assert list(ours)[: len(other)] == list(other)
    assert [name for name in other if ours[name].default != other[name].default] == ["oob_score"]
    arguments = {"n_estimators": 40, "bootstrap": True, "oob_score": True}
    ours, other = (kind(**arguments).fit(*table(forest)) for kind in (forest, theirs(forest)))
    names = [name for name in dir(other) if name[0] != "_"]
    assert not [name for name in names if not hasattr(ours, name)]


@pytest.mark.parametrize("forest", [RandomForestClassifier, ExtraTreesRegressor])
def test_estimator_checks(forest):
    failed = [r["check_name"] for r in check_estimator(forest(5), on_fail=None) if r["status"] == "failed"]
    assert not [name for name in failed if "sample_weight_equivalence" not in name]


@each_forest
def test_it_is_as_accurate_with_the_same_importances(forest):
    ours, other = (kind(60, random_state=0).fit(*table(forest, 800)) for kind in (forest, theirs(forest)))
    new = table(forest, 3000, seed=1)
    assert ours.score(*new) == pytest.approx(other.score(*new), abs=0.015)
    assert ours.feature_importances_ == pytest.approx(other.feature_importances_, abs=0.03)


def test_it_is_the_bag_of_its_tree():
    X, y = blobs(200)
    bag = bagging.BaggingClassifier(bagging.TreeClassifier(max_features=0.3, max_depth=4), 9, random_state=3)
    forest = RandomForestClassifier(9, max_features=0.3, max_depth=4, random_state=3)
    assert np.array_equal(forest.fit(X, y).predict_proba(X), bag.fit(X, y).predict_proba(X))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_leaves_and_paths_agree_with_the_trees(container):
    X, y = hills(150)
    model = ExtraTreesRegressor(4, min_samples_leaf=3, random_state=0).fit(X := container(X), y)
    leaves, (paths, starts) = model.apply(X), model.decision_path(X)
    values = [tree.tree_.value[own, 0, 0] for tree, own in zip(model, leaves.T, strict=True)]
    assert np.mean(values, axis=0) == pytest.approx(model.predict(X))
    assert np.diff(starts).tolist() == [tree.tree_.node_count for tree in model]
    assert np.array_equal(paths.sum(axis=0).A1, np.concatenate([tree.tree_.n_node_samples for tree in model]))


@pytest.mark.parametrize("forest", [RandomForestClassifier, RandomForestRegressor])
def test_without_a_bootstrap_the_trees_weight_the_rows(forest):
    (X, y), weights = table(forest), 5 * rng().random(300) * (np.arange(300) % 7 > 0)
    arguments = {"n_estimators": 2, "bootstrap": False, "max_features": None, "max_depth": 2}
    arguments |= {"class_weight": "balanced"} if is_classifier(forest()) else {}
    with warnings.catch_warnings(action="error"):
        ours, other = (kind(**arguments).fit(X, y, weights) for kind in (forest, theirs(forest)))
    method = "predict_proba" if is_classifier(ours) else "predict"
    assert getattr(ours, method)(X) == pytest.approx(getattr(other, method)(X))
    assert ours[0].tree_.weighted_n_node_samples[0] == pytest.approx(weights.sum())


@pytest.mark.parametrize("class_weight", ["balanced", "balanced_subsample", {"rare": 3, "common": 1}])
def test_class_weights_move_the_probabilities_as_in_scikit_learn(class_weight):
    arguments = {"n_estimators": 80, "class_weight": class_weight, "random_state": 0}
    (X, y), new = rare(600), rare(2000, seed=1)
    ours, other = (
        kind(**arguments).fit(X, y) for kind in (RandomForestClassifier, theirs(RandomForestClassifier))
    )
    assert ours.predict_proba(new[0]).mean(axis=0) == pytest.approx(
        other.predict_proba(new[0]).mean(axis=0), abs=0.015
    )
    judged = ~np.isnan(ours.oob_decision_function_[:, 0])
    is_right = ours.classes_[ours.oob_decision_function_.argmax(axis=1)] == y
    assert ours.oob_score_ == pytest.approx(is_right[judged].mean())


def test_a_class_that_its_weight_puts_into_every_draw_gets_no_score():
    X, y = rare(1000, 0.02)
    with warnings.catch_warnings(action="error"):
        assert np.isnan(RandomForestClassifier(20, class_weight="balanced").fit(X, y).oob_score_)
        assert RandomForestClassifier(20, class_weight="balanced_subsample").fit(X, y).oob_score_ > 0.9
    with pytest.warns(UserWarning, match="class 'rare'.*balanced_subsample"):
        RandomForestClassifier(20, class_weight="balanced", oob_score=True).fit(X, y)


@pytest.mark.parametrize("how", ["sampler", "groups"])
def test_class_weights_stay_with_the_trees_where_draws_would_undo_them(how):
    X, y = rare(300)
    model = RandomForestClassifier(
        3, class_weight="balanced", sampler=Stratified() if how == "sampler" else None
    )
    model.fit(X, y, groups=np.arange(300) // 5 if how == "groups" else None)
    assert model[0].tree_.value[0, 0] == pytest.approx([0.5, 0.5])


def test_a_function_scores_the_rows_that_were_left_out():
    X, y = rare(300)
    model = RandomForestClassifier(40, oob_score=f1_score, random_state=0).fit(X, y)
    assert model.oob_score_ == f1_score(y == "rare", model.oob_decision_function_.argmax(axis=1))
    X, y = hills(200)
    with pytest.warns(UserWarning, match="never out-of-bag"):
        model = RandomForestRegressor(3, oob_score=mean_absolute_error, random_state=0).fit(X, y)
    assert model.oob_score_ == pytest.approx(np.nanmean(abs(model.oob_prediction_ - y)))


def test_several_targets_have_scikit_learns_shapes():
    X = rng().normal(size=(200, 3))
    arguments = {"n_estimators": 40, "oob_score": True, "class_weight": [{0: 1, 1: 2}] * 3, "random_state": 0}
    y = (X > 0).astype(int)
    ours, other = (
        kind(**arguments).fit(X, y) for kind in (RandomForestClassifier, theirs(RandomForestClassifier))
    )
    assert (ours.n_outputs_, ours.n_classes_) == (other.n_outputs_, other.n_classes_)
    assert ours.oob_decision_function_.shape == other.oob_decision_function_.shape
    assert abs(ours.oob_decision_function_ - other.oob_decision_function_).mean() < 0.08
    assert np.array_equal(ours.predict(X), y)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0), ("criterion", "mse"), ("max_depth", 0), ("min_samples_split", 1),
        ("min_samples_leaf", -1), ("min_weight_fraction_leaf", 0.7), ("max_features", "auto"),
        ("max_features", 1.5), ("max_leaf_nodes", 1), ("min_impurity_decrease", -1), ("bootstrap", "no"),
        ("oob_score", "yes"), ("n_jobs", 0), ("random_state", "a"), ("verbose", -1), ("warm_start", 2),
        ("class_weight", "even"), ("class_weight", {0: -1}), ("class_weight", {0: 0, 1: 0}),
        ("class_weight", {7: 1}), ("class_weight", {0: "a"}), ("ccp_alpha", -1), ("max_samples", 0),
        ("monotonic_cst", [1]), ("monotonic_cst", [2] * 6), ("sampler", "stratified"),
        ("categorical_features", [9]), ("min_category_size", -1), ("max_categories", 0),
        ("min_samples_leaf", 1.0),
    ],
)  # fmt: skip
def test_a_bad_argument_is_named_and_leaves_the_model_as_it_was(name, value):
    X, y = blobs(60, classes=2)
    model = RandomForestClassifier(3, random_state=0).fit(X, y)
    before = model._bag
    with pytest.raises(ValueError, match=name):
        model.set_params(**{name: value}).fit(X, y)
    assert model._bag is before


def test_a_failing_score_leaves_the_model_as_it_was():
    X, y = blobs(60)
    before = (model := RandomForestClassifier(30, random_state=0).fit(X, y))._bag
    with pytest.raises(ValueError, match="multiclass"):
        model.set_params(oob_score=f1_score).fit(X, y)
    assert model._bag is before


@pytest.mark.parametrize("bootstrap", [True, False])
def test_files_pickles_warm_starts_and_merges_keep_the_weights(bootstrap, tmp_path):
    (X, y), weights = rare(200, 0.3), 1 + rng().random(200)

    def forest(n, random_state=0, **more):
        arguments = {"bootstrap": bootstrap, "class_weight": "balanced", "min_samples_leaf": 4}
        return ExtraTreesClassifier(n, random_state=random_state, **arguments, **more).fit(X, y, weights)

    bagging.save(forest(3, warm_start=True), tmp_path / "m.bag")
    grown = pickle.loads(pickle.dumps(bagging.load(tmp_path / "m.bag"))).set_params(n_estimators=6)
    assert np.array_equal(grown.fit(X, y, weights).predict_proba(X), forest(6).predict_proba(X))
    merged = bagging.merge([grown, other := forest(6, 1)])
    assert type(merged) is ExtraTreesClassifier
    assert np.array_equal(merged.estimators_samples_[6], other.estimators_samples_[0])
    with pytest.raises(ValueError, match="warm_start"):
        grown.set_params(class_weight=None, n_estimators=9).fit(X, y, weights)


def test_a_raw_table_gets_all_that_a_bag_offers():
    X, y = mixed_frame(700)
    model = RandomForestRegressor(30, random_state=0).fit(X, y)
    without_calendar = X.assign(day=X["day"].astype("int64"))
    assert RandomForestRegressor(30, random_state=0).fit(without_calendar, y).oob_score_ > 0.75
    assert model.score(*mixed_frame(700, 1)) > 0.75
    assert bagging.out_of_bag(model, X, y).score() == model.oob_score_
    assert model.predict_interval(X[:3]).shape == (3, 2)
    assert bagging.distill(model, X).fidelity_ > 0.6
    assert bagging.to_onnx(model).graph.name == "RandomForestRegressor"
