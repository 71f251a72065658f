"""The forms in which another library's estimator can get its rows.

It gets the user's own table and labels if it takes them. Some estimators do not: they refuse text labels, a
gap in the class numbers, brackets in a column's name, or any frame. Nothing declares that, so the forms are
tried in turn, and the last is what scikit-learn's bag hands over.

LightGBM is the exception. It reads categories only from pandas, and any other frame with a column that is
not numeric can make it end the process, so that form is never tried.
"""

from itertools import product
from typing import Any, Literal, NamedTuple

import narwhals as nw

from bagging._core import Task
from bagging._data import is_frame
from bagging._util.types import Table

TableForm = Literal["given", "renamed", "categories", "array"]


class InputForm(NamedTuple):
    table: TableForm = "given"
    numbered: bool = False  # the labels are 0, 1, ... for the classes in the member's draw
    own_folds: bool = False  # a `cv` that is a count or None stays as it is


def input_forms(estimator: Any, X: Table, task: Task, *, has_fold_counts: bool) -> list[InputForm]:
    """All that differ for this fit. Keeping the copies of a row in one fold is given up last."""
    numberings = sorted({False, task.classify})
    choices = product(sorted({False, has_fold_counts}), _table_forms(estimator, X), numberings)
    return [InputForm(table, numbered, own_folds) for own_folds, table, numbered in choices]


def in_form(X: Table, form: TableForm) -> Table:
    """A renamed frame keeps its types, such as categories."""
    if form == "given" or not is_frame(X):
        return X
    frame = nw.from_native(X)
    if form == "array":
        return frame.to_numpy()
    frame = frame.rename({name: f"x{j}" for j, name in enumerate(frame.columns)})
    if form == "renamed":
        return frame.to_native()
    frame = frame.with_columns(nw.selectors.boolean().cast(nw.Float64))  # pandas makes objects of their gaps
    table = frame.to_pandas()
    return table.astype(dict.fromkeys(table.select_dtypes(["object", "string"]), "category"))


def _table_forms(estimator: Any, X: Table) -> tuple[TableForm, ...]:
    if not is_frame(X):
        return ("given",)
    if not any(kind.__module__.startswith("lightgbm.") for kind in type(estimator).__mro__):
        return "given", "renamed", "array"
    # It matches levels by name when it predicts. Other libraries may go by their codes, which differ.
    frame = nw.from_native(X)
    is_safe = frame.implementation.is_pandas() or all(
        kind.is_numeric() or kind == nw.Boolean for kind in frame.schema.dtypes()
    )
    return ("given", "renamed", "categories", "array") if is_safe else ("categories",)
