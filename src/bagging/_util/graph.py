"""An ONNX graph under construction."""

import json
from collections.abc import Hashable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from bagging._util.extras import require
from bagging._util.types import Array, Floats

if TYPE_CHECKING:
    from onnx import ModelProto

ML_DOMAIN = "ai.onnx.ml"
_OPSETS = {"": 18, ML_DOMAIN: 5}
_IR_VERSION = 10
_MAX_BYTES = 2**31 - 1  # of a protocol buffer
_BYTES_PER_PART = 16  # at most, for its tag and its length


class Graph:
    """Operators in order, each with one result. The input is called "X"."""

    def __init__(self) -> None:
        self.onnx = require("onnx", "onnx")
        self.model = self.onnx.ModelProto(
            ir_version=_IR_VERSION, producer_name="bagging", producer_version=version("bagging")
        )
        self.graph = self.model.graph
        self.n_bytes = 0
        self.results: dict[Hashable, str] = {}  # that several bags share, by what they were made from

    def add(self, operator: str, *inputs: str | Array, name: str = "", **attributes: Any) -> str:
        """Apply an operator to earlier results or to constants, and return the name of its result."""
        name = name or f"{operator}_{len(self.graph.node)}"
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        node = self.onnx.helper.make_node(operator, names, [name], name, **attributes)
        self._count(node.ByteSize())
        self.graph.node.append(node)
        return name

    def check_room(self, n_bytes: int) -> None:
        """Refuse a part of this size, if it does not fit beside those that the graph has."""
        if self.n_bytes + n_bytes > _MAX_BYTES:
            raise ValueError(
                "The model would pass 2 GB, which is the most that ONNX holds. "
                "Fit fewer members or smaller ones, as with a higher min_samples_leaf or a lower effort."
            )

    def linear(self, coefs: Floats, intercepts: Floats) -> str:
        """The mean prediction of linear regressions, from their `Members.linear_terms`."""
        return self.add("Add", self.add("MatMul", "X", coefs.mean(axis=0).T), intercepts.mean(axis=0))

    def votes(self, scores: str, n_classes: int, *, hard: bool) -> str:
        """From scores whose last axis of three is the classes: their softmax, or a 1 for the highest."""
        if not hard:
            return self.add("Softmax", scores, axis=2)
        return self.cast(
            self.add("Equal", self.add("ArgMax", scores, axis=2), np.arange(n_classes)), np.float64
        )

    def look_up(self, cells: str, keys: Floats, values: Floats) -> str:
        """Give each cell the value of its key, and NaN if it is none of them."""
        pairs = {"keys": keys, "values": values, "default": np.array([np.nan])}
        if not len(values):  # the operator needs a key
            pairs |= {"keys": np.zeros(1), "values": pairs["default"]}
        attributes = {f"{name}_tensor": self.attribute(array) for name, array in pairs.items()}
        return self.add("LabelEncoder", cells, domain=ML_DOMAIN, **attributes)

    def cast(self, result: str | Array, dtype: Any) -> str:
        return self.add("Cast", result, to=self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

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
        texts = {key: json.dumps(value) for key, value in metadata.items()}
        self._count(sum(map(len, texts.values())))
        self.onnx.helper.set_model_props(self.model, texts)
        return self.model

    def _count(self, n_bytes: int) -> None:
        self.check_room(n_bytes)
        self.n_bytes += n_bytes + _BYTES_PER_PART

    def _constant(self, array: Array) -> str:
        self._count(array.nbytes)
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def _rows(self, name: str, dtype: Any, *shape: int) -> Any:
        element = self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.onnx.helper.make_tensor_value_info(name, element, ["rows", *shape])
