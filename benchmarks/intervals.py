"""Intervals, sets and standard errors against the truth, and beside MAPIE's jackknife+-after-bootstrap.

Run as `python benchmarks/intervals.py [FILE TARGET]...`, where each pair adds a real table with a numeric
target. docs/figures.md has the main figures.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from mapie.regression import JackknifeAfterBootstrapRegressor
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.linear_model import LinearRegression
from timing import best_times, print_header, print_row

from bagging import BaggingClassifier, BaggingRegressor, TreeRegressor, datasets, read_table

LEVEL = 0.9
PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"
MAX_ROWS = 4000  # of a real table, half of them to learn from


def friedman(noise, rng, n_rows=2000):
    X, signal = make_friedman1(n_rows, random_state=rng.integers(2**31))
    return X, signal + noise(X, rng), None


def grouped(rng, n_groups=400, size=5):
    """The rows of a group have nearly the same inputs, and share most of their noise."""
    X, y, _ = friedman(lambda X, rng: rng.normal(0, 2, len(X)), rng, n_groups)
    groups = np.repeat(np.arange(n_groups), size)
    return X[groups] + rng.normal(0, 0.01, X[groups].shape), rng.normal(y[groups], 0.5), groups


SIMULATIONS = {
    "Even noise": partial(friedman, lambda X, rng: rng.normal(0, 2, len(X))),
    "Uneven noise": partial(friedman, lambda X, rng: rng.normal(0, np.where(X[:, 5] > 0.5, 6, 0.5))),
    "Heavy tails": partial(friedman, lambda X, rng: 2 * rng.standard_t(2, len(X))),
    "Groups": grouped,
}


def simulated(make, rng):
    return make(rng), make(rng)[:2]


def halved(X, y, rng):
    seen, new = np.array_split(rng.permutation(len(y))[:MAX_ROWS], 2)
    return (X[seen], y[seen], None), (X[new], y[new])


def real(path, target):
    """Text becomes codes, so that both methods get the same matrix."""
    frame = read_table(path).drop_nulls(target)
    X = frame.drop(target).with_columns(pl.col(pl.String).rank("dense")).cast(pl.Float64)
    return X.to_numpy(), frame[target].cast(pl.Float64).to_numpy()


def ours(X, y, groups, new, seed):
    return BaggingRegressor(random_state=seed).fit(X, y, groups=groups).predict_interval(new, LEVEL)


def mapie(X, y, groups, new, seed):
    """It gets the same tree and as many members. It cannot draw groups."""
    tree = TreeRegressor(random_state=seed)
    model = JackknifeAfterBootstrapRegressor(tree, LEVEL, resampling=100, random_state=seed)
    return model.fit_conformalize(X, y).predict_interval(new)[1][:, :, 0]


def percent(shares):
    """The mean and its standard error."""
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares, ddof=1) / np.sqrt(len(shares)):.1f}"


def intervals(files, repeats):
    sources = {name: partial(simulated, make) for name, make in SIMULATIONS.items()}
    sources["diabetes (scikit-learn)"] = partial(halved, *load_diabetes(return_X_y=True))
    for path, target in [(PENGUINS, "body_mass_g"), *files]:
        sources[f"{Path(path).stem}, `{target}`"] = partial(halved, *real(path, target))
    print_header("Data", "Rows", "Covered, %", "Single fits, %", "MAPIE covered, %", "Width over MAPIE's")
    for name, source in sources.items():
        covered, widths = np.zeros((2, 2, repeats))
        for seed in range(repeats):
            seen, (new, truth) = source(np.random.default_rng(seed))
            for k, method in enumerate([ours, mapie]):
                low, high = method(*seen, new, seed).T
                covered[k, seed] = np.mean((low <= truth) & (truth <= high))
                widths[k, seed] = np.mean(high - low)
        extremes = f"{100 * covered[0].min():.0f} to {100 * covered[0].max():.0f}"
        ratio = widths[0].mean() / widths[1].mean()
        print_row(
            name, f"{len(seen[1]):,}", percent(covered[0]), extremes, percent(covered[1]), f"{ratio:.2f}"
        )


def by_noise(repeats):
    print_header("Uneven noise", "Quiet half covered, %", "Noisy half covered, %")
    for name, method in {"`predict_interval`": ours, "MAPIE": mapie}.items():
        shares = []
        for seed in range(repeats):
            seen, (new, truth) = simulated(SIMULATIONS["Uneven noise"], np.random.default_rng(seed))
            low, high = method(*seen, new, seed).T
            inside, noisy = (low <= truth) & (truth <= high), new[:, 5] > 0.5
            shares.append([inside[~noisy].mean(), inside[noisy].mean()])
        print_row(name, *map(percent, np.transpose(shares)))


def times(sizes=(1000, 5000)):
    print_header("Rows to learn from, and new rows", "Fit and intervals", "MAPIE's time over ours")
    for n_rows in sizes:
        make = partial(SIMULATIONS["Even noise"], n_rows=n_rows)
        seen, (new, _) = simulated(make, np.random.default_rng(0))
        calls = {method: partial(method, *seen, new, 0) for method in (ours, mapie)}
        own, theirs = best_times(calls).values()
        print_row(f"{n_rows:,}", f"{own:.2f} s", f"{theirs / own:.0f}x")


def sets(repeats):
    print_header("Data", "Classes", "Covered, %", "Mean size of a set", "Empty sets, %")
    for name in ("glass", "soybean", "satellite", "letters"):
        results = []
        for seed in range(repeats):
            (X, y, _), (new, truth) = halved(*datasets.load(name), np.random.default_rng(seed))
            model = BaggingClassifier(random_state=seed).fit(X, y)
            found = model.predict_set(new, LEVEL)
            is_true = np.asarray(truth)[:, None] == model.classes_
            results.append([(found & is_true).any(1).mean(), found.sum(1).mean(), 1 - found.any(1).mean()])
        covered, size, empty = np.transpose(results)
        print_row(
            name, len(model.classes_), percent(covered), f"{size.mean():.2f}", f"{100 * empty.mean():.1f}"
        )


def standard_errors(n_sets=40):
    """The true spread is that of the bag's predictions for 100 fixed rows, over fresh learning sets."""
    print_header("Learner", "Rows", "Members", "True spread", "`predict_std`", "Ratio", "Fits that warn")
    make, rng = SIMULATIONS["Even noise"], np.random.default_rng(0)
    new = make(rng, 100)[0]
    cases = [(None, 200, 100), (None, 200, 1000), (None, 2000, 100), (None, 2000, 1000)]
    for learner, n_rows, n_members in [*cases, (LinearRegression(), 200, 300)]:
        predictions, errors, n_warned = [], [], 0
        for seed in range(n_sets):
            model = BaggingRegressor(learner, n_members, oob_score=False, random_state=seed)
            predictions.append(model.fit(*make(rng, n_rows)[:2]).predict(new))
            with warnings.catch_warnings(record=True, action="always") as caught:
                errors.append(model.predict_std(new))
            n_warned += bool(caught)
        true, said = np.std(predictions, axis=0, ddof=1).mean(), np.mean(errors)
        figures = (f"{value:.2f}" for value in (true, said, said / true))
        name = "tree" if learner is None else "least squares"
        print_row(name, f"{n_rows:,}", f"{n_members:,}", *figures, f"{n_warned / n_sets:.0%}")


def table(files=(), repeats=10):
    """Print all five tables."""
    with warnings.catch_warnings(action="ignore"):
        intervals(files, repeats)
        for part in (partial(by_noise, repeats), times, partial(sets, repeats), standard_errors):
            print()
            part()


if __name__ == "__main__":
    table(list(zip(sys.argv[1::2], sys.argv[2::2], strict=True)))
