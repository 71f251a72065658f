"""Several bags grown from one queue."""

import threading

import numpy as np
import pytest
from samples import hills
from sklearn.linear_model import Ridge

from bagging import BoostedTreesRegressor, TreeRegressor
from bagging._core import Regression
from bagging._data import PreparedData
from bagging._ensemble import Fit, Order, Settings, grow_together


def start(estimator):
    data = PreparedData.read(*hills(200), task_type=Regression)
    return Fit(Settings("Bag", Regression, estimator, oob_score=True, n_jobs=1, random_state=0), data)


@pytest.mark.parametrize("n_jobs", [1, 5])
def test_each_bag_has_the_bits_that_it_has_alone(n_jobs):
    fits = {
        "trees": start(TreeRegressor()),
        "ridge": start(Ridge()),
        "boosted": start(BoostedTreesRegressor()),
    }
    orders = {name: Order(fit, fit.grow(None, 2), 3) for name, fit in fits.items()}
    done = []
    for name, bag in grow_together(orders, n_jobs, done.append).items():
        alone = fits[name].grow(orders[name].bag, 3)
        assert np.array_equal(bag.oob_outputs, alone.oob_outputs, equal_nan=True)
    assert sum(done) == 9


def test_members_of_different_bags_run_at_once():
    orders = {name: Order(start(TreeRegressor()), None, 1) for name in "abc"}
    meeting = threading.Barrier(3, timeout=30)
    for order in orders.values():

        def fit_when_all_are_here(draws, fit=order.fit.learner.fit):
            meeting.wait()
            return fit(draws)

        order.fit.learner.fit = fit_when_all_are_here
    assert [bag.n_members for bag in grow_together(orders, 3, None).values()] == [1, 1, 1]


def test_the_caller_works_beside_the_members():
    order = Order(start(TreeRegressor()), None, 1)
    meeting = threading.Barrier(2, timeout=30)
    assert grow_together({"a": order}, 2, lambda _: meeting.wait(), meeting.wait)["a"].n_members == 1


def test_an_interrupt_of_the_callers_work_cancels_the_learners():
    def interrupt():
        raise KeyboardInterrupt

    order = Order(start(TreeRegressor()), None, 2)
    cancelled = []
    order.fit.learner.cancel = lambda: cancelled.append(True)
    with pytest.raises(KeyboardInterrupt):
        grow_together({"a": order}, 2, None, interrupt)
    assert cancelled


def test_an_error_ends_only_its_own_bag():
    orders = {name: Order(start(TreeRegressor()), None, 4) for name in ("broken", "whole")}
    orders["broken"].fit.learner.fit = lambda draws: 1 / 0
    results = grow_together(orders, 2, None)
    assert isinstance(results["broken"], ZeroDivisionError)
    assert results["whole"].n_members == 4


def test_an_interrupt_cancels_all_learners():
    def interrupt(draws):
        raise KeyboardInterrupt

    orders = {name: Order(start(TreeRegressor()), None, 2) for name in "ab"}
    cancelled = set()
    for name, order in orders.items():
        order.fit.learner.cancel = lambda name=name: cancelled.add(name)
    orders["a"].fit.learner.fit = interrupt
    with pytest.raises(KeyboardInterrupt):
        grow_together(orders, 2, None)
    assert cancelled == {"a", "b"}
