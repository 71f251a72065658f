"""The statistics of a block of trees in a saved model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging._core import Task
from bagging._learners.tree.engine.layout import Statistics, Tree
from bagging._state import Field, Writer
from bagging._util.types import Ints

_OF_CLASSES, _OF_NUMBERS = ("gini", "entropy"), ("squared_error", "poisson", "absolute_error")
_MAX_COUNT = 2**32


def kind_of(tree: Tree) -> Any:
    """What the trees of one block must have in common. A merged or regrown bag may mix kinds."""
    own = tree.statistics
    return own and (own.criterion, own.split_values is None)


def write_statistics(out: Writer, trees: Sequence[Tree]) -> dict[str, Any] | None:
    each = [tree.statistics for tree in trees if tree.statistics]
    if not each:
        return None
    rows, weights, impurity, split_values = (
        None if parts[0] is None else np.concatenate(parts) for parts in list(zip(*each, strict=True))[1:]
    )
    assert weights is not None
    are_counts = weights.max() < _MAX_COUNT and (weights == np.floor(weights)).all()
    return {
        "criterion": each[0].criterion,
        "rows": out.whole("leaf_rows", rows),
        "counts": out.whole("leaf_counts", weights if are_counts else None),
        "weights": out.floats("leaf_weights", None if are_counts else weights),
        "impurity": out.floats("impurity", impurity),
        "split_values": out.floats("split_values", split_values),
    }


def read_statistics(field: Field, sizes: Ints, task: Task) -> list[Statistics | None]:
    """For trees with so many nodes."""
    if field.raw is None:
        return [None] * len(sizes)
    criterion = field["criterion"].choice(_OF_CLASSES if task.classify else _OF_NUMBERS)
    n_leaves, n_splits = sizes // 2 + 1, sizes // 2
    shape = (int(n_leaves.sum()),)
    rows = field["rows"].whole(shape, 2**31, least=1).astype(np.int32)
    if field["counts"].raw is None:
        weights = field["weights"].floats(shape, np.finfo(np.float64).tiny)
    else:
        weights = field["counts"].whole(shape, _MAX_COUNT, least=1).astype(np.float64)
    values = field["split_values"].optional(Field.floats, (int(n_splits.sum()), task.n_outputs))
    impurity, n_impurities = None, n_leaves if values is None else sizes
    if values is not None or criterion in _OF_NUMBERS:
        # A huge target's square is infinite.
        impurity = field["impurity"].any_floats((int(n_impurities.sum()),))
        field["impurity"].require((impurity >= 0).all(), "holds NaN or a negative number")
    parts = (
        _cut(rows, n_leaves),
        _cut(weights, n_leaves),
        _cut(impurity, n_impurities),
        _cut(values, n_splits),
    )
    return [Statistics(criterion, *own) for own in zip(*parts, strict=True)]


def _cut(array: Any, lengths: Ints) -> list[Any]:
    return [None] * len(lengths) if array is None else np.split(array, np.cumsum(lengths[:-1]))
