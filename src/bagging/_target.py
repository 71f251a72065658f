"""Targets and row weights, checked once at the door."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from bagging._columns.values import is_missing
from bagging._types import Array, Floats


@dataclass(frozen=True)
class Target:
    """What is to be learned."""

    values: Array  # (rows,) int32 positions in `classes`, or (rows, targets) float64
    classes: Array | None  # sorted labels; None for regression
    flat: bool = True  # y had one dimension, so predictions have one too

    @property
    def n_outputs(self) -> int:
        return self.values.shape[1] if self.classes is None else len(self.classes)

    @property
    def original(self) -> Array:
        """The labels or numbers as the user gave them."""
        if self.classes is not None:
            return self.classes[self.values]
        return self.values[:, 0] if self.flat else self.values


def read_target(y: Any, n_rows: int, *, classify: bool) -> Target:
    """Check y, which belongs to a table of `n_rows` rows."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    target = _read_labels(y) if classify else _read_numbers(y)
    if len(target.values) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows and y has {len(target.values)}: inconsistent numbers of samples."
        )
    return target


def _read_numbers(y: Any) -> Target:
    values = check_array(y, ensure_2d=False, dtype=np.float64, order="C", input_name="y")
    return Target(values.reshape(len(values), -1), None, flat=values.ndim == 1)


def _read_labels(y: Any) -> Target:
    is_whole = isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "iub"
    labels = y if is_whole else column_or_1d(y, warn=True)
    if not is_whole:
        if labels.dtype.kind == "O" and not all(isinstance(label, str) for label in labels):
            labels = _plain_labels(labels)
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise ValueError("Input y contains NaN or infinity. Leave out the rows without a label.")
        check_classification_targets(labels)
    classes = np.unique(labels)
    return Target(np.searchsorted(classes, labels).astype(np.int32), classes)


def _plain_labels(labels: Array) -> Array:
    """Refuse missing and mixed labels among objects by name; sorting them would fail obscurely."""
    for row, label in enumerate(labels):
        if is_missing(label):
            raise ValueError(f"Input y contains NaN or None (row {row}). Leave out the rows without a label.")
    if any(isinstance(label, str) for label in labels):
        raise ValueError("y mixes text with other labels. Convert all of them to one type.")
    return np.array(labels.tolist()) if isinstance(labels[0], bool | np.bool_) else labels


def read_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Check `sample_weight`. The result may be the caller's own array: do not write to it."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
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
