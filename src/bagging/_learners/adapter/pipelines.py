"""The command's learners from scikit-learn, each with the preprocessing that it needs for a polars frame.

They are made only of types that a model file can hold.
"""

from typing import Any

import polars as pl
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

_MAX_LEVELS = 50  # indicator columns for one category; the rarer levels share one
_NEIGHBOURS = 5


def make_learner(name: str, X: pl.DataFrame, classify: bool, min_category_size: int) -> Any:
    return make_pipeline(_encoder(X, min_category_size), _predictor(name, classify, len(X)))


def _encoder(X: pl.DataFrame, min_category_size: int) -> Any:
    """Numbers are filled in and standardised, and categories become indicators."""
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    indicators = OneHotEncoder(
        min_frequency=min_category_size,
        max_categories=_MAX_LEVELS,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
    )
    return ColumnTransformer(
        [
            ("numbers", numbers, [column.name for column in X if column.dtype != pl.String]),
            ("categories", indicators, [column.name for column in X if column.dtype == pl.String]),
        ]
    )


def _predictor(name: str, classify: bool, n_rows: int) -> Any:
    if name == "linear":
        return LogisticRegression(max_iter=1000) if classify else Ridge()
    if name == "knn":
        knn = KNeighborsClassifier if classify else KNeighborsRegressor
        return knn(max(min(_NEIGHBOURS, n_rows // 4), 1), algorithm="brute")
    settings = {"hidden_layer_sizes": (32,), "learning_rate_init": 0.01, "tol": 1e-3, "max_iter": 500}
    if classify:
        return MLPClassifier(**settings)
    return TransformedTargetRegressor(MLPRegressor(**settings), transformer=StandardScaler())
