"""Each data set of the paper as a source of learning and test sets."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.random import Generator
from sklearn.datasets import make_friedman1, make_friedman2, make_friedman3

from bagging import datasets
from bagging._paper.study import seed_from
from bagging._tables import read_table
from bagging._util.types import Array, Table


class Split(NamedTuple):
    X: Table
    y: Array
    X_test: Table
    y_test: Array


Splitter: TypeAlias = Callable[[Generator], Split]


class _Unshipped(NamedTuple):
    """A table without a clear licence, and what a true copy of it looks like."""

    n_rows: int
    n_inputs: int
    target: str
    mean: float  # of the target; for two classes, the share of the smaller
    origin: str


_UNSHIPPED = {
    "diabetes": _Unshipped(
        768, 8, "the diagnosis", 268 / 768, "PimaIndiansDiabetes in the R package mlbench"
    ),
    "boston": _Unshipped(506, 12, "medv", 22.5328, "BostonHousing in the R package mlbench"),
    "ozone": _Unshipped(330, 8, "the ozone level", 11.7758, "ozone in the R package gss, without its day"),
}
_STATLOG_ROWS = {"letters": 15000, "satellite": 4435, "shuttle": 43500, "dna": 2000}
_FRIEDMAN = {
    "friedman1": partial(make_friedman1, noise=1.0),
    "friedman2": partial(make_friedman2, noise=125.0),
    "friedman3": partial(make_friedman3, noise=0.1),
}


def splitter(name: str, folder: Path | None) -> Splitter | None:
    """The paper's way to split this data set, or None if it is neither shipped nor in `folder`."""
    if name == "waveform":
        return waveform
    if name in _FRIEDMAN:
        return partial(friedman, name)
    if name in datasets.NAMES:
        X, y = _shipped(name)
    elif name in _UNSHIPPED and folder is not None and (path := folder / f"{name}.csv").exists():
        X, y = _read(path, _UNSHIPPED[name])
    else:
        return None
    if name in _STATLOG_ROWS:
        return lambda _: _cut(X, y, _STATLOG_ROWS[name])

    def ninety_to_ten(rng: Generator) -> Split:
        order = rng.permutation(len(y))
        return _cut(X[order], y[order], round(0.9 * len(y)))

    return ninety_to_ten


def how_to_get(name: str) -> str:
    """For a data set that has no splitter."""
    if name not in _UNSHIPPED:
        return "the data is not public."
    return f"save {_UNSHIPPED[name].origin} as DIR/{name}.csv, target last, and pass --data DIR."


def waveform(rng: Generator, n_test: int = 1500) -> Split:
    return _cut(*datasets.make_waveform(300 + n_test, random_state=rng), 300)


def friedman(name: str, rng: Generator, n_test: int = 1000) -> Split:
    X, y = _FRIEDMAN[name](200 + n_test, random_state=seed_from(rng))
    return _cut(X, y, 200)


def _cut(X: Table, y: Array, n_learn: int) -> Split:
    return Split(X[:n_learn], y[:n_learn], X[n_learn:], y[n_learn:])


@cache
def _shipped(name: str) -> tuple[Table, Array]:
    """A missing level takes its column's mode, and a missing number the median."""
    X, y = datasets.load(name)
    if all(column.dtype.is_numeric() for column in X):
        return X.select(pl.all().fill_null(pl.all().median())).to_numpy(order="c").astype(float), y
    return X.select(pl.all().fill_null(pl.all().drop_nulls().mode().min())), y


def _read(path: Path, known: _Unshipped) -> tuple[Table, Array]:
    frame = read_table(path)
    frame = frame.drop(["b", "B"], strict=False) if path.stem == "boston" else frame  # it encodes race
    X, target = frame[:, :-1], frame[:, -1]
    if X.shape != (known.n_rows, known.n_inputs):
        raise ValueError(
            f"{path} has {X.height} rows of {X.width} inputs, and the paper's table has {known.n_rows} of "
            f"{known.n_inputs}. It is {known.origin}, with no row numbers and {known.target} last."
        )
    for column in frame:
        if column.has_nulls():
            raise ValueError(f"Column {column.name!r} of {path} lacks values; the paper's table lacks none.")
        if column.name != target.name and not column.dtype.is_numeric():
            raise ValueError(f"Column {column.name!r} of {path} must hold numbers.")
    mean: Any = target.unique_counts().min() / len(target) if target.n_unique() == 2 else target.mean()  # type: ignore[operator]
    if mean is None or not np.isclose(mean, known.mean, rtol=0.01):
        raise ValueError(
            f"The last column of {path}, {target.name!r}, is not {known.target} of the paper's table."
        )
    return X.to_numpy(order="c").astype(float), target.to_numpy()
