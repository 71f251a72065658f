"""Every loss of the registry, against scikit-learn's metrics, finite differences and a search."""

import numpy as np
import pytest
from samples import rng
from scipy.optimize import minimize_scalar
from sklearn import metrics

from bagging._core import Target, losses_for

LOSSES = losses_for("regression") | losses_for("classification")
METRICS = {
    "squared_error": metrics.mean_squared_error,
    "absolute_error": metrics.mean_absolute_error,
    "squared_log_error": metrics.mean_squared_log_error,
    "poisson": metrics.mean_poisson_deviance,
    "log_loss": metrics.log_loss,
}


def sample(name):
    if name == "log_loss":
        return rng().dirichlet([2, 2, 2], 51), np.eye(3)[rng(1).integers(3, size=51)]
    return rng().uniform(0.5, 5, (51, 1)), rng(1).poisson(2, (51, 1)) * rng(2).uniform(1, 2, (51, 1))


@pytest.mark.parametrize("name", METRICS)
def test_values_links_and_derivatives(name):
    loss = LOSSES[name]
    outputs, truth = sample(name)
    assert loss.value(outputs, truth).mean() == pytest.approx(METRICS[name](truth, outputs))
    assert loss.value(truth, truth) == pytest.approx(0, abs=1e-9)
    scores = loss.link(outputs)
    assert np.allclose(loss.inverse_link(scores), outputs)
    assert np.isfinite(loss.link(np.array([[-1e300, 0, 1e300]]))).all()

    nudge = 1e-4 * np.eye(1, truth.shape[1])
    low, middle, high = (loss.value(loss.inverse_link(scores + k * nudge), truth) / 2 for k in (-1, 0, 1))
    assert np.allclose(loss.gradient(scores, truth)[:, 0], (high - low) / 2e-4, atol=1e-6)
    assert (loss.hessian(scores, truth) > 0).all()
    if name != "absolute_error":
        assert np.allclose(loss.hessian(scores, truth)[:, 0], (high - 2 * middle + low) / 1e-8, atol=1e-4)


@pytest.mark.parametrize("name", [name for name in METRICS if name != "log_loss"])
def test_the_best_constant_is_that_of_a_search(name):
    truth, shares = sample(name)[1], rng(3).dirichlet(np.ones(51))
    found = minimize_scalar(
        lambda constant: METRICS[name](truth, np.full(51, constant), sample_weight=shares), bounds=(0.1, 9)
    )
    assert LOSSES[name].best_constant(truth, shares) == pytest.approx([found.x], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "y", "cause"),
    [
        ("poisson", [1, -1], "negative"),
        ("poisson", [0, 0], "above 0"),
        ("squared_log_error", [1, -0.5], "negative"),
    ],
)
def test_a_refusal_names_the_loss_and_the_cause(name, y, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        Target.of_numbers(np.array(y, float)[:, None]).with_loss(name)
