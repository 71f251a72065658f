"""`to_onnx`: the members' sum, then the vote."""

import json
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge

from bagging._data import Columns, Kind
from bagging._ensemble import linear_terms, says
from bagging._estimators import BaggingClassifier, BaggingRegressor
from bagging._export.inputs import describe, level_codes
from bagging._learners.selection import ForwardSelection
from bagging._learners.tree import Forest, TreeClassifier, TreeRegressor, join, layers
from bagging._util.extras import require
from bagging._util.types import Array, Floats, Ints

if TYPE_CHECKING:
    from onnx import ModelProto

_BAGS = (BaggingClassifier, BaggingRegressor)
_LEARNERS = (TreeClassifier, TreeRegressor, ForwardSelection)
_OTHER_MEMBERS = (LinearRegression, Ridge, Lasso, ElasticNet)  # others with a coef_ may apply a link
_ML = "ai.onnx.ml"
_OPSETS = {"": 18, _ML: 5}
_IR_VERSION = 10
_MAX_BYTES = 2**31 - 1  # of a protocol buffer
_BYTES_PER_SPLIT = 44  # at most, with its leaf


def to_onnx(model: Any) -> "ModelProto":
    """Convert a fitted model for ONNX runtimes. It needs the extra `onnx`.

    Parameters
    ----------
    model : BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor or ForwardSelection
        A bag's members must be this package's learners, or scikit-learn's `LinearRegression`, `Ridge`,
        `Lasso` or `ElasticNet`.

    Returns
    -------
    onnx.ModelProto
        Its input `X` is a float64 matrix with NaN for missing values; the metadata `columns` has the codes
        of the categories. Its outputs are `prediction` and, for classes, `probabilities`.

    Raises
    ------
    TypeError
        If the model is of another type.
    ValueError
        If it is not fitted, its members cannot be exported, or it is too large for ONNX.
    """
    _check(model)
    graph, state = _Graph(), model._fitted()
    is_bag = type(model) in _BAGS
    members, weights = (state.members, says(state.member_weights)) if is_bag else (state, np.ones(1))
    columns = getattr(members, "columns", None) or _numbers(state.header.names, state.plan.n_columns)
    if isinstance(members, Forest):
        outputs, width = _add_trees(graph, members, weights, hard=is_bag and state.hard), members.n_outputs
    else:
        coefs, intercepts = linear_terms(state) if is_bag else (members.coefs, members.intercepts)
        product = graph.add("MatMul", "X", coefs.mean(axis=0).T)
        outputs, width = graph.add("Add", product, intercepts.mean(axis=0)), coefs.shape[1]
    if is_bag and state.prior is not None:
        scaled = graph.add("Mul", outputs, state.prior)
        outputs = graph.add("Div", scaled, graph.add("ReduceSum", scaled, np.array([1])))

    metadata: dict[str, Any] = {"columns": describe(columns)}
    if hasattr(model, "classes_"):
        labels = _labels(model.classes_)
        winners = graph.add("ArgMax", outputs, axis=1, keepdims=0)
        graph.output("prediction", graph.add("Gather", labels, winners), labels.dtype)
        graph.output("probabilities", outputs, np.float64, width)
        metadata["classes"] = labels.tolist()
    elif width == 1:
        graph.output("prediction", graph.add("Squeeze", outputs, np.array([1])), np.float64)
    else:
        graph.output("prediction", outputs, np.float64, width)
    return graph.finish(type(model).__name__, len(columns.kinds), metadata)


def _check(model: Any) -> None:
    if type(model) not in (*_BAGS, *_LEARNERS):
        raise TypeError(f"to_onnx takes a {_either((*_BAGS, *_LEARNERS))}, not a {type(model).__name__}.")
    if type(model) in _BAGS and type(member := model._fitted().estimator) not in _LEARNERS + _OTHER_MEMBERS:
        steps = ", ".join(type(step).__name__ for _, step in getattr(member, "steps", ()))
        raise ValueError(
            f"Cannot export a bag of {type(member).__name__}{steps and f' ({steps})'} to ONNX. "
            f"Its members must be {_either(_LEARNERS + _OTHER_MEMBERS)}."
        )


