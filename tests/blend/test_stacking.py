"""Weights and calibration, on made-up outputs whose best use is known."""

import numpy as np
import pytest
from samples import rng
from scipy.optimize import minimize, nnls
from scipy.special import softmax, xlogy

from bagging._blend.scale import ScoreScale
from bagging._blend.stacking import fit_stacker
from bagging._blend.weighting import StackingData, Weighting
from bagging._core import Classification, Loss, Regression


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
    outputs = [softmax(sharpness * scores, axis=1)]
    stacker, crossed = fit_stacker(
        data_of(outputs, truth, task=Classification.of(np.arange(3))), np.arange(20_000) % 5
    )
    for found in stacker.apply(outputs), crossed:
        assert np.abs(found - softmax(scores, axis=1)).mean() < 0.01


class Poisson(Loss):
    def value(self, outputs, truth):
        return 2 * (xlogy(truth, truth / outputs) - truth + outputs).sum(axis=1)

    def gradient(self, scores, truth):
        return np.exp(scores) - truth

    def hessian(self, scores, truth):
        return np.exp(scores)

    def best_constant(self, truth, shares):
        return shares @ truth

    def link(self, outputs):
        return np.log(outputs)

    def inverse_link(self, scores):
        return np.exp(scores)


def test_a_loss_with_a_link_gets_the_weights_that_an_optimiser_finds():
    loss, signal = Poisson("poisson"), 1.5 * rng().normal(size=(20_000, 1))
    truth, weights = rng(1).poisson(np.exp(signal)).astype(float), rng(2).exponential(size=20_000)
    scores = np.array(
        [signal + noise * rng(3 + k).normal(size=signal.shape) for k, noise in enumerate([0.3, 0.5])]
    )
    centre = np.log(np.average(truth[:, 0], weights=weights))

    def mean_loss(amounts):
        outputs = np.exp(centre + np.tensordot(amounts, scores - centre, 1))
        return np.average(loss.value(outputs, truth), weights=weights)

    best = minimize(mean_loss, [0.5, 0.5])
    stacker, crossed = fit_stacker(
        data_of(scores, truth, weights, task=Regression(1, loss=loss)), np.arange(20_000) % 5
    )
    assert stacker.weighting.slope * stacker.weighting.weights == pytest.approx(best.x, abs=2e-3)
    for outputs in stacker.apply(list(scores)), crossed:
        assert np.average(loss.value(outputs, truth), weights=weights) == pytest.approx(best.fun, rel=0.05)
