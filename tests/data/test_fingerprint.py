import struct
import zlib

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import blobs
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

from bagging import BaggingClassifier
from bagging._core import Target
from bagging._data.fingerprint import Fingerprint, checksum


def test_it_is_the_crc_of_the_cells():
    assert checksum(np.array([[1, 2], [3, 4]])) == zlib.crc32(struct.pack("<4d", 1, 2, 3, 4))


def test_the_container_changes_nothing():
    X = np.arange(80_000.0).reshape(-1, 4)
    X[5, 1] = np.nan
    forms = [np.asfortranarray(X), X.astype(">f4"), pd.DataFrame(X), pl.DataFrame(X), np.where(X > 0, X, -X)]
    assert {checksum(form) for form in forms} == {checksum(X)}
    cells = {"town": ["a", None, "é"], "n": [1, 2, None], "yes": [True, False, True]}
    assert (
        checksum(pd.DataFrame(cells))
        == checksum(pl.DataFrame(cells))
        == checksum(pd.DataFrame(cells).convert_dtypes())
    )
    assert checksum(sparse.csr_array(np.eye(3))) == checksum(sparse.csc_matrix(np.eye(3, dtype=int)))
    assert checksum(["a", "b"]) == checksum(pl.Series(["a", "b"])) != checksum(["b", "a"])


@pytest.mark.parametrize("member", [None, GaussianNB()], ids=repr)
def test_only_the_learning_set_is_accepted(member):
    (X, y), weights = blobs(50), np.arange(50.0)
    bag = BaggingClassifier(member, 2).fit(X, y, weights)._bag
    for given in (None, weights * 0.3):
        assert np.array_equal(bag.learning_set(X.tolist(), list(y), given)[1].values, y)
    nudged = X.copy()
    nudged[-1, -1] = np.nextafter(X[-1, -1], 9)
    for data in [(nudged, y), (X[::-1], y[::-1]), (X, y + 1), (X[1:], y[1:]), (X, y, weights[::-1])]:
        with pytest.raises(ValueError, match="fitted on"):
            bag.learning_set(*data)


def test_threads_give_the_same_fingerprint():
    X, target = np.random.default_rng(0).normal(size=(3301, 1000)), Target.of_numbers(np.zeros((3301, 1)))
    assert Fingerprint.of(X, target, None, None, threads=3) == Fingerprint.of(X, target, None, None)
