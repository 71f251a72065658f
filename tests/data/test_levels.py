"""What the defaults make of categories with many, rare or ordered levels."""

import warnings
import zipfile
from unittest.mock import Mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import hills, rng

import bagging
from bagging import BaggingRegressor, LinearRegressor, RandomForestRegressor, TreeClassifier, TreeRegressor
from bagging._core import Classification, Regression
from bagging._data import Encoding, PreparedData
from bagging._data.derived import level_slopes


def table(codes, X=None):
    frame = pd.DataFrame(index=range(len(codes))) if X is None else pd.DataFrame(X).add_prefix("x")
    return frame.assign(shop=[f"s{code}" for code in codes])


def derived(X, y, task_type=Regression, **arguments):
    with warnings.catch_warnings(action="ignore"):
        data = PreparedData.read(X, y, task_type=task_type, **arguments)
        columns = data.encoded(Encoding(max_categories="auto")).columns
    return [name for kind in columns.derived for name in columns.names_of(kind)]


def error(model, X, y):
    half = len(y) // 2
    return np.mean((model.fit(X[:half], y[:half]).predict(X[half:]) - y[half:]) ** 2)


def forest(**arguments):
    return RandomForestRegressor(20, random_state=0, **arguments)


def signed_shops(n_levels, n=2400):
    X, codes = rng().normal(size=(n, 3)), rng(1).integers(n_levels, size=n)
    return table(codes, X), (codes % 2 * 2 - 1) * X[:, 0] + rng(2).normal(0, 0.3, n)


@pytest.mark.parametrize("n_classes", [0, 3, 20])
def test_a_subset_loses_the_share_of_its_gain_that_chance_explains(n_classes):
    codes, weights = np.arange(400) % 20, rng().integers(1, 4, 400)
    y = rng(1).normal(size=400) + codes / 4
    y = np.argsort(np.argsort(y)) * n_classes // 400 if n_classes else y
    X, kind = table(codes), TreeClassifier if n_classes else TreeRegressor
    nodes = kind(max_depth=1, max_categories=None).fit(X, y, weights).tree_
    gain = nodes.impurity * nodes.weighted_n_node_samples @ [1, -1, -1] / weights.sum()
    outputs = np.eye(n_classes)[y] if n_classes else y[:, None]
    terms = weights[:, None] * (outputs - np.average(outputs, axis=0, weights=weights))
    sizes = np.bincount(codes, weights)
    fall = sum((np.bincount(codes, own) ** 2 / sizes).sum() for own in terms.T)
    chance = ((terms**2).sum(axis=1) / sizes[codes]).sum() * (20 - 4) / 20
    for factor, n_leaves in (0.999, 2), (1.001, 1):
        stump = kind(max_depth=1, min_impurity_decrease=factor * gain * (1 - chance / fall))
        assert stump.fit(X, y, weights).get_n_leaves() == n_leaves


@pytest.mark.parametrize("n_levels", [20, 200])
def test_a_category_of_noise_does_no_harm(n_levels):
    X, y = hills(3000)
    noisy = table(rng(1).integers(n_levels, size=3000), X)
    bag = BaggingRegressor(n_estimators=20, random_state=0)
    assert error(bag, noisy, y) < 1.08 * error(bag, X, y)


def test_noise_does_no_harm_where_it_is_the_only_column_drawn():
    X = rng().normal(size=(4000, 2))
    y = X[:, 0] + rng(1).normal(0, 3, 4000)
    model = forest(max_features=1, min_samples_leaf=15)
    assert error(model, table(rng(2).integers(200, size=4000), X), y) < 1.02 * error(model, X, y)


@pytest.mark.parametrize("structure", ["rows", "weights", "groups", "copies"])
def test_nothing_is_derived_from_noise(structure):
    units = np.arange(900) // (3 if structure in ("groups", "copies") else 1)
    n_found = 0
    for seed in range(30):
        X = table(rng(seed).integers(40, size=900)[units], rng(seed + 50).normal(size=(900, 3))[units])
        y = rng(seed + 99).integers(4, size=900)[units]
        weights = rng(seed).lognormal(size=900) if structure == "weights" else None
        if structure == "copies":
            n_found += bool(RandomForestRegressor(1, oob_score=False).fit(X, y).derived_columns_)
        else:
            n_found += bool(derived(X, y, Classification, sample_weight=weights, groups=units))
    assert n_found <= 2


@pytest.mark.parametrize("n_levels", [12, 24, 25, 33, 100])
def test_levels_act_through_another_column(n_levels):
    assert error(forest(), *signed_shops(n_levels)) < 0.3


@pytest.mark.parametrize("kind", [bagging.NetworkRegressor, bagging.BoostedTreesRegressor])
def test_other_learners_read_the_slopes(kind):
    assert error(kind(random_state=0), *signed_shops(60)) < 0.2


def test_each_class_that_the_levels_tell_gets_a_column():
    codes = np.arange(3000) % 100
    y = np.where(rng().random(3000) < 0.3, "any", np.array(["a", "b", "c"])[codes % 3])
    assert derived(table(codes), y, Classification) == [f"share of {name} by shop" for name in "abc"]


@pytest.mark.parametrize("most", ["auto", 24])
@pytest.mark.parametrize("fault", ["typo", "unit"])
def test_a_typo_or_a_target_of_another_unit_spoils_no_mean(fault, most):
    codes, effects = np.arange(1500) % 50, rng().normal(size=50)
    y = effects[codes] + rng(1).normal(0, 0.3, 1500)
    y = np.r_[99999, y[1:]] if fault == "typo" else np.c_[y, 1e6 * rng(2).normal(size=1500)]
    data = PreparedData.read(table(codes), y, task_type=Regression, multi_output=True)
    means = data.encoded(Encoding(max_categories=most)).matrix[:, -1]
    assert abs(np.corrcoef(means, effects[codes])[0, 1]) > 0.95


