"""Networks need no tuning. What they share with the other learners is tested beside those."""

import numpy as np
import pytest
from samples import blobs, hills, rng
from sklearn.linear_model import LogisticRegression

from bagging import BaggingClassifier, BaggingRegressor, NetworkClassifier, NetworkRegressor
from bagging._learners.network.training import _Epochs


@pytest.mark.parametrize(("n_rows", "most"), [(50, 3.5), (2000, 0.3), (40_000, 0.26)])
def test_the_loss_nears_the_noise_at_any_size(n_rows, most):
    new_X, new_y = hills(5000, seed=1)  # the noise is 0.25, and the variance 8
    model = BaggingRegressor(NetworkRegressor(), 8 if n_rows < 10_000 else 2, max_samples=3.0, random_state=0)
    assert np.mean((model.fit(*hills(n_rows)).predict(new_X) - new_y) ** 2) < most


def test_it_stops_near_the_probabilities_of_the_true_model():
    (X, y), (new_X, _) = blobs(3000), blobs(2000, seed=1)
    model = BaggingClassifier(NetworkClassifier(), 12, random_state=0).fit(X, y)
    expected = LogisticRegression().fit(X, y).predict_proba(new_X)
    assert np.abs(model.predict_proba(new_X) - expected).mean() < 0.03


def test_near_copies_in_groups_do_not_keep_it_learning():
    groups = np.repeat(np.arange(150), 8)
    X, y = rng().normal(size=(150, 6))[groups], rng(1).normal(size=150)[groups]
    model, new_X = BaggingRegressor(NetworkRegressor(), 16, random_state=0), rng(2).normal(size=(500, 6))
    apart = model.fit(X, y, groups=np.arange(len(y))).predict(new_X).var()
    assert model.fit(X, y, groups=groups).predict(new_X).var() < 0.4 * apart
    assert model.fit(X, y).predict(new_X).var() < 0.4 * apart  # the copies are found


@pytest.mark.parametrize("rate", [10.0, 1e10, 1e38])
@pytest.mark.parametrize("n_rows", [8, 300])
def test_a_network_that_diverges_still_gives_numbers(rate, n_rows):
    X, y = hills(n_rows)
    assert np.isfinite(NetworkRegressor(learning_rate=rate, random_state=0).fit(X, y).predict(X)).all()
    probabilities = NetworkClassifier(learning_rate=rate, random_state=0).fit(X, y > 2).predict_proba(X)
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_weights_move_the_mean():
    y = np.arange(400) % 2
    model = NetworkRegressor(random_state=0).fit(np.zeros((400, 1)), y, sample_weight=1 + 8 * y)
    assert model.predict([[0]]) == pytest.approx(0.9, abs=0.03)


def test_each_epoch_deals_a_row_as_often_as_its_weight_says():
    weights = rng().exponential(size=50)
    stream = _Epochs(np.arange(50), weights, rng())
    for _ in range(5):
        counts = np.bincount(np.concatenate([stream.take(20), stream.take(30)]), minlength=50)
        assert np.abs(counts - weights / weights.mean()).max() < 1


@pytest.mark.parametrize(
    "argument",
    [{"hidden_layer_sizes": (8, 0)}, {"hidden_layer_sizes": "8"}, {"learning_rate": 0}, {"weight_decay": -1},
     {"max_epochs": 0.5}, {"knots": "many"}],
    ids=str,
)  # fmt: skip
def test_a_bad_argument_is_named(argument):
    with pytest.raises(ValueError, match=next(iter(argument))):
        NetworkRegressor(**argument).fit(*hills(20))
