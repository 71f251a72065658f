"""Steps of gradient descent on one network, in float32. The products go through BLAS.

While it learns, a network has one more parameter for each input, after its layers: the logarithm of a scale
by which that input is multiplied. It lets a few steps turn a column up or down as a whole.
"""

from typing import NamedTuple, Self

import numpy as np

from bagging._learners.network.layers import GATE_SLOPE
from bagging._util.kernel import kernel, section
from bagging._util.types import Array, Ints

f32 = np.float32

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.98, 1e-5  # of Adam
_SCALE_PACE = 2.0  # the scales' learning rate over that of the weights
_TINY = 1e-12  # keeps numbers from decaying into subnormal ones, with which a processor is slow
_LEAST_SCORE = -30.0  # below a row's highest, for the same reason


class Examples(NamedTuple):
    inputs: Array  # (rows, inputs)
    truth: Array  # (rows, outputs): standardised targets, or rows of 0 and 1
    centres: Array  # of the inputs
    allowed: Array  # 1 for the inputs that the network may use, and else 0
    classify: bool


class State(NamedTuple):
    sizes: Ints
    parameters: Array
    smoothed: Array  # a running mean of the parameters, without the noise of the latest steps
    gradient: Array  # of the batch's summed loss: half the squared error, or the log loss
    moments: Array  # (2, parameters): Adam's running means of the gradient and of its square
    units: Array  # (3, batch * sum(sizes)): layer by layer the outputs, their slopes, and the loss's

    @classmethod
    def start(cls, sizes: Ints, parameters: Array, batch_size: int) -> Self:
        moments, units = np.zeros((2, len(parameters)), f32), np.zeros((3, batch_size * sizes.sum()), f32)
        return cls(sizes, parameters, parameters.copy(), np.zeros_like(parameters), moments, units)


@kernel
def descend(
    state: State, examples: Examples, batches: Ints, rates: Array, n_done: int, decay: float, smoothing: float
) -> None:
    """One step of AdamW for each row of `batches`, after `n_done` earlier ones."""
    for step in range(len(batches)):
        _gather(state, examples, batches[step])
        _forward(state, batches.shape[1])
        _errors(state, examples, batches[step])
        _backward(state, batches.shape[1])
        _update(state, rates[step], n_done + step + 1, decay, smoothing)


@section
def _gather(state: State, examples: Examples, rows: Ints) -> None:
    width, centres = state.sizes[0], examples.centres
    logs, scales = state.parameters[len(state.parameters) - width :], state.units[1]  # inputs have no slopes
    for j in range(width):
        scales[j] = np.exp(logs[j]) * examples.allowed[j]
    for i in range(len(rows)):
        source, inputs = examples.inputs[rows[i]], state.units[0, i * width :]
        for j in range(width):
            inputs[j] = (source[j] - centres[j]) * scales[j]


@section
def _forward(state: State, batch: int) -> None:
    start = first = 0  # of the layer's parameters, and of its inputs among the units
    for layer in range(1, len(state.sizes)):
        n_in, n_out = state.sizes[layer - 1], state.sizes[layer]
        middle, own = start + n_out * n_in, first + batch * n_in
        outputs, slopes = state.units[0, own : own + batch * n_out], state.units[1, own:]
        weights, biases = state.parameters[start:middle].reshape(n_out, n_in), state.parameters[middle:]
        np.dot(state.units[0, first:own].reshape(batch, n_in), weights.T, outputs.reshape(batch, n_out))
        for i in range(batch):
            row = outputs[i * n_out :]
            for k in range(n_out):
                row[k] += biases[k]
        if layer < len(state.sizes) - 1:
            for k in range(len(outputs)):
                rise = outputs[k] * f32(GATE_SLOPE)
                is_bent = abs(rise) < f32(0.5)
                gate = rise + f32(0.5) if is_bent else f32(rise > 0)
                outputs[k] *= gate
                slopes[k] = gate + rise if is_bent else gate
        start, first = middle + n_out, own


@section
def _errors(state: State, examples: Examples, rows: Ints) -> None:
    """For either loss, its slope in a score is the output less the truth."""
    width = examples.truth.shape[1]
    for i in range(len(rows)):
        first = state.units.shape[1] - (len(rows) - i) * width
        scores, errors = state.units[0, first:], state.units[2, first:]
        total = f32(1)
        if examples.classify:
            highest, total = scores[0], f32(0)
            for k in range(width):
                highest = max(highest, scores[k])
            for k in range(width):
                scores[k] = np.exp(max(scores[k] - highest, f32(_LEAST_SCORE)))
                total += scores[k]
        for k in range(width):
            errors[k] = scores[k] / total - examples.truth[rows[i], k]


@section
def _backward(state: State, batch: int) -> None:
    n_weights = len(state.parameters) - state.sizes[0]
    stop, last = n_weights, state.units.shape[1]  # of the layer's parameters, and of its outputs
    for layer in range(len(state.sizes) - 1, 0, -1):
        n_in, n_out = state.sizes[layer - 1], state.sizes[layer]
        middle, own = stop - n_out, last - batch * n_out
        start, first = middle - n_out * n_in, own - batch * n_in
        errors, biases = state.units[2, own:last].reshape(batch, n_out), state.gradient[middle:stop]
        inputs = state.units[0, first:own].reshape(batch, n_in)
        np.dot(errors.T, inputs, state.gradient[start:middle].reshape(n_out, n_in))
        for k in range(n_out):
            biases[k] = 0
        for i in range(batch):
            for k in range(n_out):
                biases[k] += errors[i, k]
        if layer > 1:
            earlier, slopes = state.units[2, first:own], state.units[1, first:own]
            np.dot(errors, state.parameters[start:middle].reshape(n_out, n_in), earlier.reshape(batch, n_in))
            for k in range(len(earlier)):
                earlier[k] *= slopes[k]
        stop, last = start, own
    # To scale an input is to scale its weights, so its logarithm's slope follows from theirs.
    width, logs = state.sizes[0], state.gradient[n_weights:]
    for j in range(width):
        logs[j] = 0
    for k in range(state.sizes[1]):
        weights, slopes = state.parameters[k * width :], state.gradient[k * width :]
        for j in range(width):
            logs[j] += weights[j] * slopes[j]


@section
def _update(state: State, rate: float, n_steps: int, decay: float, smoothing: float) -> None:
    unbiased = np.sqrt(1 - _SQUARES_MOMENTUM ** float(n_steps)) / (1 - _MOMENTUM ** float(n_steps))
    stride, shrink, share = f32(rate * unbiased), f32(rate * decay), f32(max(smoothing, 1 / n_steps))
    parameters, smoothed, means, squares = (
        state.parameters,
        state.smoothed,
        state.moments[0],
        state.moments[1],
    )
    n_weights = len(parameters) - state.sizes[0]
    for k in range(len(parameters)):
        slope = state.gradient[k] + f32(_TINY)
        mean = means[k] + f32(1 - _MOMENTUM) * (slope - means[k])
        square = squares[k] + f32(1 - _SQUARES_MOMENTUM) * (slope * slope - squares[k])
        change = stride * mean / (np.sqrt(square) + f32(_EPSILON)) + shrink * parameters[k]
        value = parameters[k] - (change if k < n_weights else f32(_SCALE_PACE) * change)
        value = f32(0) if abs(value) < f32(_TINY) else value
        means[k], squares[k], parameters[k] = mean, square, value
        smoothed[k] += share * (value - smoothed[k])
