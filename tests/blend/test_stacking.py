"""Weights and calibration, on made-up outputs whose best use is known."""

import numpy as np
import pytest
from samples import rng
from scipy.optimize import minimize, nnls
from scipy.special import softmax

from bagging._blend.calibration import fit_calibrations
from bagging._blend.scale import ScoreScale
from bagging._blend.stacking import fit_stacker
from bagging._blend.weighting import StackingData, Weighting
from bagging._core import Regression, losses_for


def data_of(outputs, truth, weights=None, n_corrections=0, task=None):
    weights = np.ones(len(truth)) if weights is None else weights
    is_correction = np.arange(len(outputs)) >= len(outputs) - n_corrections
    scale = ScoreScale((task or Regression(1)).loss, is_correction, np.zeros((len(outputs), truth.shape[1])))
    return StackingData(np.array(outputs), truth, weights, scale)


@pytest.mark.parametrize("seed", range(4))
def test_on_many_rows_the_weights_are_those_of_least_squares(seed):
    signal, weights = rng(seed).normal(size=(40_000, 1)), rng(seed + 1).exponential(size=40_000)
    outputs = [
        5 + slope * signal + rng(10 * seed + k + 5).normal(size=signal.shape)
        for k, slope in enumerate([1, 0.6, -1])
    ]
    truth = 5 + signal + rng(99).normal(size=signal.shape)
    centre, roots = np.average(truth[:, 0], weights=weights), np.sqrt(weights)
    expected = nnls((np.hstack(outputs) - centre) * roots[:, None], (truth[:, 0] - centre) * roots)[0]
    found = Weighting.fit(data_of(outputs, truth, weights))
    assert found.slope * found.weights == pytest.approx(expected, abs=2e-3)
    assert found.weights[2] == 0


def test_a_correction_is_added_on_top():
    first, second = rng().normal(size=(2, 5000, 1))
    found = Weighting.fit(data_of([10 + first, 2 * second], 10 + first + second, n_corrections=1))
    assert found.weights == pytest.approx([1, 0.5], abs=0.01)


def test_many_bags_of_noise_claim_nothing():
    """Weights that have seen the rows explain a tenth of them."""
    gains = []
    for seed in range(40):
        data = data_of(rng(seed).normal(size=(12, 60, 1)), rng(seed + 100).normal(size=(60, 1)))
        stacker, crossed = fit_stacker(data, np.arange(60) % 5)
        both = stacker.apply(list(data.scores)), crossed
        gains.append([1 - np.mean((own - data.truth) ** 2) / data.truth.var() for own in both])
    flattered, honest = np.mean(gains, axis=0)
    assert flattered > 0.05
    assert honest < 0


@pytest.mark.parametrize("sharpness", [0.5, 1.0])
def test_calibration_finds_the_true_probabilities(sharpness):
    scores = 2 * rng().normal(size=(20_000, 3))
    truth = np.eye(3)[(scores + rng(1).gumbel(size=scores.shape)).argmax(axis=1)]
    outputs = softmax(sharpness * scores, axis=1)
    whole, by_fold = fit_calibrations(outputs, truth.argmax(axis=1), np.ones(20_000), np.arange(20_000) % 5)
    for calibration in whole, *by_fold:
        found = calibration.apply(outputs)
        assert np.abs(found - softmax(scores, axis=1)).mean() < 0.01


@pytest.mark.parametrize("name", ["poisson", "absolute_error", "log_loss"])
def test_each_loss_gets_the_weights_that_an_optimiser_finds(name):
    loss = (losses_for("regression") | losses_for("classification"))[name]
    signal = rng().normal(size=(8000, 3 if name == "log_loss" else 1))
    weights = rng(2).exponential(size=8000)
    truth = {
        "poisson": rng(1).poisson(np.exp(signal)).astype(float),
        "absolute_error": signal + rng(1).exponential(size=signal.shape),
        "log_loss": np.eye(signal.shape[1])[(signal + rng(1).gumbel(size=signal.shape)).argmax(axis=1)],
    }[name]
    scores = np.array(
        [0.7 * signal + noise * rng(3 + k).normal(size=signal.shape) for k, noise in enumerate([0.3, 0.5])]
    )
    scores[..., 0] -= 0.5

    def mean_loss(outputs):
        return np.average(loss.value(outputs, truth), weights=weights)

    best = minimize(
        lambda terms: mean_loss(loss.inverse_link(terms[2:] + np.tensordot(terms[:2], scores, 1))),
        [0.5, 0.5, *[0] * signal.shape[1]],
    )
    stacker, crossed = fit_stacker(
        data_of(scores, truth, weights, task=Regression(1, loss=loss)), np.arange(8000) % 5
    )
    assert stacker.weighting.slope * stacker.weighting.weights == pytest.approx(best.x[:2], abs=0.03)
    for outputs in stacker.apply(list(scores)), crossed:
        assert mean_loss(outputs) == pytest.approx(best.fun, rel=0.005)


def test_separated_classes_and_a_class_of_one_row_get_finite_weights():
    labels = np.r_[2, np.arange(59) % 2]
    truth = np.eye(3)[labels]
    task = Regression(1, loss=losses_for("classification")["log_loss"])
    data = data_of([np.log(truth + 0.01), rng().normal(size=(60, 3))], truth, task=task)
    stacker, crossed = fit_stacker(data, np.arange(60) % 5)
    assert 0.5 < stacker.weighting.slope < 2
    assert (crossed[1:].argmax(axis=1) == labels[1:]).all()
    assert crossed.min() > 0
