from functools import reduce
from operator import add

import numpy as np
import pytest
from samples import rng
from sklearn.metrics import mean_squared_error, r2_score, root_mean_squared_error

from bagging._core.target import Target
from bagging._core.task import Classification


def pooled(outputs, truth, classes=None):
    parts = np.split(np.arange(len(truth)), [0, 1, 30, 30])
    target = Target.of_numbers(truth) if classes is None else Target(Classification.of(classes), truth)
    return reduce(add, (target[rows].summary(outputs[rows]) for rows in parts))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e9), (1e200, 0), (1e-200, 0)])
def test_residuals_of_sorted_parts_add_up_to_those_of_the_whole(scale, offset):
    truth = np.sort(rng().normal(size=(100, 2)), axis=0)
    outputs = truth + rng(1).normal(size=(100, 2)) / 2
    outputs[-10:] = np.nan
    errors = pooled(scale * outputs + offset, scale * truth + offset)
    assert errors.score() == pytest.approx(r2_score(truth[:90], outputs[:90]))
    rmse = root_mean_squared_error(truth[:90], outputs[:90], multioutput="raw_values")
    assert errors._roots(errors.residual) / scale == pytest.approx(rmse)
    assert errors._roots(errors.deviation) / scale == pytest.approx(truth[:90].std(axis=0))


def test_weighted_figures_are_scikit_learns():
    truth, outputs, weights = (
        rng().normal(size=(60, 2)),
        rng(1).normal(size=(60, 2)),
        rng(2).integers(0, 4, 60),
    )
    target = Target.of_numbers(truth)
    errors = target[:25].summary(outputs[:25], weights[:25]) + target[25:].summary(outputs[25:], weights[25:])
    assert errors.score() == pytest.approx(r2_score(truth, outputs, sample_weight=weights))
    assert errors.loss() == pytest.approx(mean_squared_error(truth, outputs, sample_weight=weights))
    assert errors.constant_loss() == pytest.approx(np.diag(np.cov(truth.T, fweights=weights, ddof=0)).mean())


def test_a_constant_target_scores_one_if_it_is_met():
    truth = np.full((50, 1), 0.1)
    assert (pooled(truth, truth).score(), pooled(truth + 1, truth).score()) == (1, 0)


def test_mistakes_add_up():
    truth, outputs = np.repeat([0, 1, 2], [50, 30, 20]), rng().random((100, 3))
    errors = pooled(outputs, truth, np.arange(3))
    assert errors.score() == np.mean(outputs.argmax(axis=1) == truth) == pytest.approx(1 - errors.loss())
    assert errors.constant_loss() == 0.5


@pytest.mark.parametrize(("truth", "classes"), [(np.ones((40, 1)), None), (np.zeros(40, int), np.arange(1))])
def test_without_a_scored_row_the_figures_are_nan(truth, classes):
    errors = pooled(np.full((40, 1), np.nan), truth, classes)
    assert np.isnan([errors.score(), errors.loss(), errors.constant_loss()]).all()
