import numpy as np
import pandas as pd
import pytest
from samples import rng

from bagging._core import Classification, Regression
from bagging._data.columns import Encoding
from bagging._data.prepared import PreparedData


def encode(codes, y, classify=False, **arguments):
    X = pd.DataFrame({"shop": [f"s{code:04}" for code in codes]})
    return PreparedData.read(X, y, task_type=Classification if classify else Regression, **arguments).encoded(
        Encoding(min_category_size=1, max_categories=10)
    )


def test_the_means_are_shrunk_as_a_known_prior_would_shrink_them():
    codes, effects = np.arange(8000) % 1000, rng().normal(size=1000)
    y = effects[codes] + 2 * rng(1).normal(size=8000)
    means = np.array(encode(codes, y).columns.derived[0].means) * y.std()
    assert means == pytest.approx(np.bincount(codes, y - y.mean()) / (8 + 4), rel=0.08)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_row_gets_nothing_from_its_own_label(n_classes):
    hits = []
    for seed in range(20):
        codes, y = rng(seed).integers(0, 300, 1500), rng(seed + 99).integers(0, n_classes, 1500)
        values = np.nan_to_num(encode(codes, y, classify=True).matrix[:, 0])
        hits += [np.corrcoef(values, y == k)[0, 1] ** 2 if values.any() else 0 for k in range(n_classes)]
    assert np.mean(hits) < 3 / 1500  # the means of all rows would give about 0.2 / n_classes


def test_a_level_that_only_one_group_has_is_missing_in_the_learning_rows():
    groups = np.arange(600) // 6
    assert np.isnan(encode(groups, rng().normal(size=100)[groups], groups=groups).matrix).all()


def test_the_classes_that_levels_tell_apart_are_far_apart():
    codes = np.arange(3000) % 100
    y = np.where(rng().random(3000) < 0.5, 0, 1 + codes % 2)
    values = encode(codes, y, classify=True).matrix[:, 0]
    assert abs(np.corrcoef(values, codes % 2)[0, 1]) > 0.95


@pytest.mark.parametrize("structure", ["rows", "weights", "groups"])
def test_columns_of_noise_get_no_means(structure):
    units, n_varied = np.arange(1200) // (4 if structure == "groups" else 1), 0
    for seed in range(60):
        codes, y = rng(seed).integers(0, 40, 1200)[units], rng(seed + 99).normal(size=1200)[units]
        weights = rng(seed).lognormal(size=1200) if structure == "weights" else None
        n_varied += any(encode(codes, y, sample_weight=weights, groups=units).columns.derived[0].means)
    assert n_varied <= 3


def test_one_level_that_differs_is_enough():
    codes = np.arange(2000) % 100
    means = encode(codes, rng().normal(size=2000) + 4 * (codes == 7)).columns.derived[0].means
    assert np.argmax(means) == 7
