import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import blobs, hills, rng
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from bagging import (
    BaggingClassifier,
    BaggingRegressor,
    ForwardSelection,
    TreeClassifier,
    TreeRegressor,
    out_of_bag,
)

N = 300


def importance(model, X, y, **given):
    return out_of_bag(model.fit(X, y, **given), X, y).importance()


def brute_force(model, frame, y, weights):
    """Predict again for every member and column, with the same shuffles."""
    rises = np.zeros((len(model), frame.shape[1]))
    for b, (member, drawn) in enumerate(zip(model.estimators_, model.estimators_samples_, strict=True)):
        rows, features = np.setdiff1d(np.flatnonzero(weights), drawn), model.estimators_features_[b]
        own, donors = frame.iloc[rows], frame.iloc[np.random.default_rng([0, b]).permutation(rows)]
        errors = []
        for table in (own, *(own.assign(**{name: donors[name].array}) for name in frame)):
            said = member.predict(table.iloc[:, features])
            losses = (said - y[rows]) ** 2 if y.dtype.kind == "f" else said != y[rows]
            errors.append(np.average(losses.reshape(len(rows), -1).mean(axis=1), weights=weights[rows]))
        rises[b] = np.subtract(errors[1:], errors[0])
    return rises.mean(axis=0)


@pytest.mark.parametrize("task", ["classes", "mixed leaves", "number", "numbers", "stump"])
def test_one_walk_equals_predicting_again(task):
    X, y = hills(N, columns=4)
    frame = pd.DataFrame(np.where(rng(3).random(X.shape) < 0.1, np.nan, X), columns=list("abcd"))
    frame["level"] = pd.Series((40 * X[:, 0]).astype(int).astype(str)).where(X[:, 3] < 0.9).astype("category")
    model, y = {
        "classes": (BaggingClassifier(), (y // 2).astype(int)),
        "mixed leaves": (BaggingClassifier(TreeClassifier(min_samples_leaf=9), max_features=3), y > 2),
        "number": (BaggingRegressor(), y),
        "numbers": (BaggingRegressor(), np.column_stack([y, X[:, 3]])),
        "stump": (BaggingRegressor(TreeRegressor(min_samples_split=N)), y),
    }[task]
    tree = model.estimator or (TreeClassifier() if task == "classes" else TreeRegressor())
    model.estimator = tree.set_params(max_categories=None)  # a member alone does not cross-fit its means
    weights = rng(4).random(N) * (X[:, 2] > 0.1)
    found = importance(model.set_params(n_estimators=4, random_state=0), frame, y, sample_weight=weights)
    assert found.names == list(frame)
    assert found.mean == pytest.approx(brute_force(model, frame, y, weights))


@pytest.mark.parametrize("estimator", [LinearRegression(), ForwardSelection(3)])
def test_a_linear_term_costs_twice_its_variance(estimator):
    X = rng().normal(size=(2000, 3))
    y = X @ [2.0, 1.0, 0.0] + rng(1).normal(size=2000)
    found = importance(BaggingRegressor(estimator, 10, random_state=0), X, y)
    assert found.mean == pytest.approx([8, 2, 0], rel=0.12, abs=0.02)
    assert found.names == ["x0", "x1", "x2"]


@pytest.mark.parametrize("estimator", [None, Ridge(solver="lsqr", tol=1e-12)])
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, pd.DataFrame, pl.DataFrame])
def test_the_container_changes_nothing(estimator, container):
    X = rng().integers(0, 3, (N, 3)).astype(float)
    y = X @ [5.0, 1.0, 0.1]
    model = BaggingRegressor(estimator, 4, random_state=0)
    assert importance(model, container(X), y).mean == pytest.approx(importance(model, X, y).mean, abs=0.01)


def test_a_pipeline_is_judged_by_its_input_columns():
    frame = pd.DataFrame(
        {"noise": rng().normal(size=N), "town": rng(1).choice(list("abcd"), N)}, index=[0] * N
    )
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    model = BaggingClassifier(make_pipeline(encoder, LogisticRegression()), 5, random_state=0)
    y = frame["town"] < "c"
    model.fit(frame, y)
    found = out_of_bag(model, frame[["town", "noise"]], y).importance()
    assert dict(zip(found.names, found.mean, strict=True)) == pytest.approx(
        {"noise": 0, "town": 0.5}, abs=0.06
    )


@pytest.mark.parametrize(
    ("estimator", "copies"), [(None, 1), (ForwardSelection(2), 1), (ForwardSelection(2), 6)]
)
def test_the_standard_error_is_the_spread_over_learning_sets(estimator, copies):
    def trial(seed):
        X = rng(seed).normal(size=(80, 2))
        X, y = (np.repeat(part, copies, axis=0) for part in (X, X[:, 0] + rng(seed + 99).normal(size=80)))
        model = BaggingRegressor(estimator, 30, oob_score=False, random_state=seed)
        found = importance(model, X, y, groups=np.arange(len(y)) // copies)
        return found.mean[0], found.standard_error[0]

    means, errors = np.array([trial(seed) for seed in range(40)]).T
    assert 0.6 < errors.mean() / means.std() < 1.3  # it leaves out how the fitted model itself varies


@pytest.mark.parametrize("scale", [2.0**-330, 2.0**330])
def test_the_scale_of_y_only_scales_it(scale):
    X, y = hills(N)
    model = BaggingRegressor(n_estimators=5, random_state=0)
    plain, scaled = importance(model, X, y), importance(model, X, scale * y)
    assert scaled.standard_error / scale**2 == pytest.approx(plain.standard_error)


def test_threads_change_no_bit():
    X, y = blobs(N)
    one, two = (
        importance(BaggingClassifier(n_estimators=20, n_jobs=n, random_state=0), X, y) for n in (1, 2)
    )
    assert np.array_equal([one.mean, one.standard_error], [two.mean, two.standard_error])


def test_texts_have_no_columns():
    texts, y = ["good day", "bad day"] * 10, [0, 1] * 10
    with pytest.raises(ValueError, match="texts"):
        importance(BaggingClassifier(make_pipeline(CountVectorizer(), LogisticRegression()), 3), texts, y)
