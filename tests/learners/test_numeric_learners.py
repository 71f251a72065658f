"""What every learner on the numeric encoding does as a member of a bag."""

import pickle
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse
from sklearn import clone
from sklearn.utils.estimator_checks import check_estimator

import bagging
import bagging.dask
from bagging import BaggingClassifier, BaggingRegressor

FAMILIES = ["BoostedTrees", "Linear", "Neighbors", "Network"]
pytestmark = pytest.mark.filterwarnings("ignore:.*unseen level")


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param


def bag_of(family, classify, n_members=8, **arguments):
    Bagging, task = (BaggingClassifier, "Classifier") if classify else (BaggingRegressor, "Regressor")
    return Bagging(getattr(bagging, family + task)(), n_members, **{"random_state": 0} | arguments)


def table(classify, n_rows=400, seed=0):
    X, y = mixed_frame(n_rows, seed)
    return X, np.digitize(y, [0.3, 1.3]) if classify else y


def outputs(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


def left_out(model):
    return model.oob_decision_function_ if hasattr(model, "classes_") else model.oob_prediction_


def reloaded(model, folder, with_rows=False):
    bagging.save(model, folder / "m.bag", with_rows=with_rows)
    return bagging.load(folder / "m.bag")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("bagged", [False, True])
def test_scikit_learns_checks(family, classify, bagged):
    bag = bag_of(family, classify, 2)
    results = check_estimator(bag if bagged else bag.estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if bagged or family in (
        "BoostedTrees",
        "Network",
    ):  # rows are drawn at random, so weights and repeats agree only on average
        failed.pop("check_sample_weight_equivalence_on_dense_data", None)
        failed.pop("check_sample_weight_equivalence_on_sparse_data", None)
    assert len(results) > 40
    assert not failed


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("columns", [1.0, 0.6])
def test_the_same_bits_however_it_is_fitted_and_kept(family, classify, columns, client, tmp_path):
    (X, y), extras = (
        table(classify),
        {"sample_weight": rng().integers(0, 4, 400), "groups": np.arange(400) // 2},
    )
    model = bag_of(family, classify, max_features=columns, n_jobs=1).fit(X, y, **extras)
    grown = clone(model).set_params(n_estimators=3, warm_start=True).fit(X, y, **extras)
    for twin in (
        clone(model).set_params(n_jobs=3).fit(X, y, **extras),
        reloaded(grown, tmp_path).set_params(n_estimators=8).fit(X, y, **extras),
        bagging.dask.fit(clone(model), X, y, client=client, **extras),
        pickle.loads(pickle.dumps(model)),
        reloaded(model, tmp_path, with_rows=True),
    ):
        np.testing.assert_array_equal(outputs(twin, X), outputs(model, X))
        np.testing.assert_array_equal(left_out(twin), left_out(model))
    np.testing.assert_array_equal(outputs(reloaded(model, tmp_path), X), outputs(model, X))
    member, own = reloaded(model.estimators_[2], tmp_path), X.iloc[:, model.estimators_features_[2]]
    np.testing.assert_allclose(outputs(member, own), model.predict_members(X)[2], atol=1e-6)


def test_merged_bags_share_their_arrays(family):
    X, y = table(False)
    bags = [bag_of(family, False, size, random_state=size).fit(X, y) for size in (2, 6)]
    both = bagging.merge(bags)
    np.testing.assert_allclose(
        both.predict(X), 0.25 * bags[0].predict(X) + 0.75 * bags[1].predict(X), atol=1e-6
    )
    assert type(both._bag.members) is type(bags[0]._bag.members)


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.filterwarnings("ignore:.*target means need")
def test_a_table_in_partitions(family, classify, client, tmp_path):
    (X, y), (new, truth) = table(classify, 1500), table(classify, 1000, 1)
    frame = dd.from_pandas(X.assign(y=y), npartitions=3)
    model, other = (
        bagging.dask.fit(bag, frame[list(X)], frame["y"], client=client)
        for bag in (bag_of(family, classify, 6, max_samples=0.5, random_state=seed) for seed in (0, 1))
    )
    assert model.oob_score_ > 0.5
    assert model.oob_score_ == pytest.approx(model.score(new, truth), abs=0.08)
    each = [outputs(member, new) for member in model.estimators_]
    np.testing.assert_allclose(outputs(model, new), np.mean(each, axis=0), atol=1e-6)
    both = reloaded(bagging.merge([model, other]), tmp_path)
    np.testing.assert_allclose(outputs(both, new), (outputs(model, new) + outputs(other, new)) / 2, atol=1e-6)


def test_members_with_other_encodings_keep_them(family):
    """As those of a table in partitions have."""
    X, y = hills(200)
    parts = [bag_of(family, False, 2).fit(X[rows], y[rows])._bag.members for rows in np.s_[:50, 50:]]
    joined, mask, total = type(parts[0]).join(parts), rng().random((3, 200)) < 0.5, np.zeros((200, 1))
    each = np.concatenate([part.predict_each(X, 200) for part in parts])
    joined.add_up(X, total, np.array([1.0, 2, 3]), mask=mask, first=1)
    np.testing.assert_allclose(total[:, 0], [1, 2, 3] @ (each[1:, :, 0] * mask), atol=1e-5)


@pytest.mark.parametrize("grouped", [False, True])
def test_noise_is_not_learned_out_of_bag(family, grouped):
    X, groups = mixed_frame(300)[0], np.arange(300) // (5 if grouped else 1)
    X = X.iloc[groups].assign(shop=pd.Categorical((groups % 40).astype(str)), jitter=rng().normal(size=300))
    scores = []
    for seed in range(1, 7):
        y = rng(seed).normal(size=300)[groups]
        fits = [bag_of(family, classify, 16, random_state=seed) for classify in (False, True)]
        fits[0].fit(X, y, groups=groups), fits[1].fit(X, y > np.median(y), groups=groups)
        scores.append([fit.oob_score_ for fit in fits])
    assert (np.mean(scores, axis=0) < [0.005, 0.53]).all()


def test_intervals_and_sets_cover(family):
    (X, y), (new, truth) = hills(1000), hills(2000, 1)
    lower, upper = bag_of(family, False, 20).fit(X, y).predict_interval(new, level=0.9).T
    assert np.mean((lower <= truth) & (truth <= upper)) == pytest.approx(0.9, abs=0.035)
    (X, y), (new, truth) = blobs(1000), blobs(2000, 1)
    sets = bag_of(family, True, 20).fit(X, y).predict_set(new, level=0.9)
    assert sets[np.arange(2000), truth].mean() > 0.87


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("classify", [False, True])
def test_units_do_not_matter_and_no_row_gives_nan(family, classify):
    X, y = blobs(200) if classify else hills(200)
    units = 2.0 ** np.array([-600, -20, 0, 1, 30, 600])
    model = bag_of(family, classify).fit(X, y)
    np.testing.assert_allclose(
        outputs(clone(model).fit(X * units, y), X * units), outputs(model, X), atol=1e-6
    )
    assert np.isfinite(outputs(model, np.array([[1e308, -1e308, np.nan, 0, 0, 0]]))).all()


@pytest.mark.parametrize("family", ["Linear", "Neighbors"])  # networks are large themselves
def test_memory_hardly_grows_with_the_members(family):
    X, y = hills(3000, columns=30)
    peaks = []
    for n_members in 2, 2, 100:  # the first loads code
        tracemalloc.start()
        bag_of(family, False, n_members, n_jobs=1).fit(X, y).predict(X)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 4 * X.nbytes


@pytest.mark.parametrize("family", ["BoostedTrees", "Neighbors", "Network"])
def test_only_linear_models_are_fitted_to_a_sparse_matrix(family):
    X, y = hills(50)
    with pytest.raises(TypeError, match="sparse"):
        bag_of(family, False).fit(sparse.csr_array(X), y)


def test_a_sparse_matrix_is_predicted(family):
    X, y = hills(50)
    for model in (bag_of(family, False).fit(X, y), getattr(bagging, family + "Regressor")().fit(X, y)):
        assert (model.predict(sparse.csr_array(X)) == model.predict(X)).all()


def test_knots_on_numbers_near_the_largest():
    X, y = hills(200)
    model = bagging.LinearRegressor(knots=3)
    assert clone(model).fit(X * 1e307, y).predict(X * 1e307) == pytest.approx(model.fit(X, y).predict(X))


def test_rare_levels_count_if_asked(family):
    X, y = pd.DataFrame({"pet": ["cat"] * 12 + ["dog", "eel"] * 4}), np.r_[np.zeros(12), [5, -5] * 4]
    model = getattr(bagging, family + "Regressor")()
    if family == "BoostedTrees":
        model.set_params(min_samples_leaf=1)  # the levels are smaller than its default leaf
    assert np.ptp(model.fit(X, y).predict(X[-2:])) < 1e-6
    assert np.ptp(model.set_params(min_category_size=1).fit(X, y).predict(X[-2:])) > 5
