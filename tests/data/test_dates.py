"""The calendar, holidays, and dates past the last one."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bagging
from bagging import LinearRegressor, NeighborsRegressor, NetworkRegressor, RandomForestRegressor
from bagging._core import Regression
from bagging._data import Encoding, PreparedData
from bagging._data.derived.dates.parts import local_parts


def rng(seed=0):
    return np.random.default_rng(seed)


def forest(n_trees=20):
    return RandomForestRegressor(n_trees, random_state=0)


def traffic(zone="Europe/Berlin"):
    """The clocks change among the test rows."""
    at = pd.date_range("2023-02-06", periods=24 * 56, freq="h", tz=zone)
    is_busy = (at.hour >= 7) & (at.hour < 19) & (at.day_of_week < 5)
    return pd.DataFrame({"at": at}), 10.0 * is_busy + rng().normal(0, 0.5, len(at)), 24 * 42


def shops(n_years=4):
    """Sales fall on Christmas Day, on the fourth Thursday of November and on the last Monday of May."""
    day = pd.date_range("2018-01-01", periods=365 * n_years + 1)
    is_closed = (day.month == 12) & (day.day == 25)
    is_closed |= (day.month == 11) & (day.day_of_week == 3) & (day.day >= 22) & (day.day <= 28)
    is_closed |= (day.month == 5) & (day.day_of_week == 0) & (day.day >= 25)
    y = 20 + 5 * (day.day_of_week == 5) - 15.0 * is_closed + rng().normal(0, 0.5, len(day))
    return pd.DataFrame({"day": day}), y, is_closed


@pytest.mark.parametrize("zone", ["UTC", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_the_parts_are_those_of_polars(zone):
    spring = 1678500000 + 900 * np.arange(3000)  # every quarter of an hour, across changes of the clocks
    seconds = np.append(rng().integers(-(10**9), 4 * 10**9, 3000), spring)
    at = pl.from_epoch(pl.Series(seconds)).dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt
    parts = local_parts(seconds.astype(float), zone)
    assert (parts["hour"] == (at.hour() + at.minute() // 15 / 4).to_numpy()).all()
    assert (parts["weekday"] == at.weekday().to_numpy()).all()
    assert (parts["day"] == at.day().to_numpy()).all()
    assert (parts["month"] == at.month().to_numpy()).all()
    assert (
        parts["day_of_year"] == (at.ordinal_day() - (at.is_leap_year() & (at.month() > 2))).to_numpy()
    ).all()


@pytest.mark.parametrize(
    ("step", "n_rows", "parts"),
    [
        ("min", 600, []),
        ("h", 100, ["hour"]),
        ("D", 30, ["weekday"]),
        ("7D", 30, ["day"]),
        ("MS", 40, ["weekday", "month", "day_of_year"]),
    ],
)
def test_only_parts_that_vary_and_repeat_are_derived(step, n_rows, parts):
    X = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=n_rows, freq=step)})
    assert forest(10).fit(X, rng().normal(size=n_rows)).derived_columns_ == [f"{part}(at)" for part in parts]


@pytest.mark.parametrize(
    ("model", "least"),
    [
        (forest(), 0.95),
        (NetworkRegressor(random_state=0), 0.85),
        (NeighborsRegressor(), 0.6),
        (LinearRegressor(), 0.6),
    ],
)
def test_every_learner_finds_the_pattern_of_later_weeks(model, least):
    X, y, n = traffic()
    assert model.fit(X[:n], y[:n]).score(X[n:], y[n:]) > least


@pytest.mark.parametrize("zone", ["Europe/Berlin", "dateutil/Europe/Berlin", "-03:30"])
def test_a_moment_has_the_calendar_of_the_fit_in_any_zone(zone):
    X, y, n = traffic(zone)
    model = forest().fit(X[:n], y[:n])
    elsewhere = pl.from_pandas(X.assign(at=X["at"].dt.tz_convert("Asia/Tokyo")))
    assert (model.predict(elsewhere) == model.predict(X)).all()
    assert model.score(X[n:], y[n:]) > 0.95


def test_holidays_are_learned_from_other_years():
    X, y, is_closed = shops(6)
    model = forest().fit(X[:-365], y[:-365])
    errors = np.abs(model.predict(X[-365:]) - y[-365:])
    assert errors[is_closed[-365:]].max() < 7
    assert errors.mean() < 0.7


def test_noise_has_no_holidays():
    X, y, _ = shops()
    model = forest().fit(X, rng(1).normal(size=len(y)))
    assert model.oob_score_ < 0.02
    assert not any("holiday" in name for name in model.derived_columns_)


def test_a_holiday_column_holds_no_target_of_the_rows_own_day_or_group():
    X, y, _ = shops(3)
    X, y = pd.concat([X, X]), np.append(y, y + rng(1).normal(0, 0.5, len(y)))
    groups = rng(2).integers(50, size=len(y))
    data = PreparedData.read(X, y, groups=groups, task_type=Regression)
    columns, matrix = data.encoded(Encoding())
    [places] = [own for kind, own in columns.layout.places.items() if kind.uses_target]
    row = int(np.flatnonzero(X["day"] == "2019-12-25")[0])
    is_related = (groups == groups[row]) | (X["day"] == "2019-12-25")
    changed = (
        PreparedData.read(X, y + 3 * is_related, groups=groups, task_type=Regression)
        .encoded_by(columns)
        .matrix
    )
    assert matrix[row, places[0]] < -0.3
    assert changed[row, places] == pytest.approx(matrix[row, places], abs=0.03)


@pytest.mark.parametrize("n_days", [200, 900])
def test_the_luck_of_the_last_days_does_not_last(n_days):
    day = rng().integers(n_days + 30, size=6000)
    luck = rng(1).normal(0, 3, n_days + 30)
    luck[n_days - 2 : n_days] = 9
    X, y, is_past = pd.DataFrame({"day": np.datetime64("2024-01-01") + day}), luck[day], day < n_days
    model = forest().fit(X[is_past], y[is_past])
    low, high = model.predict_interval(X[~is_past]).T
    assert abs(model.predict(X[~is_past]).mean()) < 2
    assert np.mean((low <= y[~is_past]) & (y[~is_past] <= high)) > 0.75
    assert model.predict(X[day == n_days - 1]).min() > 7  # the last day itself keeps it


def test_a_level_that_moves_is_carried_on_from_its_end():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=301)})
    assert forest().fit(X[:300], np.arange(300.0)).predict(X[300:])[0] > 290


def test_a_payday_still_counts_past_the_last_date():
    day = pd.date_range("2024-01-01", periods=270).repeat(10)
    y = 10.0 * (day.day == 15) + rng().normal(size=270).repeat(10)
    model = forest().fit(pd.DataFrame({"day": day[:2400]}), y[:2400])
    assert model.predict(pd.DataFrame({"day": pd.to_datetime(["2024-09-15"])}))[0] > 7


def test_files_and_graphs_compute_the_same(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    X, y, _ = shops()
    X["day"] = (X["day"] + pd.to_timedelta(rng().integers(20, 24, len(y)), "h")).dt.tz_localize(
        "America/Denver"
    )
    model = forest(10).fit(X[:-365], y[:-365])
    assert {"hour(day)", "holiday(day)"} <= set(model.derived_columns_)
    X.loc[5, "day"] = pd.NaT
    bagging.save(model, tmp_path / "m.bag")
    for again in (bagging.load(tmp_path / "m.bag"), pickle.loads(pickle.dumps(model))):
        assert (again.predict(X) == model.predict(X)).all()
    seconds = (X["day"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()[:, None]
    session = onnxruntime.InferenceSession(bagging.to_onnx(model).SerializeToString())
    assert session.run(None, {"X": seconds})[0].ravel() == pytest.approx(model.predict(X))


def test_the_report_shows_the_day_and_the_week():
    X, y, _ = traffic()
    page = bagging.report(forest().fit(X, y), X, y)._html
    assert "at, over the day" in page
    assert "relies on the date" not in page
    assert "relies on the date" in str(
        bagging.report(forest().fit(X, y + X.index / 200), X, y + X.index / 200)
    )
    assert "lowest on Saturday" in page or "lowest on Sunday" in page
