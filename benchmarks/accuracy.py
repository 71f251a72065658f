"""Held-out loss and fit time of the automatic bag, beside the defaults of its peers, on two threads.

python benchmarks/accuracy.py [FOLDER] [--only NAME ...]

FOLDER holds shuffled Parquet tables, each with its target in the column `target`. A float target is a
regression. Without a folder, the package's own tables are used. A peer that is not installed is skipped.
"""

import argparse
import importlib
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_header, print_row, seconds

import bagging
import bagging.datasets

SMALL, MOST_ROWS = 2500, 8000  # a small table gets three folds; a large one learns from at most so many rows
OPTIONS = {"random_state": 0, "n_jobs": 2}
PEERS = {"scikit-learn's forest": "sklearn.ensemble", "LightGBM": "lightgbm", "CatBoost": "catboost"}
OURS = ["our forest", "fast", "normal", "best"]


def tables(folder):
    for path in sorted(folder.glob("*.parquet")) if folder else ():
        X = pd.read_parquet(path)
        yield path.stem, X.drop(columns="target"), X["target"].to_numpy()
    for name in () if folder else bagging.datasets.NAMES:
        X, y = bagging.datasets.load(name)
        order = np.random.default_rng(0).permutation(len(y))[: 2 * MOST_ROWS]
        yield name, X[order].to_pandas(), y[order]


def make(name, kind, X):
    """The model, and the table in the form that it takes."""
    texts = [column for column in X if not pd.api.types.is_numeric_dtype(X[column])]
    X = X.astype(dict.fromkeys(texts, "category"))
    if name == "our forest":
        return getattr(bagging, "RandomForest" + kind)(**OPTIONS), X
    if name in OURS:
        return getattr(bagging, "AutoBagging" + kind)(effort=name, **OPTIONS), X
    package, coded = importlib.import_module(PEERS[name]), X.assign(**{c: X[c].cat.codes for c in texts})
    if name == "LightGBM":
        return getattr(package, "LGBM" + kind)(verbose=-1, **OPTIONS), X
    if name == "CatBoost":
        options = {"verbose": 0, "cat_features": texts, "allow_writing_files": False, "thread_count": 2}
        return getattr(package, "CatBoost" + kind)(**options), coded
    return getattr(package, "RandomForest" + kind)(**OPTIONS), coded.where(X.notna()).astype(float)


def measure(name, X, y):
    """The mean squared error or Brier score, and the seconds of a fit."""
    classify, rows, results = y.dtype.kind != "f", np.arange(len(y)), []
    y = np.unique(y, return_inverse=True)[1] if classify else y
    model, X = make(name, "Classifier" if classify else "Regressor", X)
    if name in OURS:
        model.fit(X[:150], y[:150])  # compiles
    parts = [rows % 3 == k for k in range(3)] if len(y) < SMALL else [rows >= min(MOST_ROWS, len(y) * 2 // 3)]
    for held in parts:
        time = seconds(partial(model.fit, X[~held], y[~held]))
        if classify:
            hits = y[held, None] == np.asarray(model.classes_)
            losses = ((model.predict_proba(X[held]) - hits) ** 2).sum(axis=1) + ~hits.any(axis=1)
        else:
            losses = (model.predict(X[held]) - y[held]) ** 2
        results.append((losses.mean(), time))
    return np.mean(results, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", nargs="*", default=[*PEERS, *OURS], choices=[*PEERS, *OURS], metavar="NAME")
    options = parser.parse_args()
    names = [name for name in options.only if name in OURS or find_spec(PEERS[name])]
    losses, times = pd.DataFrame(columns=names, dtype=float), pd.DataFrame(columns=names, dtype=float)
    print_header("Loss, and seconds", *names)
    for table, X, y in tables(options.folder):
        losses.loc[table], times.loc[table] = np.transpose([measure(name, X, y) for name in names])
        print_row(table, *(f"{losses.loc[table, name]:.4g}, {times.loc[table, name]:.2f}" for name in names))

    def over(figures, peer, limit=np.inf):
        return np.exp(np.log(figures.div(figures[peer], axis=0).clip(1 / limit, limit)).mean())

    peers = [name for name in names if name in PEERS]
    for peer in peers:
        print_row(f"Loss over that of {peer}", *over(losses, peer, 2).round(3))
        print_row(f"Tables with less loss than {peer}", *losses.lt(losses[peer], axis=0).sum())
        print_row(f"Time over that of {peer}", *over(times, peer).round(2))
    print_row(
        "Worst loss over the best peer's", *losses.div(losses[peers].min(axis=1), axis=0).max().round(2)
    )


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
