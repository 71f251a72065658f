"""Learners other than trees: scikit-learn's time over ours, so above 1 we are faster."""

import warnings
from functools import partial

import numpy as np
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from timing import best_times, print_header, print_row

from bagging import (
    BaggingClassifier,
    BoostedTreesClassifier,
    LinearClassifier,
    NeighborsClassifier,
    NetworkClassifier,
)

BOOSTING = {"max_iter": 200, "max_leaf_nodes": 8, "early_stopping": False}
OWN = {  # ours, theirs, members, rows and columns
    "Boosted trees": (
        BoostedTreesClassifier(**BOOSTING),
        HistGradientBoostingClassifier(**BOOSTING),
        8,
        4_000,
        30,
    ),
    "Network": (NetworkClassifier(), MLPClassifier(), 8, 4_000, 30),
    "Neighbours, 8 columns": (NeighborsClassifier(scale=False), KNeighborsClassifier(), 100, 4_000, 8),
    "Neighbours, 30 columns": (NeighborsClassifier(scale=False), KNeighborsClassifier(), 100, 4_000, 30),
    "Logistic": (LinearClassifier(1.0, scale=False), LogisticRegression(), 100, 20_000, 30),
}
OTHERS = {
    "k-NN, 8 columns": (KNeighborsClassifier(), 4_000, 8),
    "k-NN, 30 columns": (KNeighborsClassifier(), 4_000, 30),
    "MLP": (MLPClassifier((32,), max_iter=15), 4_000, 30),
    "logistic regression": (LogisticRegression(), 20_000, 30),
}


def race(ours, theirs, n_members, n_rows, n_columns, n_jobs, repeats):
    """The best times of fit and of predict_proba, and the Brier losses. Each is for ours, then theirs."""
    X, y = make_classification(2 * n_rows, n_columns, n_informative=5, n_classes=3, random_state=0)
    X, y, new, truth = X[:n_rows], y[:n_rows], X[n_rows:], np.eye(3)[y[n_rows:]]
    settings = {"oob_score": False, "n_jobs": n_jobs, "random_state": 0}
    bags = (
        BaggingClassifier(ours, n_members, **settings),
        ensemble.BaggingClassifier(theirs, n_members, **settings),
    )
    with warnings.catch_warnings(action="ignore"):
        fit = best_times({k: partial(bag.fit, X, y) for k, bag in enumerate(bags)}, repeats)
    predict = best_times({k: partial(bag.predict_proba, new) for k, bag in enumerate(bags)}, repeats)
    losses = [((bag.predict_proba(new) - truth) ** 2).sum(axis=1).mean() for bag in bags]
    return np.array(list(fit.values())), np.array(list(predict.values())), "{:.3f}, {:.3f}".format(*losses)


def own_table():
    print_header("Learner", "Members", "Rows", "Fit", "Predict", "Both", "Brier loss: ours, theirs")
    for name, case in OWN.items():
        fit, predict, losses = race(*case, n_jobs=2, repeats=3)
        ratios = (f"{theirs / ours:.1f}x" for ours, theirs in (fit, predict, fit + predict))
        print_row(name, case[2], f"{case[3]:,}", *ratios, losses)


def others_table():
    print_header("Learner", "`n_jobs`", "Fit", "Predict", "Brier loss: ours, theirs")
    for name, (learner, *shape) in OTHERS.items():
        for n_jobs in (None, 2):
            *times, losses = race(learner, learner, 10, *shape, n_jobs, repeats=7)
            print_row(name, n_jobs, *(f"{theirs / ours:.2f}x" for ours, theirs in times), losses)


def table():
    own_table()
    print()
    others_table()
