"""Rows and columns of the user's table, in the container that it came in."""

import copy
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe, is_into_series, is_pandas_dataframe, is_pandas_series
from scipy import sparse
from sklearn.utils import check_array

from bagging._data.records import RecordSource, are_records, is_record
from bagging._data.sources import Source, open_source, read_names, with_row_labels
from bagging._util.types import Ints, Table
from bagging._util.words import listing


def is_frame(X: Table) -> bool:
    return not isinstance(X, np.ndarray) and is_into_dataframe(X)


def as_table(X: Table) -> Table:
    """X as an array, a CSR or CSC matrix, a frame, or a list or series of texts or records."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind != "c":
        return X
    X = [X] if is_record(X) else with_row_labels(X)
    if is_frame(X):
        return _checked_frame(X)
    if _holds_documents(X):
        return list(X) if isinstance(X, tuple) else X
    if hasattr(X, "collect"):
        raise TypeError("X is a lazy frame. Pass X.collect().")
    if isinstance(X, list | tuple):
        cells = np.asarray(X)
        X = np.asarray(X, dtype=object) if cells.dtype.kind == "U" else cells
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    return check_array(
        X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False, allow_nd=True, input_name="X"
    )


def _checked_frame(X: Table) -> Table:
    _names(X)
    if not all(X.shape):
        raise ValueError(f"X has {X.shape[0]} rows and {X.shape[1]} columns; it needs at least one of each.")
    return X


def _names(frame: Table) -> tuple[str, ...] | None:
    return read_names(list(frame.columns) if is_pandas_dataframe(frame) else nw.from_native(frame).columns)


def _holds_documents(X: Table) -> bool:
    is_line = isinstance(X, list | tuple) or is_into_series(X) or (isinstance(X, np.ndarray) and X.ndim == 1)
    return is_line and isinstance(next(iter(X), None), str | bytes | Mapping)


def warn_of_reordered(X: Table, **others: Any) -> None:
    """Warn of a pandas object that has the row labels of X in another order. It may or may not be meant."""
    for name, other in others.items() if is_pandas_dataframe(X) else ():
        if not (is_pandas_series(other) or is_pandas_dataframe(other)) or X.index.equals(other.index):
            continue
        if X.index.isin(other.index).all() and other.index.isin(X.index).all():
            warnings.warn(
                f"X and {name} have the same index in different orders, and are paired by position. "
                f"To pair them by index, pass {name}.loc[X.index]. "
                f"If the order is right, pass {name}.to_numpy().",
                stacklevel=2,
            )


def count_rows(X: Table) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


@dataclass(frozen=True)
class Header:
    """The columns of a table."""

    n_columns: int | None  # None for texts and records
    names: tuple[str, ...] | None

    @classmethod
    def of(cls, X: Table) -> "Header":
        if isinstance(header := getattr(X, "header", None), Header):  # of rows that are already encoded
            return header
        shape: tuple[int, ...] = getattr(X, "shape", ())
        return cls(shape[1] if len(shape) > 1 else None, _names(X) if is_frame(X) else None)

    def places(self, given: "Header") -> list[int] | None:
        """Where each of our columns is in a table: by name if both sides have names. None is by position."""
        if self.names and given.names and self.names != given.names:
            places = {name: j for j, name in enumerate(given.names)}
            if missing := [name for name in self.names if name not in places]:
                raise ValueError(
                    f"X lacks the column {listing(missing)}. The feature names should match those that "
                    "were passed during fit."
                )
            return [places[name] for name in self.names]
        if given.n_columns != self.n_columns:
            raise ValueError(
                f"X has {given.n_columns or 'no'} features, but prediction is expecting "
                f"{self.n_columns or 'no'} features as input."
            )
        return None

    def open(self, X: Table) -> Source:
        """Open a table that should have these columns. Records are matched by name."""
        return RecordSource(X, self.names) if are_records(X) else open_source(X)

    def names_for(self, X: Table) -> list[str]:
        """To show in results: our names, or else a frame's own, or x0, x1, ... as in scikit-learn."""
        if self.names or is_frame(X):
            return [str(name) for name in self.names or nw.from_native(X).columns]
        return [f"x{column}" for column in range(self.n_columns or 0)]

    def align(self, X: Table) -> Table:
        """X with these columns, in its own container unless the fit had no names for them."""
        if self.n_columns and are_records(X):
            return RecordSource(X, self.names).as_frame()
        if (places := self.places(given := Header.of(X))) is not None:
            return nw.from_native(X)[:, places].to_native()
        return nw.from_native(X).to_numpy() if given.names and not self.names else X


def copy_of(X: Table) -> Table:
    return X.copy() if hasattr(X, "copy") else copy.copy(X)


def take_rows(X: Table, rows: Ints | slice) -> Table:
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return X[rows]
    if is_pandas_dataframe(X) or is_pandas_series(X):
        return X.iloc[rows]
    if isinstance(X, list | tuple):
        return X[rows] if isinstance(rows, slice) else [X[row] for row in rows]
    return nw.from_native(X, allow_series=True)[rows].to_native()


def take_columns(X: Table, columns: Ints | None) -> Table:
    """A frame cannot hold a name twice, so the copies of column "x" are "x__2", "x__3", ..."""
    if columns is None:
        return X
    if not is_frame(X):
        return X[:, columns]
    frame = nw.from_native(X)
    names = frame.columns
    if not all(isinstance(name, str) for name in names):
        return X.iloc[:, columns].set_axis(range(len(columns)), axis=1)
    copies: Counter[str] = Counter()
    chosen = []
    for name in (names[column] for column in columns):
        copies[name] += 1
        chosen.append(frame.get_column(name).alias(name if copies[name] == 1 else f"{name}__{copies[name]}"))
    return frame.select(chosen).to_native()


def take_params(params: Mapping[str, Any], n_rows: int, rows: Ints | slice) -> dict[str, Any]:
    """Cut the parameters that hold one value for each of `n_rows` rows, and pass the others on whole."""

    def is_per_row(value: Any) -> bool:
        is_sized = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
        return is_sized and count_rows(value) == n_rows

    return {name: take_rows(value, rows) if is_per_row(value) else value for name, value in params.items()}
