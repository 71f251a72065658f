import pickle
from dataclasses import replace

import numpy as np
from samples import mixed_frame

from bagging import BaggingRegressor, TreeRegressor
from bagging._core import Regression
from bagging._core.target import Target
from bagging._data.prepared import PreparedData
from bagging._ensemble.fit.local import Fit


def fit_on(data, **arguments):
    return Fit(BaggingRegressor(TreeRegressor(**arguments), 5, random_state=0)._settings(), data)


def test_bags_share_the_matrix_and_its_ranks_and_give_what_they_give_alone():
    X, y = mixed_frame(200)
    X = X.select_dtypes(exclude=["datetime", "datetimetz"])  # what a date gives depends on the target
    data = PreparedData.read(X, y, task_type=Regression)
    first, second = (
        fit_on(data, min_category_size=5),
        fit_on(replace(data, target=Target.of_numbers(y[:, None] ** 2)), max_depth=3, min_category_size=5),
    )
    assert first.learner.data is second.learner.data
    assert first.learner.grower.ranks is second.learner.grower.ranks
    alone = BaggingRegressor(TreeRegressor(max_depth=3), 5, random_state=0).fit(X, y**2)
    assert np.array_equal(second.run().oob_outputs[:, 0], alone.oob_prediction_, equal_nan=True)


def test_another_encoding_gets_its_own_matrix():
    data = PreparedData.read(*mixed_frame(200), task_type=Regression)
    few, many = (fit_on(data, min_category_size=size).learner.columns.levels[1] for size in (5, 1))
    assert len(few) < len(many)


def test_the_forms_do_not_travel():
    data = PreparedData.read(*mixed_frame(200), task_type=Regression)
    before = len(pickle.dumps(data))
    fit_on(data)
    assert len(pickle.dumps(data)) == before
