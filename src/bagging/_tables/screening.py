"""A look at each input: what it holds, and whether it is a row id or the target in disguise."""

import re
import warnings
from collections.abc import Callable
from datetime import timedelta

import numpy as np
import polars as pl

from bagging._tables.dates import CLOCK
from bagging._tables.parsing import Column
from bagging._util.messages import remedy
from bagging._util.phrases import MIN_LEVEL_ROWS
from bagging._util.types import Array
from bagging._util.words import counted, shortened

_MIN_ROWS = 20  # fewer values are all different by chance
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|index|row)\.?$|^id[\W_])|[a-z]Id$|ID$")
_SAMPLE = 5000  # rows that are searched for leaks
_WIDTH = 36  # characters of a column's levels that are shown


def describe(values: pl.Series, column: Column) -> str:
    """A column's range or levels in a few words, by which the user can check how it was read."""
    if not values.count():
        return ""
    if column.kind == "date":
        moments = values if values.dtype.is_temporal() else pl.from_epoch(values.cast(pl.Int64))
        return " to ".join(moments.dt.date().drop_nulls().sort()[[0, -1]].cast(pl.String))
    if column.kind == "number":
        low, high = values.cast(pl.Float64).drop_nulls().sort()[[0, -1]]
        if column.unit == CLOCK and max(-low, high) < 1e13:
            return f"{timedelta(seconds=round(low))} to {timedelta(seconds=round(high))}"
        return f"{low:.7g} to {high:.7g} {column.unit.strip('%')}"
    if column.kind == "boolean":
        return "true or false"
    if column.kind == "text":
        return shortened(" ".join(values.drop_nulls()[0].split()), _WIDTH + 10)
    levels = values.drop_nulls().unique().cast(pl.String).sort()
    return f"{counted(len(levels), 'level')}: {shortened(', '.join(levels.head(_WIDTH)), _WIDTH)}"


def reason_to_leave_out(column: pl.Series, *, unnamed: bool, leading: bool) -> str | None:
    """`leading` columns are the unnamed ones on the left, where pandas and R write their rows' labels."""
    n_present = column.count()
    if not n_present:
        return "it is empty"
    if leading:
        return "it has no name, and looks like a row id"
    has_few_texts = column.dtype == pl.String and n_present < MIN_LEVEL_ROWS <= len(column) / 4
    if has_few_texts or (unnamed and n_present < len(column) / 2):
        return "it is mostly empty, and looks like a side note"
    if n_present < _MIN_ROWS:
        return None
    if column.dtype == pl.String:
        if column.n_unique() - column.has_nulls() > n_present / 2:
            sizes = column.drop_nulls().unique_counts()
            if sizes.filter(sizes >= MIN_LEVEL_ROWS).sum() < n_present / 5:
                return f"it looks like ids or codes ({len(sizes):,} different values)"
    elif column.dtype.is_numeric() and n_present == len(column) == column.n_unique():
        counts_rows = column[0] in (0, 1) and column.is_sorted() and column[-1] < 1.5 * len(column)
        if (counts_rows or _ID_NAME.search(column.name)) and (column == column.floor()).all():
            return "it looks like a row id"
    return None


def warn_of_leaks(X: pl.DataFrame, y: Array, *, classify: bool) -> None:
    """A column gives the target away if rows that are neighbours by it nearly always share their target."""
    rows = np.random.default_rng(0).permutation(len(y))[:_SAMPLE]  # so that ties are in random order
    distance: Callable[[Array], Array]
    if classify:
        y = np.unique(y[rows], return_inverse=True)[1]
        by_chance = 1 - ((np.bincount(y) / len(y)) ** 2).sum()
        distance, limit, n_telling = np.sign, 0.125 * by_chance, by_chance * len(y)
    else:
        y = y[rows] / np.abs(y).max()
        distance, limit, n_telling = np.abs, 0.04 * y.var(), len(y)
    for column in X[rows] if n_telling >= _MIN_ROWS else ():
        if np.mean(distance(np.diff(y[column.arg_sort().to_numpy()])) ** 2) < limit:
            warnings.warn(
                f"Column {column.name!r} alone nearly gives the target away. If it will not be known when "
                + remedy("you predict, leave it out with `drop`.", drop=column.name),
                stacklevel=2,
            )
