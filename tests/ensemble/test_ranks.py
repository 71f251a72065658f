"""The tables of bounds, against the definition for one level at a time."""

import numpy as np
import pytest

from bagging._ensemble.uncertainty.ranks import SortedScores


def effective(weights):
    return weights.sum() ** 2 / np.sum(weights**2)


def bound(values, weights, units, level):
    shares = np.cumsum(weights) / weights.sum()

    def reach(share):
        return min(np.searchsorted(shares, share - 1e-12), len(shares) - 1)

    first = reach(level)
    covered = shares[first]
    excess = np.bincount(units, weights * ((np.arange(len(values)) <= first) - covered)) / weights.sum()
    n_units = effective(np.bincount(units, weights))
    variance = np.sum(excess**2)
    number = covered * (1 - covered) / variance if variance > 1e-20 else 0
    number = min(max(number, n_units), effective(weights))
    return values[reach(level * (1 + 1 / number))]


@pytest.mark.parametrize("seed", range(24))
def test_the_table_answers_every_level(seed):
    rng = np.random.default_rng(seed)
    n_rows = [1, 9, 99, 400][seed % 4]
    values = rng.normal(size=n_rows).round(1 if seed % 3 else 9)
    weights = rng.lognormal(size=n_rows) if seed & 4 else np.ones(n_rows)
    units = rng.integers(n_rows // 3 + 1, size=n_rows) if seed & 8 else np.arange(n_rows)
    scores = SortedScores.of(values, weights, units)
    table = scores.bounds()
    levels = [*np.arange(1, 100) / 100, *rng.random(100)]
    assert [table.at(level) for level in levels] == [bound(*scores, level) for level in levels]
    whole = scores.quantiles()
    tail = whole.between(0.9, 1)
    assert all(tail.at(level) == whole.at(level) for level in levels if level >= 0.9)
