import datetime as dt
import pickle
import tracemalloc
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from samples import rng
from scipy import sparse

from bagging._data.columns import Columns

nan = np.nan
frames = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
pytestmark = pytest.mark.filterwarnings("error")


def learn(X, **options):
    return Columns.learn(X, **{"min_category_size": 1} | options)


def test_a_float_array_is_neither_copied_nor_shadowed_by_a_temporary():
    X = rng().normal(size=(100_000, 20))
    tracemalloc.start()
    columns, matrix = Columns.learn(X)
    again = columns.encode(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix is X
    assert again is X
    assert peak < X.size / 4


@pytest.mark.parametrize(
    "form",
    [np.asfortranarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, np.ma.masked_invalid]
    + [lambda X, t=t: X.astype(t) for t in (object, np.float32, ">f8", str)]
    + [lambda X: np.where(np.isnan(X), None, X), lambda X: pd.DataFrame(X).convert_dtypes()],
)
def test_every_container_gives_the_same_matrix(form):
    X = np.array([[1, 2.5], [nan, 4], [5, 6]])
    columns, matrix = learn(form(X))
    assert columns.kinds == ("number", "number")
    for result in (matrix, columns.encode(form(X)), columns.encode(X)):
        assert_array_equal(result, X)
        assert result.dtype == np.float64
        assert result.flags.c_contiguous


@frames
@pytest.mark.parametrize("copies", [1, 30])
def test_text_and_booleans_are_categories(frame, copies):
    data = {"t": ["b", None, "a"], "f": [True, False, None], "n": [1, None, 3], "d": [Decimal("1.5")] * 3}
    X = frame({name: values * copies for name, values in data.items()})
    columns, matrix = learn(X)
    assert columns.kinds == ("category", "category", "number", "number")
    assert columns.levels == (("a", "b"), (False, True), (), ())
    assert_array_equal(matrix, [[1, 1, 1, 1.5], [nan, 0, nan, 1.5], [0, nan, 3, 1.5]] * copies)
    assert_array_equal(columns.encode(X), matrix)


def test_levels_do_not_depend_on_the_library_or_the_category_order():
    words = ["z", "a", None, "m"] * 20
    columns, matrix = learn(pl.DataFrame({"c": words}))
    for other in (
        pd.DataFrame({"c": pd.Categorical(words, categories=["z", "unused", "m", "a"])}),
        pd.DataFrame({"c": pd.Series(words, dtype=object)}),
        pd.DataFrame({"c": pd.Series(words, dtype="string[python]")}),
        pl.DataFrame({"c": words}, schema={"c": pl.Categorical}),
        pl.DataFrame({"c": words}, schema={"c": pl.Enum(["z", "unused", "m", "a"])}),
    ):
        assert learn(other)[0] == columns
        assert_array_equal(columns.encode(other), matrix)


def test_a_moment_is_the_same_number_in_any_unit_and_zone():
    moments = [dt.datetime(2024, 3, 1, 12, 0, 0, 123000), None, dt.datetime(1950, 1, 1)]
    columns, matrix = learn(pd.DataFrame({"t": pd.to_datetime(moments, utc=True)}))
    assert columns.kinds == ("date",)
    assert_array_equal(matrix[:, 0], [1709294400.123, nan, -631152000])
    series = pd.Series(moments)
    for other in (
        *(pl.Series(moments).cast(pl.Datetime(unit)) for unit in ("ms", "us", "ns")),
        pl.Series(moments).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Seoul"),
        series.astype("datetime64[ns]"),
        series.astype(object),
        series.dt.tz_localize("UTC").dt.tz_convert("America/Lima"),
    ):
        assert_array_equal(columns.encode(other.rename("t").to_frame()), matrix)
    day = dt.date(1950, 1, 1)
    for other in (pl.DataFrame({"t": [day]}), pd.DataFrame({"t": [pd.Period(day, "D")]}), [[day]]):
        assert columns.encode(other)[0, 0] == matrix[2, 0]


@frames
def test_columns_are_matched_by_name(frame):
    columns, matrix = learn(frame({"a": [1.0], "b": [2.0]}))
    assert_array_equal(columns.encode(frame({"note": [[1]], "b": [2.0], "a": [1.0]})), matrix)
    assert_array_equal(columns.take([1, 1, 0]).encode(frame({"a": [1.0], "b": [2.0]})), [[2, 2, 1]])
    with pytest.raises(ValueError, match="lacks the column 'b'"):
        columns.encode(frame({"a": [1.0], "c": [2.0]}))


@frames
def test_rare_levels_are_missing_and_only_new_ones_warn(frame):
    columns, matrix = Columns.learn(frame({"shop": ["big"] * 5 + ["tiny"]}))
    assert_array_equal(matrix[:, 0], [0] * 5 + [nan])
    assert b"tiny" not in pickle.dumps(columns)
    assert np.isnan(columns.encode(frame({"shop": ["tiny", None]}))).all()
    assert np.isnan(columns.encode(frame({"shop": [None]}))).all()
    with pytest.warns(UserWarning, match="'shop' holds 'new'"):
        assert np.isnan(columns.take([0]).encode(frame({"shop": ["new"]}))).all()
    with pytest.warns(UserWarning, match="No level of column 'name'"):
        Columns.learn(frame({"name": list("abcdef")}))


@frames
@pytest.mark.parametrize("categorical", [[1], ["zip"], [False, True, False, False]])
def test_listed_columns_are_categories(frame, categorical):
    X = frame({"x": [1, 2], "zip": [90, 10], "t": ["u", "v"], "f": [True, False]})
    columns, matrix = learn(X, categorical=categorical)
    assert columns.kinds == ("number", "category", "category", "number")
    assert_array_equal(matrix, [[1, 1, 0, 1], [2, 0, 1, 0]])
    assert_array_equal(columns.encode([[1, 90.0, "u", 1]]), matrix[:1])


def test_the_callers_array_is_not_overwritten_with_codes():
    X = np.array([[7.0, 1], [nan, 2], [3, 3]])
    before = X.copy()
    columns, matrix = learn(X, categorical=[0])
    assert_array_equal(matrix[:, 0], [1, nan, 0])
    assert_array_equal(columns.encode(X), matrix)
    assert_array_equal(X, before)


def test_sparse_stays_sparse():
    X = sparse.csr_array(([1, 2, 4], [1, 1, 0], [0, 2, 3]), shape=(2, 3), dtype=float)
    for form in (X, X.tocoo(copy=True), sparse.csc_matrix(X.toarray().astype(int))):
        matrix = learn(form)[1]
        assert (matrix.format, matrix.dtype, matrix.has_canonical_format) == ("csr", np.float64, True)
        assert_array_equal(matrix.toarray(), [[0, 3, 0], [4, 0, 0]])
    assert X.nnz == 3


@pytest.mark.parametrize(
    ("X", "options", "words"),
    [
        (np.r_[np.zeros(99_999), -np.inf].reshape(-1, 2), {}, "infinity in column 1, row 49999"),
        (sparse.csr_array([[0, 1], [0, np.inf]]), {}, "infinity in column 1, row 1"),
        (pl.DataFrame({"t": ["a"], "x": [np.inf]}), {}, "infinity in column 'x'"),
        ([[1j]], {}, "Complex data not supported"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "duplicate column names: 'a'"),
        (np.empty((0, 2)), {}, "no rows"),
        (np.empty((2, 0)), {}, "no columns"),
        ([1, 2], {}, "Reshape your data"),
        ([[1, 2], [3]], {}, "same length"),
        ([[1, "red"]], {}, "Column 1 .* 'red'"),
        ([[{}]], {}, "must be a string, a number"),
        (pl.DataFrame({"v": [[1]]}), {}, "Column 'v' cannot be read"),
        (pl.LazyFrame({"v": [1]}), {}, "lazy"),
        ("data.csv", {}, "not str"),
        (pl.DataFrame({"t": ["a"]}), {"categorical": None}, "Column 't' .* 'a'"),
        (pl.DataFrame({"t": ["a"]}), {"categorical": ["u"]}, "lists 'u'"),
        ([[1]], {"categorical": ["u"]}, "no column names"),
        ([[1]], {"categorical": [1]}, "lists 1"),
        ([[1]], {"categorical": [True, False]}, "2 booleans"),
        ([[1]], {"categorical": "auto"}, "from_dtype"),
        (sparse.eye(2), {"categorical": [0]}, "sparse"),
    ],
)
def test_bad_input_is_named(X, options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        learn(X, **options)


@frames
def test_a_column_may_not_change_its_kind(frame):
    day = dt.datetime(2020, 1, 1)
    columns, _ = learn(frame({"x": [1.0], "t": [day]}))
    for x, t, words in [("a", day, "'x'"), (day, day, "'x'"), (1, 5, "'t'"), (1, "soon", "'t'")]:
        with pytest.raises(ValueError, match=words):
            columns.encode(frame({"x": [x], "t": [t]}))
    assert np.isnan(columns.encode(frame({"x": [None], "t": [nan]}))).all()
    with pytest.raises(ValueError, match=r"X has 3 features, but \w+ is expecting 2"):
        columns.encode(np.zeros((1, 3)))


@frames
def test_many_levels_agree_with_numpy(frame):
    words = np.char.add("s", rng().integers(0, 20_000, 100_000).astype(str))
    distinct, inverse, sizes = np.unique(words, return_inverse=True, return_counts=True)
    with warnings.catch_warnings(action="error"):
        columns, matrix = Columns.learn(frame({"s": words.tolist()}))
    assert columns.levels[0] == tuple(distinct[sizes >= 5])
    assert_array_equal(matrix[:, 0], np.where(sizes >= 5, np.cumsum(sizes >= 5) - 1, nan)[inverse])


def test_pandas_times_of_day_and_arrow_dictionaries():
    times = [dt.time(9, 30), dt.time(0, 0, 1, 500_000), None]
    codes = pd.arrays.ArrowExtensionArray(pa.array([30, 10, 30]).dictionary_encode())
    columns, matrix = Columns.learn(pd.DataFrame({"time": times, "code": codes}), min_category_size=1)
    assert columns.kinds == ("number", "category")
    assert np.array_equal(matrix, [[34200, 1], [1.5, 0], [np.nan, 1]], equal_nan=True)
    assert np.array_equal(columns.encode(pl.DataFrame({"time": times, "code": [30, 10, 30]})), matrix, True)


@pytest.mark.parametrize("unit", [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")])
def test_an_arrow_time_of_day_is_seconds_in_any_unit(unit):
    assert Columns.learn(pa.table({"at": pa.array([dt.time(9, 30)], unit)}))[1].tolist() == [[34200]]


def test_a_date_that_python_cannot_hold_is_named():
    far = pa.table({"day": pa.array([2**31 - 1], pa.date32())}).to_pandas(types_mapper=pd.ArrowDtype)
    with pytest.raises(TypeError, match="Column 'day' cannot be read"):
        Columns.learn(far)
