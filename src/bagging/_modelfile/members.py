"""The members of a bag, or the one member of a single learner. Their classes are written by their owner."""

from typing import Any

import numpy as np

from bagging._core import Members
from bagging._data import Columns, Header, Outputs, read_columns, write_columns
from bagging._learners.adapter import AdaptedMembers, Member
from bagging._learners.selection import ForwardSelection, LinearModels
from bagging._learners.tree import BaseTree, Forest, Frame, columns_used, read_trees, write_trees
from bagging._state import Field, Writer, read_value, write_value


def write_members(out: Writer, members: Members) -> dict[str, Any]:
    kind, write = _WRITERS[type(members)]
    return {"kind": kind, "count": out.count("members", len(members)), **write(out, members)}


def read_members(field: Field, outputs: Outputs, header: Header) -> Members:
    """The members of a bag that was fitted on a table with this header."""
    kind = field["kind"].choice(["others", *OWN_READERS])
    if kind == "others":
        return _read_others(field, outputs, header)
    members = OWN_READERS[kind](field, outputs)
    is_same = Header(len(members.columns.kinds), members.columns.names) == header
    field.require(is_same, "has other columns than the bag")
    return members


def write_forest(out: Writer, forest: Forest, *, with_columns: bool = True) -> dict[str, Any]:
    return {
        "template": write_value(out, forest.template),
        "columns": write_columns(out, forest.columns) if with_columns else None,
        "seeds": out.whole("seeds", forest.seeds),
        "features": out.whole("features", None if forest.features[0] is None else forest.features),
        "blocks": write_trees(out, forest.trees, classify=forest.classes is not None),
    }


def read_forest(field: Field, outputs: Outputs, columns: Columns | None = None) -> Forest:
    count, columns = field["count"].count("members"), columns or read_columns(field["columns"])
    template, classify = read_value(field["template"]), outputs.classes is not None
    is_right = isinstance(template, BaseTree) and hasattr(template, "predict_proba") == classify
    field["template"].require(is_right, "is not a tree for this task")
    seeds = field["seeds"].whole((count,), 2**32).tolist()
    features = field["features"].optional(Field.whole, (count, None), len(columns.kinds))
    trees = read_trees(field["blocks"], Frame.of(columns, outputs.count, classify=classify), count)
    if features is None:
        return Forest(template, columns, outputs.classes, outputs.count, trees, [None] * count, seeds)
    for tree, own in zip(trees, features, strict=True):
        is_allowed = len(own) and np.isin(columns_used(tree), own).all()
        field["features"].require(is_allowed, "lacks a column that a tree uses")
    return Forest(template, columns, outputs.classes, outputs.count, trees, list(features), seeds)


def _write_linear(out: Writer, models: LinearModels) -> dict[str, Any]:
    return {
        "template": write_value(out, models.template),
        "columns": write_columns(out, models.columns),
        "features": out.whole("features", models.features),
        "coefficients": out.floats("coefficients", models.coefs),
        "intercepts": out.floats("intercepts", models.intercepts),
    }


def _read_linear(field: Field, outputs: Outputs) -> LinearModels:
    count, columns = field["count"].count("members"), read_columns(field["columns"])
    template, width = read_value(field["template"]), len(columns.kinds)
    is_right = isinstance(template, ForwardSelection) and outputs.classes is None
    field["template"].require(is_right, "is not a linear learner for this task")
    features = field["features"].optional(Field.whole, (count, None), width)
    field["features"].require(features is None or features.size, "is empty")
    coefs = field["coefficients"].floats((count, outputs.count, width))
    return LinearModels(template, columns, coefs, field["intercepts"].floats(coefs.shape[:2]), features)


def _write_others(out: Writer, members: AdaptedMembers) -> dict[str, Any]:
    return {
        "each": [
            {
                "estimator": write_value(out, member.estimator),
                "columns": out.whole("columns", member.columns),
                "seen": out.whole("seen", member.seen),
            }
            for member in members.members
        ]
    }


def _read_others(field: Field, outputs: Outputs, header: Header) -> AdaptedMembers:
    members = []
    for each in field["each"].items(field["count"].count("members")):
        estimator = read_value(each["estimator"])
        each["estimator"].require(hasattr(estimator, "predict"), "cannot predict")
        columns = each["columns"].optional(Field.whole, (None,), header.n_columns or 0)
        seen = None if outputs.classes is None else each["seen"].whole((None,), outputs.count)
        each["seen"].require(seen is None or (len(seen) and (np.diff(seen) > 0).all()), "does not rise")
        members.append(Member(estimator, columns, seen))
    return AdaptedMembers(tuple(members), header, outputs.classes, outputs.count)


_WRITERS: dict[type, tuple[str, Any]] = {
    Forest: ("trees", write_forest),
    LinearModels: ("linear", _write_linear),
    AdaptedMembers: ("others", _write_others),
}
OWN_READERS: dict[str, Any] = {"trees": read_forest, "linear": _read_linear}
