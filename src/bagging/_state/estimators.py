"""A public estimator as a document: its kind, its arguments, its added attributes and its fitted state."""

import re
from functools import cache
from importlib import import_module
from typing import Any

from bagging._pickling import public_class
from bagging._state.document import Field, Writer
from bagging._state.layout import saved_layout, with_saved_layout
from bagging._state.values import build, read_named, write_named


@cache
def public_kinds() -> dict[str, str]:
    """The names of the public classes, by their kind in a document: "tree_regressor" for TreeRegressor."""
    return {kind_of(name): name for name in import_module("bagging").__all__ if name[0].isupper()}


def kind_of(name: str) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "_", name).lower()


def is_public(kind: type) -> bool:
    """False for any other type, even a user's subclass."""
    return kind.__module__.startswith("bagging.") and kind.__name__ in public_kinds().values()


def public_base(kind: type) -> Any:
    return next(filter(is_public, kind.__mro__))


def write_model(out: Writer, model: Any) -> dict[str, Any] | None:
    """None unless it is one of the public estimators."""
    if not is_public(type(model)):
        return None
    arguments = model.get_params(deep=False)
    if out.sink.is_file:
        model._check_saved_arguments()
    added = {key: value for key, value in vars(model).items() if _may_be_added(key, type(model), arguments)}
    return {
        "kind": kind_of(type(model).__name__),
        "arguments": write_named(out, arguments),
        "attributes": write_named(out, added | saved_layout(model)),
        "fitted": model._write_fitted(out) if model.__sklearn_is_fitted__() else None,
    }


def read_model(field: Field) -> Any:
    model = build(public_class(public_kinds()[field["kind"].choice(public_kinds())]), field["arguments"])
    if field.reader.source.is_file:
        model._check_saved_arguments()
    arguments = set(vars(model))
    for name, value in read_named(field["attributes"]).items():
        field["attributes"].require(_may_be_added(name, type(model), arguments), f"may not set {name!r}")
        setattr(model, name, value)
    if field["fitted"].raw is not None:
        setattr(model, model._state, with_saved_layout(model._read_fitted(field["fitted"]), vars(model)))
    return model


def _may_be_added(name: str, estimator: type, arguments: Any) -> bool:
    """Whether this is an attribute such as `fidelity_`, which changes nothing that the class defines."""
    return not name.startswith("_") and name not in arguments and not hasattr(estimator, name)
