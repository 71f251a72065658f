"""Files and pickles give back the model that went in."""

import copy
import pickle
import time
from dataclasses import fields, is_dataclass
from decimal import Decimal

import joblib
import numpy as np
import polars as pl
import pytest
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import bagging
from bagging import BaggingClassifier, BaggingRegressor, ForwardSelection, TreeClassifier, TreeRegressor
from bagging._learners.tree import node_storage
from bagging.sampling import Balanced, Blocks, Poisson, Stratified

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

N = 150
CLASSES, HILLS, (FRAME, SCORES) = blobs(N), hills(N), mixed_frame(3 * N)
GRADES = np.array(["low", "mid", "high"])[np.digitize(SCORES, [0, 2])]
TARGETS = HILLS[0], np.column_stack([HILLS[1], HILLS[0][:, 0]])
TEXTS = [f"{'good' if k % 2 else 'bad'} word{k % 7}" for k in range(N)], np.arange(N) % 2
WEIGHTS, GROUPS = {"sample_weight": rng().integers(0, 4, N)}, {"groups": np.arange(N) // 3}


def classifier(member=None, **arguments):
    return BaggingClassifier(member, 4, **{"random_state": 0, "oob_score": True, **arguments})


def regressor(member=None, **arguments):
    return BaggingRegressor(member, 4, **{"random_state": 0, "oob_score": True, **arguments})


CASES = {
    "classes": (classifier(), CLASSES, {}),
    "no out-of-bag": (classifier(oob_score=False, bootstrap=False, max_samples=0.5), CLASSES, {}),
    "train accuracy": (classifier(voting="train_accuracy", sampler=Stratified()), CLASSES, WEIGHTS),
    "oob accuracy": (classifier(voting="oob_accuracy", sampler=Poisson()), CLASSES, GROUPS | WEIGHTS),
    "prior": (classifier(sampler=Balanced(correct_prior=True)), CLASSES, {}),
    "one class": (classifier(), (CLASSES[0], np.ones(N)), {}),
    "frame of classes": (classifier(max_features=3, bootstrap_features=True), (FRAME, GRADES), {}),
    "pruned": (classifier(TreeClassifier(prune="cv", class_weight={"low": 2.0})), (FRAME, GRADES), {}),
    "best first": (regressor(TreeRegressor(max_leaf_nodes=9, ccp_alpha=0.01)), (FRAME, SCORES), {}),
    "frame of numbers": (regressor(), (FRAME, SCORES), {}),
    "blocks": (regressor(sampler=Blocks(5, gap=1)), HILLS, {}),
    "targets": (regressor(TreeRegressor(prune="holdout")), TARGETS, GROUPS),
    "huge": (regressor(), (HILLS[0] * 1e308, HILLS[1] * 1e300), {}),
    "sparse": (classifier(), (sparse.csr_array(CLASSES[0].clip(0)), CLASSES[1]), {}),
    "linear": (regressor(ForwardSelection(2), max_features=4), TARGETS, WEIGHTS),
    "other": (classifier(LogisticRegression(), max_features=3), CLASSES, {}),
    "other regression": (regressor(Ridge()), (pl.DataFrame(HILLS[0]), HILLS[1]), {}),
    "kernel": (regressor(SVR(kernel="precomputed")), (HILLS[0] @ HILLS[0].T, HILLS[1]), {}),
    "texts": (classifier(make_pipeline(CountVectorizer(), MultinomialNB())), TEXTS, {}),
    "tree in a pipeline": (regressor(make_pipeline(StandardScaler(), TreeRegressor())), HILLS, {}),
    "cross-validation inside": (regressor(LassoCV(cv=2)), HILLS, {}),
    "bag in a bag": (classifier(classifier()), CLASSES, {}),
    "tree": (TreeClassifier(max_depth=4, random_state=0), (FRAME, GRADES), {}),
    "regression tree": (TreeRegressor(categorical_features=np.arange(6) == 5), TARGETS, WEIGHTS),
    "forward selection": (ForwardSelection(), HILLS, {}),
}
METHODS = ["predict", "predict_proba", "predict_members", "predict_interval", "predict_set", "predict_std"]
ATTRIBUTES = ["oob_score_", "oob_decision_function_", "oob_prediction_", "estimators_samples_", "coef_"]


@pytest.fixture(params=["file", "pickle"])
def restore(request, tmp_path):
    def through_file(model):
        bagging.save(model, tmp_path / "m.bag", with_rows=True)
        return bagging.load(tmp_path / "m.bag")

    return through_file if request.param == "file" else lambda model: pickle.loads(pickle.dumps(model))


def behaviour(model, X):
    found = {name: getattr(model, name, None) for name in [*ATTRIBUTES, "classes_", "feature_names_in_"]}
    for name in filter(lambda name: hasattr(model, name), METHODS):
        try:
            found[name] = getattr(model, name)(X)
        except ValueError as error:
            found[name] = str(error)
    return found


def assert_same_state(a, b, path="state"):
    """Field by field, so that a field which the format lacks is noticed."""
    assert type(a) is type(b), path
    if is_dataclass(a):
        for field in fields(a):
            assert_same_state(getattr(a, field.name), getattr(b, field.name), f"{path}.{field.name}")
    elif type(a).__name__ == "Tree":  # the order of its table and its subsets is free
        assert np.array_equal(a.nodes["child"].clip(0), b.nodes["child"].clip(0)), path
    elif isinstance(a, list | tuple):
        for x, y in zip(a, b, strict=True):
            assert_same_state(x, y, path)
    elif isinstance(a, dict):
        assert a.keys() == b.keys(), path
        for key in a:
            assert_same_state(a[key], b[key], f"{path}[{key!r}]")
    elif hasattr(a, "get_params"):
        assert repr(a) == repr(b), path
    else:
        np.testing.assert_array_equal(a, b, err_msg=path, strict=True)


@pytest.mark.parametrize("case", CASES)
def test_everything_survives(case, restore):
    model, (X, y), arguments = CASES[case]
    model.fit(X, y, **arguments)
    restored = restore(model)
    assert repr(restored) == repr(model)
    assert_same_state(restored._fitted(), model._fitted())
    np.testing.assert_equal(behaviour(restored, X), behaviour(model, X))


@pytest.mark.parametrize("case", ["oob accuracy", "frame of numbers", "linear", "other"])
def test_a_warm_start_goes_on_as_if_nothing_had_happened(case, restore):
    model, (X, y), arguments = CASES[case]
    restored = restore(model.fit(X, y, **arguments)).set_params(warm_start=True, n_estimators=7)
    whole = copy.copy(model).set_params(n_estimators=7).fit(X, y, **arguments)
    np.testing.assert_equal(behaviour(restored.fit(X, y, **arguments), X), behaviour(whole, X))


def test_a_merged_bag_and_one_of_its_members(restore):
    merged = bagging.merge([regressor(random_state=seed, max_features=3).fit(*HILLS) for seed in (1, 2**70)])
    np.testing.assert_equal(behaviour(restore(merged), HILLS[0]), behaviour(merged, HILLS[0]))
    assert restore(merged[5]).export_text() == merged[5].export_text()


def test_trees_in_several_blocks(restore, monkeypatch):
    monkeypatch.setattr(node_storage, "_BLOCK_CELLS", 300)
    model = classifier(TreeClassifier(min_samples_leaf=3)).fit(FRAME, GRADES)
    assert np.array_equal(restore(model).predict_members(FRAME), model.predict_members(FRAME))


@pytest.mark.parametrize(
    "labels",
    [[False, True], [-(2**62), 7], np.array([1, 2], np.float32), ["\x00x", "日本\ud800"],
     np.array(["a", "b"], object), np.array(["2020-01-01", "2021-01-01"], "datetime64[D]")],
    ids=ascii,
)  # fmt: skip
def test_labels_keep_their_type(labels, restore):
    X, y = blobs(40, classes=2)
    model = classifier().fit(X, np.asarray(labels)[y])
    np.testing.assert_array_equal(restore(model).predict(X), model.predict(X), strict=True)


def test_rare_levels_are_still_told_from_unseen_ones_but_not_named(tmp_path):
    X = pl.DataFrame({"name": ["Ann"] * 10 + ["Bo"] * 10 + ["Zacharias"]})
    model = TreeRegressor().fit(X, np.arange(21))
    assert b"Zacharias" not in pickle.dumps(model)
    bagging.save(model, tmp_path / "m.bag")
    with pytest.warns(UserWarning, match="holds 'Cy', which"):
        bagging.load(tmp_path / "m.bag").predict(pl.DataFrame({"name": ["Zacharias", "Cy"]}))


def test_added_attributes_survive(restore):
    model = regressor(random_state=np.random.RandomState(0)).fit(*HILLS)
    model.notes_ = {"by": ("me", 1), 3: [np.inf, None, {"float": "x"}]}
    assert restore(model).notes_ == model.notes_


def test_equal_models_give_equal_files(tmp_path, monkeypatch):
    bagging.save(regressor().fit(FRAME, SCORES), tmp_path / "a.bag")
    monkeypatch.setattr(time, "time", lambda: 2e9)
    bagging.save(bagging.load(tmp_path / "a.bag"), tmp_path / "b.bag")
    assert (tmp_path / "a.bag").read_bytes() == (tmp_path / "b.bag").read_bytes()


def test_save_refuses_what_is_no_fitted_model(tmp_path):
    with pytest.raises(NotFittedError):
        bagging.save(regressor(), tmp_path / "m.bag")
    with pytest.raises(TypeError, match="Ridge"):
        bagging.save(Ridge().fit(*HILLS), tmp_path / "m.bag")
    assert not list(tmp_path.iterdir())


class Subclass(BaggingRegressor):
    pass


class OwnTree(TreeRegressor):
    pass


class OwnSelection(ForwardSelection):
    pass


@pytest.mark.parametrize("learner", [OwnTree, OwnSelection])
def test_a_subclass_of_a_learner_pickles_alone_and_as_a_member(learner):
    for model in learner().fit(*HILLS), BaggingRegressor(learner(), 2).fit(*HILLS):
        twin = pickle.loads(pickle.dumps(model))
        assert type(getattr(twin, "estimators_", [twin])[0]) is learner
        assert np.array_equal(twin.predict(HILLS[0]), model.predict(HILLS[0]))


def test_pickles_name_nothing_inside_the_package():
    names = {part for part in pickle.dumps(regressor().fit(FRAME, SCORES), 0).split() if b"bagging." in part}
    assert {name[name.index(b"bagging.") :] for name in names} == {b"bagging._pickling"}


def test_pickles_take_more_than_files(tmp_path):
    model = Subclass(n_estimators=2).fit(*HILLS)
    model.price = Decimal("1.5")
    twin = copy.deepcopy(model)
    assert (type(twin), twin.price) == (Subclass, model.price)
    assert np.array_equal(twin.predict(HILLS[0]), model.predict(HILLS[0]))
    assert repr(pickle.loads(pickle.dumps(regressor(TreeRegressor())))) == repr(regressor(TreeRegressor()))


@pytest.mark.parametrize("case", ["frame of numbers", "pruned", "linear"])
def test_a_memory_mapped_pickle_predicts(case, tmp_path):
    model, (X, y), arguments = CASES[case]
    joblib.dump(model.fit(X, y, **arguments), tmp_path / "m.joblib")
    np.testing.assert_equal(behaviour(joblib.load(tmp_path / "m.joblib", "r"), X), behaviour(model, X))
