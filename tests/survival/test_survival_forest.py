"""The survival forest among the package's other tools."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import bagging
from bagging import SurvivalForest, SurvivalTree

TIMES = [0.5, 1, 2]


def customers(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    is_monthly = rng.random(n_rows) < 0.5
    ends, lost = rng.exponential(np.where(is_monthly, 1, 4)), rng.exponential(5, n_rows)
    X = pd.DataFrame({"plan": np.where(is_monthly, "monthly", "yearly"), "noise": rng.random(n_rows)})
    X.loc[::9, "noise"] = np.nan
    return X, pd.DataFrame({"left": ends <= lost, "years": np.minimum(ends, lost)})


@pytest.fixture(scope="module")
def fitted():
    X, y = customers()
    return SurvivalForest(30, random_state=0).fit(X, y), X, y


def same(a, b, X):
    return (a.predict(X) == b.predict(X)).all() and (
        a.predict_survival(X, TIMES) == b.predict_survival(X, TIMES)
    ).all()


def test_every_form_of_y_gives_the_same_model(fitted):
    model, X, y = fitted
    forms = [
        y.to_records(index=False),
        y[["years", "left"]].astype(float),
        y.to_numpy(),
        pl.DataFrame({"years": y["years"].tolist(), "left": ["Yes" if left else "No" for left in y["left"]]}),
    ]
    for form in forms:
        assert same(SurvivalForest(30, random_state=0).fit(X, form), model, X)


@pytest.mark.parametrize(
    ("event", "time", "words"),
    [
        ([False] * 3, [1, 2, 3], "no event"),
        ([True] * 3, [1, -2, 3], "'time' is negative in row 1"),
        ([True] * 3, [1, 2, np.inf], "not finite in row 2"),
        ([True] * 3, [1, None, 3], "'time' is missing in row 1"),
        ([True, None, False], [1, 2, 3], "'event' is missing in row 1"),
        ([0, 1, 2], [1.5, 2, 3], "'event' must be two-valued"),
        ([1, 2, 2], [1, 2, 3], "column == 2"),
        (["dead", "alive", "dead"], [1, 2, 3], "column == 'dead'"),
        ([True] * 3, pd.to_datetime(["2024-01-01"] * 3), "must hold numbers"),
    ],
)
def test_a_bad_outcome_is_named(event, time, words):
    with pytest.raises(ValueError, match=words):
        SurvivalForest().fit([[0], [1], [2]], pd.DataFrame({"event": event, "time": time}))


def test_what_makes_no_sense_says_so(fitted):
    model, X, y = fitted
    oob = bagging.out_of_bag(model, X, y)
    calls = {
        "two columns": lambda: SurvivalForest().fit(X, y["years"]),
        "has weight": lambda: SurvivalForest().fit(X, y, ~y["left"]),
        "`?n_estimators`? a number": lambda: SurvivalForest("auto").fit(X, y),
        "by class": lambda: SurvivalForest(sampler=bagging.sampling.Stratified()).fit(X, y),
        "SurvivalForest": lambda: bagging.RandomForestRegressor().fit(X, y.to_records(index=False)),
        "other task": lambda: bagging.BaggingRegressor(SurvivalTree()).fit(X, y["years"]),
        "not for survival": lambda: bagging.diagnose(SurvivalTree(), X, y),
        "none missing or negative": lambda: model.predict_survival(X, [-1]),
        "concordance": lambda: oob.score("r2"),
        "classification": oob.thresholds,
        "squared error": oob.decomposition,
        ".632": oob.error_632plus,
    }
    for words, call in calls.items():
        with pytest.raises(ValueError, match=words):
            call()
    with pytest.raises(AttributeError, match="predict_survival"):
        model.predict_interval(X)


def test_threads_warm_starts_and_copies_give_the_same_bits(fitted, tmp_path):
    model, X, y = fitted
    grown = SurvivalForest(7, random_state=0, warm_start=True, n_jobs=1).fit(X, y)
    grown.set_params(n_estimators=30, n_jobs=3).fit(X, y)
    bagging.save(model, tmp_path / "m.bag")
    for twin in grown, pickle.loads(pickle.dumps(model)), bagging.load(tmp_path / "m.bag"):
        assert same(twin, model, X)
        assert twin.oob_score_ == model.oob_score_ == bagging.out_of_bag(twin, X, y).score("concordance")
    assert len(bagging.merge([model, SurvivalForest(5, random_state=1).fit(X, y)]).estimators_) == 35


def test_rows_without_weight_change_nothing(tmp_path):
    X, y = customers()
    weights = np.arange(len(y)) % 3 / 7
    other = y.assign(left=y["left"] | (weights == 0), years=np.where(weights, y["years"], 99))
    for options in {}, {"bootstrap": False}:
        a, b = (SurvivalForest(5, random_state=0, **options).fit(X, own, weights) for own in (y, other))
        bagging.save(b, tmp_path / "m.bag")
        assert same(a, bagging.load(tmp_path / "m.bag"), X)


def test_the_out_of_bag_score_is_that_of_new_rows(fitted):
    model, X, y = fitted
    assert model.oob_score_ == pytest.approx(model.score(*customers(3000, seed=1)), abs=0.04)
    assert model.score(X, y) > model.oob_score_
    late = SurvivalForest(30, random_state=0, oob_score=lambda y, risk: risk[y["time"] > 4].mean()).fit(X, y)
    assert late.oob_score_ == model.oob_prediction_[y["years"] > 4].mean()


@pytest.mark.parametrize("kind", ["levels", "copies", "groups"])
def test_noise_is_not_flattered(kind):
    rng = np.random.default_rng(0)
    rows = np.arange(2400) // (1 if kind == "levels" else 6)
    X = pd.DataFrame(rng.random((2400, 3))[rows], columns=list("abc"))
    X["shop"] = [f"s{k}" for k in rng.integers(150, size=2400)[rows]]
    X["a"] += (kind == "groups") * rng.normal(0, 1e-3, 2400)
    y = customers(2400, seed=5)[1].iloc[rows].to_records(index=False)
    model = SurvivalForest(40, min_samples_leaf=5, random_state=0)
    assert model.fit(X, y, groups=rows if kind == "groups" else None).oob_score_ < 0.55


def test_a_category_of_many_levels_is_learned():
    rng = np.random.default_rng(0)
    shop = rng.integers(200, size=3000)
    ends = rng.exponential(np.exp(rng.normal(size=200))[shop])
    X = pd.DataFrame({"shop": [f"s{k}" for k in shop], "noise": rng.random(3000)})
    y = np.rec.fromarrays([ends < 2, ends.clip(max=2)])
    model = SurvivalForest(20, random_state=0).fit(X, y, 1 + shop % 2)
    assert model.oob_score_ > 0.66
    assert bagging.out_of_bag(model, X, y).importance().mean.argmax() == 0


def test_it_is_analysed_and_explained(fitted):
    model, X, y = fitted
    oob = bagging.out_of_bag(model, X, y)
    for importance in oob.importance(), oob.importance(scoring="concordance"):
        assert importance.mean[0] > 3 * importance.standard_error[0] > importance.mean[1]
    assert oob.curve()[-1] < oob.curve()[0]
    assert "deviance" in repr(oob.row_values())
    for background in None, X[:50]:
        why = bagging.explain(model, X[:20], background)
        np.testing.assert_allclose(why.values.sum(axis=1) + why.base_values, model.predict(X[:20]))
    assert bagging.distill(model, X, 2).export_text().startswith("plan")
    assert model.feature_importances_.argmax() == 0
    assert model.estimators_[0].tree_.value.shape[1:] == (1, 1)


def test_a_sparse_table_is_learned():
    X, y = customers()
    matrix = sparse.csr_matrix(pd.get_dummies(X["plan"], dtype=float))
    curves = SurvivalForest(5, random_state=0).fit(matrix, y).predict_survival(matrix, 1)
    np.testing.assert_allclose(
        curves, np.where(X["plan"] == "monthly", np.exp(-1), np.exp(-1 / 4)), atol=0.08
    )


def test_more_distinct_times_make_no_larger_model():
    X, y = customers(4000)
    rounded = y.assign(years=np.ceil(y["years"].rank() / 40))
    few, many = (len(pickle.dumps(SurvivalForest(10, random_state=0).fit(X, own))) for own in (rounded, y))
    assert many < 1.1 * few


def test_the_report_doubts_noise():
    X, y = customers(300)
    model = SurvivalForest(10, random_state=0).fit(X[["noise"]], y, 1 + np.arange(300) % 2)
    assert "not clearly better" in " ".join(repr(bagging.report(model, X[["noise"]], y)).split())


def test_free_text_and_dates_are_learned_and_drift_is_seen(tmp_path):
    X, y = customers(900)
    rng = np.random.default_rng(0)
    words = rng.choice([f"word{k}" for k in range(60)], (len(y), 6))
    X["note"] = [f"{' '.join(own)} pays {plan}" for own, plan in zip(words, X.pop("plan"), strict=True)]
    X["joined"] = np.datetime64("2024-01-01") + rng.integers(700, size=len(y)).astype("timedelta64[D]")
    weights = 1 + np.arange(len(y)) % 2
    bagging.save(SurvivalForest(20, random_state=0).fit(X, y, weights), tmp_path / "m.bag")
    model = bagging.load(tmp_path / "m.bag")
    assert "words(note)" in model.derived_columns_
    assert bagging.out_of_bag(model, X, y, weights).score() == model.oob_score_ > 0.6
    assert bagging.drift(model, X).changed == []
    assert bagging.drift(model, X.assign(noise=X["noise"] * 100)).changed == ["noise"]
