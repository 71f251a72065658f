"""The kernel against finite differences, and against AdamW written out in float64."""

import numpy as np
import pytest
from samples import rng
from scipy.special import log_softmax

from bagging._learners.network.descent import Examples, State, descend

BATCH = 12


def problem(hidden, classify):
    sizes = np.array([5, *hidden, 3])
    n_parameters = ((sizes[:-1] + 1) * sizes[1:]).sum() + sizes[0]
    truth = np.eye(3)[rng(1).integers(0, 3, 40)] if classify else rng(1).normal(size=(40, 3))
    parts = rng(2).normal(size=(40, 5)), truth, rng(3).normal(size=5), np.array([1, 1, 0, 1, 1])
    examples = Examples(*(part.astype(np.float32) for part in parts), classify)
    return State.start(sizes, rng(4).normal(0, 0.4, n_parameters).astype(np.float32), BATCH), examples


def loss(parameters, sizes, examples, rows):
    units = (examples.inputs[rows] - examples.centres) * examples.allowed * np.exp(parameters[-sizes[0] :])
    for layer, width in enumerate(sizes[1:]):
        if layer:
            units = units * np.clip(units / 3 + 0.5, 0, 1)
        weights, biases, parameters = np.split(parameters, np.cumsum([width * units.shape[1], width]))
        units = units @ weights.reshape(width, -1).T + biases
    if examples.classify:
        return -(examples.truth[rows] * log_softmax(units, axis=1)).sum()
    return ((units - examples.truth[rows]) ** 2).sum() / 2


def finite_differences(parameters, *arguments):
    steps = 1e-6 * np.eye(len(parameters))
    return (
        np.array([loss(parameters + h, *arguments) - loss(parameters - h, *arguments) for h in steps]) / 2e-6
    )


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("hidden", [(), (7,), (6, 1, 4)])
def test_the_gradient_is_that_of_the_loss(hidden, classify):
    state, examples = problem(hidden, classify)
    rows = rng().integers(0, 40, BATCH)
    expected = finite_differences(state.parameters.astype(float), state.sizes, examples, rows)
    descend(state, examples, rows[None], np.zeros(1), 0, 0.0, 1.0)
    assert state.gradient == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_the_steps_are_those_of_adamw():
    state, examples = problem((7,), True)
    batches, expected, mean, square = rng().integers(0, 40, (6, BATCH)), state.parameters.astype(float), 0, 0
    paces = np.repeat([1, 2], [len(expected) - 5, 5])
    for step, rows in enumerate(batches, 1):
        gradient = finite_differences(expected, state.sizes, examples, rows)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.98 * square + 0.02 * gradient**2
        change = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.98**step)) + 1e-5)
        expected = expected - 0.01 * paces * (change + 0.3 * expected)
    descend(state, examples, batches, np.full(6, 0.01), 0, 0.3, 1.0)
    assert state.parameters == pytest.approx(expected, abs=5e-4)
