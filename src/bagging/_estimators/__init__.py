"""The public ensembles. They hold arguments and docstrings, and leave the work to `_ensemble`."""

from bagging._estimators.auto import AutoBaggingClassifier, AutoBaggingRegressor, BaseAutoBagging
from bagging._estimators.base import BaseBagging
from bagging._estimators.classifier import BaggingClassifier
from bagging._estimators.ensembles import EnsembleModel
from bagging._estimators.forests import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from bagging._estimators.merge import merge
from bagging._estimators.regressor import BaggingRegressor
from bagging._estimators.survival import SurvivalForest
