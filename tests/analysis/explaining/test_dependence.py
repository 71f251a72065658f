"""Partial dependence, against predictions for changed tables."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from coalitions import outputs
from matplotlib import pyplot
from samples import hills, mixed_frame, rng
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import bagging
from bagging import BaggingClassifier, BaggingRegressor, TreeRegressor
from bagging._analysis.explaining import dependence


@pytest.mark.parametrize("column", ["size", "town", "colour", "flag", "day"])
@pytest.mark.parametrize("kind", ["regression", "classes", "pipeline"])
def test_it_is_the_mean_prediction_with_one_column_set(kind, column):
    X, y = mixed_frame(400)
    model = BaggingClassifier(None, 3) if kind == "classes" else TreeRegressor(max_categories=20)
    model = make_pipeline(model) if kind == "pipeline" else model
    model.fit(X, np.digitize(y, [0, 2]) if kind == "classes" else y)
    effect = bagging.partial_dependence(model, X.set_axis(X.index[::-1]), column)
    assert X[column].isin(effect.grid).sum() >= len(effect.grid) >= min(X[column].nunique(), 50)
    truth = [outputs(model, X.assign(**{column: value})).mean(axis=0) for value in effect.grid[::4]]
    assert effect.mean[::4] == pytest.approx(np.array(truth))
    assert effect.to_frame().shape == (len(effect.grid), 4 if kind == "classes" else 2)
    assert column in repr(effect)
    assert len(effect.plot().lines) == (3 if kind == "classes" else 1)
    pyplot.close("all")


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pl.DataFrame, pd.DataFrame])
def test_a_linear_model_gives_its_line_in_any_container_and_in_chunks(form, monkeypatch):
    X, y = hills(200)
    model = BaggingRegressor(Ridge(), 2).fit(form(X), y)
    monkeypatch.setattr(dependence, "CELLS_AT_ONCE", 1000)
    effect = bagging.partial_dependence(model, form(X), -5)
    slope = np.mean([member.coef_[1] for member in model])
    assert effect.mean == pytest.approx(
        model.predict(form(X)).mean() + slope * (effect.grid - X[:, 1].mean())
    )


def test_the_grid_leaves_out_the_extremes_and_is_not_swamped_by_one_value():
    X = rng().lognormal(size=(20_000, 2)) * (rng(1).random((20_000, 2)) < [1, 0.01])
    tree = TreeRegressor(max_depth=2).fit(X, X[:, 0])
    spread, rare = (bagging.partial_dependence(tree, X, column).grid for column in (0, 1))
    assert spread[[0, -1]] == pytest.approx(np.quantile(X[:, 0], [0.01, 0.99]), rel=0.01)
    assert (len(rare), rare[0]) == (50, 0)


def test_bad_columns_are_named():
    X, y = mixed_frame(100)
    tree = TreeRegressor().fit(X := X.drop(columns="town"), y)
    for column in "age", 4, True, ["size"]:
        with pytest.raises(ValueError, match="They are 'size', 'colour'"):
            bagging.partial_dependence(tree, X, column)
    with pytest.raises(ValueError, match="'size' holds no values"):
        bagging.partial_dependence(tree, X.assign(size=np.nan), "size")


def test_a_long_name_fits_beside_two_levels():
    name = "Has the customer a loan for housing now?"
    X = pd.DataFrame({name: ["yes", "no"] * 10})
    ax = bagging.partial_dependence(TreeRegressor().fit(X, [1.0, 0.0] * 10), X, name).plot()
    ax.figure.canvas.draw()
    label = ax.yaxis.label.get_window_extent()
    assert ax.get_ylabel() == name
    assert 0 <= label.y0 < label.y1 <= ax.figure.bbox.y1
    pyplot.close(ax.figure)
