import pickle

import numpy as np
import pytest
from samples import blobs, hills, rng
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import bagging
from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, out_of_bag
from bagging.sampling import Balanced, Blocks

pytestmark = pytest.mark.filterwarnings("ignore:Mean of empty slice", "ignore:Degrees of freedom")
N = 120
WEIGHTS = rng(5).random(N) * (np.arange(N) % 7 > 0)
GROUPS = np.arange(N) // 4
FITS = [{}, {"sample_weight": WEIGHTS}, {"groups": GROUPS}]


def unseen_says(model, X):
    """(members, rows, ...) with NaN where the member drew the row."""
    says = model.predict_members(X)
    for own, rows in zip(says, model.estimators_samples_, strict=True):
        own[rows] = np.nan
    return says


def known_mean(values, weights):
    """Heavy rows may never be left out."""
    return np.ma.average(np.ma.masked_invalid(values), weights=weights)


@pytest.mark.parametrize("given", FITS)
def test_scores_are_those_of_scikit_learn(given):
    X, y = blobs(N, classes=2)
    labels, weights = np.array(["no", "yes"])[y], given.get("sample_weight")
    model = BaggingClassifier(n_estimators=40, oob_score=False, random_state=0).fit(X, labels, **given)
    oob, shares = out_of_bag(model, X, labels), np.nanmean(unseen_says(model, X), axis=0)
    expected = {
        None: metrics.accuracy_score(y, shares.argmax(axis=1), sample_weight=weights),
        "roc_auc": metrics.roc_auc_score(y, shares[:, 1], sample_weight=weights),
        "neg_log_loss": -metrics.log_loss(y, shares, sample_weight=weights),
        "f1_macro": metrics.f1_score(y, shares.argmax(axis=1), average="macro", sample_weight=weights),
    }
    assert {name: oob.score(name) for name in expected} == pytest.approx(expected)
    assert not hasattr(model, "oob_score_")


def test_rows_never_left_out_are_in_no_score():
    X, y = hills(N)
    model = BaggingRegressor(n_estimators=2, random_state=0).fit(X, y)
    oob, errors = out_of_bag(model, X, y), model.oob_prediction_ - y
    assert oob.score("neg_mean_absolute_error") == pytest.approx(-np.nanmean(abs(errors)))
    assert oob.score(metrics.make_scorer(metrics.max_error)) == np.nanmax(abs(errors))
    assert np.array_equal(np.isnan(oob.row_values()), np.isnan(errors))


@pytest.mark.parametrize("given", FITS)
@pytest.mark.parametrize(
    "settings",
    [{}, {"voting": "oob_accuracy"}, {"voting": "train_accuracy"}, {"max_features": 3}],
)
def test_the_curve_is_the_error_of_smaller_fits(settings, given):
    X, y = blobs(N)

    def fit(size):
        return BaggingClassifier(TreeClassifier(max_depth=3), size, random_state=0, **settings).fit(
            X, y, **given
        )

    curve = out_of_bag(fit(12), X, y).curve()
    assert curve[[0, 4, 11]] == pytest.approx([1 - fit(size).oob_score_ for size in (1, 5, 12)])


def test_the_curve_follows_samplers():
    X, y = blobs(N)
    model = BaggingClassifier(n_estimators=9, sampler=Balanced(True), random_state=0).fit(X, y == 0)
    assert out_of_bag(model, X, y == 0).curve()[-1] == pytest.approx(1 - model.oob_score_)
    X, y = hills(N)
    model = BaggingRegressor(n_estimators=9, sampler=Blocks(6), random_state=0).fit(X, y)
    assert out_of_bag(model, X, y).curve()[-1] == pytest.approx(np.nanmean((model.oob_prediction_ - y) ** 2))


@pytest.mark.parametrize("given", FITS)
@pytest.mark.parametrize("estimator", [None, KNeighborsRegressor(2)])
def test_regression_results_by_brute_force(estimator, given):
    X, y = hills(N)
    y = np.column_stack([y, X[:, 0]])
    model = BaggingRegressor(estimator, 30, random_state=0).fit(X, y, **given)
    oob, says = out_of_bag(model, X, y, **given), unseen_says(model, X)

    def mean(values):
        return known_mean(values.mean(axis=1), given.get("sample_weight"))

    member, ensemble = np.nanmean((says - y) ** 2, axis=0), (np.nanmean(says, axis=0) - y) ** 2
    parts = oob.decomposition()
    assert (parts.member_error, parts.ensemble_error, parts.variance) == pytest.approx(
        (mean(member), mean(ensemble), mean(np.nanvar(says, axis=0)))
    )
    assert np.allclose(oob.row_values(), -member.mean(axis=1), equal_nan=True)
    variances = np.nanvar(says, axis=0, ddof=1)
    floor = mean(ensemble - variances / np.isfinite(says).sum(axis=0))
    for tol in (0.1, 0.0001):
        assert oob.members_needed(tol) == np.ceil(mean(variances) / (tol * floor))


def test_classification_results_by_brute_force():
    X, y = blobs(N)
    model = BaggingClassifier(LogisticRegression(), 30, random_state=0).fit(X, y)
    oob, says = out_of_bag(model, X, y), unseen_says(model, X)
    right = np.where(np.isnan(says[..., 0]), np.nan, says.argmax(axis=2) == y)
    assert np.allclose(oob.row_values(), np.nanmean(right, axis=0))
    brier = ((np.nanmean(says, axis=0) - np.eye(3)[y]) ** 2).sum(axis=1).mean()
    assert oob.decomposition().ensemble_error == pytest.approx(brier)


