"""The vote rules, apart from any estimator."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from bagging._util.types import Floats


def vote(
    probabilities: ArrayLike, rule: Literal["majority", "soft"], weights: ArrayLike | None = None
) -> Floats:
    """Combine the class probabilities of several models.

    Parameters
    ----------
    probabilities : array-like of shape (members, rows, classes)
        Each member's probabilities, as `predict_members` gives it.
    rule : {"majority", "soft"}
        "majority" gives each member one vote, for its likeliest class (the lowest, if several tie).
        "soft" averages the probabilities.
    weights : array-like of shape (members,), optional
        Each member's weight in the vote. Only their ratios matter.

    Returns
    -------
    ndarray of shape (rows, classes)
        The share of the votes, or the mean probability.

    Examples
    --------
    >>> outputs = [[[0.4, 0.6]], [[0.4, 0.6]], [[1.0, 0.0]], [[0.2, 0.8]]]
    >>> vote(outputs, "majority"), vote(outputs, "soft")
    (array([[0.25, 0.75]]), array([[0.5, 0.5]]))
    """
    if rule not in ("majority", "soft"):
        raise ValueError(
            f"rule must be 'majority' or 'soft', not {rule!r}. To vote by accuracy, pass it as weights."
        )
    outputs = np.asarray(probabilities, dtype=np.float64)
    if outputs.ndim != 3 or not outputs.shape[0] or not outputs.shape[2]:
        raise ValueError(f"probabilities must have shape (members, rows, classes), not {outputs.shape}.")
    if not np.isfinite(outputs).all() or (outputs < 0).any():
        raise ValueError("probabilities must be finite and not negative.")
    shares = np.ones(len(outputs)) if weights is None else np.asarray(weights, dtype=np.float64)
    if shares.shape != (len(outputs),):
        raise ValueError(f"weights has shape {shares.shape}, but there are {len(outputs)} members.")
    if not np.isfinite(shares).all() or (shares < 0).any() or not shares.any():
        raise ValueError("weights must be finite, not negative, and not all zero.")
    if rule == "majority":
        outputs = outputs.argmax(axis=2)[..., None] == np.arange(outputs.shape[2])
    return np.average(outputs, axis=0, weights=shares)


def vote_weights(member_weights: Floats) -> Floats:
    """None is quite zero, so members that are never right still decide where nobody else votes."""
    return np.maximum(member_weights, 2.0**-200)
