"""Intervals, quantiles, sets and standard errors for new rows."""

import warnings
from typing import Any

import numpy as np

from bagging._core import vote_weights
from bagging._data import count_rows
from bagging._ensemble.bag import Bag
from bagging._ensemble.ensemble import Ensemble
from bagging._util.arrays import chunks
from bagging._util.messages import remedy
from bagging._util.types import Bools, Floats, Ints, Table

_CELLS_AT_ONCE = 2**22  # of the members' outputs
_CALLER = 3


def intervals(bag: Ensemble, X: Table, level: float, n_jobs: int | None) -> Floats:
    """(rows, 2), or (rows, targets, 2)."""
    around, threads = bag.conformal_scores.intervals(level), bag.count_threads(n_jobs)
    return bag.in_chunks(lambda data: around(data, bag.outputs(data, n_jobs), threads), X)


def target_quantiles(bag: Ensemble, X: Table, levels: Any, n_jobs: int | None) -> Floats:
    """(rows, levels), or (rows, targets, levels)."""
    of_rows, threads = bag.conformal_scores.quantiles(levels, bag.members), bag.count_threads(n_jobs)
    return bag.in_chunks(lambda data: of_rows(data, bag.outputs(data, n_jobs), threads), X)


def class_sets(bag: Ensemble, X: Table, level: float, n_jobs: int | None, *, by_class: bool) -> Bools:
    """(rows, classes)."""
    choose = bag.conformal_scores.sets(level, by_class=by_class)
    return bag.in_chunks(lambda data: choose(bag.outputs(data, n_jobs)), X)


def standard_errors(bag: Bag, X: Table) -> Floats:
    """In the shape of the predictions or probabilities."""
    jackknife, n_members = bag.jackknife, len(bag.members)
    sums = np.zeros(2)  # of the unbiased estimates, and their number

    def of_chunk(data: Any) -> Floats:
        result = np.empty((count_rows(data), bag.task.n_outputs))
        for some in chunks(len(result), _CELLS_AT_ONCE // (n_members * bag.task.n_outputs)):
            rows = np.arange(some.start, some.stop)
            errors, estimates = jackknife.standard_errors(_deviations(bag, data, rows).reshape(n_members, -1))
            result[rows] = errors.reshape(len(rows), -1)
            sums[:] += estimates.sum(), len(estimates)
        return np.minimum(result, 0.5) if bag.task.classify else result  # no probability varies more

    result = bag.task.squeezed(bag.in_chunks(of_chunk, X))
    if sums[1] and (needed := jackknife.members_needed(sums[0] / sums[1])):
        warnings.warn(
            f"With {n_members} members, these standard errors are mostly noise, and tend to be too high. "
            + remedy(f"They need about {needed} members: raise `n_estimators`."),
            stacklevel=_CALLER,
        )
    return result


def _deviations(bag: Bag, data: Any, rows: Ints) -> Floats:
    """(members, rows, outputs): each member's pull on the bag's outputs. They add up to zero."""
    outputs = bag.members.predict_each(data, len(rows), rows, hard=bag.hard)
    first = outputs[0].copy()
    outputs -= first  # members that agree then differ by exactly zero
    weights = vote_weights(bag.member_weights)[:, None, None]
    mean = (weights * outputs).sum(axis=0) / weights.sum()
    outputs -= mean
    outputs *= weights / weights.mean()
    if bag.prior is None:
        return outputs
    # The derivative of `Bag.corrected`.
    mean += first
    outputs *= bag.prior / (mean @ bag.prior)[:, None]
    return outputs - bag.corrected(mean) * outputs.sum(axis=2, keepdims=True)
