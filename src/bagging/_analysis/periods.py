"""The latest rows of a table, cut into periods."""

from collections.abc import Iterator
from datetime import date
from numbers import Real
from typing import Any, NamedTuple, Self

import narwhals as nw
import numpy as np
import polars as pl

from bagging._data import count_rows, is_frame
from bagging._util.messages import remedy
from bagging._util.types import Floats, Ints, Table
from bagging._util.words import listing

_PERIOD = 0.1  # of the rows
_ALL_PERIODS = 0.5  # at most


class Period(NamedTuple):
    start: Any  # the time of its first row
    end: Any  # and of its last
    rows: Ints
    earlier: Ints  # the rows before it

    def without_copies(self, copies: Ints | None) -> Self:
        """Leave out the earlier rows that are copies of its own, and would give their targets away."""
        if copies is None:
            return self
        is_copy = np.isin(copies[self.earlier], copies[self.rows])
        return self._replace(earlier=self.earlier[~is_copy])


def read_times(time: Any, X: Table) -> pl.Series:
    """Read the argument `time`. The result is named after its column, if it has one."""
    n_rows = count_rows(X)
    if time is None:
        return pl.Series("", np.arange(n_rows))
    if isinstance(time, str):
        time = _column(X, time)
    if np.shape(time) != (n_rows,):
        raise ValueError(
            f"time must be a column's name or have a value for each of the {n_rows:,} rows, and its shape is "
            f"{np.shape(time)}."
        )
    name = getattr(time, "name", None)
    times = _as_series(time).alias(name if isinstance(name, str) and name else "time")
    if times.dtype in (pl.Categorical, pl.Enum):
        times = times.cast(pl.String)
    if times.dtype == pl.String and times.str.contains(r"^\d{1,18}$").all():
        times = times.cast(pl.Int64)
    if times.dtype == pl.String:
        _check_periods(times)
    return times.fill_nan(None) if times.dtype.is_float() else times


def _check_periods(times: pl.Series) -> None:
    """Refuse text unless its order is that in time, as for 2024-03 and 2024Q1."""
    shapes = times.drop_nulls().str.replace_all(r"\d", "0")
    if shapes.n_unique() > 1 or not shapes.str.contains(r"^0000(\D|$)").all():
        examples = listing(times.drop_nulls().unique(maintain_order=True).to_list(), 3)
        raise ValueError(
            remedy("`time` needs dates, numbers, or periods of one form such as 2024-03, ")
            + f"and {times.name!r} holds {examples}."
        )


def _column(X: Table, name: str) -> Any:
    names = nw.from_native(X).columns if is_frame(X) else []
    if name not in names:
        known = f"Its columns are {listing(names)}" if names else "It has no column names"
        raise ValueError(f"X has no column {name!r}. {known}. For a time that is no input, pass its values.")
    return nw.from_native(X).get_column(name).to_native()


def _as_series(time: Any) -> pl.Series:
    if isinstance(time, pl.Series):
        return time
    values = np.asarray(time)
    if values.dtype.kind in "Mm":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    if values.dtype.kind != "O":
        return pl.Series(values)
    pandas = nw.dependencies.get_pandas()
    is_missing = pandas.isna(values) if pandas else [value is None or value != value for value in values]
    cells = [value if isinstance(value, date | Real) else str(value) for value in values]
    return pl.Series([None if gap else cell for cell, gap in zip(cells, is_missing, strict=True)])


def cut_periods(times: pl.Series, weights: Floats, n_splits: int) -> Iterator[Period]:
    """Cut periods of about a tenth of the rows each. Rows of one time stay together, so there may be fewer.

    Rows without a time or without weight are in no period, and before none.
    """
    rows = np.flatnonzero(times.is_not_null().to_numpy() & (weights > 0))
    ranks = times.gather(rows).rank("dense").to_numpy().astype(np.intp) - 1
    shares_after = 1 - np.cumsum(np.bincount(ranks))[:-1] / len(rows)
    if not len(shares_after):
        raise ValueError("A backtest needs two different times, to tell later rows from earlier ones.")
    goals = min(_PERIOD, _ALL_PERIODS / n_splits) * np.arange(1, n_splits + 1)
    starts = np.unique([np.abs(shares_after - goal).argmin() + 1 for goal in goals])
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True):
        own = rows[(start <= ranks) & (ranks < stop)]
        own_times = times.gather(own)
        yield Period(own_times.min(), own_times.max(), own, rows[ranks < start])


def time_text(time: Any) -> str:
    return str(time).removesuffix(" 00:00:00")
