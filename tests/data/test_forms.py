"""A column means the same in any type that it comes in, or the change is refused."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bagging
from bagging import LinearRegressor, RandomForestRegressor, TreeRegressor
from bagging._data import Columns
from bagging._data.forms import read_forms
from bagging._state import Field

RNG = np.random.default_rng(0)
AMOUNTS = RNG.uniform(1, 5000, 60).round(2)
HOURS = pd.date_range("2023-06-01", periods=60, freq="7h")
SECONDS = (HOURS - pd.Timestamp(0)).total_seconds().to_numpy()
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    ("cells", "kind", "meant"),
    [
        ([" ", "NA", *map(str, AMOUNTS)], "number", [np.nan, np.nan, *AMOUNTS]),
        ([f"${v:,.2f}" for v in AMOUNTS], "number", AMOUNTS),
        (["1,234", *(f"{v:.2f}".replace(".", ",") for v in AMOUNTS)], "number", [1.234, *AMOUNTS]),
        ([f"{v}%" for v in AMOUNTS], "number", AMOUNTS / 100),
        ([None, *map(str, HOURS)], "date", [np.nan, *SECONDS]),
        ([f"{t:%Y-%m-%dT%H:%M}+05:30" for t in HOURS], "date", SECONDS - 19800),
        ([f"{t:%d/%m/%Y %H:%M}" for t in HOURS], "date", SECONDS),
    ],
)
def test_text_is_read_as_in_a_file_and_so_is_one_later_row(frame, cells, kind, meant):
    columns, matrix = Columns.learn(frame({"v": cells}))
    assert columns.kinds == (kind,)
    np.testing.assert_allclose(matrix[:, 0], meant, rtol=1e-15)
    np.testing.assert_allclose(columns.encode(frame({"v": cells[:1]}))[0], meant[0], rtol=1e-15)


@pytest.mark.parametrize(
    ("cells", "categorical"),
    [
        (["01234", "90210"], "from_dtype"),
        (["3.1", "3.10"], "from_dtype"),
        (["12345678901234567890", "12345678901234567891"], "from_dtype"),
        (["0", "1", "2", "3+"], "from_dtype"),
        (["1", "2"], ["v"]),
        (pd.Categorical(["1", "2"]), "from_dtype"),
    ],
)
def test_codes_and_declared_categories_stay_labels(cells, categorical):
    X = pd.DataFrame({"v": cells}).iloc[np.arange(40) % len(cells)]
    for table in (X, pl.from_pandas(X)):
        assert Columns.learn(table, categorical=categorical)[0].levels == (tuple(sorted(cells)),)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([*map(str, AMOUNTS), "tbd"], "row 60 has 'tbd'"),
        (["01/02/2024", "03/04/2024"], "day or the month"),
        (["1,234", "2,345"], "'1,234'"),
    ],
)
def test_what_is_ambiguous_is_named_and_the_advice_works(cells, cause):
    X = pd.DataFrame({"v": cells})
    with pytest.raises(ValueError, match=f"'v'.*{cause}[^`]*type category"):
        Columns.learn(X)
    assert Columns.learn(X.astype("category"), min_category_size=1)[0].kinds == ("category",)


@pytest.mark.parametrize("fitted", [[0, 1], [0.0, 1.0], ["0", "1"], ["0.0", "1.0"], [False, True]])
def test_a_level_is_the_same_in_any_type(fitted):
    columns, _ = Columns.learn(pd.DataFrame({"v": pd.Categorical(fitted * 5)}))
    for given in ([1, 0], [1.0, 0.0], ["1", "0"], ["1.0", "0.0"], ["True", "false"]):
        for table in (pd.DataFrame({"v": given}), pa.table({"v": pa.array(given).dictionary_encode()})):
            assert columns.encode(table)[:, 0].tolist() == [1, 0]


def test_a_column_that_mixes_the_types_of_a_level_has_it_once():
    columns, matrix = Columns.learn(pd.DataFrame({"v": [1, "1", "many", "many"] * 3}))
    assert columns.levels == ((1, "many"),)
    assert matrix[:2, 0].tolist() == [0, 0]


DENVER = HOURS.tz_localize("America/Denver")
WAITS = pd.to_timedelta(np.arange(60), "D")


@pytest.mark.parametrize(
    ("fitted", "same", "changed", "cause"),
    [
        (DENVER, DENVER.tz_convert("Asia/Seoul"), HOURS, "zone"),
        (DENVER, DENVER.astype(str), HOURS.astype(str), "zone"),
        (DENVER.astype(object), DENVER, HOURS.astype(object), "zone"),
        (DENVER.astype(str), DENVER, HOURS, "zone"),
        (HOURS, HOURS.tz_localize("UTC"), DENVER, "zone"),
        (WAITS, WAITS.astype(object), WAITS.days, "durations"),
        (WAITS.days, WAITS.days.astype(str), WAITS, "durations"),
        ([f"{k}%" for k in range(60)], [f"{k} %" for k in range(60)], np.arange(60), "%"),
    ],
)
def test_zones_and_units_keep_their_meaning_in_a_saved_model(fitted, same, changed, cause, tmp_path):
    model = TreeRegressor().fit(pd.DataFrame({"v": fitted}), AMOUNTS)
    bagging.save(model, tmp_path / "m.bag")
    for twin in (model, bagging.load(tmp_path / "m.bag"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(twin.predict(pd.DataFrame({"v": same})), AMOUNTS)
        with pytest.raises(ValueError, match=f"'v'.*{cause}"):
            twin.predict(pd.DataFrame({"v": changed}))


@pytest.mark.parametrize("empty", [np.nan, None, pd.NaT])
@pytest.mark.parametrize("filled", ["late", 3.0, DENVER[0], WAITS[1]])
def test_a_column_that_was_empty_is_ignored(empty, filled):
    X = pd.DataFrame({"a": AMOUNTS, "remark": empty})
    model = LinearRegressor().fit(X, AMOUNTS)
    np.testing.assert_array_equal(model.predict(X.assign(remark=filled)), model.predict(X))


def test_series_are_matched_by_their_labels():
    X = pd.DataFrame({"a": AMOUNTS, "b": -AMOUNTS})
    model = RandomForestRegressor(3, random_state=0).fit(X, AMOUNTS)
    rows = [X.iloc[0][["b", "a"]], X.iloc[1]]
    np.testing.assert_array_equal(model.predict(rows), model.predict(X[:2]))
    shuffled = X.sort_values("a")
    with pytest.warns(UserWarning, match=r"y.loc\[X.index\]"):
        model.fit(shuffled, X["a"])
    assert model.fit(shuffled, X["a"].loc[shuffled.index]).score(X, AMOUNTS) > 0.9


def test_results_are_those_of_the_typed_table():
    typed = pd.DataFrame({"amount": AMOUNTS, "at": HOURS, "wait": WAITS})
    text = typed.assign(amount=[f"${v:,.2f}" for v in AMOUNTS], at=HOURS.astype(str))

    def results(X):
        model = RandomForestRegressor(30, random_state=0).fit(X, AMOUNTS)
        assert bagging.distill(model, X, max_leaves=4).predict(X).shape == (60,)
        return [
            bagging.out_of_bag(model, X, AMOUNTS).importance().to_frame().to_numpy()[:, 1],
            bagging.explain(model, X[:3]).values,
            *(bagging.partial_dependence(model, X, name).to_frame().to_numpy()[:, -1] for name in X),
        ]

    for own, expected in zip(results(text), results(typed), strict=True):
        np.testing.assert_array_equal(own, expected)


def test_a_rare_spelling_that_fit_kept_apart_stays_apart():
    X = pd.DataFrame({"v": ["True"] * 20 + ["no"] * 19 + ["true"]})
    columns, matrix = Columns.learn(X)
    np.testing.assert_array_equal(columns.encode(X), matrix)


def test_a_new_version_is_not_taken_for_the_number_that_it_equals():
    columns, _ = Columns.learn(pd.DataFrame({"v": pd.Categorical(["3.1", "3.9"] * 5)}))
    with pytest.warns(UserWarning, match="'3.10', which fit did not see"):
        assert np.isnan(columns.encode(pd.DataFrame({"v": ["3.10"]}))).all()


def test_a_number_among_texts_with_a_decimal_comma_keeps_its_value():
    columns, _ = Columns.learn(pd.DataFrame({"v": ["1,5", "2,25"]}))
    assert columns.encode([{"v": 1.125}, {"v": "2,5"}]).tolist() == [[1.125], [2.5]]
    columns, _ = Columns.learn(pd.DataFrame({"v": ["1,5%", "22,25%"]}))
    with pytest.warns(UserWarning, match="bare numbers"):
        assert columns.encode([{"v": 0.125}]).tolist() == [[0.125]]
    columns, _ = Columns.learn(pd.DataFrame({"v": [1.5, 2.25]}))
    with pytest.raises(ValueError, match="Column 'v'"):
        columns.encode([{"v": 1.125}, {"v": "2,5"}])


def test_a_time_without_its_zone_is_refused_whatever_the_other_rows_hold():
    zoned = [f"{t:%Y-%m-%dT%H:%M}+05:30" for t in HOURS]
    columns, _ = Columns.learn(pd.DataFrame({"v": zoned}))
    for read in columns.encode, Columns.learn:
        with pytest.raises(ValueError, match="'2023-06-02T10:00', which has none"):
            read(pd.DataFrame({"v": [*zoned, None, "2023-06-02T10:00"]}))


def test_a_damaged_century_is_refused():
    saved = [{"column": 0, "held": "text", "zone": "", "rules": {"first_year": 10**30}}]
    with pytest.raises(ValueError, match="has no year"):
        read_forms(Field(saved, "forms", None), 1)
