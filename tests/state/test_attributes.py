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


def test_assigning_the_members_says_that_it_changes_nothing():
    model = BaggingRegressor(n_estimators=3).fit(X, Y)
    with pytest.warns(UserWarning, match="estimators_ does not change") as said:
        model.estimators_ = model.estimators_[:1]
    assert said[0].filename == __file__
    del model.estimators_
    assert len(model.estimators_) == 3
