"""A threshold that belongs to the model."""

import pickle

import numpy as np
import pytest
from samples import rng

import bagging


def fitted(n_classes, automatic=False):
    X = rng().random((200, 2))
    y = np.array(list("abc"))[np.digitize(X[:, 0] + rng(1).normal(0, 0.3, 200), [0.8, 1.0][: n_classes - 1])]
    model = bagging.RandomForestClassifier(30, min_samples_leaf=5, random_state=0)
    if automatic:
        model = bagging.AutoBaggingClassifier({"t": bagging.TreeClassifier()}, effort="fast", random_state=0)
    return model.fit(X, y), X, y


@pytest.mark.parametrize(("n_classes", "automatic"), [(2, False), (3, False), (2, True)])
def test_all_that_gives_labels_keeps_to_it(tmp_path, n_classes, automatic):
    from onnx.reference import ReferenceEvaluator

    model, X, y = fitted(n_classes, automatic)
    chances, plain = model.predict_proba(X), model.predict(X)
    others = np.delete(model.classes_, 1)[np.delete(chances, 1, axis=1).argmax(axis=1)]
    expected = np.where(chances[:, 1] >= 0.15, "b", others)
    assert (expected != plain).any()
    bagging.save(model.set_threshold(0.15, "b"), tmp_path / "m.bag")
    loaded = bagging.load(tmp_path / "m.bag")
    for own in (model, loaded, pickle.loads(pickle.dumps(model))):
        assert own.threshold_ == 0.15
        assert np.array_equal(own.predict(X), expected)
    why = bagging.explain(loaded, X[:30], X[:5])
    assert why.to_frame()["prediction"].to_list() == expected[:30].tolist()
    exported = ReferenceEvaluator(bagging.to_onnx(loaded)).run(["prediction"], {"X": X[:30]})[0]
    assert exported.tolist() == expected[:30].tolist()
    recall = np.mean(model.oob_decision_function_[y == "b", 1] >= 0.15)
    assert bagging.out_of_bag(loaded, X, y).score("recall", pos_label="b") == pytest.approx(recall)
    assert np.array_equal(loaded.set_threshold(None).predict(X), plain)
    assert not hasattr(model.fit(X, y), "threshold_")


def test_what_would_not_work_is_refused():
    model, _, _ = fitted(3)
    with pytest.raises(ValueError, match="pos_label"):
        model.set_threshold(0.2)
    with pytest.raises(ValueError, match="probability"):
        model.set_threshold(20, "a")
    with pytest.raises(AttributeError, match="set_threshold"):
        model.threshold_ = 0.2
