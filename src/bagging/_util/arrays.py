"""Positions in arrays."""

from collections.abc import Iterator

import numpy as np

from bagging._util.types import Ints


def chunks(n_items: int, size: int) -> Iterator[slice]:
    """Consecutive slices that cover the items. Each but the last has `size` of them, and at least one."""
    step = max(size, 1)
    return (slice(start, min(start + step, n_items)) for start in range(0, n_items, step))


def runs(starts: Ints, sizes: Ints) -> Ints:
    """All the positions in runs of these starts and sizes, one run after another."""
    before = np.cumsum(sizes, dtype=np.int64) - sizes
    return np.repeat(starts - before, sizes) + np.arange(sizes.sum(dtype=np.int64))
