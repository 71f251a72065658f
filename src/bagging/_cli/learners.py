"""The learners that the command offers, each with the preprocessing it needs.

They receive the task's polars frame, and are made only of types that a model file can hold.
"""

from typing import Any

import polars as pl

import bagging
from bagging._tables import MIN_LEVEL_ROWS, LearningTable

TREES = ("tree", "forest")  # the others need a plain task
_MAX_LEVELS = 50  # indicator columns for one category; the rarer levels share one
_NEIGHBOURS = 5


def make_learner(name: str, task: LearningTable, min_category_size: int = MIN_LEVEL_ROWS) -> Any:
    """An unfitted "tree", "forest", "mlp", "knn" or "linear"."""
    if name in TREES:
        tree = bagging.TreeClassifier if task.classify else bagging.TreeRegressor
        share = None if name == "tree" else "sqrt" if task.classify else 1 / 3
        return tree(max_features=share, min_category_size=min_category_size)
    from sklearn.pipeline import make_pipeline

    return make_pipeline(_encoder(task.X, min_category_size), _predictor(name, task))


def _encoder(X: pl.DataFrame, min_category_size: int) -> Any:
    """Numbers are filled in and standardised, and categories become indicators."""
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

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


def _predictor(name: str, task: LearningTable) -> Any:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.preprocessing import StandardScaler

    if name == "linear":
        return LogisticRegression(max_iter=1000) if task.classify else Ridge()
    if name == "knn":
        knn = KNeighborsClassifier if task.classify else KNeighborsRegressor
        return knn(max(min(_NEIGHBOURS, len(task.y) // 4), 1), algorithm="brute")
    settings = {"hidden_layer_sizes": (32,), "learning_rate_init": 0.01, "tol": 1e-3, "max_iter": 500}
    if task.classify:
        return MLPClassifier(**settings)
    return TransformedTargetRegressor(MLPRegressor(**settings), transformer=StandardScaler())
