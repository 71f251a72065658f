"""The target of survival: an event flag and a time for each row."""

from typing import Any

import narwhals as nw
import numpy as np

from bagging._core import Survival, Target
from bagging._data.containers import is_frame
from bagging._data.values import is_missing
from bagging._util.types import Array, Floats
from bagging._util.words import EVERY_ROW, FLAG_WORDS, listing


def read_outcome(y: Any) -> Target:
    """Read two columns in either order. The flag is the boolean one, or the one with fewer values."""
    columns = _two_columns(y)
    for name, cells in columns:
        _refuse_missing(name, cells)
    event, time = sorted(columns, key=lambda column: _unlikeness_to_flag(column[1]))
    values = np.column_stack([_read_events(*event), _read_times(*time)])
    return Target(Survival.of(values, np.ones(len(values))), values)


def _two_columns(y: Any) -> list[tuple[Any, Array]]:
    if is_frame(y):
        columns = [(column.name, column.to_numpy()) for column in nw.from_native(y).iter_columns()]
    elif names := getattr(getattr(y, "dtype", None), "names", None):
        columns = [(name, y[name]) for name in names]
    else:
        columns = list(enumerate(np.asanyarray(y).T)) if np.ndim(y) == 2 else []
    if len(columns) != 2 or any(cells.ndim != 1 for _, cells in columns):
        raise ValueError(
            "For survival, y must have two columns: whether the event happened, and the time until the event "
            'or until the row was last seen. Pass a frame such as table[["left", "months"]], or a structured '
            "array."
        )
    return columns


def _refuse_missing(name: Any, cells: Array) -> None:
    gaps = np.frompyfunc(is_missing, 1, 1)(cells) if cells.dtype.kind == "O" else cells != cells
    if len(rows := np.flatnonzero(np.ma.filled(gaps, True))):
        raise ValueError(f"In y, column {name!r} is missing in row {rows[0]}. " + EVERY_ROW)


def _unlikeness_to_flag(cells: Array) -> tuple[bool, bool, int]:
    values = set(cells.tolist())
    return cells.dtype.kind != "b", not set(map(_as_flag, values)) <= {0, 1}, max(len(values), 2)


def _as_flag(value: Any) -> Any:
    return FLAG_WORDS.get(value.lower(), value) if isinstance(value, str) else value


def _read_events(name: Any, cells: Array) -> Floats:
    flags = {value: _as_flag(value) for value in cells.tolist()}
    if not set(flags.values()) <= {0, 1}:
        values = sorted(flags, key=str)
        raise ValueError(
            f"In y, the event column {name!r} must be two-valued: true and false, 1 and 0, or yes and no. "
            f"It holds {listing(values)}. Compare it with the value that means the event, as in "
            f"column == {values[-1]!r}."
        )
    return np.array([flags[value] for value in cells.tolist()], np.float64)


def _read_times(name: Any, cells: Array) -> Floats:
    try:
        if cells.dtype.kind in "mMb":
            raise TypeError
        times = np.asarray(cells, np.float64)
    except (ValueError, TypeError):
        raise ValueError(
            f"In y, the time column {name!r} must hold numbers, and not {str(cells[0])!r}. Give the time "
            "since each row's start, in a unit of your choice."
        ) from None
    for fault, is_bad in {"negative": times < 0, "not finite": ~np.isfinite(times)}.items():
        if is_bad.any():
            raise ValueError(f"In y, the time {name!r} is {fault} in row {is_bad.argmax()}.")
    return times
