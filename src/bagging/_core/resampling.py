"""Random draws, with and without replacement.

Saved models regenerate their draws, and NumPy may change what most `Generator` methods return. So
everything here, and every built-in sampler, is made from `rng.random` alone.
"""

import numpy as np
from numpy.random import Generator

from bagging._util.messages import remedy
from bagging._util.types import Floats, Ints

FIXED_SEED = 19_960_801  # for choices that are always the same; simulated data would follow a seed such as 0


def random_indices(rng: Generator, n_items: int, n_draws: int) -> Ints:
    """Independent, equally likely positions below `n_items`."""
    spots = rng.random(n_draws)
    spots *= n_items
    return spots.astype(np.intp)


def draw_counts(
    rng: Generator, n_items: int, n_draws: int, weights: Floats | None, *, replace: bool = True
) -> Ints:
    """How often each item is drawn. An item's chance is in proportion to its weight."""
    if not replace:
        return _distinct_counts(rng, n_items, n_draws, weights)
    if weights is None:
        return np.bincount(random_indices(rng, n_items, n_draws), minlength=n_items)
    edges = np.cumsum(weights / weights.max())
    spots = np.sort(rng.random(n_draws)) * edges[-1]
    return np.diff(np.searchsorted(spots, edges), prepend=0)


def _distinct_counts(rng: Generator, n_items: int, n_draws: int, weights: Floats | None) -> Ints:
    """The first `n_draws` to arrive in a race of exponential clocks (Efraimidis and Spirakis 2006)."""
    runners = np.arange(n_items) if weights is None else np.flatnonzero(weights)
    if n_draws > len(runners):
        raise ValueError(
            f"Cannot draw {n_draws} of {len(runners)} rows with non-zero weight without replacement. "
            + remedy("Lower `max_samples`, or set bootstrap=True.")
        )
    times = rng.random(len(runners))
    if weights is not None:
        times = np.log(-np.log1p(-times)) - np.log(weights[runners])
    counts = np.zeros(n_items, np.intp)
    counts[runners[np.argpartition(times, n_draws - 1)[:n_draws]]] = 1
    return counts


def assign_folds(rng: Generator, n_items: int, n_folds: int) -> Ints:
    """A random fold for each item. The folds' sizes differ by at most one, and fold 0 is never empty."""
    return np.argsort(rng.random(n_items), kind="stable") % n_folds


def independent_units(n_rows: int, groups: Ints | None, block_length: int) -> Ints:
    """Each row's group, its block, or else its own number."""
    return np.arange(n_rows) // (block_length or 1) if groups is None else groups
