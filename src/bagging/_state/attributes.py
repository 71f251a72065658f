"""Fitted attributes are views of a model's state. An edit that predictions would not follow is refused."""

from typing import Any, NoReturn

import numpy as np

from bagging._state.estimators import is_public

_BY_MEMBER = ("estimators_", "estimators_features_")
_MEMBERS = "To join bags use bagging.merge, and to add members, warm_start."
_REMEDIES = {
    **dict.fromkeys(_BY_MEMBER, _MEMBERS),
    "threshold_": "Call set_threshold.",
    "classes_": "Map the predicted labels, or fit it to the new ones.",
    **dict.fromkeys(["coef_", "intercept_", "tree_"], "Fit a new model."),
}


class _FixedList(list):
    """A list with an item for each member. Its slices and copies are ordinary lists."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(f"The members of a fitted bag cannot be edited. {_MEMBERS}")

    append = extend = insert = pop = remove = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> Any:
        return list, (list(self),)


def is_fitted_attribute(name: str, member: Any) -> bool:
    return isinstance(member, property) and name.endswith("_") and not name.startswith("_")


def assignable(name: str, view: property) -> property:
    """Let tools such as shap assign an attribute. It then gives that value, until it is deleted."""

    def get(model: Any) -> Any:
        if name in vars(model):
            return vars(model)[name]
        value = view.__get__(model)
        return _FixedList(value) if name in _BY_MEMBER else value

    def assign(model: Any, value: Any) -> None:
        # A user's subclass may set these in its own fit, and read them in its own predict.
        is_fixed = name in _REMEDIES and is_public(type(model)) and model.__sklearn_is_fitted__()
        if is_fixed and not (name == "classes_" and np.array_equal(value, get(model))):
            raise AttributeError(
                f"{name} cannot be assigned, because this {type(model).__name__} would predict as before. "
                + _REMEDIES[name]
            )
        vars(model)[name] = value

    return property(get, assign, lambda model: vars(model).pop(name, None), view.__doc__)
