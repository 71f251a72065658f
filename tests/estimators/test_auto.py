"""The automatic bag as a whole."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse
from sklearn import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import check_estimator

import bagging
import bagging.dask
from bagging import AutoBaggingClassifier, AutoBaggingRegressor, TreeRegressor
from bagging.sampling import Balanced, Blocks, Poisson, Stratified

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen level")


def auto(classify, candidates=None, **arguments):
    return (AutoBaggingClassifier if classify else AutoBaggingRegressor)(
        candidates, **{"random_state": 0} | arguments
    )


def outputs(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


@pytest.fixture(scope="module", params=[0, 2, 3], ids=["numbers", "two classes", "three classes"])
def fitted(request):
    X, y = mixed_frame(700)
    y = y + 0.3 * rng(5).normal(size=700) + 2 * (X["size"] > 0) * X["flag"]
    y = np.digitize(y, [0.8, 2][: request.param - 1]) if request.param else y.to_numpy()
    return auto(request.param, n_jobs=2).fit(X, y), X, y


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classify", [False, True])
def test_scikit_learns_checks(classify):
    results = check_estimator(auto(classify, effort="fast"), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40
    # A row of weight 2 is left out as one, and two copies of it are not.
    assert {name: error for name, error in failed.items() if "weight_equivalence" not in name} == {}


def test_it_beats_boosting_and_knows_its_own_loss():
    (X, y), (new_X, new_y) = hills(1500), hills(20_000, seed=1)
    model = auto(False).fit(X, y)
    loss = np.mean((model.predict(new_X) - new_y) ** 2)
    assert loss < 0.85 * np.mean((HistGradientBoostingRegressor().fit(X, y).predict(new_X) - new_y) ** 2)
    assert 0.95 < model.leaderboard_.loss[-1] / loss < 1.2
    bounds, quantiles = model.predict_interval(new_X), model.predict_quantiles(new_X, [0.1, 0.5])
    assert 0.88 < np.mean((bounds[:, 0] <= new_y) & (new_y <= bounds[:, 1])) < 0.94
    assert np.mean(new_y[:, None] < quantiles, axis=0) == pytest.approx([0.1, 0.5], abs=0.04)


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("structure", ["rows", "groups", "blocks", "weights"])
def test_it_claims_nothing_on_noise(classify, structure):
    gains = []
    for seed in range(4):
        units = np.arange(360) // (6 if structure in ("groups", "blocks") else 1)
        X = (
            pd.DataFrame(rng(seed).normal(size=(360, 8))[units])
            .add_prefix("x")
            .assign(who=pd.Categorical((units % 60).astype(str)))
        )
        y = rng(seed + 50).normal(size=360)[units]
        y = y > 0.5 if classify else y
        weights = np.where(np.arange(360) < 20, 100.0, 1) if structure == "weights" else np.ones(360)
        model = auto(classify, sampler=Blocks(12) if structure == "blocks" else None, random_state=seed)
        model.fit(X, y, weights, groups=units if structure == "groups" else None)
        constant = np.cov(y, aweights=weights, ddof=0) * (2 if classify else 1)
        gains.append(1 - model.leaderboard_.loss[-1] / constant)
    assert -0.5 < np.mean(gains) < 0.01


def test_the_same_bits_however_it_is_fitted_and_kept(fitted, client, tmp_path):
    model, X, y = fitted
    bagging.save(model, tmp_path / "m.bag")
    others = [
        clone(model).set_params(n_jobs=1).fit(X, y),
        bagging.dask.fit(clone(model), X, y, client=client),
        bagging.load(tmp_path / "m.bag"),
        pickle.loads(pickle.dumps(model)),
    ]
    for other in others:
        assert (outputs(other, X) == outputs(model, X)).all()
        assert (other.oob_score_, repr(other.leaderboard_)) == (model.oob_score_, repr(model.leaderboard_))
    assert outputs(model, X[7:8]) == pytest.approx(outputs(model, X)[7:8], rel=1e-9)


def test_the_leaderboard_agrees_with_the_bags(fitted):
    model, X, y = fitted
    board = model.leaderboard_.to_frame()
    assert board["name"][-1] == "blend"
    assert board["loss"][:-1].is_sorted()
    assert {name: weight for name, _, weight, _ in board[:-1].rows() if weight} == model.weights_
    direct = {name: bag for name, bag in model.bags_.items() if "residuals" not in name}
    assert sum(model.weights_[name] for name in direct) == pytest.approx(1)
    for name, bag in direct.items():
        if hasattr(bag, "classes_"):
            loss = ((bag.oob_decision_function_ - (y[:, None] == bag.classes_)) ** 2).sum(axis=1).mean()
        else:
            loss = np.mean((bag.oob_prediction_ - y) ** 2)
        assert board.filter(name=name)["loss"].item() == pytest.approx(loss)
        assert bagging.out_of_bag(bag, X, y).score() == bag.oob_score_
    assert [label.get_text() for label in model.leaderboard_.plot().get_yticklabels()] == board[
        "name"
    ].to_list()


def test_the_analysis_is_of_the_whole_blend(fitted):
    model, X, y = fitted
    oob = bagging.out_of_bag(model, X, y)
    assert oob.score() == model.oob_score_
    assert oob.importance().names[oob.importance().mean.argmax()] == "size"
    assert bagging.distill(model, X).fidelity_ > 0.6
    why = bagging.explain(model, X[:3], background=X[:30])
    assert why.base_values + why.values.sum(axis=1) == pytest.approx(outputs(model, X[:3]))
    for ask in (oob.curve, oob.decomposition, oob.members_needed, oob.error_632plus):
        with pytest.raises(TypeError, match="bags_"):
            ask()
    with pytest.raises(AttributeError, match="bags_"):
        model.predict_std(X)
    with pytest.raises(TypeError, match="effort"):
        bagging.merge([model, model])


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_onnx_predicts_the_same(n_classes):
    X, y = hills(600)
    y = np.digitize(y + 4 * (X[:, 3] > 0.5) * (X[:, 4] > 0.5), [3, 6][: n_classes - 1]) if n_classes else y
    model = auto(n_classes).fit(X, y)
    session = onnxruntime.InferenceSession(bagging.to_onnx(model).SerializeToString())
    assert session.run(None, {"X": X})[-1] == pytest.approx(outputs(model, X), abs=1e-9)


def test_candidates_of_any_library_are_raced(tmp_path):
    X, y = hills(600)
    candidates = {
        "trees": TreeRegressor(min_samples_leaf=3),
        "stumps": TreeRegressor(min_samples_leaf=600),
        "kernel": SVR(C=30),
        "broken": Ridge(alpha=-1),
        "peeking": TreeRegressor(prune="learning_set"),
    }
    with pytest.warns(UserWarning, match="failed") as caught:
        model = auto(False, candidates).fit(X, y)
    assert [str(each.message).split("'")[1] for each in caught] == ["broken", "peeking"]
    assert caught[0].filename == __file__
    assert set(model.weights_) == {"trees", "kernel"}
    sizes = dict(zip(model.leaderboard_.names, model.leaderboard_.members, strict=True))
    assert sizes["stumps"] < sizes["trees"]
    assert set(np.argsort(bagging.out_of_bag(model, X, y).importance().mean)[3:]) == {0, 1, 2}
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.predict_interval(X) == model.predict_interval(X)).all()
    with pytest.raises(ValueError, match="'kernel' cannot be exported"):
        bagging.to_onnx(model)


def test_if_all_candidates_fail_the_model_stays_as_it_was():
    X, y = blobs(100)
    model = auto(True, {"svm": SVC()}).fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match="'C' parameter"):
        model.set_params(candidates={"svm": SVC(C=-1)}).fit(X, y)
    assert (model.predict_proba(X) == before).all()


@pytest.mark.parametrize(
    "sampler", [Stratified(), Poisson(), Balanced(), Balanced(correct_prior=True)], ids=repr
)
def test_samplers_keep_their_meaning(sampler):
    X = rng().normal(size=(1500, 3))
    y = X[:, 0] + rng(1).normal(size=1500) > 2.2
    share = auto(True, sampler=sampler, effort="fast").fit(X, y).predict_proba(X)[:, 1].mean()
    assert share > 0.2 if sampler == Balanced() else share == pytest.approx(y.mean(), abs=0.02)


def test_tables_of_any_shape():
    X, y = blobs(600, classes=100, columns=10)
    for table, labels, least in [
        (X, y, 0.3),
        (sparse.csr_array(X), y % 2 + (X[:, 0] > 0), 0.4),
        (np.hstack([X[:100], rng().normal(size=(100, 2000))]), X[:100, 0] > 0, 0.9),
        (X[:6], [0, 1, 0, 1, 0, 2], 0),
        (X[:2], [0, 1], 0),
        (X[:20], ["only"] * 20, 1),
    ]:
        model = auto(True).fit(table, labels)
        probabilities = model.predict_proba(table)
        assert model.oob_score_ >= least
        assert probabilities.sum(axis=1) == pytest.approx(1)
        assert probabilities.min() > 0
        assert probabilities.max() < 1 or least == 1


def test_several_targets_in_any_units_count_the_same():
    X, y = hills(500)
    targets = np.column_stack([1e-30 * y, 1e30 * X[:, 3], np.ones(500)])
    model = auto(False).fit(X, targets)
    errors = ((model.oob_prediction_ - targets) ** 2).mean(axis=0)
    assert (errors[:2] < 0.15 * targets.var(axis=0)[:2]).all()
    assert model.predict(X)[:, 2] == pytest.approx(1)
    assert model.predict_interval(X).shape == (500, 3, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"effort": "slow"}, "effort"),
        ({"candidates": [Ridge()]}, "dict of names"),
        ({"candidates": {}}, "dict of names"),
        ({"candidates": {"ridge": Ridge}}, "'ridge' must be an object"),
        ({"candidates": {"blend": Ridge()}}, "taken"),
        ({"sampler": Stratified()}, "does not work for regression"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        AutoBaggingRegressor(**arguments).fit(*hills(20))


def test_a_sparse_matrix_is_predicted_whichever_bags_were_kept():
    X, y = hills(200)
    model = auto(False, effort="fast").fit(X, y)
    assert any(name.startswith(("networks", "additive")) for name in model.weights_)  # which need dense rows
    assert model.predict_interval(sparse.csr_array(X)) == pytest.approx(model.predict_interval(X))


def test_rows_of_weight_zero_are_predicted_and_have_no_say():
    (X, y), weights = hills(200), np.arange(200) % 2
    model, other = (auto(False, effort="fast").fit(X, own, weights) for own in (y, np.where(weights, y, 1e9)))
    assert model.oob_prediction_[::2] == pytest.approx(model.predict(X[::2]))
    assert other.leaderboard_.loss[-1] == pytest.approx(model.leaderboard_.loss[-1], rel=0.2)


def test_the_leaderboard_says_when_the_blend_is_mostly_a_constant(fitted):
    X, y = rng().normal(size=(300, 3)), rng(1).normal(size=300)
    assert "a constant guess" in repr(auto(False, {"trees": TreeRegressor()}).fit(X, y).leaderboard_)
    assert "a constant guess" not in repr(fitted[0].leaderboard_)


def test_if_all_candidates_fail_each_cause_is_given():
    with pytest.raises(ValueError, match=r"(?s)'alpha' parameter.*'ridge'.*'kernel'.*'C' parameter"):
        auto(False, {"kernel": SVR(C=-1), "ridge": Ridge(alpha=-1)}).fit(*hills(20))


def test_a_bag_in_folds_has_no_standard_errors(fitted):
    model, X, _ = fitted
    with pytest.raises(ValueError, match="independent draws"):
        next(iter(model.bags_.values())).predict_std(X)
