"""The containers that users pass as X, behind one small interface."""

import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from bagging._data.values import (
    COMPLEX,
    Coded,
    Level,
    Values,
    as_levels,
    from_array,
    from_objects,
    wrong_type,
    zone_name,
)
from bagging._util.types import Array, Table
from bagging._util.words import column_label, listing

_CATEGORIES = ("category", "str", "string", "dictionary")  # the names of these types in pandas


class Source(ABC):
    """A table with at least one row and one column."""

    typed = True
    """Whether each column has a type of its own, which tells categories from numbers."""

    def __init__(self, data: Any, names: Sequence[Any] = ()) -> None:
        _check_shape(data.shape)
        self.data = data
        self.n_rows, self.width = data.shape
        self.names = read_names(names)

    def label(self, column: int) -> str:
        return column_label(self.names, column)

    @abstractmethod
    def numbers(self, columns: Sequence[int] | None) -> Any:
        """These columns, or all, as one float64 matrix. None unless all of them are plain numbers."""

    @abstractmethod
    def column(self, column: int) -> Values: ...

    def order(self, column: int) -> tuple[Level, ...]:
        """List the levels that a column's type declares, from the lowest, if it orders them."""
        return ()

    def zone(self, column: int) -> str | None:
        """Name the time zone that a column's type has, if any."""
        return None


def read_names(names: Sequence[Any]) -> tuple[str, ...] | None:
    """A frame's column names if they are text. None means that its columns are taken by position."""
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"X has duplicate column names: {listing(repeated)}. Rename or drop the copies.")
    others = [name for name in names if not isinstance(name, str)]
    if not others:
        return tuple(map(str, names)) or None
    advice = "Convert them with X.columns = X.columns.map(str)."
    if len(others) < len(names):
        raise TypeError(f"X's column names mix text with {listing(others)}. {advice}")
    # Two frames whose numbers both rise cannot be reorderings of each other.
    if not all(isinstance(name, Real) for name in names) or list(names) != sorted(names):
        message = (
            f"X's column names are not text, so its columns are taken by position, not by name. {advice}"
        )
        warnings.warn(message, UserWarning, stacklevel=1)
    return None


def with_row_labels(X: Table) -> Table:
    """Make a frame of a list of pandas Series whose labels are text, so that they are matched by name."""
    if not isinstance(X, list | tuple) or not X or not all(map(nw.dependencies.is_pandas_series, X)):
        return X
    if not all(isinstance(label, str) for label in X[0].index):
        return X
    if any(set(row.index) != set(X[0].index) for row in X):
        raise ValueError("The rows of X are Series with different labels. Give each the same columns.")
    return nw.dependencies.get_pandas().DataFrame(list(X))


def open_source(X: Table) -> Source:
    X = with_row_labels(X)
    if sparse.issparse(X):
        return SparseSource(X)
    if isinstance(X, np.ndarray | list | tuple):
        return ArraySource(X)
    if nw.dependencies.is_pandas_dataframe(X):
        return PandasSource(X, list(X.columns))
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first, or use bagging.dask for a Dask collection.")
    return FrameSource(frame) if isinstance(frame, nw.DataFrame) else ArraySource(X)


class ArraySource(Source):
    """Arrays, lists of rows, and whatever NumPy can convert."""

    typed = False

    def __init__(self, X: Table) -> None:
        super().__init__(_as_array(X))

    def numbers(self, columns: Sequence[int] | None) -> Any:
        if self.data.dtype.kind in "iufb":
            return np.ascontiguousarray(self.data, dtype=np.float64)
        return None

    def column(self, column: int) -> Values:
        return from_array(self.data[:, column], self.label(column))


class SparseSource(Source):
    typed = False

    def numbers(self, columns: Sequence[int] | None) -> Any:
        if self.data.dtype.kind == "c":
            raise ValueError(f"{COMPLEX}: X holds complex numbers.")
        matrix = self.data.tocsr().astype(np.float64, copy=False)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix

    def column(self, column: int) -> Values:
        raise ValueError("A sparse matrix cannot hold categories or dates. Pass a frame or a dense array.")


class PandasSource(Source):
    """pandas has types that narwhals does not tell apart, such as objects and periods."""

    @cached_property
    def _dtypes(self) -> list[Any]:
        return list(self.data.dtypes)

    def numbers(self, columns: Sequence[int] | None) -> Any:
        frame = self.data if columns is None else self.data.iloc[:, list(columns)]
        if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(frame.dtypes)):
            return np.ascontiguousarray(frame.to_numpy(dtype=np.float64))
        return None

    def column(self, column: int) -> Values:
        series, label = self.data.iloc[:, column], self.label(column)
        dtype = series.dtype
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            return from_array(series.to_numpy(), label)
        if dtype.kind == "f":
            return Values("number", series.to_numpy(dtype=np.float64, na_value=np.nan))
        if dtype.name.startswith("period"):
            return Values("date", series.dt.to_timestamp().to_numpy())
        if dtype.name.startswith("datetime64"):
            return Values("date", series.dt.tz_convert(None).to_numpy())
        try:
            codes, distinct = series.factorize()
            coded = Coded(codes, distinct.tolist())
        except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
            raise wrong_type(label, error) from None
        name = dtype.name.partition("<")[0]
        is_category = name in _CATEGORIES or dtype.kind in "bU"
        return (
            Values("category", coded, name in ("category", "dictionary"))
            if is_category
            else from_objects(coded)
        )

    def order(self, column: int) -> tuple[Level, ...]:
        dtype = self._dtypes[column]
        return _as_order(dtype.categories.tolist()) if getattr(dtype, "ordered", False) else ()

    def zone(self, column: int) -> str | None:
        dtype = self._dtypes[column]
        zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
        return zone and zone_name(zone)


