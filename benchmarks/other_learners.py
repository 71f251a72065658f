"""Other libraries' learners: scikit-learn's time over ours, so above 1 we are faster.

Run as `python benchmarks/other_learners.py`.
"""

import time
import warnings

import numpy as np
from sklearn import ensemble
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from bagging import BaggingClassifier

LEARNERS = {
    "k-NN, 8 columns": (KNeighborsClassifier(), 4_000, 8),
    "k-NN, 30 columns": (KNeighborsClassifier(), 4_000, 30),
    "MLP": (MLPClassifier((32,), max_iter=15), 4_000, 30),
    "logistic regression": (LogisticRegression(), 20_000, 30),
}


def seconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def compare(learner, n_rows, n_columns, n_jobs, n_members, repeats):
    """The ratios of the best times of fit and predict, and the two accuracies."""
    X, y = make_classification(2 * n_rows, n_columns, n_informative=5, n_classes=3, random_state=0)
    bags = [
        Bagging(learner, n_members, n_jobs=n_jobs, random_state=0)
        for Bagging in (ensemble.BaggingClassifier, BaggingClassifier)
    ]
    times = [
        [(seconds(bag.fit, X[:n_rows], y[:n_rows]), seconds(bag.predict, X[n_rows:])) for bag in bags]
        for _ in range(repeats)
    ]
    theirs, ours = np.min(times, axis=0)
    return *(theirs / ours), *(bag.score(X[n_rows:], y[n_rows:]) for bag in bags)


def table(n_members=10, repeats=3):
    """Print one line for each learner and number of jobs."""
    print(f"{'learner':<22}{'n_jobs':>7}{'fit':>8}{'predict':>9}{'their accuracy':>16}{'ours':>7}")
    for name, (learner, n_rows, n_columns) in LEARNERS.items():
        for n_jobs in (None, 2):
            with warnings.catch_warnings(action="ignore"):
                fit, predict, theirs, ours = compare(learner, n_rows, n_columns, n_jobs, n_members, repeats)
            print(
                f"{name:<22}{n_jobs!s:>7}{fit:>7.2f}x{predict:>8.2f}x{theirs:>16.3f}{ours:>7.3f}", flush=True
            )


if __name__ == "__main__":
    table()
