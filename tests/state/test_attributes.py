import copy

import numpy as np
import pandas as pd
import pytest
from samples import hills

import bagging
from bagging import BaggingRegressor, TreeRegressor

X, Y = hills(50)
FRAME = pd.DataFrame(X).add_prefix("x")


@pytest.mark.parametrize("model", [BaggingRegressor(n_estimators=3), TreeRegressor()])
def test_an_assigned_attribute_lasts_until_the_next_fit(model, tmp_path):
    expected = model.fit(FRAME, Y).predict(FRAME)
    twin = copy.copy(model)
    model.feature_names_in_ = None
    assert model.feature_names_in_ is None
    assert np.array_equal(model.predict(X), expected)
    bagging.save(model, tmp_path / "model.bag")
    for other in (twin, bagging.load(tmp_path / "model.bag"), model.fit(FRAME, Y)):
        assert list(other.feature_names_in_) == list(FRAME)


@pytest.mark.parametrize(
    "edit",
    [
        "model.estimators_ = model.estimators_[:1]",
        "model.estimators_ += model.estimators_",
        "model.estimators_.extend(model.estimators_)",
        "model.estimators_.pop()",
        "model.estimators_.sort(key=id)",
        "model.estimators_[0] = model[1]",
        "del model.estimators_[1:]",
        "model.estimators_features_[0] = [0]",
    ],
)
def test_an_edit_of_the_members_is_refused(edit):
    model = BaggingRegressor(n_estimators=3).fit(X, Y)
    with pytest.raises((AttributeError, TypeError), match=r"bagging\.merge"):
        exec(edit, {"model": model})
    assert len(model.estimators_) == 3
    for own in (model.estimators_[:], copy.copy(model.estimators_), copy.deepcopy(model.estimators_)):
        own.pop()
        assert len(own) == 2


def test_other_labels_are_refused():
    model = bagging.TreeClassifier().fit(X, Y.mean() < Y)
    model.classes_ = np.array([False, True])
    with pytest.raises(AttributeError, match="Map the predicted labels"):
        model.classes_ = np.array(["no", "yes"])
