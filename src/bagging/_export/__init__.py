"""Export to ONNX. docs/onnx.md describes the graph's input and outputs."""

from bagging._export.graph import to_onnx

__all__ = ["to_onnx"]
