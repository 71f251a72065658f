"""The forms in which another library's estimator can get its rows.

It gets the user's own table and labels if it takes them. Some estimators do not: they refuse text labels, a
gap in the class numbers, brackets in a column's name, or any frame. Nothing declares that, so the forms are
tried in turn, and the last is what scikit-learn's bag hands over.
"""

from itertools import product
from typing import Literal, NamedTuple, get_args

import narwhals as nw

from bagging._data import is_frame
from bagging._util.types import Table

TableForm = Literal["given", "renamed", "array"]


class Handover(NamedTuple):
    table: TableForm = "given"
    numbered: bool = False  # the labels are 0, 1, ... for the classes in the member's draw
    own_folds: bool = False  # a `cv` that is a count or None stays as it is


def handovers(X: Table, *, classify: bool, has_fold_counts: bool) -> list[Handover]:
    """All that differ for this fit. Keeping the copies of a row in one fold is given up last."""
    tables = get_args(TableForm) if is_frame(X) else ("given",)
    choices = product(sorted({False, has_fold_counts}), tables, sorted({False, classify}))
    return [Handover(table, numbered, own_folds) for own_folds, table, numbered in choices]


def in_form(X: Table, form: TableForm) -> Table:
    """A renamed frame keeps its types, such as categories."""
    if form == "given" or not is_frame(X):
        return X
    frame = nw.from_native(X)
    if form == "array":
        return frame.to_numpy()
    return frame.rename({name: f"x{j}" for j, name in enumerate(frame.columns)}).to_native()
