"""Bagged trees beside scikit-learn and oneDAL, on two threads: a peer's time over ours, so higher is better.

Beside a bag, the peers run as random forests with all columns, which is their faster way to bag trees.
"""

import importlib
import warnings
from functools import partial
from importlib.util import find_spec
from statistics import geometric_mean

from timing import best_times, print_header, print_row
from workloads import WORKLOADS, outside_tables

import bagging

PEERS = {"scikit-learn": "sklearn", "oneDAL": "sklearnex"}


def installed_peers():
    for name, package in PEERS.items():
        if not find_spec(package):
            print(f"{name} is not installed, and is skipped.\n")
    return [name for name, package in PEERS.items() if find_spec(package)]


def make(name, work, forest=None, **options):
    """A model of ours or of a peer, which has been through one small fit and prediction.

    `forest` is "RandomForest" or "ExtraTrees", which try the square root of the columns, or None for a bag.
    """
    options = {"n_estimators": work.members, "oob_score": False, "n_jobs": 2, "random_state": 0} | options
    package = bagging if name == "ours" else importlib.import_module(PEERS[name] + ".ensemble")
    if name == "ours" and not forest:
        model = getattr(package, "Bagging" + work.kind)(getattr(package, "Tree" + work.kind)(), **options)
    else:
        kind = getattr(package, (forest or "RandomForest") + work.kind)
        model = kind(max_features="sqrt" if forest else None, **options)
    with warnings.catch_warnings(action="ignore"):
        model.fit(work.X[:200], work.y[:200]).predict(work.X[:200])
    return model


def predict_singly(model, X):
    for row in range(len(X)):
        model.predict(X[row : row + 1])


def measure(work, peers, forest):
    """Each model's seconds to fit, to predict a batch and to predict 50 single rows; and its score."""
    models = {name: make(name, work, forest) for name in ["ours", *peers]}
    fits = {name: partial(model.fit, work.X, work.y) for name, model in models.items()}
    slow = {name: fits.pop(name) for name in models if name == "scikit-learn"}
    return (
        best_times(fits, 3) | best_times(slow, 1),
        best_times({name: partial(model.predict, work.new_X) for name, model in models.items()}, 5),
        best_times({name: partial(predict_singly, model, work.new_X[:50]) for name, model in models.items()}),
        {name: model.score(work.new_X, work.new_y) for name, model in models.items()},
    )


def table(forest=None):
    peers, ratios = installed_peers(), []
    print(f"Each cell lists {', then '.join(peers)}; scores start with ours.\n")
    print_header("Table", "Rows x columns", "Trees", "Our fit", "Fit", "Batch", "One row", "Accuracy or R²")
    for name, load in (WORKLOADS | outside_tables()).items():
        work = load()
        *times, scores = measure(work, peers, forest)
        ratios.append([[each[peer] / each["ours"] for peer in peers] for each in times])
        shape, ours = "{:,} x {}".format(*work.X.shape), f"{times[0]['ours']:.3f} s"
        scored = ", ".join(f"{score:.3f}" for score in scores.values())
        print_row(name, shape, work.members, ours, *map(_cell, ratios[-1]), scored)
    means = [map(geometric_mean, zip(*column, strict=True)) for column in zip(*ratios, strict=True)]
    print_row("**Geometric mean**", "", "", "", *(f"**{_cell(each)}**" for each in means), "")


def _cell(ratios):
    return ", ".join(f"{ratio:.{1 if ratio < 10 else 0}f}x" for ratio in ratios)
