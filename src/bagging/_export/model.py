"""`to_onnx`: the model adds its own operators, and its outputs become predictions."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bagging._data import Columns, describe
from bagging._export.threshold import split_threshold
from bagging._state import is_public
from bagging._util.graph import Graph
from bagging._util.types import Array

if TYPE_CHECKING:
    from onnx import ModelProto


def to_onnx(model: Any) -> "ModelProto":
    """Convert a fitted model for ONNX runtimes. It needs the extra `onnx`.

    Parameters
    ----------
    model : bag, forest, automatic bag, or one of this package's learners other than neighbours
        A bag's members must be such learners, or scikit-learn's `LinearRegression`, `Ridge`, `Lasso` or
        `ElasticNet`. The model may be inside a `FixedThresholdClassifier` or `TunedThresholdClassifierCV`,
        whose threshold then decides the labels.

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

    Examples
    --------
    >>> from pathlib import Path
    >>> from bagging import TreeClassifier
    >>> exported = to_onnx(TreeClassifier().fit([[0], [1]], ["no", "yes"]))
    >>> [output.name for output in exported.graph.output]
    ['prediction', 'probabilities']
    >>> _ = Path("tree.onnx").write_bytes(exported.SerializeToString())
    """
    model, threshold = split_threshold(model)
    if not is_public(type(model)):
        raise TypeError(
            "Only a model of this package can be exported to ONNX, alone or with a threshold, and not a "
            f"{type(model).__name__}. If it holds such a model, export that one."
        )
    graph, fitted = Graph(), model._fitted()
    fitted.task.refuse_several_labels("to_onnx")
    outputs, task = fitted.add_to_graph(graph), fitted.task
    columns = fitted.columns or Columns.of_numbers(fitted.header)
    metadata: dict[str, Any] = {"columns": describe(columns)}
    if task.classify:
        labels = _labels(task.classes)
        threshold = threshold or getattr(fitted, "threshold", None)
        if threshold is None:
            winners = graph.add("ArgMax", outputs, axis=1, keepdims=0)
        else:
            winners = threshold.add_to_graph(graph, outputs, task.n_outputs)
        graph.output("prediction", graph.add("Gather", labels, winners), labels.dtype)
        graph.output("probabilities", outputs, np.float64, task.n_outputs)
        metadata["classes"] = labels.tolist()
    elif task.n_outputs == 1:
        graph.output("prediction", graph.add("Squeeze", outputs, np.array([1])), np.float64)
    else:
        graph.output("prediction", outputs, np.float64, task.n_outputs)
    return graph.finish(type(model).__name__, len(columns.kinds), metadata)


def _labels(classes: Array) -> Array:
    """Booleans, int64, float64, or else text."""
    labels = np.array(classes.tolist()) if classes.dtype.kind in "biufO" else classes
    return labels if labels.dtype.kind in "biuf" else np.array([str(label) for label in classes], object)
