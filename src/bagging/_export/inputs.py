"""How a table's columns become the graph's one matrix of numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging._data import Columns, Level
from bagging._util.types import Floats

_EXACT = 2**53  # float64 holds every whole number up to this one


def level_codes(levels: Sequence[Level]) -> Floats:
    """Numbers and booleans stand for themselves, so that an array means the same as to `predict`.

    Any other levels are numbered from 0.
    """
    are_numbers = all(isinstance(v, float) or (isinstance(v, int) and abs(v) <= _EXACT) for v in levels)
    return np.array(levels if are_numbers else range(len(levels)), np.float64)


def describe(columns: Columns) -> list[dict[str, Any]]:
    """Each column's name and kind, and for a category its levels and their codes."""
    names = columns.names or [None] * len(columns.kinds)
    return [
        {"name": name, "kind": kind}
        | ({"levels": list(levels), "codes": level_codes(levels).tolist()} if kind == "category" else {})
        for name, kind, levels in zip(names, columns.kinds, columns.levels, strict=True)
    ]
