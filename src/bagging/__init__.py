"""Bagging: fit many models on bootstrap samples, then average or vote."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that the command starts without scikit-learn and Numba.
_HOMES: dict[str, str] = {
    "BaggingClassifier": "._ensemble",
    "BaggingRegressor": "._ensemble",
    "ForwardSelection": "._linear",
    "TreeClassifier": "._tree",
    "TreeRegressor": "._tree",
    "load": "._modelfile",
    "save": "._modelfile",
    "diagnose": "._analysis",
    "distill": "._analysis",
    "merge": "._ensemble",
    "out_of_bag": "._analysis",
    "read_table": "._tables",
    "report": "._report",
    "to_onnx": "._export",
    "vote": "._voting",
}

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from bagging._analysis import diagnose as diagnose
    from bagging._analysis import distill as distill
    from bagging._analysis import out_of_bag as out_of_bag
    from bagging._ensemble import BaggingClassifier as BaggingClassifier
    from bagging._ensemble import BaggingRegressor as BaggingRegressor
    from bagging._ensemble import merge as merge
    from bagging._export import to_onnx as to_onnx
    from bagging._linear import ForwardSelection as ForwardSelection
    from bagging._modelfile import load as load
    from bagging._modelfile import save as save
    from bagging._report import report as report
    from bagging._tables import read_table as read_table
    from bagging._tree import TreeClassifier as TreeClassifier
    from bagging._tree import TreeRegressor as TreeRegressor
    from bagging._voting import vote as vote


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bagging' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
