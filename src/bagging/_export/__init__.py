"""Export to ONNX. docs/shipping.md describes the graph's input and outputs."""

from bagging._export.model import to_onnx
from bagging._util.graph import Graph
