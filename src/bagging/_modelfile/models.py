"""The public estimators: their kind, their arguments and their fitted state."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from bagging._data import read_outputs, write_outputs
from bagging._ensemble import check_arguments
from bagging._estimators import BaggingClassifier, BaggingRegressor, BaseBagging
from bagging._learners.selection import ForwardSelection
from bagging._learners.tree import Forest, TreeClassifier, TreeRegressor
from bagging._modelfile.bags import read_bag, write_bag
from bagging._modelfile.members import OWN_READERS, write_members
from bagging._state import Field, Writer, build, read_named, write_named


class Kind(NamedTuple):
    estimator: type
    attribute: str  # which holds all the fitted state
    write: Callable[[Writer, Any], dict[str, Any]]
    read: Callable[[Field], Any]


def _write_single(out: Writer, members: Any) -> dict[str, Any]:
    n_outputs = members.n_outputs if isinstance(members, Forest) else members.intercepts.shape[1]
    outputs = write_outputs(out, getattr(members, "classes", None), n_outputs)
    return {"outputs": outputs, "members": write_members(out, members)}


def _read_single(kind: str, field: Field, *, classify: bool) -> Any:
    members = field["members"]
    members["kind"].choice([kind])
    members["count"].number(1, 1)
    return OWN_READERS[kind](members, read_outputs(field["outputs"], classify=classify))


KINDS = {
    "bagging_classifier": Kind(BaggingClassifier, "_bag", write_bag, partial(read_bag, classify=True)),
    "bagging_regressor": Kind(BaggingRegressor, "_bag", write_bag, partial(read_bag, classify=False)),
    "tree_classifier": Kind(
        TreeClassifier, "_forest", _write_single, partial(_read_single, "trees", classify=True)
    ),
    "tree_regressor": Kind(
        TreeRegressor, "_forest", _write_single, partial(_read_single, "trees", classify=False)
    ),
    "forward_selection": Kind(
        ForwardSelection, "_models", _write_single, partial(_read_single, "linear", classify=False)
    ),
}
KIND_NAMES = {kind.estimator: name for name, kind in KINDS.items()}


def write_model(out: Writer, model: Any) -> dict[str, Any] | None:
    """None for any other type, even a subclass."""
    if (name := KIND_NAMES.get(type(model))) is None:
        return None
    kind, arguments = KINDS[name], model.get_params(deep=False)
    _check(model, is_file=out.sink.is_file)
    added = {key: value for key, value in vars(model).items() if _may_be_added(key, type(model), arguments)}
    fitted = getattr(model, kind.attribute, None)
    return {
        "kind": name,
        "arguments": write_named(out, arguments),
        "attributes": write_named(out, added),
        "fitted": None if fitted is None else kind.write(out, fitted),
    }


def read_model(field: Field) -> Any:
    kind = KINDS[field["kind"].choice(KINDS)]
    model = build(kind.estimator, field["arguments"])
    _check(model, is_file=field.reader.source.is_file)
    arguments = set(vars(model))
    for name, value in read_named(field["attributes"]).items():
        field["attributes"].require(_may_be_added(name, kind.estimator, arguments), f"may not set {name!r}")
        setattr(model, name, value)
    if field["fitted"].raw is not None:
        setattr(model, kind.attribute, kind.read(field["fitted"]))
    return model


def _may_be_added(name: str, estimator: type, arguments: Any) -> bool:
    """Whether this is an attribute such as `fidelity_`, which changes nothing that the class defines."""
    return not name.startswith("_") and name not in arguments and not hasattr(estimator, name)


def _check(model: Any, *, is_file: bool) -> None:
    """A bag reads some of its arguments when it predicts. The others read theirs in `fit`, which checks."""
    if is_file and isinstance(model, BaseBagging):
        check_arguments(model)
