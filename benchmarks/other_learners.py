"""Other libraries' learners: scikit-learn's time over ours, so above 1 we are faster."""

import warnings
from functools import partial

from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from timing import best_times, print_header, print_row

from bagging import BaggingClassifier

LEARNERS = {
    "k-NN, 8 columns": (KNeighborsClassifier(), 4_000, 8),
    "k-NN, 30 columns": (KNeighborsClassifier(), 4_000, 30),
    "MLP": (MLPClassifier((32,), max_iter=15), 4_000, 30),
    "logistic regression": (LogisticRegression(), 20_000, 30),
}


def compare(learner, n_rows, n_columns, n_jobs):
    """The ratios of the best times of fit and predict for ten members, and the two accuracies."""
    X, y = make_classification(2 * n_rows, n_columns, n_informative=5, n_classes=3, random_state=0)
    bags = {
        name: Bagging(learner, 10, n_jobs=n_jobs, random_state=0)
        for name, Bagging in [("ours", BaggingClassifier), ("theirs", ensemble.BaggingClassifier)]
    }
    fit = best_times({name: partial(bag.fit, X[:n_rows], y[:n_rows]) for name, bag in bags.items()}, 7)
    predict = best_times({name: partial(bag.predict, X[n_rows:]) for name, bag in bags.items()}, 7)
    scores = ", ".join(f"{bag.score(X[n_rows:], y[n_rows:]):.3f}" for bag in bags.values())
    return *(f"{times['theirs'] / times['ours']:.2f}x" for times in (fit, predict)), scores


def table():
    print_header("Learner", "`n_jobs`", "Fit", "Predict", "Accuracy: ours, theirs")
    for name, case in LEARNERS.items():
        for n_jobs in (None, 2):
            with warnings.catch_warnings(action="ignore"):
                print_row(name, n_jobs, *compare(*case, n_jobs))
