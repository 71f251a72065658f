"""The loss that results are stated in: the error rate, or the squared error averaged over the targets."""

import math

import numpy as np

from bagging._core.target import Target
from bagging._util.types import Array, Floats, Ints


def row_losses(outputs: Floats, target: Target, rows: Ints) -> Floats:
    """`outputs` are those of `rows`."""
    if target.classes is None:
        return squared(outputs - target.values[rows]) / target.n_outputs
    return (outputs.argmax(axis=1) != target.values[rows]).astype(np.float64)


def average(losses: Floats, weights: Floats) -> float:
    """Over the rows whose loss is not NaN. It is NaN if none of them has weight."""
    is_known = ~np.isnan(losses)
    total = np.sum(weights, where=is_known)
    return float(np.sum(losses * weights, where=is_known) / total) if total else math.nan


def constant_loss(target: Target, weights: Floats) -> float:
    """Of always saying the commonest class, or the mean."""
    if target.classes is not None:
        return float(1 - np.bincount(target.values, weights).max() / weights.sum())
    origin = target.values[weights.argmax()]  # so that a constant target has a loss of exactly 0
    mean = origin + np.average(target.values - origin, axis=0, weights=weights)
    return average(row_losses(mean, target, np.arange(len(weights))), weights)


def standard_error(totals: Array, masses: Array) -> Floats:
    """Of `totals.sum(0) / masses.sum()`, where each row of `totals` comes from an independent unit."""
    n_units = np.count_nonzero(masses)
    if n_units < 2:
        return np.full(totals.shape[1:], np.nan)
    excess = (totals - np.multiply.outer(masses, totals.sum(axis=0) / masses.sum())) / masses.sum()
    return np.hypot.reduce(excess, axis=0) * math.sqrt(n_units / (n_units - 1))


def squared(errors: Floats) -> Floats:
    """Each row's sum of squares."""
    return np.einsum("ij,ij->i", errors, errors)
