import weakref
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from samples import mixed_frame, rng
from sklearn.preprocessing import StandardScaler

from bagging._core import Regression
from bagging._data.columns import Columns, Encoded, Encoding
from bagging._data.numeric import NumericEncoding, NumericInputs, Scaling
from bagging._data.prepared import PreparedData
from bagging._util.graph import Graph


def inputs_of(X, scaling=None, weights=None, y=None, max_categories=None):
    data = PreparedData.read(X, np.zeros(len(X)) if y is None else y, weights, task_type=Regression)
    encoded = data.encoded(Encoding(max_categories=max_categories))
    made = NumericInputs.of(data, encoded, scaling or Scaling(), np.float64)
    return encoded.columns, made.encoding, made.inputs


@pytest.mark.parametrize("unit", [1, 1e300, 1e-200])
def test_ordinary_numbers_are_standardised_in_any_unit(unit):
    X = rng().normal(3, 2, (300, 4))
    assert inputs_of(unit * X, Scaling(squash=False))[2] == pytest.approx(StandardScaler().fit_transform(X))


def test_one_wild_value_leaves_the_others_their_spread():
    X = np.r_[1e12, rng().normal(size=99)][:, None]
    inputs = inputs_of(X)[2]
    assert inputs[1:].std() > 0.7
    assert 3.9 < inputs[0, 0] <= 4


def test_weights_count_as_repeats():
    X, weights = rng().lognormal(size=(80, 3)), rng(1).integers(0, 4, 80)
    weighted, repeated = (
        inputs_of(X, Scaling(knots=3), weights)[1],
        inputs_of(X.repeat(weights, 0), Scaling(knots=3))[1],
    )
    assert weighted.transform(X) == pytest.approx(repeated.transform(X))


def test_gaps_and_levels_become_indicators():
    X, _ = mixed_frame(300)
    _, encoding, inputs = inputs_of(X[["size", "colour"]], Scaling(scale=False))
    assert encoding.sources.tolist() == [0, 0, 1, 1, 1]
    assert np.array_equal(inputs[:, 0], X["size"].fillna(X["size"].quantile(0.5, interpolation="lower")))
    assert np.array_equal(inputs[:, 1], X["size"].isna())
    assert np.array_equal(inputs[:, 2:], X[["colour"]].to_numpy() == ["=blue", "grün", "red"])


def test_onnx_gives_the_same_inputs():
    X, y = mixed_frame(1000)
    columns, encoding, _ = inputs_of(X, Scaling(knots=2), y=y, max_categories=10)
    graph = Graph()
    graph.output("inputs", encoding.add_to_graph(graph, columns), np.float64, encoding.width)
    session = onnxruntime.InferenceSession(graph.finish("test", X.shape[1], {}).SerializeToString())
    [found] = session.run(None, {"X": replace(columns, derived=()).encode(X)})
    assert found == pytest.approx(encoding.transform(columns.encode(X)))


def test_of_very_many_levels_the_commonest_get_indicators():
    codes = np.r_[np.arange(1000), np.arange(872, 1000)][:, None]
    encoded = Encoded(*Columns.learn(codes, categorical=[0], min_category_size=1))
    encoding = NumericEncoding.learn(encoded, None, Scaling(), in_memory=False)
    assert encoding.levels.tolist() == list(range(872, 1000))


def test_inputs_are_shared_while_a_learner_holds_them_and_no_longer():
    data = PreparedData.read(rng().normal(size=(50, 2)), np.zeros(50), task_type=Regression)
    arguments = data, data.encoded(Encoding()), Scaling(knots=3), np.float64
    held = NumericInputs.of(*arguments)
    assert NumericInputs.of(*arguments) is held
    inputs = weakref.ref(held.inputs)
    del held
    assert inputs() is None