@pytest.mark.parametrize("weights", [np.ones(N), WEIGHTS])
@pytest.mark.parametrize("columns", [30, 70])
def test_632plus_by_its_definition(weights, columns):
    """Equation 29 of Efron and Tibshirani. Past chance, the rate of overfitting in 32 is 1."""
    X, y = hills(N, columns=columns)
    model = BaggingRegressor(LinearRegression(), 30, random_state=0).fit(X, y, weights)
    fitted = LinearRegression().fit(X, y, weights).predict(X)
    train = np.average((fitted - y) ** 2, weights=weights)
    blind = np.average(np.subtract.outer(fitted, y) ** 2, weights=np.outer(weights, weights))
    left_out = known_mean(np.nanmean((unseen_says(model, X) - y) ** 2, axis=0), weights)
    assert (left_out > blind) == (columns > 30)
    share = 0.632 / (1 - 0.368 * (left_out - train) / (blind - train))
    expected = 0.632 * left_out + 0.368 * blind if columns > 30 else (1 - share) * train + share * left_out
    assert out_of_bag(model, X, y).error_632plus() == pytest.approx(expected)


def test_632plus_sees_through_a_tree_that_memorises_noise():
    X, y = rng().normal(size=(400, 3)), rng(1).integers(0, 2, 400)
    model = BaggingClassifier(n_estimators=30, random_state=0).fit(X, y)
    assert out_of_bag(model, X, y).error_632plus() == pytest.approx(0.5, abs=0.06)  # plain .632 gives 0.32
    with pytest.warns(UserWarning, match="full bootstrap"):
        out_of_bag(model.set_params(max_samples=0.3).fit(X, y), X, y).error_632plus()


def test_members_needed_at_its_edges():
    X, y = hills(N)
    constant = out_of_bag(BaggingRegressor(n_estimators=9).fit(X, 0 * y), X, 0 * y)
    assert constant.members_needed() == 1
    with pytest.raises(ValueError, match="tol must be"):
        constant.members_needed(0)
    with pytest.raises(ValueError, match="Raise n_estimators"):
        out_of_bag(BaggingRegressor(n_estimators=1).fit(X, y), X, y).members_needed()

    class Guess:
        random_state = None

        def fit(self, X, y):
            return self

        def predict(self, X):
            return rng(self.random_state).normal(size=len(X))

    model = BaggingRegressor(Guess(), 50, random_state=0).fit(X, 0 * y)
    with pytest.warns(UserWarning, match="capped at 2000"):
        assert out_of_bag(model, X, 0 * y).members_needed() == 2000


def test_loaded_and_merged_bags(tmp_path):
    X, y = hills(N)
    merged = bagging.merge([BaggingRegressor(n_estimators=6, random_state=seed).fit(X, y) for seed in (0, 1)])
    bagging.save(merged, tmp_path / "model.bag")
    curve = out_of_bag(bagging.load(tmp_path / "model.bag"), X, y).curve()
    assert curve[-1] == pytest.approx(np.nanmean((merged.oob_prediction_ - y) ** 2))


def test_refusals_name_the_cause():
    X, y = blobs(N)
    model = BaggingClassifier(n_estimators=5, random_state=0).fit(X, y)
    for arguments, words in [
        ((X[::-1], y[::-1]), "X and y"),
        ((X[1:], y[1:]), "119"),
        ((X, y, WEIGHTS), "weight"),
    ]:
        with pytest.raises(ValueError, match=words):
            out_of_bag(model, *arguments)
    with pytest.raises(TypeError, match="last step"):
        out_of_bag(make_pipeline(model), X, y)
    with pytest.raises(ValueError, match="not fitted"):
        out_of_bag(BaggingClassifier(), X, y)
    with pytest.raises(ValueError, match="bootstrap=True"):
        out_of_bag(model.set_params(bootstrap=False).fit(X, y), X, y)
    with pytest.warns(UserWarning, match="optimistic"):
        out_of_bag(BaggingClassifier(TreeClassifier(prune="learning_set"), 5).fit(X, y), X, y)


def test_array_results_behave_as_arrays():
    X, y = hills(N)
    values = out_of_bag(BaggingRegressor(n_estimators=30, random_state=0).fit(X, y), X, y).row_values()
    assert isinstance(values, np.ndarray)
    assert all(type(plain) is np.ndarray for plain in (-values, values[:3], values > 0))
    assert type(values.mean()) is np.float64
    assert repr(values.argsort()).startswith("array(")
    assert repr(pickle.loads(pickle.dumps(values))) == str(values)
    assert str(values).splitlines()[3].split()[0] == str(values.argmin())


@pytest.mark.parametrize("n_classes", [2, 3])
def test_one_class_is_scored_by_its_label(n_classes):
    X, numbers = blobs(200, classes=n_classes)
    y = np.array(["ill", "well", "worse"])[numbers]
    model = BaggingClassifier(n_estimators=40, random_state=0).fit(X, y)
    oob, outputs = out_of_bag(model, X, y), model.oob_decision_function_
    assert oob.score("recall", pos_label="ill") == pytest.approx(
        np.mean(outputs[numbers == 0].argmax(1) == 0)
    )
    assert oob.score("neg_brier_score", pos_label="ill") == pytest.approx(
        -np.mean((outputs[:, 0] - (numbers == 0)) ** 2)
    )
    with pytest.raises(ValueError, match=r"name it, as in pos_label="):
        oob.score("recall")
    with pytest.raises(ValueError, match="not among the classes 'ill', 'well'"):
        oob.score("recall", pos_label=1)
