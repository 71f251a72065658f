"""Small jobs that between them call every kernel in every form.

Numba compiles a kernel for the types that it meets, so only a call tells what to compile. The learners come
from the registry. A test fails if any kernel of the package is left out.
"""

import logging
import warnings
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import is_classifier

import bagging
from bagging._learners import LEARNERS
from bagging._learners.tree import TreeClassifier, TreeRegressor

_ROWS, _LONG = 60, 2**16 + 1  # ranks of so many values no longer fit 16 bits
# Each of these takes the trees to other kernels.
_CLASS_RULES: list[dict[str, Any]] = [{}, {"criterion": "entropy"}]
_NUMBER_RULES: list[dict[str, Any]] = [{"criterion": "poisson"}, {"monotonic_cst": [1, 0], "prune": "cv"}]


def learners_to_warm_up() -> list[Any]:
    """Unfitted learners, the slowest to compile first."""
    learners = []
    for splitter in ("best", "random"):
        for rules, weights in product(_CLASS_RULES, (None, "balanced")):
            learners.append(TreeClassifier(splitter=splitter, class_weight=weights, **rules))
        learners += [TreeRegressor(splitter=splitter, **rules) for rules in [{}, *_NUMBER_RULES]]
    others = [name for key, entry in LEARNERS.items() if key != "trees" for name in entry.estimators]
    return learners + [getattr(bagging, name)() for name in [*others, "AutoBaggingRegressor"]]


def warm_up(learner: Any) -> None:
    """Fit a bag of this learner, and use it in every way."""
    logging.getLogger("bagging").setLevel(logging.ERROR)
    kind = bagging.BaggingClassifier if is_classifier(learner) else bagging.BaggingRegressor
    rng = np.random.default_rng(0)
    X, long = rng.random((_ROWS, 2)), rng.random((_LONG, 2))
    with warnings.catch_warnings(action="ignore"):
        if isinstance(learner, bagging.SurvivalTree):
            bagging.SurvivalForest(4, n_jobs=1).fit(X, np.c_[X[:, 0] < 0.5, X[:, 1]]).predict_survival(X, 0)
            return
        if isinstance(learner, bagging.AutoBaggingRegressor):  # for its search
            learner.set_params(effort="fast", n_jobs=1).fit(X, X[:, 0] * X[:, 1])
            return
        model = kind(learner, 4, n_jobs=1, random_state=0).fit(X, y := np.arange(_ROWS) % 2)
        model.predict(long)
        model.predict(np.broadcast_to(X, X.shape))  # a read-only array is another type
        bagging.out_of_bag(model, X, y).importance()
        bagging.explain(model, X[:2], background=X[:2])
        if isinstance(learner, TreeClassifier | TreeRegressor):
            model.set_params(n_estimators=3).fit(X, y).predict(long)  # too few trees for a sweep
            bagging.explain(model, X[:2])
            learner.set_params(max_depth=1).fit(long, np.arange(_LONG) % 2)
