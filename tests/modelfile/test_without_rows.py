"""A model file keeps no record of each row, and the model still knows how sure it is."""

import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

import bagging
from bagging import (
    AutoBaggingClassifier,
    AutoBaggingRegressor,
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesRegressor,
    LinearRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from bagging.sampling import Balanced, Blocks

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

N = 211  # no other array is this long
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N, 3))).add_prefix("x").assign(shop=RNG.integers(30, size=N))
X["shop"] = "shop " + X["shop"].astype(str)
Y = (X["x0"] + X["x1"] ** 2 + RNG.normal(0, 0.3, N)).to_numpy()
LABELS = np.digitize(Y, [0.5, 2])
WEIGHTS = {"sample_weight": RNG.uniform(1, 2, N)}
GROUPS = {"groups": RNG.integers(70, size=N)}
ALL = np.arange(N)
COPIED = RNG.permutation(ALL % 100)

# A model, its target, the further arguments of fit, and its rows.
CASES = {
    "plain": (RandomForestRegressor(20), Y, {}, ALL),
    "weights": (RandomForestRegressor(20), Y, WEIGHTS, ALL),
    "groups": (RandomForestClassifier(20), LABELS, GROUPS, ALL),
    "many members": (BaggingRegressor(LinearRegressor(1.0), 80), Y, WEIGHTS | GROUPS, ALL),
    "targets": (BaggingRegressor(n_estimators=20, sampler=Blocks(3)), np.c_[Y, -Y], {}, ALL),
    "sampler": (BaggingClassifier(n_estimators=20, sampler=Balanced()), LABELS, WEIGHTS, ALL),
    "class weights": (RandomForestClassifier(20, class_weight="balanced"), LABELS, {}, COPIED),
    "copies": (RandomForestRegressor(20), Y, {}, COPIED),
    "copies in blocks": (BaggingRegressor(n_estimators=20, sampler=Blocks(3)), Y, {}, COPIED),
    "auto numbers": (AutoBaggingRegressor(effort="fast"), Y, WEIGHTS | GROUPS, ALL),
    "auto classes": (AutoBaggingClassifier(effort="fast"), LABELS, {}, COPIED),
}


def reloaded(model, folder, **options):
    bagging.save(model, folder / "m.bag", **options)
    return bagging.load(folder / "m.bag")


def arrays_in(file):
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if name.endswith(".npy"):
                yield np.load(io.BytesIO(archive.read(name)))
            elif name.endswith(".skops"):
                yield from arrays_in(io.BytesIO(archive.read(name)))


def answers(model):
    found = [model.oob_score_, model.predict(X)]
    for level in (0.5, 0.8, 0.9, 0.937):
        if hasattr(model, "predict_set"):
            found += [model.predict_set(X, level), model.predict_set(X, level, by_class=True)]
        else:
            found.append(model.predict_interval(X, level))
    if hasattr(model, "predict_quantiles"):
        found.append(model.predict_quantiles(X, [0.001, 0.008, 0.33, 0.5, 0.993]))
    found.append(model.predict_std(X) if hasattr(model, "predict_std") else model.leaderboard_.loss)
    return found


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    model, y, more, rows = CASES[request.param]
    data = X.iloc[rows], y[rows]
    model = clone(model).set_params(random_state=0).fit(*data, **more)
    folder = tmp_path_factory.mktemp("model")
    return model, reloaded(model, folder), data, more, folder


def test_the_answers_are_the_same_and_no_array_follows_the_rows(case):
    model, loaded, _, _, folder = case
    for twin in (loaded, pickle.loads(pickle.dumps(loaded)), reloaded(loaded, folder)):
        for own, expected in zip(answers(twin), answers(model), strict=True):
            np.testing.assert_array_equal(own, expected)
    for array in arrays_in(folder / "m.bag"):
        if N in array.shape:  # a table of scores may be as long, and is sorted
            assert (np.diff(array) >= 0).all()


def test_the_rows_that_are_given_bring_back_the_results(case):
    model, loaded, data, more, _ = case
    own, expected = (bagging.out_of_bag(each, *data, **more) for each in (loaded, model))
    assert own.score() == model.oob_score_
    scoring = "neg_log_loss" if hasattr(model, "classes_") else "neg_mean_squared_error"
    closeness = 0.05 if hasattr(model, "bags_") else 1e-12  # the dropped candidates had a say in the fit
    assert own.score(scoring) == pytest.approx(expected.score(scoring), rel=closeness)
    np.testing.assert_allclose(own.importance().mean, expected.importance().mean)
    with pytest.raises(ValueError, match="not the data"):
        bagging.out_of_bag(loaded, data[0][::-1], data[1], **more)
    for name, values in more.items():
        with pytest.raises(ValueError, match=f"{name}.*with_rows"):
            bagging.out_of_bag(loaded, *data)
        with pytest.raises(ValueError, match="not the data"):
            bagging.out_of_bag(loaded, *data, **more | {name: values[::-1]})


