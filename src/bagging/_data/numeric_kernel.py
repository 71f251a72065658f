"""The compiled loop of `NumericEncoding.transform`."""

import math

import numpy as np

from bagging._util.kernel import kernel
from bagging._util.types import Array, Floats

LARGEST = 1e100  # input, whose square leaves room for sums
SQUASH = 4.0  # standard deviations, which a squashed value never reaches


@kernel
def fill_inputs(
    matrix: Floats, sources: Array, terms: Floats, levels: Floats, squash: bool, inputs: Floats
) -> None:
    """`terms` has a row for each of a number's five fields. Each loop after the first runs in vectors."""
    low, high, fill, centre, factor = terms[0], terms[1], terms[2], terms[3], terms[4]
    for row in range(len(matrix)):
        own, codes = inputs[row], inputs[row, len(low) :]
        for k in range(len(sources)):
            own[k] = matrix[row, sources[k]]
        for k in range(len(low)):
            x, stand_in = own[k], fill[k]
            x = min(max(x if x == x else stand_in, low[k]), high[k])
            own[k] = x * factor[k] - centre[k] * factor[k]  # since the difference itself may overflow
        for k in range(len(low) * squash):
            x = min(max(own[k], -LARGEST), LARGEST)
            own[k] = x / math.sqrt(1 + x * x / SQUASH**2)
        for k in range(len(levels)):
            codes[k] = (codes[k] if codes[k] == codes[k] else np.inf) == levels[k]
