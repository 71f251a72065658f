"""Toy kinds of derived columns, which nothing in the package knows, work everywhere."""

import itertools
import math
import pickle
import warnings
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import bagging
from bagging._blend import race
from bagging._data.derived import KINDS, Derived


@dataclass(frozen=True, eq=False)
class Waves(Derived):
    """One source and several columns."""

    found_in = "number"

    @classmethod
    def find(cls, column, learning, earlier):
        return cls((column.position,)) if np.nanmax(column.numbers) > 10 else None

    def names(self, x):
        return [f"sin({x})", f"cos({x})"]

    def transform(self, x):
        return np.column_stack([np.sin(x.numbers), np.cos(x.numbers)])

    def add_to_graph(self, graph, x):
        return graph.add(
            "Concat", graph.add("Sin", x), graph.add("Sin", graph.add("Add", x, HALF_PI)), axis=1
        )


@dataclass(frozen=True, eq=False)
class Ratio(Derived):
    def names(self, a, b):
        return [f"{a} / {b}"]

    def transform(self, a, b):
        return (a.numbers / b.numbers)[:, None]

    def add_to_graph(self, graph, a, b):
        return graph.add("Div", a, b)


@dataclass(frozen=True, eq=False)
class Parity(Derived):
    """It needs the positions of levels, in whose place the matrix has target means."""

    def names(self, a, b):
        return [f"parity of {a}, {b}"]

    def transform(self, a, b):
        return ((a.numbers + b.numbers) % 2)[:, None]


@dataclass(frozen=True, eq=False)
class Letters(Derived):
    """It reads raw text, and gives learning rows other values than new ones."""

    scores: np.ndarray

    found_in = "category"
    reads_text = True
    uses_target = True

    @classmethod
    def find(cls, column, learning, earlier):
        return None if column.levels else cls((column.position,), np.array([1.0]))

    def names(self, text):
        return [f"letters({text})"]

    def transform(self, text):
        READ.append(len(text.numbers))
        cells = text.texts()
        return cells.spread(len(cell) for cell in cells.distinct)[:, None] * self.scores

    def cross_fit(self, learning, text):
        return self.transform(text) + learning.folds(5)[:, None] / 100

    def write(self, out):
        return {"scores": out.floats("letter_scores", self.scores)}

    @classmethod
    def read(cls, field, text):
        return {"scores": field["scores"].floats((1,))}


HALF_PI = np.array(np.pi / 2)
READ = []


@pytest.fixture(autouse=True)
def kinds(monkeypatch):
    monkeypatch.delitem(KINDS, "text")  # `Letters` reads in its place
    for kind in Waves, Ratio, Parity, Letters:
        monkeypatch.setitem(KINDS, kind.__name__, kind)


def waves(n=400):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.random(n), "angle": rng.uniform(0, 2000, n), "b": rng.random(n)})
    return X, (3 * np.sin(X["angle"]) * X["b"] + np.cos(X["angle"])).to_numpy()


def shapley(model, row, background):
    """By trying every coalition on the user's own table."""
    names = list(background)
    values = np.zeros(len(names))
    for size in range(len(names) + 1):
        for own in itertools.combinations(range(len(names)), size):
            worth = model.predict(background.assign(**{names[j]: row.iloc[j] for j in own})).mean()
            for j in range(len(names)):
                others = size - (j in own)
                values[j] += (worth if j in own else -worth) / (
                    len(names) * math.comb(len(names) - 1, others)
                )
    return values


def assert_whole(model, X, tmp_path):
    bagging.save(model, tmp_path / "m.bag")
    for twin in bagging.load(tmp_path / "m.bag"), pickle.loads(pickle.dumps(model)):
        assert twin.derived_columns_ == model.derived_columns_
        assert np.array_equal(twin.predict(X), model.predict(X))
    why = bagging.explain(model, X[:1], background=X[5:9])
    assert np.allclose(why.values[0], shapley(model, X.iloc[0], X[5:9]))
    effect = bagging.partial_dependence(model, X[:8], 1)
    assert np.allclose(
        effect.mean, [model.predict(X[:8].assign(**{X.columns[1]: v})).mean() for v in effect.grid]
    )


def run_onnx(model, X):
    session = pytest.importorskip("onnxruntime").InferenceSession(bagging.to_onnx(model).SerializeToString())
    return session.run(None, {"X": X.to_numpy()})[0]


