"""One bag from several."""

from collections.abc import Iterable
from typing import TypeVar

from sklearn import clone

from bagging._ensemble import merge_bags
from bagging._estimators.auto import BaseAutoBagging
from bagging._estimators.base import BaseBagging

AnyBag = TypeVar("AnyBag", bound=BaseBagging)


def merge(models: Iterable[AnyBag]) -> AnyBag:
    """Join bags that were fitted apart, to the same data, with different seeds.

    Parameters
    ----------
    models : list of bags or forests
        Fitted, and all of one class. They may differ in `n_estimators`, `oob_score`, `warm_start`, `n_jobs`
        and `verbose`, and must differ in `random_state`. They are not changed.

    Returns
    -------
    bag or forest
        One with all their members, in order. If all have out-of-bag results, these are pooled.

    Raises
    ------
    ValueError
        If the bags do not belong together.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from bagging import RandomForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> halves = [RandomForestClassifier(20, random_state=seed).fit(X, y) for seed in (0, 1)]
    >>> len(merge(halves).estimators_)
    40
    """
    if isinstance(models, BaseBagging):
        raise TypeError("merge takes a list of bags, as in merge([a, b]).")
    models = list(models)
    if not models:
        raise ValueError("merge needs at least one bag.")
    for model in models:
        if isinstance(model, BaseAutoBagging):
            raise TypeError(
                "Automatic bags cannot be merged, since each has its own weights. Raise `effort` instead."
            )
        if not isinstance(model, BaseBagging):
            raise TypeError(f"merge takes this package's bags, not {type(model).__name__}.")
        if type(model) is not type(models[0]):
            raise ValueError(f"Cannot merge a {type(models[0]).__name__} with a {type(model).__name__}.")
    bag = merge_bags([model._fitted() for model in models])
    merged = clone(models[0]).set_params(n_estimators=len(bag.members))
    merged._bag = bag
    return merged
