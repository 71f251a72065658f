"""The automatic bag's Elo rating on tables of TabArena, and its fit time over scikit-learn's forest's.

python benchmarks/rating.py FOLDER [--efforts NAME ...]

FOLDER holds Parquet tables with the columns `target` and `fold`, of which fold 0 is the test set. Its
`published.csv` has a row for each table and a column for each method, with the error on that fold:
1 - ROC AUC for two classes, the log loss for more, and the RMSE for numbers.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import make
from scipy.stats import gmean
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from timing import print_header, print_row, seconds

ANCHOR = "RandomForest (default)"  # which is rated 1000
EFFORTS = ["fast", "normal", "best"]
PEER = "scikit-learn's forest"


def measure(name, path):
    """Return the error on the test set, and the seconds of the fit."""
    X = pd.read_parquet(path)
    y = X.pop("target")
    is_test = X.pop("fold").to_numpy() == 0
    classify = y.dtype == "category"
    y = y.cat.codes.to_numpy() if classify else y.to_numpy(float)
    model, X = make(name, "Classifier" if classify else "Regressor", X)
    if name != PEER:
        model.fit(X[~is_test][:300], y[~is_test][:300])  # compiles
    time = seconds(partial(model.fit, X[~is_test], y[~is_test]))
    if not classify:
        return root_mean_squared_error(y[is_test], model.predict(X[is_test])), time
    probabilities = model.predict_proba(X[is_test])
    if len(model.classes_) == 2:
        return 1 - roc_auc_score(y[is_test], probabilities[:, 1]), time
    return log_loss(y[is_test], probabilities, labels=model.classes_), time


def ratings(errors):
    """Fit the Bradley-Terry model to one game on each table for each pair of methods. A tie is half a win."""
    ranks = errors.rank(axis=1)
    n_tables, n_methods = errors.shape
    wins = (n_methods - ranks).sum().to_numpy()
    strengths = np.ones(n_methods)
    for _ in range(2000):
        games = n_tables / np.add.outer(strengths, strengths)
        strengths = wins / (games.sum(axis=1) - games.diagonal())
    points = pd.Series(400 * np.log10(strengths), errors.columns)
    return points - points[ANCHOR] + 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--efforts", nargs="+", default=EFFORTS, choices=EFFORTS)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.parquet"))
    published = pd.read_csv(options.folder / "published.csv", index_col="table")
    published = published.loc[[path.stem for path in paths]]
    peer_times = np.array([measure(PEER, path)[1] for path in paths])
    print_header("Effort", "Elo", f"Time over {PEER}", "Methods ahead")
    for effort in options.efforts:
        errors, times = np.transpose([measure(effort, path) for path in paths])
        points = ratings(published.assign(ours=errors))
        n_ahead = (points > points["ours"]).sum()
        print_row(effort, f"{points['ours']:.0f}", f"{gmean(times / peer_times):.2f}", n_ahead)
    print(points.drop("ours").sort_values(ascending=False).round().to_string())


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
