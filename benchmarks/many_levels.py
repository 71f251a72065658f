"""What a column of many levels does to a forest's held-out error, under each kind of `max_categories`.

Run as `python benchmarks/many_levels.py FILE TARGET`, on a regression table of at least 12,000 rows. One
column of random levels is added to it. It is noise, or each level adds a normal draw to the target, or each
adds such a draw times the rank of the table's first column. Both have half the target's standard deviation.
"""

import sys
import warnings

import numpy as np
from timing import print_header, print_row

import bagging

LEVELS = (16, 128, 512)
ROWS, TREES, REPEATS = 6000, 30, 3
LIMITS = {"auto": "auto", "subsets": None, "means": 8}
SHIFT = 0.5


def held_out_error(X, y, max_categories="auto"):
    forest = bagging.RandomForestRegressor(
        TREES, max_categories=max_categories, oob_score=False, random_state=0
    )
    return np.mean((forest.fit(X[:ROWS], y[:ROWS]).predict(X[ROWS:]) - y[ROWS:]) ** 2)


def ratios(table, target, seed):
    """(cases, levels, limits), for one split of the rows."""
    rng = np.random.default_rng(seed)
    rows = table.sample(2 * ROWS, shuffle=True, seed=seed)
    X, y = rows.drop(target), rows[target].to_numpy()
    ranks = X[:, 0].rank().to_numpy()
    found = np.empty((3, len(LEVELS), len(LIMITS)))
    for k, n_levels in enumerate(LEVELS):
        level = rng.integers(n_levels, size=len(y))
        wider = X.with_columns(added_level=np.char.add("L", level.astype(str)))
        draws = rng.normal(0, SHIFT * y.std(), n_levels)[level]
        for case, factor in enumerate([0, 1, (ranks - ranks.mean()) / ranks.std()]):
            found[case, k] = [held_out_error(wider, y + factor * draws, most) for most in LIMITS.values()]
    return found / held_out_error(X, y)


def table(file, target):
    warnings.filterwarnings("ignore", "Column .* (has over|holds)")
    rows = bagging.read_table(file)
    means = np.mean([ratios(rows, target, seed) for seed in range(REPEATS)], axis=0)
    print_header("The column", "Levels", *LIMITS)
    for name, case in zip(("is noise", "shifts the target", "changes a slope"), means, strict=True):
        for n_levels, row in zip(LEVELS, case, strict=True):
            print_row(name, n_levels, *(f"{ratio:.2f}" for ratio in row))


if __name__ == "__main__":
    table(*sys.argv[1:])
