"""A logarithm that works in vectors, and has the same bits on every processor."""

import math
from typing import Any

from bagging._learners.tree.engine.simd.vectors import maximum, split_float
from bagging._util.kernel import inline

_LN_2 = math.log(2)


@inline
def x_log_x(x: Any) -> Any:
    """x ln(x), and 0 at 0, from the series of ln(m) = 2 artanh((m - 1) / (m + 1))."""
    mantissa, power = split_float(maximum(x, 1e-300))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    z2 = z * z
    z4 = z2 * z2
    low = (2 + z * (2 / 3)) + z2 * (2 / 5 + z * (2 / 7))
    high = (2 / 9 + z * (2 / 11)) + z2 * (2 / 13 + z * (2 / 15)) + z4 * (2 / 17 + z * (2 / 19))
    return x * (s * (low + z4 * high) + power * _LN_2)
