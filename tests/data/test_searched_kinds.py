"""The kinds of derived columns that the automatic bag searches for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bagging._core import Regression
from bagging._data import OPERATIONS, Arithmetic, Combination, Encoding, PreparedData, add_matrix, open_source
from bagging._util.graph import Graph


def prepared(X, y, **more):
    data = PreparedData.read(X, y, task_type=Regression, **more)
    columns, matrix = data.encoded(Encoding(derives=False))
    return (
        data,
        columns,
        columns.inputs(range(X.shape[1]), matrix),
        data.learning(columns, matrix, open_source(X)),
    )


def assert_exported(columns, X):
    runtime = pytest.importorskip("onnxruntime")
    graph = Graph()
    graph.output("matrix", add_matrix(graph, columns), np.float64, columns.width)
    session = runtime.InferenceSession(graph.finish("test", X.shape[1], {}).SerializeToString())
    np.testing.assert_array_equal(session.run(None, {"X": X})[0], columns.encode(X))


def test_a_ratio_stays_in_its_learned_range():
    X = np.array([[1, 2], [6, 2], [5, 0], [900, 1.0]])
    _, columns, inputs, learning = prepared(X, np.arange(4), sample_weight=[1, 1, 1, 0])
    columns = columns.with_derived([Arithmetic.learn("ratio", *inputs, learning.weights)])
    new = np.array([[2, 2], [1, 0], [-1, 0], [1e300, 1e-300], [0, 0], [1, np.nan]])
    np.testing.assert_array_equal(columns.encode(new)[:, 2], [1, 3, 0.5, 3, np.nan, np.nan])
    assert_exported(columns.with_derived([Arithmetic.learn(name, *inputs, None) for name in OPERATIONS]), new)


def cells(n=1500):
    rng = np.random.default_rng(0)
    X = rng.integers(6, size=(n, 2)).astype(float)
    y = rng.normal(size=(6, 6))[*X.T.astype(int)] + rng.normal(0, 0.3, n)
    X[X[:, 1] == 5, 1] = np.nan
    X[0] = 77
    return X, y


def test_means_and_counts_agree_with_a_group_by():
    X, y = cells()
    _, columns, inputs, learning = prepared(X, y)
    kind = Combination.learn(inputs, learning)
    columns = columns.with_derived([kind])
    assert columns.names_of(kind) == ["mean by x[0], x[1]", "count by x[0], x[1]"]
    grouped = pd.Series(y).groupby(list(X.T), dropna=False)
    means, counts = columns.encode(X)[1:, 2:].T
    assert np.array_equal(counts, grouped.transform("size")[1:])
    assert np.allclose(means, grouped.transform("mean")[1:], atol=0.1)
    unknown = np.array([[77, 77], [0.5, 1], [np.nan, 1], [1, 1e300]])  # the first is one learning row's
    assert np.allclose(columns.encode(unknown)[:, 2:], [y.mean(), 0])
    assert 77 not in kind.cells
    assert_exported(columns, np.vstack([X[:50], unknown, [[-0.0, 1]]]))


def test_a_learning_row_gets_nothing_from_its_own_group():
    X, y = cells()
    groups = np.arange(len(y)) // 3
    X[:3] = 88
    data, _, inputs, learning = prepared(X, y, groups=groups)
    kind = Combination.learn(inputs, learning)
    matrix = replace(data, derived=(kind,)).encoded(Encoding()).matrix
    assert np.allclose(matrix[:3, 2:], [y.mean(), 0])
    assert np.corrcoef(matrix[:, 2], y)[0, 1] > 0.9
