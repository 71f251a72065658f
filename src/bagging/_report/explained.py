"""Why three rows get their predictions."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from bagging._analysis import explain, needs_background, signed
from bagging._data import take_rows
from bagging._report.effects import amount
from bagging._report.subject import Subject
from bagging._util.types import Table
from bagging._util.words import counted

_REASONS = 5
_CANDIDATES = 30
_MAX_SAMPLED_COLUMNS = 200  # with more, a model that is not made of trees takes too long to explain


def rows(model: Any, oob: Subject, sample: Table, name_row: Callable[[int], str]) -> list[dict[str, Any]]:
    """Each with its largest Shapley values. No rows if the cells are too many, or of no kind that we read."""
    background = sample if needs_background(model, sample) else None
    if background is not None and sample.shape[1] > _MAX_SAMPLED_COLUMNS:
        return []
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit gave them
        cases: dict[int, tuple[str, int]] = {}
        for title, k, goal in _goals(oob):
            cases.setdefault(_pick_row(oob, k, goal), (title, k))
        try:
            why = explain(model, take_rows(oob.X, np.array(list(cases))), background)
        except (ValueError, TypeError):
            if oob.bag.columns is None:
                return []
            raise
    longest = max(np.abs(why._values[place, :, k]).max() for place, (_, k) in enumerate(cases.values())) or 1
    shown = []
    for place, (row, (title, k)) in enumerate(cases.items()):
        values, label, facts = why._values[place, :, k], oob.label(k), why[place]._facts()
        order = np.argsort(-np.abs(values), kind="stable")
        reasons = [(facts[j], values[j]) for j in order[:_REASONS]]
        if len(rest := order[_REASONS:]):
            reasons.append((counted(len(rest), "other column"), values[rest].sum()))
        bars = [
            (fact, np.clip(value / longest, -1, 1), f"{100 * value:+z.1f}" if label else signed(value))
            for fact, value in reasons
        ]
        base, said = (amount(value, label) for value in (why._base[k], why._outputs[place, k]))
        shown.append(
            {"title": title, "row": name_row(row), "label": label, "base": base, "said": said, "bars": bars}
        )
    return shown


def _goals(oob: Subject) -> list[tuple[str, int, float]]:
    """For each row to show: its title, the output, and the value that it should have."""
    outputs, weights = oob.bag.oob_outputs[oob.rows], oob.weights[oob.rows]
    if (k := oob.main_output) is None:
        commonest = np.argsort(-np.bincount(outputs.argmax(axis=1), weights), kind="stable")[:3].tolist()
        own = {k: outputs[outputs.argmax(axis=1) == k, k] for k in commonest}
        return [("Typical", k, float(np.median(said))) for k, said in own.items() if len(said)]
    low, median, high = np.quantile(outputs[:, k], [0.02, 0.5, 0.98])
    middle = oob.middle(low, median, high)
    is_between = np.any((low < outputs[:, k]) & (outputs[:, k] < high))
    return [("High", k, high), *[("Middle", k, middle)] * bool(is_between), ("Low", k, low)]


def _pick_row(oob: Subject, k: int, goal: float) -> int:
    """A row near the goal, whose prediction is much the same as out-of-bag.

    Most members have seen a learning row. For another one, the values might explain what they memorised.
    """
    unseen = oob.bag.oob_outputs[:, k]
    count = min(_CANDIDATES, len(oob.rows) // 10 + 1)
    rows = oob.rows[np.argsort(np.abs(unseen[oob.rows] - goal), kind="stable")[:count]]
    said = oob.bag.outputs(oob.bag.encode(take_rows(oob.X, rows)), oob.threads)
    gaps = np.abs(said[:, k] - unseen[rows]) + np.abs(unseen[rows] - goal) / 2
    return int(rows[gaps.argmin()])
