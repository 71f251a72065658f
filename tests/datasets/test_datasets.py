import numpy as np
import pytest
from samples import rng
from scipy.special import logsumexp, softmax

from bagging import datasets

WAVES = {peak: np.array([max(6 - abs(i - peak), 0) for i in range(1, 22)]) for peak in (7, 11, 15)}
PEAKS = [(7, 15), (7, 11), (15, 11)]


def test_each_waveform_class_mixes_its_two_waves():
    X, y = datasets.make_waveform(30_000, random_state=0)
    assert np.bincount(y) / len(y) == pytest.approx(1 / 3, abs=0.01)
    for k, (a, b) in enumerate(PEAKS):
        assert X[y == k].mean(axis=0) == pytest.approx((WAVES[a] + WAVES[b]) / 2, abs=0.06)
        assert X[y == k].var(axis=0) == pytest.approx(1 + (WAVES[a] - WAVES[b]) ** 2 / 12, rel=0.06)


def test_waveform_probabilities_match_a_numerical_integral():
    X = np.vstack([datasets.make_waveform(20, random_state=0)[0], 4 * WAVES[7], -3 * WAVES[11]])
    u = (np.arange(4000)[:, None, None] + 0.5) / 4000
    logs = [logsumexp(-((X - u * WAVES[a] - (1 - u) * WAVES[b]) ** 2).sum(2) / 2, axis=0) for a, b in PEAKS]
    np.testing.assert_allclose(datasets.waveform_probabilities(X), softmax(logs, axis=0).T, rtol=1e-3)


def test_the_bayes_rule_has_the_error_that_its_probabilities_promise():
    X, y = datasets.make_waveform(60_000, random_state=1)
    truth = datasets.waveform_probabilities(X)
    assert np.mean(truth.argmax(axis=1) != y) == pytest.approx(0.133, abs=0.005)
    assert 1 - truth.max(axis=1).mean() == pytest.approx(0.133, abs=0.003)


@pytest.mark.parametrize(("h", "rho", "n_used"), [(1, 0.0, 3), (3, 0.5, 15), (5, 0.95, 27)])
def test_subset_regression(h, rho, n_used):
    X, y, coef = datasets.make_subset_regression(30_000, h=h, rho=rho, random_state=h)
    assert np.count_nonzero(coef) == n_used
    assert coef[[4, 14, 24]] == pytest.approx(coef.max())
    assert np.cov(X.T)[3] == pytest.approx(rho ** abs(np.arange(30) - 3), abs=0.03)
    assert (np.var(X @ coef), np.var(y - X @ coef)) == pytest.approx((2, 1), rel=0.04)


@pytest.mark.parametrize("make", [datasets.make_waveform, datasets.make_subset_regression])
@pytest.mark.parametrize("source", [int, rng, np.random.RandomState])
def test_a_seed_fixes_the_data(make, source):
    first, again, other = (make(random_state=source(seed))[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_shipped_tables():
    facts = {}
    for name in datasets.NAMES:
        X, y = datasets.load(name)
        n_text = sum(not column.dtype.is_numeric() for column in X)
        facts[name] = (*X.shape, n_text, len(set(y)), len(X) - len(X.drop_nulls()))
    assert facts == {  # rows, inputs, categories, classes, incomplete rows
        "breast_cancer": (699, 9, 0, 2, 16),
        "dna": (3186, 60, 60, 3, 0),
        "glass": (214, 9, 0, 6, 0),
        "ionosphere": (351, 34, 0, 2, 0),
        "letters": (20000, 16, 0, 26, 0),
        "satellite": (6435, 36, 0, 6, 0),
        "shuttle": (58000, 9, 0, 7, 0),
        "soybean": (683, 35, 35, 19, 121),
    }


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match=r"'boston'.*glass"):
        datasets.load("boston")
    with pytest.raises(ValueError, match="21"):
        datasets.waveform_probabilities(np.zeros((3, 20)))
    with pytest.raises(ValueError, match="rho"):
        datasets.make_subset_regression(rho=1)