def test_a_forest_treats_the_columns_of_one_input_as_one(tmp_path):
    X, y = waves()
    model = bagging.RandomForestRegressor(20, random_state=0).fit(X, y)
    assert model.derived_columns_ == ["sin(angle)", "cos(angle)"]
    assert model.oob_score_ > 0.9
    assert_whole(model, X, tmp_path)
    assert np.allclose(run_onnx(model, X), model.predict(X))
    assert model.feature_importances_.shape == (3,)
    assert model.feature_importances_[1] > 0.7
    assert np.isfinite(model.predict_interval(X)).all()
    oob = bagging.out_of_bag(model, X, y)
    assert oob.importance().mean[1] == pytest.approx(2 * y.var(), rel=0.2)
    assert oob.importance(scoring="r2").mean[1] == pytest.approx(2, rel=0.2)
    assert "sin(angle) <= " in bagging.distill(model, X).export_text()


def test_path_dependent_values_have_one_player_for_each_input():
    X, y = waves()
    model = bagging.TreeRegressor(max_depth=5, random_state=0).fit(X, y)
    tree, row = model.tree_, X.iloc[0]
    cells, players = [*row, np.sin(row["angle"]), np.cos(row["angle"])], [0, 1, 2, 1, 1]

    def worth(known, node=0):
        sides = tree.children_left[node], tree.children_right[node]
        if sides[0] < 0:
            return tree.value[node, 0, 0]
        if players[tree.feature[node]] in known:
            return worth(known, sides[int(cells[tree.feature[node]] > tree.threshold[node])])
        return np.average([worth(known, side) for side in sides], weights=tree.n_node_samples[list(sides)])

    expected = np.zeros(3)
    for order in itertools.permutations(range(3)):
        expected[list(order)] += np.diff([worth(order[:size]) for size in range(4)]) / 6
    assert np.allclose(bagging.explain(model, X[:1]).values[0], expected)


@pytest.mark.parametrize("name", ["Tree", "Linear", "Neighbors", "Network"])
def test_a_member_that_draws_an_input_gets_its_derived_columns(name, tmp_path):
    X, y = waves(150)
    member = getattr(bagging, f"{name}Regressor")(**({"max_epochs": 3} if name == "Network" else {}))
    model = bagging.BaggingRegressor(member, 8, max_features=2, bootstrap_features=True, random_state=1)
    each = model.fit(X, y).predict_members(X)
    assert {1 in features for features in model.estimators_features_} == {True, False}
    for own, features, outputs in zip(model.estimators_, model.estimators_features_, each, strict=True):
        assert bool(own.derived_columns_) == (1 in features)
        assert np.allclose(own.predict(X.to_numpy()[:, features]), outputs, atol=1e-5)
    assert_whole(model, X, tmp_path)


def test_a_constrained_column_keeps_its_order_and_a_derived_one_has_no_slope():
    X, y = waves()
    assert not bagging.TreeRegressor(monotonic_cst=[0, 1, 0]).fit(X, y).derived_columns_
    model = bagging.TreeRegressor(monotonic_cst=[0, 0, 1]).fit(X, y)
    assert model.derived_columns_
    assert (model.predict(X.assign(b=0.8)) >= model.predict(X.assign(b=0.2))).all()
    with pytest.raises(AttributeError, match="derived"):
        _ = bagging.LinearRegressor().fit(X, y).coef_


def test_members_with_other_derived_columns_do_not_join(monkeypatch):
    X, y = waves(60)
    model = bagging.BaggingRegressor(n_estimators=30, warm_start=True).fit(X, y)
    monkeypatch.delitem(KINDS, "Waves")
    with pytest.raises(ValueError, match="derived columns"):
        model.set_params(n_estimators=31).fit(X, y)


def fit_blend(monkeypatch, X, y, searched):
    """Only the second bag gets the searched column."""
    start = race.Race._start

    def later(self, name):
        self.data = replace(self.data, derived=(searched,) if name == "later" else ())
        return start(self, name)

    monkeypatch.setattr(race.Race, "_start", later)
    candidates = {
        "first": bagging.LinearRegressor(),
        "later": bagging.TreeRegressor(max_categories=32, max_depth=1),
    }
    model = bagging.AutoBaggingRegressor(candidates=candidates, effort="fast", random_state=0).fit(X, y)
    assert list(model.bags_) == ["first", "later"]
    return model


