"""Members of other libraries need consent unless skops trusts them."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import skops.io
from rewriting import pack, unpack
from samples import hills
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

import bagging
from bagging import BaggingRegressor

X, Y = hills(60)


class Mean(BaseEstimator):
    restored = 0

    def fit(self, X, y):
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)

    def __setstate__(self, state):
        Mean.restored += 1
        super().__setstate__(state)


class EveryOther:
    def draw(self, rng, n_rows, n_draws, y, weights):
        return (np.arange(n_rows) + rng.integers(2)) % 2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.bag"


def test_an_untrusted_type_is_named_and_never_built(path, monkeypatch):
    model = BaggingRegressor(Mean(), 3, sampler=EveryOther(), random_state=0).fit(X, Y)
    bagging.save(model, path, with_rows=True)
    monkeypatch.setattr(Mean, "restored", 0)
    with pytest.raises(ValueError, match=r"trusted=\['[\w.]+\.EveryOther', '[\w.]+\.Mean'\]"):
        bagging.load(path)
    with pytest.raises(ValueError, match=r"trusted=\['[\w.]+\.EveryOther', '[\w.]+\.Mean'\]"):
        bagging.load(path, trusted=[EveryOther])
    assert Mean.restored == 0
    loaded = bagging.load(path, trusted=[EveryOther, f"{__name__}.Mean"])
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert np.array_equal(loaded.estimators_samples_, model.estimators_samples_)


def test_scikit_learns_tree_needs_consent_because_nothing_checks_its_indices(path):
    model = BaggingRegressor(DecisionTreeRegressor(), 3).fit(X, Y)
    bagging.save(model, path)
    with pytest.raises(ValueError, match=r"sklearn\.tree\._tree\.Tree"):
        bagging.load(path)
    assert np.array_equal(bagging.load(path, ["sklearn.tree._tree.Tree"]).predict(X), model.predict(X))


@pytest.mark.parametrize("trusted", [True, "builtins.print", [None]])
def test_there_is_no_blanket_consent(path, trusted):
    with pytest.raises(TypeError, match="list of types"):
        bagging.load(path, trusted)


def test_save_refuses_what_would_not_load(path):
    model = BaggingRegressor(make_pipeline(FunctionTransformer(lambda X: X), Ridge()), 2).fit(X, Y)
    with pytest.raises(ValueError, match=r"cannot hold its Pipeline.*lambda"):
        bagging.save(model, path)
    assert not list(path.parent.iterdir())


def test_a_missing_library_is_named(path, monkeypatch):
    bagging.save(BaggingRegressor(Mean(), 2).fit(X, Y), path)
    monkeypatch.setitem(sys.modules, __name__, None)
    with pytest.raises(ValueError, match=f"{__name__}.* needs that library"):
        bagging.load(path, [Mean])


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_entry_is_unpickled_or_called(path):
    bagging.save(BaggingRegressor(Ridge(), 2).fit(X, Y), path)
    (document, entries), mark = unpack(path), LeavesAMark(path.with_name("mark"))
    for ending, content in [
        (".npy", np.array([mark])),
        (".npy", pickle.dumps(mark)),
        (".skops", pickle.dumps(mark)),
        (".skops", skops.io.dumps(make_pipeline(FunctionTransformer(print), Ridge()))),
    ]:
        changed = {name: content if name.endswith(ending) else entry for name, entry in entries.items()}
        with pytest.raises(ValueError, match="Cannot load"):
            bagging.load(pack(path, document, changed))
    assert not mark.path.exists()
