import numpy as np
import pytest
from samples import hills, rng

from bagging import BaggingRegressor, TreeRegressor
from bagging._core import Folds


def counts_of(n_folds, n_rows=53, **data):
    model = BaggingRegressor(TreeRegressor(max_depth=1), 40 * n_folds, sampler=Folds(n_folds), random_state=0)
    draws = model.fit(*hills(n_rows), **data).estimators_samples_
    return np.array([np.bincount(rows, minlength=n_rows) for rows in draws]).reshape(40, n_folds, n_rows)


@pytest.mark.parametrize("n_folds", [2, 3, 4])
@pytest.mark.parametrize("groups", [None, np.arange(53) // 4])
def test_each_round_leaves_every_row_out_once(n_folds, groups):
    counts = counts_of(n_folds, groups=groups)
    assert counts.max() == 1
    assert ((counts == 0).sum(axis=1) == 1).all()
    assert len(np.unique(counts[:, 0], axis=0)) > 30
    assert groups is None or (counts == counts[..., 4 * groups]).all()


def test_even_a_heavy_row_is_left_out_and_counts_follow_the_weights():
    weights = np.r_[8, 0, rng().uniform(0.5, 2, 51)]
    counts = counts_of(4, sample_weight=weights)
    assert (counts == 0).any(axis=1).all()
    assert counts.mean(axis=(0, 1)) / counts.mean() == pytest.approx(
        weights / weights.mean(), rel=0.1, abs=0.2
    )
