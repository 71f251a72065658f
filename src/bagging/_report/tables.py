"""The parts of the page that hold the user's names and values."""

import warnings
from collections.abc import Callable
from datetime import datetime
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from bagging._analysis import Importance, distill
from bagging._data import is_frame, take_rows
from bagging._report.subject import Subject
from bagging._util.types import Ints, Table
from bagging._util.words import shortened

_MAX_BARS = 15
_SUSPECTS = 10
_SUSPECTS_COLUMNS = 3
_CELL_WIDTH = 40
_LEAVES = (8, 20)  # least and most
_ROUNDING = 1e-6  # of the largest rise: a member with less error has none to take a share of


def importance_of(oob: Subject) -> Importance:
    """A member's or the whole model's."""
    if not oob.importance_by_loss:
        return oob.importance()
    names, score = oob.names, oob.minus_loss
    rises = np.array(oob.falls(score, np.arange(len(names)), seed=0))
    mean, error = rises / (-score(oob.bag.oob_outputs, oob.rows) or 1)
    return Importance(names, mean, error, f"relative rise in {oob.loss.title}", True)


def importance_bars(oob: Subject, importance: Importance) -> dict[str, Any]:
    """A squared error means little to a reader, so its rise is given as a share of a member's own."""
    top, unit = importance._top(_MAX_BARS), 1 if importance._is_percent else oob.errors.member
    longest = max(importance.mean.max(), 0) or 1
    bars = [
        {
            "name": importance.names[j],
            "length": max(importance.mean[j], 0) / longest,
            "value": f"{importance.mean[j] / unit:+z,.1%}" if unit > _ROUNDING * longest else "",
            "is_clear": importance.mean[j] > 2 * importance.standard_error[j],
        }
        for j in top
    ]
    measure = importance._change if oob.importance_by_loss else oob.member_rise
    return {"bars": bars, "measure": measure, "total": len(importance.names)}


def suspects(oob: Subject, importance: Importance | None, name_row: Callable[[int], str]) -> dict[str, Any]:
    """The rows that the bag misses by most, with their main inputs."""
    rows, tied = _worst_rows(oob)
    columns = importance._top(_SUSPECTS_COLUMNS) if importance else np.arange(0)
    table = [
        [name_row(row), *oob.answers(row), *map(_cell, _inputs(oob.X, row, columns))] for row in rows.tolist()
    ]
    return {
        "columns": [importance.names[j] for j in columns] if importance else [],
        "rows": table,
        "tied": tied,
    }


def small_tree(model: Any, oob: Subject) -> dict[str, Any] | None:
    """None if the table has cells that a tree cannot read."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit gave them
            tree = distill(model, oob.X, int(np.clip(2 * oob.bag.task.n_outputs, *_LEAVES)))
    except (ValueError, TypeError):
        if oob.bag.columns is None:
            return None
        raise
    return {"lines": list(tree._outline()), "fidelity": oob.fidelity.format(tree.fidelity_)}


def _worst_rows(oob: Subject) -> tuple[Ints, int]:
    """Also the number of further rows that are missed by as much as the last.

    Many rows may get no vote at all: of those, the first are the ones that most members judged.
    """
    losses = oob.target[oob.rows].losses(oob.bag.oob_outputs[oob.rows])
    keys = [-losses, *oob.tie_breakers()]
    order = np.lexsort([-oob.bag.out_of_bag().count[oob.rows], *keys[::-1]])
    order = order[losses[order] > 0]
    shown, others = order[:_SUSPECTS], order[_SUSPECTS:]
    tied = np.all([key[others] == key[shown[-1]] for key in keys], axis=0).sum() if len(others) else 0
    return oob.rows[shown], int(tied)


def _inputs(X: Table, row: int, columns: Ints) -> list[Any]:
    if not len(columns):
        return []
    own = take_rows(X, slice(row, row + 1))
    if is_frame(own):
        frame = nw.from_native(own)
        cells = (frame.get_column(frame.columns[j]) for j in columns)
        return [None if cell.is_null().any() else cell.item() for cell in cells]
    return (own.toarray() if sparse.issparse(own) else own)[0, columns].tolist()


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "missing" if np.isnan(value) else number_text(value)
    text = str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
    return "missing" if value is None else shortened(text, _CELL_WIDTH)


def number_text(value: Any) -> str:
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else f"{value:.5g}"