def test_a_ratio_in_one_bag_of_a_blend(monkeypatch, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 9, (400, 3)), columns=["debt", "income", "c"])
    X["debt"] = X["income"] * rng.uniform(0.9, 1.1, 400)
    y = (4 * (X["debt"] / X["income"] > 1) + X["c"] / 2).to_numpy()
    model = fit_blend(monkeypatch, X, y, Ratio((0, 1)))
    assert model.derived_columns_ == ["debt / income"]
    assert model.bags_["first"].derived_columns_ == []
    assert_whole(model, X, tmp_path)
    new = X[:4].assign(income=[0, np.nan, -1, 2])
    assert np.allclose(run_onnx(model, new), model.predict(new))
    later = model.bags_["later"]
    assert np.allclose(bagging.out_of_bag(later, X, y).importance().mean, [8, 8, 0], atol=2)
    why = bagging.explain(later, X[:3])  # against the model's own summary
    assert np.allclose(why.base_values + why.values.sum(axis=1), later.predict(X[:3]))


def test_text_is_read_once_and_levels_are_combined_behind_their_means(monkeypatch, tmp_path):
    rng = np.random.default_rng(0)
    shops, items = rng.integers(10, 50, (2, 1000))
    lengths = rng.integers(1, 9, 1000)
    X = pd.DataFrame({"shop": shops.astype(str), "item": items.astype(str)}).map("no. {}".format)
    X["note"] = [f"{row:04}" + "x" * length for row, length in enumerate(lengths)]
    y = 4 * ((shops + items) % 2) + lengths / 2
    with warnings.catch_warnings(action="error"):
        model = fit_blend(monkeypatch, X, y, Parity((0, 1)))
        READ.clear()
        assert np.isfinite(model.predict_interval(X[:7].assign(note="new"))).all()
    assert READ == [7]
    assert model.derived_columns_ == ["letters(note)", "mean by shop", "mean by item", "parity of shop, item"]
    for own in model, model.bags_["later"]:
        assert_whole(own, X, tmp_path)
        assert bagging.out_of_bag(own, X, y).importance().mean[:2].min() > 1
        assert "parity of shop, item" in bagging.distill(own, X[:50], 4).export_text()
    bagging.save(model, tmp_path / "m.bag")
    assert sum("letter_scores" in name for name in zipfile.ZipFile(tmp_path / "m.bag").namelist()) == 1
    twin = bagging.load(tmp_path / "m.bag")
    READ.clear()
    assert np.array_equal(twin.predict_interval(X), model.predict_interval(X))
    assert READ == [1000, 1000]
    pytest.importorskip("onnx")
    with pytest.raises(ValueError, match="free text in the column 'note'"):
        bagging.to_onnx(model)


def test_partitions_derive_what_needs_no_target():
    frames = pytest.importorskip("dask.dataframe")
    from distributed import Client

    import bagging.dask

    X, y = waves()
    parts = frames.from_pandas(X, 3), frames.from_pandas(pd.Series(y), 3)
    with Client(processes=False, n_workers=1, dashboard_address=None):
        model = bagging.dask.fit(bagging.BaggingRegressor(n_estimators=30, random_state=0), *parts)
    assert model.derived_columns_ == ["sin(angle)", "cos(angle)"]
    assert bagging.out_of_bag(model, X, y).score() > 0.9


USE = """
import bagging, numpy as np
X = np.random.default_rng(0).random((200, 2)) * [1, 100]
y = (X[:, 1] - X[:, 1].mean()) ** 2
bagging.save(bagging.BaggingRegressor(bagging.LinearRegressor(), 30, random_state=0).fit(X, y), "m.bag")
model = bagging.load("m.bag")
assert model.derived_columns_ == ["square(x[0])", "square(x[1])"] and model.oob_score_ > 0.99
assert bagging.out_of_bag(model, X, y).importance().mean[1] > y.var()
assert np.allclose(bagging.explain(model, X, background=X).values[:, 1], y - y.mean(), atol=0.05 * y.std())
import onnxruntime
session = onnxruntime.InferenceSession(bagging.to_onnx(model).SerializeToString())
assert np.allclose(session.run(None, {"X": X})[0], model.predict(X))
"""


def test_the_manuals_toy_kind_needs_one_file_and_one_line(run_with_toy):
    pytest.importorskip("onnxruntime")
    section = "Add a kind of derived column"
    run_with_toy(section, "_data/derived/square.py", "_data/derived/registry.py", "KINDS", USE)