@pytest.mark.parametrize("member", [TreeRegressor(), LinearRegressor()], ids=["trees", "linear"])
def test_a_member_that_knows_the_level_cannot_work_out_a_row(member):
    gaps = []
    for seed in range(4):
        codes = np.arange(9000) % 30
        y = rng(seed).normal(size=30)[codes] + rng(seed + 9).normal(size=9000)
        X = table(codes, rng(seed + 19).normal(size=(9000, 1)))
        model = BaggingRegressor(member, 30, random_state=0).fit(X[:450], y[:450])
        assert model.derived_columns_ == ["mean by shop"]
        gaps.append(model.oob_score_ - model.score(X[450:], y[450:]))
    assert np.mean(gaps) < 0.03


def test_the_effects_are_saved_analysed_and_exported(tmp_path):
    X, y = signed_shops(40, 900)
    y = y + (X["shop"] < "s25").to_numpy()
    model = forest().fit(X, y)
    assert model.derived_columns_ == ["mean by shop", "slope on x0 by shop"]
    bagging.save(model, tmp_path / "m.bag")
    twin = bagging.load(tmp_path / "m.bag")
    assert np.array_equal(twin.predict(X), model.predict(X))
    assert bagging.out_of_bag(twin, X[X.columns[::-1]], y).score() == pytest.approx(model.oob_score_)
    assert list(bagging.explain(model, X[:3]).names) == list(X)
    session = pytest.importorskip("onnxruntime").InferenceSession(bagging.to_onnx(model).SerializeToString())
    codes = X.assign(shop=X["shop"].astype("category").cat.codes).to_numpy(float)
    assert session.run(None, {"X": codes})[0] == pytest.approx(model.predict(X))


def test_levels_of_three_rows_are_learned():
    codes = np.arange(180) % 30
    y = 10 * rng().normal(size=30)[codes] + rng(1).normal(size=180)
    assert error(forest(), table(codes), y) < 0.25 * y.var()
    with pytest.warns(UserWarning, match="No level"):
        assert error(forest(min_category_size=5), table(codes), y) > 0.9 * y.var()


@pytest.mark.parametrize("case", ["noise", "copies", "mostly single"])
def test_names_stay_out_of_the_file(case, tmp_path):
    person = np.r_[np.arange(600), np.arange(100)] if case == "mostly single" else np.arange(700) // 2
    X = table(person, rng().normal(size=(700, 3))[person if case == "copies" else slice(None)])
    y = rng(1).normal(size=700)[slice(None) if case == "noise" else person]
    with pytest.warns(UserWarning, match="No level"):
        bagging.save(forest().fit(X.replace({"shop": {"s7": "Ada Lovelace"}}), y), tmp_path / "m.bag")
    with zipfile.ZipFile(tmp_path / "m.bag") as file:
        assert not any(b"Lovelace" in file.read(name) for name in file.namelist())


def graded(codes, library):
    grades = pd.Categorical.from_codes(codes, list("GFEDCBA"), ordered=True)
    if library == "pandas":
        return pd.DataFrame({"grade": grades})
    return pl.DataFrame({"grade": list(grades)}, {"grade": pl.Enum(list(grades.categories))})


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("model", [TreeRegressor(monotonic_cst=[1]), TreeRegressor(), LinearRegressor()])
def test_an_ordered_category_places_its_rare_and_unseen_levels(model, library):
    codes = np.repeat(np.arange(7), [1, 40, 80, 100, 40, 0, 2])
    predicted = model.fit(graded(codes, library), 10.0 * codes).predict(graded(np.arange(7), library))
    assert (np.diff(predicted) >= 0).all()
    assert np.abs(predicted - 10 * np.arange(7)).max() <= 10
    assert model.predict(pd.DataFrame({"grade": ["G", "A"]})) == pytest.approx([0, 60], abs=3)


def test_partitions_discount_noise_and_keep_an_order():
    frames = pytest.importorskip("dask.dataframe")
    from distributed import Client

    import bagging.dask

    X, y = hills(3000)
    grades = np.r_[6, rng(2).integers(5, size=2999)]
    X = table(rng(1).integers(200, size=3000), X).join(graded(grades, "pandas"))
    parts = frames.from_pandas(X.assign(y=y + grades)[:1500], npartitions=3)
    errors = []
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        for names in list(X), list(X.drop(columns="shop")):
            bag = BaggingRegressor(n_estimators=12, max_samples=0.8, oob_score=False, random_state=0)
            model = bagging.dask.fit(bag, parts[names], parts["y"], client=client)
            errors.append(np.mean((model.predict(X[names][1500:]) - (y + grades)[1500:]) ** 2))
    assert errors[0] < 1.15 * errors[1]
    assert model.derived_columns_ == ["rank(grade)"]
    assert len(model._fitted().columns.levels[-1]) == 7


def test_a_wide_table_tries_the_slopes_on_the_columns_that_matter_most(monkeypatch):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 40))
    codes = random.integers(0, 12, 600)
    y = X[:, 37] * (1 + codes % 2 * 3) + random.normal(size=600)
    monkeypatch.setattr(level_slopes, "_MAX_PAIRS", 1)
    tried = Mock(wraps=level_slopes.slope_scores)
    monkeypatch.setattr(level_slopes, "slope_scores", tried)
    assert derived(table(codes, X), y) == ["slope on x37 by shop"]
    assert tried.call_count == 16
