"""A step between two formats can replace an array, in a file and in a pickle."""

import pickle

import numpy as np
import pytest
from samples import hills

import bagging
from bagging._state import migrations


def double_the_coefficients(document, arrays):
    members = document["fitted"]["members"]
    doubled = 2 * members["coefficients"].floats((None, None, None))
    members.raw["coefficients"] = arrays.put_array("coefficients", doubled)


@pytest.mark.parametrize("store", ["file", "pickle"])
def test_a_step_replaces_an_array(store, tmp_path, monkeypatch):
    model = bagging.ForwardSelection(2).fit(*hills(40))
    bagging.save(model, tmp_path / "old.bag")
    pickled = pickle.dumps(model)
    monkeypatch.setitem(migrations.UPGRADES, migrations.FORMAT, double_the_coefficients)
    monkeypatch.setattr(migrations, "FORMAT", migrations.FORMAT + 1)
    loaded = bagging.load(tmp_path / "old.bag") if store == "file" else pickle.loads(pickled)
    assert model.coef_.any()
    assert np.array_equal(loaded.coef_, 2 * model.coef_)
