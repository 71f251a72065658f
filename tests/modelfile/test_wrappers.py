"""scikit-learn's objects around the package's models, in a model file."""

import numpy as np
import pytest
from samples import blobs, hills
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import FixedThresholdClassifier, StratifiedKFold, TunedThresholdClassifierCV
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
