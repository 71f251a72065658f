"""The cross-validation behind alpha="auto"."""

import numpy as np

from bagging._core import FIXED_SEED
from bagging._data import PreparedData
from bagging._learners.numeric import as_copies
from bagging._util.types import Floats

PENALTIES = 2.0 ** np.arange(10, -36, -1)  # for each unit of weight, from the strongest
_FOLDS = 5
_ENOUGH_ROWS = 1500  # held out; a long table needs fewer folds


def row_weights(data: PreparedData) -> Floats:
    return np.ones(len(data.target)) if data.weights is None else as_copies(data.weights).astype(np.float64)


def held_out(data: PreparedData, inputs: Floats) -> Floats:
    """(folds, rows): the weights that each fold holds out. Groups and runs in time stay whole."""
    weights = row_weights(data)
    copies = np.sign(weights) if (weights % 1).any() else weights
    folds = np.arange(_FOLDS)[:, None]
    if data.groups is not None or data.block_length:
        held = weights * (data.folds(_FOLDS) == folds)
    else:
        # Rows are dealt out class by class, in an order that only their values decide. So neither shuffling
        # the table nor writing repeated rows as weights changes a fold.
        key = np.sin(inputs @ np.random.default_rng(FIXED_SEED).normal(0, 1e3, inputs.shape[1]))
        values = data.target.values
        order = np.lexsort((key, values) if data.target.task.classify else (*values.T, key))
        dealt = (np.cumsum(copies[order]) + folds) // _FOLDS
        held = np.empty((_FOLDS, len(weights)))
        held[:, order] = np.diff(dealt, prepend=0) * (weights / np.maximum(copies, 1))[order]
    held = held[held.any(axis=1) & (weights - held).any(axis=1)]
    return held[: 1 + np.searchsorted(np.cumsum(held.sum(axis=1)), _ENOUGH_ROWS)]


def strongest_within_chance(losses: Floats, chance: float) -> float:
    """The strongest of the penalties whose loss is within `chance` of the least.

    `chance` is what fitting one number gains on pure noise. Giving it back keeps the choice, which has seen
    every row, from flattering the out-of-bag score.
    """
    return float(PENALTIES[np.argmax(losses <= losses.min() + chance)])
