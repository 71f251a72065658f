"""Positions in arrays, and views of them."""

from collections.abc import Iterator

import numpy as np

from bagging._util.types import Array, Ints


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
