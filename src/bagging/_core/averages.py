"""Means of losses over rows, and their standard errors."""

import math

import numpy as np

from bagging._util.types import Array, Floats


def average(losses: Floats, weights: Floats) -> float:
    """Over the rows whose loss is not NaN. It is NaN if none of them has weight."""
    is_known = ~np.isnan(losses)
    total = np.sum(weights, where=is_known)
    return float(np.sum(losses * weights, where=is_known) / total) if total else math.nan


def standard_error(totals: Array, masses: Array) -> Floats:
    """Of `totals.sum(0) / masses.sum()`, where each row of `totals` comes from an independent unit."""
    n_units = np.count_nonzero(masses)
    if n_units < 2:
        return np.full(totals.shape[1:], np.nan)
    excess = (totals - np.multiply.outer(masses, totals.sum(axis=0) / masses.sum())) / masses.sum()
    return np.hypot.reduce(excess, axis=0) * math.sqrt(n_units / (n_units - 1))


def effective_size(weights: Array) -> float:
    """Kish's effective sample size: as many rows of equal weight would tell as much."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def squared(errors: Floats) -> Floats:
    """Each row's sum of squares."""
    return np.einsum("ij,ij->i", errors, errors)
