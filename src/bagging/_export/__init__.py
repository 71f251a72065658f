"""Export to ONNX. docs/shipping.md describes the graph's input and outputs."""

from bagging._export.graph import ML_DOMAIN, Graph
from bagging._export.model import to_onnx
