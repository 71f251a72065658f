"""`explain` at its door, and what its result can do."""

import io
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from coalitions import adds_up
from matplotlib import pyplot
from samples import blobs, hills, mixed_frame
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

import bagging
from bagging import BaggingClassifier, TreeClassifier, TreeRegressor
from bagging._analysis.explaining import explainer


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def classes():
    X, y = mixed_frame(300)
    model = BaggingClassifier(None, 5, random_state=0).fit(
        X, np.array(["a", "b", "c"])[np.digitize(y, [0, 2])]
    )
    return model, X, bagging.explain(model, X)


def texts(ax):
    ax.figure.savefig(io.BytesIO(), format="png")
    return [text.get_text() for text in (*ax.get_yticklabels(), ax.xaxis.label)]


def test_rows_are_picked_as_in_an_array(classes):
    _, X, why = classes
    assert (why.names, why.values.shape, why.base_values.shape) == (list(X), (300, 5, 3), (300, 3))
    for rows in 7, -1, slice(2, 9), [4, 4, 1], (X["colour"] == "red").to_numpy():
        assert np.array_equal(why[rows].values, why.values[rows])
        assert np.array_equal(why[rows].base_values, why.base_values[rows])
    assert len(list(why[:3])) == 3
    assert repr(pickle.loads(pickle.dumps(why))) == repr(why)
    with pytest.raises(TypeError, match="rows alone"):
        why[:, 0]


def test_a_frame_is_for_the_predicted_class_or_a_named_one(classes):
    model, X, why = classes
    chances, frame = model.predict_proba(X), why.to_frame()
    assert frame.columns == ["prediction", "base", *X]
    assert frame["prediction"].to_list() == model.predict(X).tolist()
    assert frame.drop("prediction").to_numpy().sum(axis=1) == pytest.approx(chances.max(axis=1))
    assert why.to_frame("c").drop("prediction").to_numpy().sum(axis=1) == pytest.approx(chances[:, 2])
    with pytest.raises(ValueError, match="'a', 'b', 'c', not 'd'"):
        why.to_frame("d")


def test_a_frame_loses_no_target_and_no_column():
    X, y = hills(50, columns=3)
    X = pl.DataFrame(X, schema=["base", "input_base", "output"])
    tree = TreeRegressor().fit(X, np.c_[y, -y])
    frame = bagging.explain(tree, X).to_frame()
    assert frame.columns == ["output", "prediction", "base", "input_input_base", "input_base", "input_output"]
    assert frame["output"][:3].to_list() == ["target 0", "target 1", "target 0"]
    assert frame[:, 2:].to_numpy().sum(axis=1) == pytest.approx(tree.predict(X).ravel())


def test_a_waterfall_leads_from_the_base_to_the_prediction():
    X, y = hills(100, columns=14)
    why = bagging.explain(tree := TreeRegressor().fit(X, y), X)[3]
    ax, j = why.plot(), np.abs(why.values).argmax()
    assert texts(ax)[:2] == ["base", f"x{j} = {X[3, j]:.6g}"]
    assert texts(ax)[-3:] == ["4 other columns", "this row", "prediction"]
    starts, widths = np.array([(bar.get_x(), bar.get_width()) for bar in ax.patches]).T
    assert [*starts, tree.predict(X)[3]] == pytest.approx([why.base_values, *(starts + widths)])


def test_a_summary_has_a_dot_for_each_row(classes):
    _, _, why = classes
    ax = why.plot(output="b")
    for name, dots in zip(texts(ax), ax.collections, strict=False):
        assert sorted(dots.get_offsets()[:, 0]) == sorted(why.values[:, why.names.index(name), 1])
    assert texts(ax)[-1] == "effect on the probability of b"
    assert [text.get_text() for text in why.plot().get_legend().get_texts()] == ["a", "b", "c"]


@pytest.mark.filterwarnings("error")
def test_users_text_stays_text():
    odd = ["$\\frac{$", "_<b>\x1b[2J", "a\nb"]
    X = pd.DataFrame({odd[0]: odd * 9, odd[1]: pd.date_range("2024-02-29", periods=27), odd[2]: np.nan})
    why = bagging.explain(tree := TreeClassifier().fit(X, odd * 9), X)
    assert "$\\frac{$ = $\\frac{$" in texts(why[0].plot())
    assert {"_<b>\\x1b[2J = 2024-02-29", "a\\nb = missing"} < set(texts(why[0].plot()))
    assert "a\\nb" in set(texts(why.plot())) & set(texts(why.plot(output=odd[0])))
    assert "_<b>\\x1b[2J" in [text.get_text() for text in why.plot().get_legend().get_texts()]
    for result in why, why[1], *(bagging.partial_dependence(tree, X, name) for name in odd[:2]):
        assert texts(result.plot())
        assert "\x1b" not in repr(result)
        assert "_<b>" not in result._repr_html_()


def test_shap_draws_the_result(classes):
    import shap  # here, since it is slow to import

    _, X, why = classes
    theirs = why.to_shap()
    assert (theirs.values == why.values).all()
    assert list(theirs.feature_names) == list(X)
    assert (why[4].to_shap().base_values == why.base_values[4]).all()
    shap.plots.beeswarm(theirs[:, :, "b"], show=False)
    shap.plots.waterfall(theirs[0, :, 1], show=False)
    shap.plots.waterfall(why[0].to_shap()[:, 1], show=False)


def test_chunks_change_nothing_and_bound_the_memory(classes, monkeypatch):
    model, X, why = classes
    monkeypatch.setattr(explainer, "CELLS_AT_ONCE", 1500)
    assert bagging.explain(model, X).to_frame().equals(why.to_frame())
    assert repr(bagging.explain(model, X)[250]) == repr(why[250])
    X, y = blobs(20_000, classes=8)
    tree = TreeClassifier(max_depth=3).fit(X, y)
    monkeypatch.setattr(explainer, "CELLS_AT_ONCE", 20_000)
    tracemalloc.start()
    why, peak = bagging.explain(tree, X), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.8 * why.values.nbytes


def test_trees_of_format_1_need_a_background():
    folder = Path(__file__).parents[2] / "modelfile" / "saved" / "format-1"
    model, X = bagging.load(folder / "classes.bag"), pl.read_csv(folder / "table.csv")[:20]
    with pytest.raises(ValueError, match=r"format 1.*background"):
        bagging.explain(model, X)
    assert adds_up(bagging.explain(model, X, background=X), model, X)


def test_bad_input_is_named(classes):
    model, X, _ = classes
    with pytest.raises(ValueError, match="Pass `background`"):
        bagging.explain(Ridge().fit(*hills(20)), hills(2)[0])
    with pytest.raises(ValueError, match="In background: X lacks the column 'flag'"):
        bagging.explain(model, X, X.drop(columns="flag"))
    with pytest.raises(ValueError, match="In background: X has 0 rows"):
        bagging.explain(model, X, X[:0])
    with pytest.raises(ValueError, match=r"^X has 0 rows"):
        bagging.explain(model, X[:0])
    with pytest.raises(NotFittedError):
        bagging.explain(BaggingClassifier(), X)
    with pytest.raises(TypeError, match="not DataFrame"):
        bagging.explain(X, X)
