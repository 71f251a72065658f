"""Targets, row weights and groups, checked once at the door."""

from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from bagging._core import Classification, MultiClassification, Target, Task
from bagging._data.outcome import read_outcome
from bagging._data.values import is_missing
from bagging._util.types import Array, Bools, Floats, Ints


def read_target(y: Any, n_rows: int, task_type: type[Task], *, multi_output: bool = False) -> Target:
    """Check y, which belongs to a table of `n_rows` rows. `multi_output` allows several columns of labels."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    read_labels = _read_label_columns if multi_output else _read_labels
    target = task_type.choose(classification=read_labels, regression=_read_numbers, survival=read_outcome)(y)
    if len(target.values) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows and y has {len(target.values)}: inconsistent numbers of samples."
        )
    return target


def _read_numbers(y: Any) -> Target:
    cells = _cells(y)
    if cells.dtype.kind in "mM":
        raise ValueError("y holds dates or durations. Convert them to numbers, in a unit of your choice.")
    try:
        numbers = cells if cells.dtype.kind in "biufc" else cells.astype(np.float64)
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"y must hold numbers for regression: {error}. For labels, use a classifier."
        ) from None
    values = check_array(numbers, ensure_2d=False, dtype=np.float64, order="C", input_name="y")
    return Target.of_numbers(values.reshape(len(values), -1))


def _read_label_columns(y: Any) -> Target:
    cells = _cells(y)
    if cells.ndim != 2 or cells.shape[1] < 2:
        return _read_labels(cells)
    targets = [_read_labels(column) for column in cells.T]
    task = MultiClassification.of([Classification.of(target.task.classes) for target in targets])
    return Target(task, np.column_stack([target.values for target in targets]))


def _read_labels(y: Any) -> Target:
    labels = _cells(y)
    if labels.ndim != 1 or labels.dtype.kind not in "iub":
        labels = column_or_1d(labels, warn=True)
        if labels.dtype.kind == "O" and not all(isinstance(label, str) for label in labels):
            labels = _plain_labels(labels)
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise ValueError("Input y contains NaN or infinity. Leave out the rows without a label.")
        check_classification_targets(labels)
    classes = np.unique(labels)
    return Target(Classification.of(classes), np.searchsorted(classes, labels).astype(np.int32))


def _cells(y: Any) -> Array:
    """y as an array of its own type, in which no missing value passes for a text, a date or a number."""
    if sparse.issparse(y):
        raise TypeError("y is a sparse matrix. Pass y.toarray().")
    cells = np.asarray(y)
    if not cells.ndim:
        raise ValueError(f"y should be a 1d array with a value for each row, not {type(y).__name__}.")
    if cells.dtype.names:
        raise ValueError("y is a structured array. For events and their times, use bagging.SurvivalForest.")
    if cells.dtype.kind == "T":
        cells = cells.astype(object)
    elif cells.dtype.kind == "U" and isinstance(y, list | tuple):
        given = np.asarray(y, dtype=object)  # NumPy has turned any numbers beside the texts into texts
        cells = cells if all(isinstance(cell, str) for cell in given.flat) else given
    if np.ma.is_masked(y):
        _refuse_missing(np.ma.getmaskarray(y))
    elif cells.dtype.kind in "mM":
        _refuse_missing(np.isnat(cells))
    elif cells.dtype.kind == "O":
        _refuse_missing(np.frompyfunc(is_missing, 1, 1)(cells).astype(bool))
    return cells


def _refuse_missing(gaps: Bools) -> None:
    if gaps.any():
        row = np.nonzero(gaps)[0][0]
        raise ValueError(f"Input y contains NaN or None (row {row}). Leave out the rows without a target.")


def _plain_labels(labels: Array) -> Array:
    """Objects that are not all text. Refuse mixed ones by name; sorting them would fail obscurely."""
    if any(isinstance(label, str) for label in labels):
        raise ValueError("y mixes text with other labels. Convert all of them to one type.")
    if not all(isinstance(label, Real | np.bool_) for label in labels):
        raise ValueError(
            f"Unknown label type: y holds Python objects, such as {labels[0]!r}. "
            "Convert them with y.astype(str)."
        )
    return np.array(labels.tolist())


def read_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Check `sample_weight`. The result may be the caller's own array: do not write to it."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, str):
        raise ValueError(f"sample_weight must hold a number for each row, and is the text {sample_weight!r}.")
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    if np.ma.is_masked(sample_weight):
        raise ValueError("sample_weight has masked values. Fill them with 0 to leave those rows out.")
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, and needs one value for each of {n_rows} rows."
        )
    if weights.min() < 0:
        raise ValueError(f"sample_weight has a negative value in row {weights.argmin()}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row. At least one weight must be non-zero.")
    return weights


def read_groups(groups: Any, n_rows: int) -> Ints | None:
    """Number the groups in the order of their first rows, so that their names change nothing."""
    if groups is None:
        return None
    labels = np.asarray(groups, dtype=object if isinstance(groups, list | tuple) else None)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups has shape {labels.shape}, and needs one label for each of {n_rows} rows.")
    numbers: dict[Any, int] = {}
    codes = np.array([numbers.setdefault(label, len(numbers)) for label in labels.ravel().tolist()])
    for label, number in numbers.items():
        if label is None or str(label == label) != "True":  # pandas' NA is neither equal nor unequal
            raise ValueError(f"groups has a missing value in row {np.argmax(codes == number)}.")
    return codes


def relative_weights(weights: Floats | None) -> Floats | None:
    """A copy of the weights whose largest is 1, or None if all are equal."""
    return None if weights is None or weights.min() == weights.max() else weights / weights.max()
