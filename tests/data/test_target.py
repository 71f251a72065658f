import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bagging._core import Classification, Regression
from bagging._data.target import read_target, read_weights


@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        ([2**60 + 1, 2**60, 2**60 + 1], "Int64"),
        ([7, -1, 7], "int64[pyarrow]"),
        ([True, False, True], "boolean"),
        ([True, False, True], "category"),
        ([True, False, True], object),
        ([3, 1, 3], object),
        (["b", "a", "b"], "string"),
    ],
)
def test_labels_keep_their_type(labels, dtype):
    found = read_target(pd.Series(labels, dtype=dtype), 3, Classification).original.tolist()
    assert list(map(repr, found)) == list(map(repr, labels))


@pytest.mark.parametrize("classify", [True, False])
@pytest.mark.parametrize(
    "y",
    [
        ["1", float("nan"), "2"],
        np.ma.masked_array([1, 1, 2], [False, True, False]),
        np.array([1, "NaT", 2], "m8[D]"),
        pl.Series([dt.timedelta(1), None, dt.timedelta(2)]),
        pd.Series([1, pd.NA, 2], dtype=object),
        pd.Series([True, None, False], dtype="boolean"),
    ],
)
def test_a_missing_target_is_refused_in_any_form(y, classify):
    with pytest.raises(ValueError, match=r"y contains NaN or None \(row 1\)"):
        read_target(y, 3, Classification if classify else Regression)


@pytest.mark.parametrize(
    ("y", "classify", "words"),
    [
        ([1, "a", 1], True, "mixes text"),
        (pd.cut([1, 2, 3], 2), True, "objects, such as Interval"),
        (["a", "b", "c"], False, "must hold numbers.*use a classifier"),
        (np.arange(3).astype("M8[D]"), False, "dates or durations"),
        (3.0, False, "a value for each row"),
    ],
)
def test_other_targets_are_refused_by_name(y, classify, words):
    with pytest.raises(ValueError, match=words):
        read_target(y, 3, Classification if classify else Regression)


def test_masked_weights_are_refused():
    with pytest.raises(ValueError, match="masked"):
        read_weights(np.ma.masked_array([1, 2], [False, True]), 2)
