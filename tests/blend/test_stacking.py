"""Weights and calibration, on made-up outputs whose best use is known."""

import numpy as np
import pytest
from samples import rng
from scipy.optimize import nnls
from scipy.special import softmax

from bagging._blend.stacking import fit_stacker
from bagging._blend.weighting import Evidence, Weighting


def evidence_of(outputs, truth, weights=None, n_corrections=0, classify=False):
    weights = np.ones(len(truth)) if weights is None else weights
    is_correction = np.arange(len(outputs)) >= len(outputs) - n_corrections
    return Evidence(np.array(outputs), truth, weights, is_correction, classify)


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
    found = Weighting.fit(evidence_of(outputs, truth, weights))
    assert found.slope * found.weights == pytest.approx(expected, abs=2e-3)
    assert found.weights[2] == 0


def test_a_correction_is_added_on_top():
    first, second = rng().normal(size=(2, 5000, 1))
    found = Weighting.fit(evidence_of([10 + first, 2 * second], 10 + first + second, n_corrections=1))
    assert found.weights == pytest.approx([1, 0.5], abs=0.01)


def test_many_bags_of_noise_claim_nothing():
    """Weights that have seen the rows explain a tenth of them."""
    gains = []
    for seed in range(40):
        evidence = evidence_of(rng(seed).normal(size=(12, 60, 1)), rng(seed + 100).normal(size=(60, 1)))
        stacker, crossed = fit_stacker(evidence, np.arange(60) % 5)
        both = stacker.apply(list(evidence.outputs)), crossed
        gains.append([1 - np.mean((own - evidence.truth) ** 2) / evidence.truth.var() for own in both])
    flattered, honest = np.mean(gains, axis=0)
    assert flattered > 0.05
    assert honest < 0


@pytest.mark.parametrize("sharpness", [0.5, 1.0])
def test_calibration_finds_the_true_probabilities(sharpness):
    scores = 2 * rng().normal(size=(20_000, 3))
    truth = np.eye(3)[(scores + rng(1).gumbel(size=scores.shape)).argmax(axis=1)]
    outputs = [softmax(sharpness * scores, axis=1)]
    stacker, crossed = fit_stacker(evidence_of(outputs, truth, classify=True), np.arange(20_000) % 5)
    for found in stacker.apply(outputs), crossed:
        assert np.abs(found - softmax(scores, axis=1)).mean() < 0.01
