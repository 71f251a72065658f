"""What analysis costs, as multiples of a default fit of 100 trees. Lower is better.

Run as `python benchmarks/analysis_cost.py`.
"""

import tempfile
from functools import partial
from pathlib import Path

from sklearn.datasets import make_blobs, make_friedman1
from timing import best_times, print_header, print_row

import bagging
from bagging.datasets import make_waveform

TABLES = {
    "Friedman 1: regression, 10 columns": partial(make_friedman1, noise=1, random_state=0),
    "Waveform: 3 classes, 21 columns": partial(make_waveform, random_state=0),
    "Blobs: 3 classes, 10 columns, small trees": partial(
        make_blobs, n_features=10, cluster_std=2, random_state=0
    ),
}


def fit(X, y, **settings):
    Bagging = bagging.BaggingRegressor if y.dtype.kind == "f" else bagging.BaggingClassifier
    return Bagging(random_state=0, **settings).fit(X, y)


def fit_and_calibrate(X, y):
    """The score and the calibration are finished on first use."""
    model = fit(X, y)
    return model.oob_score_, (model.predict_interval if y.dtype.kind == "f" else model.predict_set)(X[:1])


def added(X, y):
    calls = {"bare": partial(fit, X, y, oob_score=False), "full": partial(fit_and_calibrate, X, y)}
    bare, full = best_times(calls, repeats=min(max(100_000 // len(y), 2), 30)).values()
    return f"{full / bare - 1:+.0%}"


def out_of_bag_cost(sizes=(300, 3000, 100_000)):
    print_header("Table", *(f"{size:,} rows" for size in sizes))
    for name, make in TABLES.items():
        print_row(name, *(added(*make(size)) for size in sizes))


def analyse(X, y, repeats):
    model = fit(X, y)
    with tempfile.TemporaryDirectory() as folder:
        calls = {
            "fit": partial(fit, X, y),
            "importance": lambda: bagging.out_of_bag(model, X, y).importance(),
            "report": lambda: bagging.report(model, X, y).save(Path(folder) / "report.html"),
        }
        return best_times(calls, repeats).values()


def analysis_cost(n_rows=100_000, repeats=2):
    print_header(f"Table of {n_rows:,} rows", "Fit", "Importance", "Report")
    for name, make in TABLES.items():
        fitting, importance, report = analyse(*make(n_rows), repeats)
        print_row(name, f"{fitting:.1f} s", f"{importance / fitting:.1f}x", f"{report / fitting:.1f}x")


def table():
    """Print what out-of-bag scores and calibration add to a fit, then the cost of importance and a report."""
    out_of_bag_cost()
    print()
    analysis_cost()


if __name__ == "__main__":
    table()