class FrameSource(Source):
    """polars, and the other frames that narwhals knows."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        super().__init__(frame, frame.columns)
        self._dtypes = frame.schema.dtypes()

    def numbers(self, columns: Sequence[int] | None) -> Any:
        dtypes = set(self._dtypes if columns is None else (self._dtypes[j] for j in columns))
        if len(dtypes) > 1 or not dtypes <= {nw.Float64(), nw.Float32(), nw.Int64()}:
            return None  # a common type of several could lose digits
        if columns is not None and len(set(columns)) < len(columns):
            return None
        frame = self.data if columns is None else self.data[:, list(columns)]
        return np.ascontiguousarray(frame.to_numpy(), dtype=np.float64)

    def column(self, column: int) -> Values:
        assert self.names
        series, dtype = self.data.get_column(self.names[column]), self._dtypes[column]
        if dtype in (nw.String, nw.Categorical, nw.Enum):
            return Values("category", _code(series.cast(nw.String)), dtype != nw.String)
        if dtype == nw.Boolean:
            return Values("category", _code(series))
        if dtype.is_nested():
            raise wrong_type(self.label(column), f"its type is {dtype}")
        if dtype.is_integer() and series.null_count():
            return Values("number", _code(series))
        if dtype in (nw.Decimal, nw.Int128, nw.UInt128):
            series = series.cast(nw.Float64)
        elif dtype == nw.Datetime and dtype.time_zone:  # type: ignore[attr-defined]
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        elif dtype == nw.Time and series.implementation.is_polars():  # Arrow's come as objects, in any unit
            return Values("number", series.cast(nw.Int64).to_numpy() / 10**9)
        return from_array(series.to_numpy(), self.label(column))

    def order(self, column: int) -> tuple[Level, ...]:
        assert self.names
        series = self.data.get_column(self.names[column])
        # Before polars 1.32, its Categorical claims the order in which the levels happened to come.
        types = [nw.Enum] if series.implementation.is_polars() else [nw.Enum, nw.Categorical]
        is_ordered = series.dtype in types and nw.is_ordered_categorical(series)
        return _as_order(series.cat.get_categories().to_list()) if is_ordered else ()

    def zone(self, column: int) -> str | None:
        return getattr(self._dtypes[column], "time_zone", None)


def _as_order(declared: list[Any]) -> tuple[Level, ...]:
    return tuple(as_levels(Values("category", Coded(np.arange(len(declared)), declared))).distinct)


def _code(series: nw.Series[Any]) -> Coded:
    if len(series) <= 64:  # a query costs more than a short loop
        positions: dict[Any, int] = {}
        codes = [-1 if v is None else positions.setdefault(v, len(positions)) for v in series.to_list()]
        return Coded(np.array(codes), list(positions))
    ranks = series.rank("dense").cast(nw.Int64).fill_null(0).to_numpy() - 1
    rows = np.zeros(ranks.max() + 2, dtype=np.intp)
    rows[ranks] = np.arange(len(ranks))
    return Coded(ranks, series[rows[:-1]].to_list())


def _as_array(X: Table) -> Array:
    if isinstance(X, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(X), np.nan if X.dtype.kind in "iufb" else None, X.data)  # type: ignore[arg-type]
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"The rows of X must all have the same length: {error}") from None
    if array.ndim == 0:
        raise TypeError(f"X must be an array, a frame or a list of rows, not {type(X).__name__}.")
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        return np.asarray(X, dtype=object)  # or the numbers beside text would become text
    return array


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 1 and shape[0]:
        raise ValueError(
            "Expected 2D array, got 1D array instead. Reshape your data with X.reshape(-1, 1) if it is "
            "one column, or X.reshape(1, -1) if it is one row. For a pandas series, that is X.to_frame() "
            "or X.to_frame().T."
        )
    if len(shape) > 2:
        raise ValueError(f"Found array with dim {len(shape)}, while X must be 2D: rows and columns.")
    if not shape[0]:
        raise ValueError(f"X has no rows: 0 sample(s) (shape={shape}) while a minimum of 1 is required.")
    if not shape[1]:
        raise ValueError(f"X has no columns: 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