def _either(types: tuple[type, ...]) -> str:
    return f"{', '.join(kind.__name__ for kind in types[:-1])} or {types[-1].__name__}"


def _numbers(names: tuple[str, ...] | None, count: int) -> Columns:
    kinds: tuple[Kind, ...] = ("number",)
    return Columns(names, kinds * count, ((),) * count)


def _labels(classes: Array) -> Array:
    """Booleans, int64, float64, or else text."""
    labels = np.array(classes.tolist()) if classes.dtype.kind in "biufO" else classes
    return labels if labels.dtype.kind in "biuf" else np.array([str(label) for label in classes], object)


def _add_trees(graph: "_Graph", forest: Forest, weights: Floats, *, hard: bool) -> str:
    """The trees' weighted mean."""
    table, places = _number_levels(graph, forest.columns)
    parts, size = [], 0
    for layer in layers(forest, weights, places, hard=hard):
        parts.append(layer)
        size += _BYTES_PER_SPLIT * len(layer.nodes_modes) + layer.membership_values.nbytes
        if size > _MAX_BYTES:
            raise ValueError(
                "These trees would pass 2 GB, which is the most that an ONNX model holds. "
                "Fit fewer members, or raise min_samples_leaf."
            )
    attributes = {name: graph.attribute(array) for name, array in join(parts).items()}
    total = graph.add("TreeEnsemble", table, domain=_ML, n_targets=forest.n_outputs, **attributes)
    return graph.add("Div", total, np.cumsum(weights)[-1:])


def _number_levels(graph: "_Graph", columns: Columns) -> tuple[str, Ints]:
    """X, then each category twice, with levels from 1 and 0 for missing. Also each column's place.

    Runtimes test only small whole numbers for membership, and some mistake 0 for the end of a subset.
    """
    parts, places = ["X"], np.arange(len(columns.kinds))
    for j, levels in enumerate(columns.levels):
        if levels:
            pairs = {
                "keys": level_codes(levels),
                "values": 1.0 + np.arange(len(levels)),
                "default": np.zeros(1),
            }
            attributes = {f"{name}_tensor": graph.attribute(array) for name, array in pairs.items()}
            column = graph.add("Gather", "X", np.array([j]), axis=1)
            places[j] = len(places) + len(parts) - 1
            parts += [graph.add("LabelEncoder", column, domain=_ML, **attributes)] * 2
    return graph.add("Concat", *parts, axis=1) if len(parts) > 1 else "X", places


class _Graph:
    """Operators in order, each with one result. The input is called "X"."""

    def __init__(self) -> None:
        self.onnx = require("onnx", "onnx")
        self.model = self.onnx.ModelProto(
            ir_version=_IR_VERSION, producer_name="bagging", producer_version=version("bagging")
        )
        self.graph = self.model.graph

    def add(self, operator: str, *inputs: str | Array, name: str = "", **attributes: Any) -> str:
        """Apply an operator to earlier results or to constants, and return the name of its result."""
        name = name or f"{operator}_{len(self.graph.node)}"
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.graph.node.append(self.onnx.helper.make_node(operator, names, [name], name, **attributes))
        return name

    def attribute(self, array: Array) -> Any:
        is_tensor = array.dtype in (np.float64, np.uint8)
        return self.onnx.numpy_helper.from_array(array) if is_tensor else array.astype(np.int64).tolist()

    def output(self, name: str, result: str, dtype: Any, *shape: int) -> None:
        self.graph.output.append(self._rows(self.add("Identity", result, name=name), dtype, *shape))

    def finish(self, name: str, n_columns: int, metadata: dict[str, Any]) -> "ModelProto":
        self.graph.name = name
        self.graph.input.append(self._rows("X", np.float64, n_columns))
        for domain in sorted({node.domain for node in self.graph.node}):
            self.model.opset_import.add(domain=domain, version=_OPSETS[domain])
        self.onnx.helper.set_model_props(self.model, {key: json.dumps(v) for key, v in metadata.items()})
        return self.model

    def _constant(self, array: Array) -> str:
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def _rows(self, name: str, dtype: Any, *shape: int) -> Any:
        element = self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.onnx.helper.make_tensor_value_info(name, element, ["rows", *shape])
