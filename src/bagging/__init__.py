"""Bagging: fit many models on bootstrap samples, then average or vote."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bagging._learners import LEARNERS

# Names load on first use, so that the command starts without scikit-learn and Numba.
_HOMES: dict[str, str] = {
    "AutoBaggingClassifier": "._estimators",
    "AutoBaggingRegressor": "._estimators",
    "BaggingClassifier": "._estimators",
    "BaggingRegressor": "._estimators",
    "ExtraTreesClassifier": "._estimators",
    "ExtraTreesRegressor": "._estimators",
    "RandomForestClassifier": "._estimators",
    "RandomForestRegressor": "._estimators",
    "SurvivalForest": "._estimators",
    **{name: f"._learners.{entry.package}" for entry in LEARNERS.values() for name in entry.estimators},
    "backtest": "._analysis",
    "diagnose": "._analysis",
    "distill": "._analysis",
    "drift": "._analysis",
    "explain": "._analysis",
    "load": "._modelfile",
    "merge": "._estimators",
    "out_of_bag": "._analysis",
    "partial_dependence": "._analysis",
    "read_table": "._tables",
    "report": "._report",
    "save": "._modelfile",
    "to_onnx": "._export",
    "vote": "._core",
}

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from bagging._analysis import backtest as backtest
    from bagging._analysis import diagnose as diagnose
    from bagging._analysis import distill as distill
    from bagging._analysis import drift as drift
    from bagging._analysis import explain as explain
    from bagging._analysis import out_of_bag as out_of_bag
    from bagging._analysis import partial_dependence as partial_dependence
    from bagging._core import vote as vote
    from bagging._estimators import AutoBaggingClassifier as AutoBaggingClassifier
    from bagging._estimators import AutoBaggingRegressor as AutoBaggingRegressor
    from bagging._estimators import BaggingClassifier as BaggingClassifier
    from bagging._estimators import BaggingRegressor as BaggingRegressor
    from bagging._estimators import ExtraTreesClassifier as ExtraTreesClassifier
    from bagging._estimators import ExtraTreesRegressor as ExtraTreesRegressor
    from bagging._estimators import RandomForestClassifier as RandomForestClassifier
    from bagging._estimators import RandomForestRegressor as RandomForestRegressor
    from bagging._estimators import SurvivalForest as SurvivalForest
    from bagging._estimators import merge as merge
    from bagging._export import to_onnx as to_onnx
    from bagging._learners.boosted import BoostedTreesClassifier as BoostedTreesClassifier
    from bagging._learners.boosted import BoostedTreesRegressor as BoostedTreesRegressor
    from bagging._learners.linear import LinearClassifier as LinearClassifier
    from bagging._learners.linear import LinearRegressor as LinearRegressor
    from bagging._learners.neighbors import NeighborsClassifier as NeighborsClassifier
    from bagging._learners.neighbors import NeighborsRegressor as NeighborsRegressor
    from bagging._learners.network import NetworkClassifier as NetworkClassifier
    from bagging._learners.network import NetworkRegressor as NetworkRegressor
    from bagging._learners.selection import ForwardSelection as ForwardSelection
    from bagging._learners.survival import SurvivalTree as SurvivalTree
    from bagging._learners.tree import TreeClassifier as TreeClassifier
    from bagging._learners.tree import TreeRegressor as TreeRegressor
    from bagging._modelfile import load as load
    from bagging._modelfile import save as save
    from bagging._report import report as report
    from bagging._tables import read_table as read_table


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bagging' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
