"""What analysis costs, as multiples of a default fit of 100 trees to 100,000 rows. Lower is better.

Run as `python benchmarks/analysis_cost.py`. Its output is the table in docs/analysis.md.
"""

import tempfile
from pathlib import Path

from sklearn.datasets import make_classification, make_friedman1
from timing import print_header, print_row, seconds

import bagging
from bagging.datasets import make_waveform

TABLES = {
    "Friedman 1, 10 columns": lambda n: make_friedman1(n, noise=1, random_state=0),
    "Waveform, 21 columns": lambda n: make_waveform(n, random_state=0),
    "Two classes, 50 columns": lambda n: make_classification(n, 50, n_informative=10, random_state=0),
}


def measure(X, y):
    """Seconds for a bare fit, a default one, its calibration, importance and the report."""
    classify = y.dtype.kind != "f"
    Bagging = bagging.BaggingClassifier if classify else bagging.BaggingRegressor
    model = Bagging(random_state=0)
    calibrated = model.predict_set if classify else model.predict_interval
    with tempfile.TemporaryDirectory() as folder:
        return (
            seconds(lambda: Bagging(oob_score=False, random_state=0).fit(X, y)),
            seconds(lambda: model.fit(X, y)),
            seconds(lambda: (model.oob_score_, calibrated(X[:1]))),  # both are finished on first use
            seconds(lambda: bagging.out_of_bag(model, X, y).importance()),
            seconds(lambda: bagging.report(model, X, y).save(Path(folder) / "report.html")),
        )


def table(n_rows=100_000, repeats=2):
    """Print one line for each table, from the best of `repeats` times."""
    print_header("Table", "Fit", "Added by out-of-bag scores and calibration", "Importance", "Report")
    for name, make in TABLES.items():
        measure(*make(500))  # compiles and imports
        X, y = make(n_rows)
        runs = [measure(X, y) for _ in range(repeats)]
        bare, fit, calibration, importance, report = map(min, zip(*runs, strict=True))
        added = (fit + calibration) / bare - 1
        print_row(name, f"{fit:.1f} s", f"{added:+.0%}", f"{importance / fit:.1f}x", f"{report / fit:.1f}x")
    print_row("Limit", "", "+40%", "3x", "6x")


if __name__ == "__main__":
    table()
