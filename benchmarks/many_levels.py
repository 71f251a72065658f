"""What a column of many levels does to the held-out error, read as subsets or as target means.

Run as `python benchmarks/many_levels.py FILE TARGET`, on a regression table of at least 12,000 rows. One
column of random levels is added to it. Where the levels matter, each adds a normal draw to the target, with
half of the target's standard deviation.
"""

import sys

import numpy as np
from timing import print_header, print_row

import bagging

LEVELS = (16, 32, 128, 512)
ROWS, TREES, REPEATS = 6000, 30, 5
LIMIT = 8  # below all of LEVELS
SHIFT = 0.5


def held_out_error(X, y, max_categories=None):
    forest = bagging.RandomForestRegressor(
        TREES, max_categories=max_categories, oob_score=False, random_state=0
    )
    return np.mean((forest.fit(X[:ROWS], y[:ROWS]).predict(X[ROWS:]) - y[ROWS:]) ** 2)


def ratios(table, target, seed):
    """(3, levels), for one split of the rows."""
    rng, rows = np.random.default_rng(seed), table.sample(2 * ROWS, shuffle=True, seed=seed)
    X, y = rows.drop(target), rows[target].to_numpy()
    plain, found = held_out_error(X, y), []
    for n_levels in LEVELS:
        level = rng.integers(n_levels, size=len(y))
        wider = X.with_columns(added_level=np.char.add("level ", level.astype(str)))
        shifted = y + rng.normal(0, SHIFT * y.std(), n_levels)[level]
        noise = [held_out_error(wider, y, limit) / plain for limit in (None, LIMIT)]
        found.append([*noise, held_out_error(wider, shifted, LIMIT) / held_out_error(wider, shifted)])
    return np.transpose(found)


def table(file, target):
    rows = bagging.read_table(file)
    means = np.mean([ratios(rows, target, seed) for seed in range(REPEATS)], axis=0)
    names = (
        "The column is noise: the error with subsets, over that without the column",
        "The column is noise: the error with means, over that without the column",
        "Each level shifts the target: the error with means, over that with subsets",
    )
    print_header("Levels", *LEVELS)
    for name, row in zip(names, means, strict=True):
        print_row(name, *(f"{ratio:.2f}" for ratio in row))


if __name__ == "__main__":
    table(*sys.argv[1:])
