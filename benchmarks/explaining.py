"""Shapley values: the speed of the exact ones beside shap's, and the cost and error of the sampled ones.

Run as `python benchmarks/explaining.py`.
"""

from functools import partial

import numpy as np
import shap
import sklearn.ensemble
from sklearn.pipeline import make_pipeline
from timing import best_times, print_header, print_row, seconds
from workloads import friedman, mixed, split, waveform

import bagging
from bagging import datasets

TABLES = {
    "Friedman 1: regression, 10 columns": lambda: friedman(4000, 30, new_rows=1000),
    "Waveform: 3 classes, 21 columns": lambda: waveform(4000, 30),
    "Mixed: 2 classes, 32 columns": lambda: mixed(4000, 30, classes=2),
    "Satellite: 6 classes, 36 columns": lambda: split(*datasets.load("satellite"), 4000, 30),
}


def their_forest(work):
    forest = getattr(sklearn.ensemble, f"RandomForest{work.kind}")
    return forest(work.members, random_state=0).fit(work.X, work.y)


def our_forest(work):
    tree = getattr(bagging, f"Tree{work.kind}")(max_features="sqrt" if work.kind == "Classifier" else None)
    return getattr(bagging, f"Bagging{work.kind}")(tree, work.members, n_jobs=1, random_state=0).fit(
        work.X, work.y
    )


def speeds(ours, theirs, X, background=None):
    def run_shap():
        shap.TreeExplainer(theirs, background).shap_values(X, check_additivity=False)

    bagging.explain(ours, X[:2], background)
    own = best_times({"ours": partial(bagging.explain, ours, X, background)})["ours"]
    return f"{len(X) / own:,.0f}", f"{seconds(run_shap) / own:.1f}x"


def exact():
    print_header("Table", "Path-dependent, rows/s", "Against shap", "Interventional, rows/s", "Against shap")
    for name, make in TABLES.items():
        work = make()
        both = our_forest(work), their_forest(work)
        print_row(name, *speeds(*both, work.new_X[:256]), *speeds(*both, work.new_X[:64], work.X[:100]))


def sampled():
    """A pipeline hides the trees, so their values are sampled, and the exact ones show the error."""
    print_header("Table", "Error, 50 background rows", "Error, 1,000", "Time of a row, in predictions")
    for name, make in TABLES.items():
        work = make()
        model, X, errors = our_forest(work), work.new_X[:32], []
        for background in work.X[:50], work.X[:1000]:
            truth, found = (
                bagging.explain(own, X, background).values for own in (model, make_pipeline(model))
            )
            errors.append(f"{np.linalg.norm(found - truth) / np.linalg.norm(truth):.1%}")
        many, run = np.tile(work.new_X[:1000], (32, 1)), partial(bagging.explain, make_pipeline(model), X)
        own, plain = best_times({0: partial(run, work.X[:100]), 1: partial(model.predict, many)}).values()
        print_row(name, *errors, f"{round(1000 * own / plain, -2):,.0f}")


def table():
    exact()
    print()
    sampled()


if __name__ == "__main__":
    table()
