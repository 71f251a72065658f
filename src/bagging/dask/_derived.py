"""Derived columns for a table in partitions: those that need no target, found in a sample of the rows."""

import warnings
from collections.abc import Collection, Sequence

import numpy as np

from bagging._data import Columns, Encoding, FreeText, find_derived
from bagging._util.types import Array, Table
from bagging._util.words import listing

_SAMPLE = 256  # rows of each partition


def sample_rows(number: int, matrix: Array, columns: Columns) -> Array:
    """Choose some rows of a partition at random, and those with the first and the last of each date."""
    dates = matrix[:, [kind == "date" for kind in columns.kinds]]
    firsts = np.nan_to_num(dates, nan=np.inf).argmin(axis=0)
    lasts = np.nan_to_num(dates, nan=-np.inf).argmax(axis=0)
    chosen = np.random.default_rng(number).integers(len(matrix), size=_SAMPLE)
    return np.unique(np.concatenate([chosen, firsts, lasts]))


def with_derived(
    columns: Columns, encoding: Encoding, samples: Sequence[Table], texts: Collection[int]
) -> Columns:
    """Add the calendar of each date and the length of these free texts, and say what is left out."""
    columns = columns.with_derived([FreeText((column,), None) for column in sorted(texts)])
    names = columns.names or range(len(columns.kinds))
    if texts:
        _warn(
            f"Only the length of the text {listing([names[j] for j in sorted(texts)])} is used, not its words"
        )
    if not samples:
        return columns
    read = [columns.read(sample) for sample in samples]
    matrix = np.concatenate([own for own, _ in read])
    found = find_derived(columns.inputs(encoding.free(columns.kinds), matrix, read[0][1]), None)
    dates = [names[kind.sources[0]] for kind in found if kind.found_in == "date"]
    if dates:
        _warn(f"The date {listing(dates)} gives its calendar, but no holidays and no recent past")
    return columns.with_derived(found)


def _warn(loss: str) -> None:
    warnings.warn(f"{loss}. Those need a table in memory, such as a sample of this one.", stacklevel=6)
