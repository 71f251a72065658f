"""Ranks against NumPy's, on columns that take each of the ways to rank."""

import numpy as np
import pytest

from bagging._learners.tree.engine.grow.ranks import rank_columns
from bagging._learners.tree.engine.simd.vectors import LANES


def awkward_columns(rng, n_rows):
    normal = rng.normal(size=n_rows)
    return [
        normal,
        normal.round(1),
        rng.integers(-3, 4, n_rows),
        rng.integers(2**50, 2**50 + 2**20, n_rows),  # only the low bits differ
        -1 - rng.random(n_rows) * 1e-9,
        1 + rng.random(n_rows) * 1e-3,  # a few rows share their high bits
        rng.choice([0.0, -0.0, 5e-324, -5e-324, 1.7e308, -1.7e308], n_rows),
        np.where(rng.random(n_rows) < 0.3, np.nan, normal),
        np.exp(50 * normal) * rng.choice([-1, 1], n_rows),
    ]


@pytest.mark.parametrize("n_rows", [20, 128, 129, 3000, 70_000])
def test_ranks_are_those_of_numpy(n_rows):
    X = np.column_stack(awkward_columns(np.random.default_rng(n_rows), n_rows))
    ranks = rank_columns(X, np.zeros(X.shape[1], bool), np.arange(n_rows, dtype=np.int32), threads=2)
    tiles = (ranks.tiles if ranks.halves == 1 else ranks.long_tiles)[:-LANES].reshape(-1, n_rows, LANES)
    for values, lane in zip(X.T, ranks.lane_of, strict=True):
        expected = np.where(np.isnan(values), 0, 1 + np.unique(values, return_inverse=True)[1])
        np.testing.assert_array_equal(tiles[lane // LANES, :, lane % LANES], expected)
