"""The two estimators: draw, fit the members, combine them."""

from bagging._ensemble._classifier import BaggingClassifier
from bagging._ensemble._merge import merge
from bagging._ensemble._regressor import BaggingRegressor

__all__ = ["BaggingClassifier", "BaggingRegressor", "merge"]
