"""A network as one flat array: for each layer its (outputs, inputs) weights, and then its biases.

Hidden units are hard swishes, x * clip(x / 3 + 1 / 2, 0, 1). They are nearly as smooth as a GELU, which
suits tables better than a ReLU's kink, and they need no exponential.
"""

from itertools import pairwise

from bagging._util.arrays import softmax
from bagging._util.types import Array, Ints

GATE_SLOPE = 1 / 3


def count_parameters(sizes: Ints) -> int:
    """`sizes` are the widths of the inputs, of each hidden layer and of the outputs."""
    return sum((int(n_in) + 1) * int(n_out) for n_in, n_out in pairwise(sizes))


def layers_of(parameters: Array, sizes: Ints) -> list[tuple[Array, Array]]:
    """Views of each layer's weights and biases. Leading axes, as for members, are kept."""
    layers, start = [], 0
    for n_in, n_out in pairwise(sizes):
        middle = start + n_out * n_in
        weights = parameters[..., start:middle].reshape(*parameters.shape[:-1], n_out, n_in)
        layers.append((weights, parameters[..., middle : (start := middle + n_out)]))
    return layers


def forward(parameters: Array, sizes: Ints, inputs: Array, *, classify: bool) -> Array:
    """One network's (rows, outputs), in the precision of its arguments."""
    *hidden, (last_weights, last_biases) = layers_of(parameters, sizes)
    for weights, biases in hidden:
        inputs = inputs @ weights.T
        inputs += biases
        gates = inputs * GATE_SLOPE
        gates += 0.5
        inputs *= gates.clip(0, 1, out=gates)
    outputs = inputs @ last_weights.T + last_biases
    return softmax(outputs) if classify else outputs
