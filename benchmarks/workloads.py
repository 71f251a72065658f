"""The tables that the engine is timed on. Most are generated, or ship with the package or scikit-learn."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, make_friedman1

from bagging import datasets


class Workload(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    new_X: np.ndarray
    new_y: np.ndarray
    members: int

    @property
    def kind(self):
        return "Regressor" if self.y.dtype.kind == "f" else "Classifier"


def split(X, y, rows, members):
    order = np.random.default_rng(0).permutation(len(y))
    X, y = np.asarray(X, float)[order], np.asarray(y)[order]
    y = y if y.dtype.kind == "f" else np.unique(y, return_inverse=True)[1]
    return Workload(X[:rows], y[:rows], X[rows:], y[rows:], members)


def waveform(rows, members):
    return split(*datasets.make_waveform(rows + min(16 * rows, 20_000), random_state=0), rows, members)


def friedman(rows, members, new_rows=20_000):
    return split(*make_friedman1(rows + new_rows, noise=1, random_state=0), rows, members)


def mixed(rows, members, classes=None):
    """Eight columns each of heavy tails, counts, flags and mostly zeros; a number or a class to predict."""
    draw, shape = np.random.default_rng(0), (rows + 20_000, 8)
    X = np.c_[
        draw.lognormal(0, 2, shape),
        draw.poisson(3, shape),
        draw.random(shape) < 0.2,
        draw.exponential(size=shape) * (draw.random(shape) < 0.1),
    ]
    effects = draw.normal(size=(32, classes or 1)) * (draw.random((32, 1)) < 0.4)
    signal = (np.log1p(X) - np.log1p(X).mean(axis=0)) @ effects
    if classes:
        return split(X, (3 * signal + draw.gumbel(size=signal.shape)).argmax(axis=1), rows, members)
    return split(X, signal[:, 0] + 0.3 * draw.standard_t(3, len(X)), rows, members)


WORKLOADS = {
    "waveform, 300 rows": lambda: waveform(300, 100),
    "waveform, 100,000 rows": lambda: waveform(100_000, 24),
    "Friedman 1": lambda: friedman(100_000, 24),
    "letters": lambda: split(*datasets.load("letters"), 15_000, 100),
    "shuttle": lambda: split(*datasets.load("shuttle"), 43_500, 100),
    "satellite": lambda: split(*datasets.load("satellite"), 4435, 100),
    "digits": lambda: split(*load_digits(return_X_y=True), 1200, 100),
    "mixed, heavy tails": lambda: mixed(200_000, 8),
    "mixed, 50 classes": lambda: mixed(200_000, 8, classes=50),
}


def outside_tables():
    """Two tables that may not ship, if the variable TABLES names their folder. The target comes last."""

    def load(name, rows, members, **options):
        cells = pd.read_csv(Path(os.environ["TABLES"], name), **options).select_dtypes("number").dropna()
        return split(cells.iloc[:, :-1], cells.iloc[:, -1], rows, members)

    tables = {
        "California housing": partial(load, "california.csv", 15_000, 100),
        "MNIST": partial(load, "mnist_5k.csv.gz", 4000, 24, header=None),
    }
    return tables if "TABLES" in os.environ else {}
