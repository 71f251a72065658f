"""Small helpers for arrays."""

from collections.abc import Iterator

import numpy as np
import scipy.special

from bagging._util.types import Array, Ints

_SHORT_ROW = 8  # from this length on, NumPy sums a row in another order than a column


def chunks(n_items: int, size: int) -> Iterator[slice]:
    """Consecutive slices that cover the items. Each but the last has `size` of them, and at least one."""
    step = max(size, 1)
    return (slice(start, min(start + step, n_items)) for start in range(0, n_items, step))


def runs(starts: Ints, sizes: Ints) -> Ints:
    """All the positions in runs of these starts and sizes, one run after another."""
    before = np.cumsum(sizes, dtype=np.int64) - sizes
    return np.repeat(starts - before, sizes) + np.arange(sizes.sum(dtype=np.int64))


def read_only(array: Array) -> Array:
    """A read-only view. Numba would compile a kernel anew for a user's array that is not writable."""
    view = array.view()
    view.flags.writeable = False
    return view


def softmax(scores: Array) -> Array:
    """Along the last axis. NumPy reduces short rows slowly, so those are laid out by columns meanwhile."""
    if scores.shape[-1] < _SHORT_ROW:
        scores = np.asfortranarray(scores)
    return np.ascontiguousarray(scipy.special.softmax(scores, axis=-1))
