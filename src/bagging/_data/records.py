"""Rows that come as dictionaries, as JSON gives them."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from bagging._data.sources import ArraySource
from bagging._data.values import Values
from bagging._util.types import Table
from bagging._util.words import listing, quoted

_SEVERAL = (list, tuple, dict, set, np.ndarray)


def is_record(X: Table) -> bool:
    """Tell whether X is a dictionary, and not a sparse matrix of the DOK format, which is one too."""
    return isinstance(X, Mapping) and not sparse.issparse(X)


def are_records(X: Table) -> bool:
    """Tell whether X is a dictionary or a list of them."""
    return is_record(X) or (isinstance(X, list | tuple) and bool(X) and is_record(X[0]))


class RecordSource(ArraySource):
    """The values of these keys, in their order. Other keys are ignored."""

    typed = True

    def __init__(self, X: Table, names: Sequence[str] | None) -> None:
        if names is None:
            raise ValueError(
                "Records are matched by name, and this model was fitted without column names. "
                "Pass a list of rows, or fit to a frame."
            )
        records = [X] if isinstance(X, Mapping) else X
        cells = np.empty((len(records), len(names)), object)
        for row, record in enumerate(records):
            if not isinstance(record, Mapping):
                raise TypeError(f"X mixes records with a {type(record).__name__}, at position {row}.")
            lacking = [name for name in names if name not in record]
            if lacking:
                raise ValueError(
                    f"{f'Record {row}' if len(records) > 1 else 'The record'} lacks the key "
                    f"{listing(lacking)}. Give a missing value as None, or as null in JSON."
                )
            cells[row] = np.fromiter((record[name] for name in names), object, len(names))
        super().__init__(cells)
        self.names = tuple(names)

    def column(self, column: int) -> Values:
        for cell in self.data[:, column]:
            if isinstance(cell, _SEVERAL):
                raise TypeError(
                    f"The key {self.label(column)} holds {quoted(str(cell))}, and not one value. "
                    "For several rows, pass a list of records or a frame."
                )
        return super().column(column)

    def as_frame(self) -> Any:
        """Make a frame for other libraries' members: of pandas if that is in use, and else of polars."""
        cells = {name: self.data[:, j].tolist() for j, name in enumerate(self.names or ())}
        for name, values in cells.items():
            if all(value is None for value in values):
                cells[name] = [np.nan] * len(values)
        if "pandas" in sys.modules:
            return sys.modules["pandas"].DataFrame(cells)
        import polars as pl

        return pl.DataFrame(cells, strict=False)
