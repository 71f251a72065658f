"""Prediction on sparse matrices makes a few rows dense at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bagging._util.types import Floats

_DENSE_CELLS = 2**21


def dense_blocks(data: Any) -> Iterator[tuple[slice, Floats]]:
    """Runs of rows as dense matrices, each valid until the next. The work grows with the non-zeros only."""
    n_rows, n_columns = data.shape
    step = min(max(_DENSE_CELLS // n_columns, 1), max(n_rows, 1))
    block = np.zeros((step, n_columns))
    for start in range(0, n_rows, step):
        edges = data.indptr[start : start + step + 1]
        cells = np.repeat(np.arange(len(edges) - 1), np.diff(edges)), data.indices[edges[0] : edges[-1]]
        block[cells] = data.data[edges[0] : edges[-1]]
        yield slice(start, start + step), block[: len(edges) - 1]
        block[cells] = 0
