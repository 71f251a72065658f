"""What a model knows of its columns and of its task, in a saved model."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from bagging._core import (
    MAX_STAGES,
    Classification,
    MultiClassification,
    Regression,
    Survival,
    Task,
    Timeline,
    losses_for,
)
from bagging._data.columns import Columns
from bagging._data.derived import read_derived, write_derived
from bagging._data.forms import read_forms, write_forms
from bagging._data.values import Kind, Level
from bagging._state import Field, Writer, read_array, write_value

_KINDS: tuple[Kind, ...] = ("number", "category", "date")
# The loss of a file that names none.
_UNNAMED_LOSS = {"classification": "brier", "regression": "squared_error", "survival": "deviance"}


def write_task(out: Writer, task: Task) -> dict[str, Any]:
    classes: Any
    if isinstance(task, MultiClassification):
        classes = [write_task(out, part) for part in task.parts]
    else:
        classes = write_value(out, task.classes) if task.label_sets else None
    saved = {"count": out.count("classes or targets", task.n_outputs), "classes": classes}
    if isinstance(task, Survival):
        saved["timeline"] = _write_timeline(out, task.timeline)
    return saved if task.loss.name == _UNNAMED_LOSS.get(task.name) else saved | {"loss": task.loss.name}


def read_saved_task(field: Field, task_type: type[Task]) -> Task:
    read = task_type.choose(
        classification=_read_classification, regression=_read_regression, survival=_read_survival
    )
    task = read(field)
    losses = losses_for(task.name)
    name = field["loss"].choice(losses) if "loss" in field.raw else _UNNAMED_LOSS[task.name]
    return replace(task, loss=losses[name])


def _write_timeline(out: Writer, line: Timeline) -> dict[str, Any]:
    times = np.append(np.column_stack([line.first, line.last]), line.end)
    return {"times": out.floats("times", times), "hazard": out.floats("hazard", line.hazard)}


def _read_survival(field: Field) -> Task:
    field["classes"].require(field["classes"].raw is None, "does not belong to survival")
    line = field["timeline"]
    hazard = line["hazard"].floats((None,), 0, 1)
    line["hazard"].require(0 < len(hazard) <= MAX_STAGES, f"does not have 1 to {MAX_STAGES} stages")
    times = line["times"].floats((2 * len(hazard) + 1,), 0)
    line["times"].require((np.diff(times) >= 0).all(), "does not rise")
    return Survival(
        field["count"].number(1, 1), Timeline(times[:-1:2], times[1::2], hazard, float(times[-1]))
    )


def _read_regression(field: Field) -> Task:
    field["classes"].require(field["classes"].raw is None, "does not belong to a regression")
    return Regression(field["count"].count("classes or targets"))


def _read_classification(field: Field) -> Task:
    count, labels = field["count"].count("classes or targets"), field["classes"]
    if type(labels.raw) is not list:
        return _read_classes(field)
    task = MultiClassification.of([_read_classes(part) for part in labels.items()])
    labels.require(
        task.n_outputs == count and task.n_targets > 1, f"is not several targets with {count} classes"
    )
    return task


def _read_classes(field: Field) -> Classification:
    labels = field["classes"]
    classes = read_array(labels, field["count"].count("classes or targets"))
    try:
        is_sorted = classes.ndim == 1 and (classes[:-1] < classes[1:]).all()
    except (TypeError, ValueError):
        is_sorted = False
    labels.require(is_sorted, "is not a list of rising labels")
    return Classification.of(classes)


def write_columns(out: Writer, columns: Columns) -> dict[str, Any]:
    out.count("levels in a column", max(map(len, columns.levels)))
    kinds = np.fromiter(map(_KINDS.index, columns.kinds), np.uint8)
    categories = np.flatnonzero(kinds == _KINDS.index("category")).tolist()
    rare = [columns.rare[j] if columns.rare else () for j in categories]
    return {
        "count": out.count("columns", len(kinds)),
        "names": None if columns.names is None else list(map(str, columns.names)),
        "kinds": out.whole("column_kinds", kinds),
        "levels": [list(columns.levels[j]) for j in categories],
        "rare_sizes": out.whole("rare_sizes", [len(checksums) for checksums in rare]),
        "rare": out.whole("rare", [checksum for checksums in rare for checksum in checksums]),
        "forms": write_forms(columns.forms),
        "derived": [write_derived(out, kind) for kind in columns.derived],
    }


def read_columns(field: Field) -> Columns:
    count = field["count"].count("columns")
    kinds = field["kinds"].whole((count,), len(_KINDS))
    categories = np.flatnonzero(kinds == _KINDS.index("category"))
    listed = field["levels"].items(len(categories))
    edges = [0, *np.cumsum(field["rare_sizes"].whole(categories.shape, 2**31)).tolist()]
    checksums = field["rare"].whole((edges[-1],), 2**32).tolist()
    levels: list[tuple[Level, ...]] = [()] * count
    rare: list[tuple[int, ...]] = [()] * count
    for j, own, (start, end) in zip(categories, listed, pairwise(edges), strict=True):
        levels[j], rare[j] = _read_levels(own), tuple(checksums[start:end])
    columns = Columns(
        names=field["names"].optional(Field.texts, count),
        kinds=tuple(map(_KINDS.__getitem__, kinds.tolist())),
        levels=tuple(levels),
        rare=tuple(rare) if checksums else (),
        forms=field["forms"].optional(read_forms, count) if "forms" in field.raw else None,
    )
    no_rows = np.empty((0, count))
    derived = tuple(
        read_derived(own, count, lambda j: columns.inputs([j], no_rows)[0])
        for own in field["derived"].items()
    )
    replaced = [kind.sources for kind in derived if kind.replaces]
    is_distinct = len(set(derived)) == len(derived) and len(set(replaced)) == len(replaced)
    field["derived"].require(is_distinct, "repeats a column")
    field.limited("columns", count + sum(kind.width - kind.replaces for kind in derived))
    return replace(columns, derived=derived)


def _read_levels(field: Field) -> tuple[Level, ...]:
    levels = field.typed(list)
    field.limited("levels in a column", len(levels))
    is_plain = all(type(v) in (str, int, bool) or (type(v) is float and math.isfinite(v)) for v in levels)
    field.require(is_plain and len(set(levels)) == len(levels), "is not a list of distinct texts or numbers")
    return tuple(levels)
