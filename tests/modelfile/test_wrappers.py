"""scikit-learn's objects around the package's models, in a model file."""

import numpy as np
import pandas as pd
import pytest
from samples import blobs, hills
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GroupKFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import bagging

X, Y = blobs(120, classes=2)


def bag(estimator=None):
    return bagging.BaggingClassifier(estimator, 5, random_state=0)


def halve(table):
    return table / 2


WRAPPERS = {
    "pipeline": lambda: make_pipeline(
        make_column_transformer((StandardScaler(), [0, 1, 2])), SelectKBest(k=2), bag()
    ),
    "sigmoid": lambda: CalibratedClassifierCV(bag(), cv=StratifiedKFold(2)),
    "isotonic": lambda: CalibratedClassifierCV(FrozenEstimator(bag().fit(X, Y)), method="isotonic"),
    "fixed": lambda: FixedThresholdClassifier(make_pipeline(StandardScaler(), bag()), threshold=0.1),
    "tuned": lambda: TunedThresholdClassifierCV(bag(), scoring="f1", cv=2),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_it_comes_back_without_consent(name, tmp_path):
    model = WRAPPERS[name]().fit(X, Y)
    bagging.save(model, tmp_path / "m.bag")
    loaded = bagging.load(tmp_path / "m.bag")
    assert type(loaded) is type(model)
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert np.array_equal(loaded.predict(X), model.predict(X))


def test_a_transformed_target_keeps_its_functions_and_the_bags_intervals(tmp_path):
    X, y = hills(100)
    inner = bagging.BaggingRegressor(n_estimators=20, random_state=0)
    model = TransformedTargetRegressor(inner, func=np.log1p, inverse_func=np.expm1).fit(X, np.exp(y))
    bagging.save(model, tmp_path / "m.bag")
    loaded = bagging.load(tmp_path / "m.bag")
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert np.array_equal(loaded.regressor_.predict_interval(X), model.regressor_.predict_interval(X))


def test_code_and_foreign_trees_need_consent_at_any_depth(tmp_path):
    model = make_pipeline(FunctionTransformer(halve), bag(DecisionTreeClassifier())).fit(X, Y)
    bagging.save(model, tmp_path / "m.bag")
    with pytest.raises(ValueError, match=r"not trusted.*_tree\.Tree.*halve"):
        bagging.load(tmp_path / "m.bag")
    loaded = bagging.load(tmp_path / "m.bag", [halve, "sklearn.tree._tree.Tree"])
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_what_cannot_be_saved_leaves_no_file(tmp_path):
    with pytest.raises(TypeError, match="cannot hold this Pipeline"):
        bagging.save(make_pipeline(Ridge()).fit(X, Y), tmp_path / "m.bag")
    with pytest.raises(NotFittedError):
        bagging.save(make_pipeline(StandardScaler(), bag()), tmp_path / "m.bag")
    with pytest.raises(ValueError, match="importable by name"):
        bagging.save(make_pipeline(FunctionTransformer(lambda X: X), bag()).fit(X, Y), tmp_path / "m.bag")
    assert not list(tmp_path.iterdir())


def test_the_trees_inside_are_checked_as_they_are_rebuilt(tmp_path, monkeypatch):
    model, packed = make_pipeline(StandardScaler(), bag()).fit(X, Y), bagging.BaggingClassifier.__getstate__

    def damaged(self):
        state = packed(self)
        fitted = state["fitted state"]
        fitted["parts"][fitted["model"]["fitted"]["members"]["blocks"][0]["columns"]] += 100
        return state

    with monkeypatch.context() as patch:
        patch.setattr(bagging.BaggingClassifier, "__getstate__", damaged)
        patch.setattr("bagging._modelfile.foreign.load_object", lambda *_: None)
        bagging.save(model, tmp_path / "m.bag")
    with pytest.raises(ValueError, match=r"damaged.*columns"):
        bagging.load(tmp_path / "m.bag")


FRAME = pd.DataFrame(X).add_prefix("x")
IS_FIRST = Y[0] == Y


def reloaded(model, tmp_path):
    bagging.save(model, tmp_path / "m.bag")
    loaded = bagging.load(tmp_path / "m.bag")
    assert np.array_equal(loaded.predict_proba(FRAME), model.predict_proba(FRAME))
    return loaded


@pytest.mark.parametrize("weights", [{True: 9, False: 1}, {np.False_: 1, np.True_: 9}])
def test_boolean_class_weights_come_back(weights, tmp_path):
    inner = make_pipeline(bagging.RandomForestClassifier(3, class_weight=weights))
    assert reloaded(inner.fit(FRAME, IS_FIRST), tmp_path)[0].class_weight == weights
    other = bag(LogisticRegression(class_weight=weights))
    assert reloaded(other.fit(FRAME, IS_FIRST), tmp_path).estimator.class_weight == weights


@pytest.mark.parametrize(
    "columns",
    [FRAME.columns[:2], pd.RangeIndex(2), FRAME.mean() > -9, make_column_selector(dtype_include=np.number)],
    ids=["names", "positions", "mask", "selector"],
)
def test_columns_may_be_chosen_with_pandas(columns, tmp_path):
    model = make_pipeline(make_column_transformer((StandardScaler(), columns)), bag()).fit(FRAME, Y)
    reloaded(model, tmp_path).fit(FRAME, Y)
    assert model[0].transformers[0][2] is columns


def test_an_index_may_name_the_categories(tmp_path):
    model = bagging.RandomForestClassifier(3, categorical_features=FRAME.columns[:1], min_category_size=0)
    for own in (model, make_pipeline(model)):
        reloaded(own.fit(FRAME, Y), tmp_path).fit(FRAME, Y)


def test_requests_for_metadata_come_back(tmp_path):
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        inner = make_pipeline(scaler, bag().set_fit_request(groups=True))
        groups = np.arange(len(Y)) // 3
        model = CalibratedClassifierCV(inner, cv=GroupKFold(2)).fit(FRAME, Y, groups=groups)
        again = reloaded(model, tmp_path).fit(FRAME, Y, groups=groups)
    assert np.array_equal(again.predict_proba(FRAME), model.predict_proba(FRAME))


@pytest.mark.parametrize("wrap", [FrozenEstimator, lambda model: model], ids=["frozen", "fitted"])
def test_a_threshold_around_a_fitted_model_needs_no_fit(wrap, tmp_path):
    rule = FixedThresholdClassifier(wrap(bag().fit(FRAME, Y)), threshold=0.2)
    assert np.array_equal(reloaded(rule, tmp_path).predict(FRAME), rule.predict(FRAME))
    assert bagging.to_onnx(rule)
    assert bagging.explain(rule, FRAME[:2]).values.shape[0] == 2
    with pytest.raises(NotFittedError):
        bagging.save(FixedThresholdClassifier(bag()), tmp_path / "m.bag")
