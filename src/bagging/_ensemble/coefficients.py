"""The coefficients of a bag of linear regressions."""

from typing import Any

import numpy as np
from scipy import sparse

from bagging._ensemble.bag import Bag
from bagging._learners.adapter import is_pairwise
from bagging._util.types import Floats


def linear_terms(bag: Bag) -> tuple[Floats, Floats]:
    """The members' (members, targets, columns) coefficients and (members, targets) intercepts."""
    members: Any = bag.members
    if hasattr(members, "coefs"):
        return members.coefs, members.intercepts
    is_linear = bag.adapted and all(hasattr(bag.estimators[0], name) for name in ("coef_", "intercept_"))
    if not is_linear or is_pairwise(bag.estimator):
        raise AttributeError(
            "Only a bag of linear members has coef_, intercept_ and selection_frequency_, and these are "
            f"{type(bag.estimator).__name__}."
        )
    coefs = np.zeros((len(members), bag.n_outputs, bag.plan.n_columns))
    intercepts = np.zeros(coefs.shape[:2])
    for member, estimator in enumerate(bag.estimators):
        own = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
        np.add.at(coefs[member].T, bag.plan.features(member), np.reshape(own, (bag.n_outputs, -1)).T)
        intercepts[member] = estimator.intercept_
    return coefs, intercepts
