"""`drift`, and the warning inside `predict`. The oracle is simulation."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import bagging

WORDS = np.array(["the", "roof", "leaks", "and", "door", "is", "old", "but", "garden", "of", "roses"])


def houses(n_rows, seed, year=2020):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"area": rng.lognormal(7, 0.3, n_rows), "rooms": rng.integers(1, 6, n_rows)})
    X["noise"] = np.where(rng.random(n_rows) < 0.3, np.nan, rng.normal(size=n_rows))
    X["zone"] = rng.choice(["east", "west", "north"], n_rows, p=[0.6, 0.3, 0.1])
    X["street"] = np.char.add("s", rng.integers(0, 400, n_rows).astype(str))
    X["sold"] = pd.Timestamp(year, 1, 1) + pd.to_timedelta(rng.integers(0, 360, n_rows), "D")
    return X, X["area"] + 200 * X["rooms"] + 300 * (X["zone"] == "west")


def forest():
    return bagging.RandomForestRegressor(10, min_samples_leaf=5, oob_score=False, random_state=0)


@pytest.fixture(scope="module")
def model():
    return forest().fit(*houses(2000, 0))


def warned(call):
    with warnings.catch_warnings(record=True, action="always") as heard:
        call()
    return [own for own in heard if "unlike the learning set" in str(own.message)]


@pytest.mark.parametrize(
    ("column", "change", "what"),
    [
        ("area", lambda X: X["area"] * 1.25, "median"),
        ("area", lambda X: X["area"].mask(X.index % 5 == 0), "missing"),
        ("rooms", lambda X: X["rooms"].replace(5, 4), "below"),
        ("noise", lambda X: X["noise"].fillna(0), "missing"),
        ("zone", lambda X: X["zone"].mask(X.index % 5 == 0, "south"), "rare or new"),
        ("zone", lambda X: X["zone"].replace("east", "west"), "st'"),
        ("sold", lambda X: X["sold"] - pd.Timedelta(days=9000), "before 2020"),
    ],
)
def test_it_names_the_column_that_changed_and_not_later_dates(model, column, change, what):
    X, _ = houses(600, 2, 2023)
    found = bagging.drift(model, X.assign(**{column: change}))
    assert found.changed == [column]
    [row] = found.to_frame().filter("changed").to_dicts()
    assert what in row["what"]
    assert row["before"] in repr(found)


def test_the_size_is_a_distance_between_distributions_and_importance_follows_the_model(model):
    from scipy.stats import ks_2samp

    X, _ = houses(3000, 1)
    X["area"] *= 1.2
    found = bagging.drift(model, pl.from_pandas(X))
    assert found.size[0] == pytest.approx(ks_2samp(X["area"], houses(2000, 0)[0]["area"]).statistic, abs=0.02)
    assert found.importance[0] > found.importance[3] > 0.2 > found.importance[2]
    assert len(found.plot().figure.axes) == 1
    assert "no change" in found.plot(column="zone").get_xlabel()
    assert found.plot(column="sold")


@pytest.mark.parametrize(("n_fitted", "n_columns"), [(20, 5), (300, 1), (300, 30)])
def test_false_alarms_are_rare_for_any_batch(n_fitted, n_columns):
    rng = np.random.default_rng(0)

    def draw(n_rows):
        return rng.lognormal(size=(n_rows, n_columns)) // np.resize([1e-9, 1, 5], n_columns)

    alarms = []
    for _ in range(15):
        fitted = forest().set_params(n_estimators=1).fit(draw(n_fitted), rng.random(n_fitted))
        alarms += [bool(bagging.drift(fitted, draw(size)).changed) for size in (1, 10, 200, 5000)]
    assert np.mean(alarms) < 0.05


def test_new_groups_are_no_change_and_other_columns_keep_their_power():
    rng = np.random.default_rng(0)

    def draw(n_groups):
        groups = np.arange(n_groups).repeat(30)
        X = pd.DataFrame({"age": rng.normal(size=n_groups)[groups], "pulse": rng.normal(size=len(groups))})
        return X.assign(sex=rng.choice(["f", "m"], n_groups)[groups]), groups

    X, groups = draw(60)
    fitted = forest().fit(X, X["pulse"], groups=groups)
    assert not any(bagging.drift(fitted, draw(size)[0]).changed for size in (1, 2, 10, 100) * 4)
    new, new_groups = draw(30)
    assert bagging.drift(fitted, new.assign(pulse=new["pulse"] + 0.6)).changed == ["pulse"]
    assert not bagging.drift(fitted, new, groups=new_groups).changed
    assert bagging.drift(forest().fit(X, X["pulse"]), draw(2)[0]).changed


def test_weights_raise_no_false_alarm_and_zeros_leave_rows_out():
    X = np.random.default_rng(0).random((4000, 1))
    fitted = forest().fit(X[:2000], X[:2000, 0], X[:2000, 0])
    assert not bagging.drift(fitted, X[2000:]).changed
    assert not bagging.drift(fitted, X[2000:], X[2000:, 0]).changed
    weights = np.where(X[:, 0] < 0.7, X[:, 0], 0)
    fitted = forest().fit(X[:2000], X[:2000, 0], weights[:2000])
    assert bagging.drift(fitted, X[2000:]).changed
    assert not bagging.drift(fitted, X[2000:], weights[2000:]).changed


def test_free_text_is_judged_by_its_length():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"note": [" ".join(rng.choice(WORDS, size)) for size in rng.integers(6, 20, 700)]})
    fitted = forest().fit(X[:400], X["note"][:400].str.count("roses"))
    assert not bagging.drift(fitted, X[400:]).changed
    assert "median length" in repr(bagging.drift(fitted, X[400:].assign(note=X["note"].str[:12])))
    assert not warned(lambda: fitted.predict(X[400:]))
    assert warned(lambda: fitted.predict(X[400:].assign(note=None)))


def test_other_libraries_members_are_watched_too():
    X, y = houses(2000, 0)
    X = X[["area", "rooms"]]
    ridges = bagging.BaggingRegressor(Ridge(), 3).fit(X, y)
    new = X.assign(area=X["area"] / 10)
    assert bagging.drift(ridges, new).changed == ["area"]
    assert bagging.drift(ridges, new).importance.min() > 0.3
    assert warned(lambda: ridges.predict(new))


def test_a_model_without_a_summary_says_so(model):
    old = bagging.load(Path(__file__).parents[1] / "modelfile/saved/format-2/forest.bag")
    with pytest.raises(ValueError, match=r"no summary.*fit it again"):
        bagging.drift(old, [[0]])
    with pytest.raises(TypeError, match="this is a TreeRegressor"):
        bagging.drift(model.estimators_[0], [[0]])


def test_predict_warns_of_another_unit_or_an_empty_column_that_matters(model):
    X, _ = houses(400, 0, 2030)
    [warning] = warned(lambda: model.predict(X.assign(area=X["area"] * 0.0929, zone=None)))
    assert "'area' has a median" in str(warning.message)
    assert "'zone' is missing" in str(warning.message)
    assert warning.filename == __file__
    assert not warned(lambda: model.predict(X))
    assert not warned(lambda: model.predict(X[X["rooms"] > 3].assign(area=X["area"] * 1.2)))
    assert not warned(lambda: model.predict(X[:1].assign(area=1)))
    unused = bagging.BaggingRegressor(bagging.TreeRegressor(max_depth=2), 3).fit(*houses(500, 0))
    assert not warned(lambda: unused.predict(X.assign(noise=99)))


def test_a_batch_in_chunks_gets_one_warning(model, monkeypatch):
    monkeypatch.setattr("bagging._ensemble.ensemble._CHUNK_CELLS", 1)
    X, _ = houses(1000, 0)
    assert len(warned(lambda: model.predict(X.assign(area=X["area"] * 100)))) == 1


def test_our_own_predictions_do_not_warn():
    X = np.random.default_rng(0).random((300, 2))
    pipeline = make_pipeline(forest()).fit(X, X[:, 0])
    far = X * [100, 1]
    assert warned(lambda: pipeline.predict(far))
    assert not warned(lambda: bagging.explain(pipeline, far[:2], background=far))
    assert not warned(lambda: bagging.partial_dependence(pipeline, far[:100].round(-1), 0))
    assert not warned(
        lambda: bagging.backtest(forest(), np.vstack([X, far]), np.tile(X[:, 0], 2), n_splits=1)
    )
