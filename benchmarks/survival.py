"""The survival forest beside scikit-survival's, on three tables that the latter ships.

Both grow 100 trees with leaves of 15 rows on two threads, in three folds. The time is that of a fit and of
the held-out curves. The Brier score is integrated from the 10% to the 80% quantile of the times.
"""

import time

import numpy as np
import pandas as pd
from sksurv import datasets
from sksurv.ensemble import RandomSurvivalForest
from sksurv.metrics import integrated_brier_score
from timing import print_header, print_row

import bagging

TABLES = {"gbsg2": datasets.load_gbsg2, "aids": datasets.load_aids, "flchain": datasets.load_flchain}
OPTIONS = {"min_samples_leaf": 15, "random_state": 0, "n_jobs": 2}


def ours(X, y, new, times):
    model = bagging.SurvivalForest(**OPTIONS).fit(X, y)
    return model, model.predict_survival(new, times)


def peer(X, y, new, times):
    model = RandomSurvivalForest(**OPTIONS).fit(X, y)
    curves = model.predict_survival_function(new, return_array=True)
    return model, curves[:, np.searchsorted(model.unique_times_, times, "right") - 1]


def measure(method, X, y):
    """The median time of a fold, and the mean Brier score and concordance."""
    times = np.unique(np.quantile(y[y.dtype.names[1]], np.linspace(0.1, 0.8, 15)))
    results = []
    for fold in range(3):
        held = np.arange(len(y)) % 3 == fold
        start = time.perf_counter()
        model, curves = method(X[~held], y[~held], X[held], times)
        seconds = time.perf_counter() - start
        results.append(
            (seconds, integrated_brier_score(y, y[held], curves, times), model.score(X[held], y[held]))
        )
    return np.median(results, axis=0)[0], *np.mean(results, axis=0)[1:]


def table():
    print_header(
        "Table", "Rows", "Times as fast", "Brier score, ours", "Theirs", "Concordance, ours", "Theirs"
    )
    for name, load in TABLES.items():
        X, y = load()
        X = X.drop(columns="chapter", errors="ignore")  # flchain's cause of death
        own = measure(ours, X, y)
        other = measure(peer, pd.get_dummies(X, dtype=float), y)
        scores = (f"{side[k]:.4f}" for k in (1, 2) for side in (own, other))
        print_row(name, f"{len(y):,}", f"{other[0] / own[0]:.0f}", *scores)


if __name__ == "__main__":
    table()