def test_a_warm_start_gives_the_same_bag(case):
    model, loaded, data, more, _ = case
    if hasattr(model, "warm_start"):
        size = len(model) + 3
        grown = pickle.loads(pickle.dumps(loaded)).set_params(warm_start=True, n_estimators=size)
        whole = clone(model).set_params(n_estimators=size).fit(*data, **more)
        for own, expected in zip(answers(grown.fit(*data, **more)), answers(whole), strict=True):
            np.testing.assert_array_equal(own, expected)


def test_what_needs_the_rows_names_the_argument(case):
    model, loaded, _, _, folder = case
    name = "oob_decision_function_" if hasattr(model, "classes_") else "oob_prediction_"
    for each in (loaded, *getattr(loaded, "bags_", {}).values()):
        with pytest.raises(AttributeError, match="with_rows"):
            each.oob_decision_function_ if hasattr(each, "classes_") else each.oob_prediction_
    with pytest.raises(ValueError, match="with_rows"):
        bagging.save(loaded, folder / "other.bag", with_rows=True)
    if hasattr(model, "warm_start"):
        with pytest.raises(ValueError, match="with_rows"):
            bagging.merge([loaded, model])
    np.testing.assert_array_equal(
        getattr(reloaded(model, folder, with_rows=True), name), getattr(model, name)
    )


def test_the_report_is_the_same(tmp_path):
    model = RandomForestRegressor(20, random_state=0).fit(X, Y, **WEIGHTS)
    for name, each in {"a": model, "b": reloaded(model, tmp_path)}.items():
        bagging.report(each, X, Y, **WEIGHTS).save(tmp_path / f"{name}.html")
    assert (tmp_path / "a.html").read_text() == (tmp_path / "b.html").read_text()


def test_tied_scores_do_not_keep_the_order_of_the_labels(tmp_path):
    labels = RNG.integers(2, size=N)
    model = RandomForestClassifier(20, max_features=None).fit(np.c_[labels, ALL], labels)
    bagging.save(model, tmp_path / "m.bag")
    assert max(array.size for array in arrays_in(tmp_path / "m.bag")) < N / 2


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(RandomForestClassifier(3)),
        CalibratedClassifierCV(RandomForestClassifier(3), cv=2, ensemble=False),
        make_pipeline(BaggingClassifier(RandomForestClassifier(3), 2, bootstrap=False)),
        BaggingClassifier(make_pipeline(RandomForestClassifier(3)), 2, bootstrap=False),
    ],
)
def test_models_inside_others_leave_their_rows_out(model, tmp_path):
    model.fit(X, LABELS)
    for with_rows in (False, True):
        loaded = reloaded(model, tmp_path, with_rows=with_rows)
        assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
        assert any(N in array.shape for array in arrays_in(tmp_path / "m.bag")) == with_rows


def test_draws_that_depend_on_the_rows_are_not_guessed(tmp_path):
    model = RandomForestRegressor(3).fit(X, Y)
    assert np.array_equal(reloaded(model, tmp_path).estimators_samples_, model.estimators_samples_)
    with pytest.raises(AttributeError, match="with_rows"):
        _ = reloaded(model.fit(X, Y, **GROUPS), tmp_path).estimators_samples_


def test_a_function_as_the_score_keeps_its_value(tmp_path):
    model = RandomForestClassifier(20, oob_score=f1_score).fit(X, Y > 2)
    assert reloaded(reloaded(model, tmp_path), tmp_path).oob_score_ == model.oob_score_


def test_a_refusal_keeps_its_cause(tmp_path):
    loaded = reloaded(ExtraTreesRegressor(3).fit(X, Y, **WEIGHTS), tmp_path)
    assert not hasattr(loaded, "oob_score_")
    with pytest.raises(ValueError, match="this bag has none"):
        loaded.predict_interval(X)
    with pytest.raises(ValueError, match=r"Every draw holds all rows.*max_samples"):
        loaded.predict_std(X)
