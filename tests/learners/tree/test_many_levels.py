"""`max_categories`, and everything that reads a table by its target means."""

import warnings

import numpy as np
import pandas as pd
import pytest
from samples import hills, rng

import bagging
from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor
from bagging.sampling import Blocks


def shops(n, n_levels=150, effect=1.0, seed=0):
    X, y = hills(n, seed, columns=3)
    codes = rng(seed + 5).integers(0, n_levels, n)
    frame = pd.DataFrame(X, columns=list("abc")).assign(shop=[f"s{code}" for code in codes])
    return frame, y + effect * rng(7).normal(size=n_levels)[codes]


def bag(n_estimators=30, max_categories=24, random_state=0, **arguments):
    tree = TreeRegressor(max_categories=max_categories)
    return BaggingRegressor(tree, n_estimators, random_state=random_state, **arguments)


@pytest.mark.parametrize("effect", [0, 1])
def test_means_beat_subsets_and_the_out_of_bag_score_is_that_of_new_rows(effect):
    (X, y), new = shops(3000, effect=effect), shops(3000, effect=effect, seed=1)
    means, subsets = bag().fit(X, y), bag(max_categories=1000).fit(X, y)
    assert 1 - means.score(*new) < 0.9 * (1 - subsets.score(*new))
    assert means.oob_score_ == pytest.approx(means.score(*new), abs=0.02)


@pytest.mark.parametrize("grouped", [False, True])
def test_noise_gets_no_out_of_bag_credit(grouped):
    units = np.arange(4000) // (4 if grouped else 1)
    X = pd.DataFrame({"shop": pd.Categorical(rng(1).integers(0, 200, 4000)[units].astype(str))})
    y = rng(2).integers(0, 2, 4000)[units]
    model = BaggingClassifier(TreeClassifier(max_categories=24), 30, random_state=0)
    assert model.fit(X, y, groups=units if grouped else None).oob_score_ < 0.54


def test_a_bag_warns_unless_the_tree_has_a_limit():
    X, y = shops(1500)
    with pytest.warns(UserWarning, match="'shop' has over 100 levels.*max_categories=.auto"):
        bag(2, None).fit(X, y)
    with warnings.catch_warnings(action="error"):
        bag(2, 1000).fit(X, y)
        bag(2, None).fit(*shops(1500, 90))


@pytest.mark.parametrize("bad", [0, 2.5, "all", True])
def test_a_bad_limit_is_named(bad):
    with pytest.raises(ValueError, match="max_categories must be"):
        TreeRegressor(max_categories=bad).fit(*shops(50))


@pytest.mark.parametrize("how", ["plain", "weights", "groups", "blocks"])
def test_out_of_bag_reads_the_learning_rows_as_the_fit_did(how, tmp_path):
    X, y = shops(900, 40, effect=1.5)
    extra = {"weights": {"sample_weight": 1 + rng().random(900)}, "groups": {"groups": np.arange(900) // 3}}
    arguments = {"sampler": Blocks(10) if how == "blocks" else None}
    kept = bag(**arguments).fit(X, y, **extra.get(how, {}))
    bagging.save(bag(oob_score=False, **arguments).fit(X, y, **extra.get(how, {})), tmp_path / "m.bag")
    oob = bagging.out_of_bag(bagging.load(tmp_path / "m.bag"), X[X.columns[::-1]], y, **extra.get(how, {}))
    assert oob.score() == kept.oob_score_
    assert oob.importance().mean[3] > 0.3
    if how == "weights":
        assert bagging.out_of_bag(kept, X, y, 0.3 * extra[how]["sample_weight"]).score() == kept.oob_score_


def test_warm_start_and_merge_keep_the_means():
    X, y = shops(900, 40)
    grown = bag(4, warm_start=True).fit(X, y).set_params(n_estimators=8).fit(X, y)
    assert np.array_equal(grown.oob_prediction_, bag(8).fit(X, y).oob_prediction_, equal_nan=True)
    other = bag(8, random_state=1).fit(X, y)
    assert bagging.merge([grown, other]).predict(X) == pytest.approx(
        (grown.predict(X) + other.predict(X)) / 2
    )


def test_the_text_names_the_levels_that_the_tree_sets_apart():
    X, y = shops(900, 40)
    tree = TreeRegressor(max_depth=1, max_categories=24).fit(X[["shop"]], y)
    [line] = [line for line in tree.export_text().splitlines() if line.startswith("shop in")]
    listed, value = line.removeprefix("shop in {").split("}: ")
    is_listed = X["shop"].isin(listed.split(", "))
    assert np.array_equal(np.isclose(tree.predict(X[["shop"]]), float(value), rtol=1e-5), is_listed)


def test_a_distilled_tree_reads_the_levels_as_the_bag_does():
    X, y = shops(900, 40, effect=5)
    model = bag(10).fit(X, y)
    tree = bagging.distill(model, X)
    assert tree.score(X, model.predict(X)) > 0.8
    assert "shop in {s" in tree.export_text()


def test_onnx_reads_the_levels_as_the_bag_does():
    runtime = pytest.importorskip("onnxruntime")
    X, y = shops(900, 40)
    model = bag(5).fit(X, y)
    table = X.assign(shop=X["shop"].astype("category").cat.codes).to_numpy(float)
    session = runtime.InferenceSession(bagging.to_onnx(model).SerializeToString())
    assert session.run(None, {"X": table})[0] == pytest.approx(model.predict(X))
