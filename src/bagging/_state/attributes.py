"""Fitted attributes are views of a model's state, but tools such as shap assign them."""

import warnings
from typing import Any

_FOLLOWED_ELSEWHERE = ("estimators_", "estimators_features_", "classes_", "coef_", "intercept_", "tree_")


def is_fitted_attribute(name: str, member: Any) -> bool:
    return isinstance(member, property) and name.endswith("_") and not name.startswith("_")


def assignable(name: str, view: property) -> property:
    """An assigned value is what the attribute gives, until it is deleted. Predictions do not read it."""

    def get(model: Any) -> Any:
        return vars(model)[name] if name in vars(model) else view.__get__(model)

    def assign(model: Any, value: Any) -> None:
        if name in _FOLLOWED_ELSEWHERE and model.__sklearn_is_fitted__():
            message = f"Assigning {name} does not change what this {type(model).__name__} predicts."
            warnings.warn(message, stacklevel=3)
        vars(model)[name] = value

    return property(get, assign, lambda model: vars(model).pop(name, None), view.__doc__)
