"""What the commands do for `fit --exposure`. The model learns a rate, and they multiply it into a count."""

import json
from typing import Any

import numpy as np

from bagging._util.types import Floats


def as_counts(rates: dict[str, Any], exposure: Floats | None, mean_exposure: float) -> dict[str, Any]:
    """Multiply columns of rates by each row's exposure, if the model has one.

    Intervals and quantiles are calibrated on the rates of ordinary exposures. The noise of a count grows with
    only the root of its exposure, so those of a smaller one lie further from the prediction.
    """
    if exposure is None:
        return rates
    counts = {name: np.asarray(values) * exposure for name, values in rates.items()}
    reach = np.sqrt(exposure * np.maximum(exposure, mean_exposure))
    for name in counts.keys() - {"prediction", "std"}:
        counts[name] = np.maximum(counts["prediction"] + reach * (rates[name] - rates["prediction"]), 0)
    return counts


def add_exposure(exported: Any, name: str) -> None:
    """Give an ONNX model the exposure as the last column of its input, and make it predict counts."""
    from onnx import helper, numpy_helper

    graph = exported.graph
    width = graph.input[0].type.tensor_type.shape.dim[1]
    constants = {"input_columns": np.arange(width.dim_value), "exposure_column": np.array(width.dim_value)}
    graph.initializer.extend(numpy_helper.from_array(array, key) for key, array in constants.items())
    width.dim_value += 1
    for node in graph.node:
        node.input[:] = ["inputs" if each == "X" else each for each in node.input]
        node.output[:] = ["rate" if each == "prediction" else each for each in node.output]
    graph.node.insert(0, helper.make_node("Gather", ["X", "input_columns"], ["inputs"], axis=1))
    graph.node.append(helper.make_node("Gather", ["X", "exposure_column"], ["exposure"], axis=1))
    graph.node.append(helper.make_node("Mul", ["rate", "exposure"], ["prediction"]))
    [entry] = (each for each in exported.metadata_props if each.key == "columns")
    entry.value = json.dumps([*json.loads(entry.value), {"name": name, "kind": "number"}])
