"""A model's columns, cells and outputs, as results show them."""

from typing import Any

import numpy as np
from scipy import sparse

from bagging._analysis.explaining.predictor import Predictor
from bagging._core import Classification, Task
from bagging._data import Header, as_levels, as_numbers
from bagging._util.arguments import is_whole
from bagging._util.types import Array, Table
from bagging._util.words import listing, quoted


def read_cells(model: Predictor, X: Table, columns: Any) -> list[Array]:
    """These columns of the model, each as floats, as `datetime64`, or as levels with None for a gap."""
    if sparse.issparse(X):
        return list(X[:, columns].toarray().astype(np.float64).T)
    source, cells = model.header.open(X), list[Array]()
    places = model.header.places(Header(source.width, source.names)) or range(source.width)
    for column in columns:
        values = source.column(places[column])
        kind = model.columns.kinds[column] if model.columns else values.kind
        if kind == "category":
            codes, levels = as_levels(values)
            cells.append(np.array([*levels, None], object)[codes])
            continue
        if model.columns:
            numbers = np.array(model.columns.read_column(column, source, places[column]))
        else:
            numbers = np.array(as_numbers(values, kind, source.label(places[column])))
        cells.append(np.round(numbers * 1e6).astype("datetime64[us]") if kind == "date" else numbers)
    return cells


def find_column(names: list[str], column: Any) -> int:
    if isinstance(column, str) and column in names:
        return names.index(column)
    if is_whole(column) and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    raise ValueError(
        f"column must be the name or position of one of the model's columns, not {quoted(column)}. "
        f"They are {listing(names, 20)}."
    )


def cell_text(cell: Any) -> str:
    if cell is None or cell != cell:
        return "missing"
    if isinstance(cell, np.datetime64):
        return str(np.datetime_as_string(cell, "auto")).replace("T", " ")
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e5 <= abs(cell) < 1e12 else f"{cell:.6g}"
    return str(cell)


def output_keys(task: Task) -> list[Any]:
    """What a user calls each output: a class, the number of a target, or a pair of the two."""
    if isinstance(task, Classification):
        return task.classes.tolist()
    if task.label_sets:
        return [(target, label) for target, labels in enumerate(task.label_sets) for label in labels.tolist()]
    return list(range(task.n_outputs))


def output_name(task: Task, position: int) -> str:
    key = output_keys(task)[position]
    if isinstance(task, Classification):
        return str(key)
    return f"{key[1]} in target {key[0]}" if isinstance(key, tuple) else f"target {key}"


def output_title(task: Task, position: int) -> str:
    is_named = task.label_sets or task.n_outputs > 1
    return f"{task.output_noun} of {output_name(task, position)}" if is_named else task.output_noun


def find_output(task: Task, output: Any) -> int | None:
    """The position of the one that a user names. By default the only one, or the second of two classes."""
    if output is None:
        return task.n_outputs - 1 if task.n_outputs <= 1 + isinstance(task, Classification) else None
    if output not in (keys := output_keys(task)):
        raise ValueError(f"output must be one of {listing(keys, 20)}, not {quoted(output)}.")
    return keys.index(output)
