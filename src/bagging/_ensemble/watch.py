"""The warning that a batch is plainly unlike the learning set, and how much each column matters."""

import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from bagging._data import Columns, StandIns, Summary, count_rows, is_frame, take_rows
from bagging._display import figure
from bagging._util.types import Floats, Ints, Table
from bagging._util.words import column_label

MANY_ROWS = 100
_MANY_FRAME_ROWS = 1000  # for other libraries' members, whose frame has to be read
_GLANCE = 32  # rows at most
_CLOSER_LOOK = 256  # rows
_MARGIN = 0.1  # of the range
_FACTOR = 1.5  # a median that is so many times smaller than the least needs no more margin
_NEARLY_NONE = 0.05
_MOSTLY_KNOWN = 0.5
_MATTERS = 0.05
_NAMED = 10  # columns

Outputs = Callable[[Any, int], Floats]  # the model's, of encoded rows, in so many threads

_is_on: ContextVar[bool] = ContextVar("is_on", default=True)


@contextmanager
def unwatched() -> Iterator[None]:
    """Keep `predict` from warning of rows that the package itself made or chose."""
    token = _is_on.set(False)
    try:
        yield
    finally:
        _is_on.reset(token)


def _caller() -> int:
    """Count the frames up to the user's call, which differ from method to method."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1))]
    return 1 + len(list(takewhile(lambda name: name.startswith("bagging."), modules)))


class Watch:
    """The model reads a matrix of `columns`. If those are None, it reads the table as it is."""

    def __init__(self, summary: Summary, columns: Columns | None) -> None:
        self.summary = summary
        self.columns = columns
        self._importances = np.full(len(summary.n_known), np.inf)  # until it is measured
        low = summary.quantiles[:, 0]
        high = summary.quantiles[:, -1]
        is_number = np.array([kind == "number" for kind in summary.columns.kinds]) & (low < high)
        margin = _MARGIN * high - _MARGIN * low
        floor = np.where(low > 0, np.maximum(low - margin, low / _FACTOR), low - margin)
        self._floor = np.where(is_number, floor, -np.inf)
        self._ceiling = np.where(is_number, high + margin, np.inf)
        known = 1 - summary.missing
        for j, shares in summary.shares.items():
            known[j] *= 1 - shares[-1]
        self._is_mostly_known = known > _MOSTLY_KNOWN
        self._places: Any = slice(len(low))  # of the inputs in the matrix
        texts = [kind for kind in columns.derived if kind.reads_text] if columns else []
        if columns and texts:
            self._places = np.arange(len(low))
            for kind in texts:
                self._places[kind.sources[0]] = columns.layout.places[kind][0]

    def check(self, data: Any, outputs: Outputs) -> None:
        """Warn of the columns that matter, and that are all missing or mostly far out of their range."""
        if not _is_on.get():
            return
        glance = self._cells(data, min(count_rows(data) // MANY_ROWS + 1, _GLANCE))
        if glance is None:
            return
        is_odd = (glance < self._floor) | (glance > self._ceiling)
        is_odd |= np.isnan(glance) & self._is_mostly_known
        if 2 * np.count_nonzero(is_odd) > len(glance):
            self._warn(data, np.flatnonzero(2 * is_odd.sum(axis=0) > len(glance)), outputs)

    def importances(self, columns: Sequence[int], outputs: Outputs, like: Table) -> Floats:
        """Tell how far shuffling a column moves the outputs of made-up rows, as a share of shuffling all.

        That is the root of Sobol's total index. It is NaN if other libraries' members refuse those rows.
        """
        unknown = [column for column in columns if self._importances[column] == np.inf]
        if unknown:
            rows = StandIns(self.summary, self._stand_ins.cells.copy())
            before = self._predict(rows, outputs, like)
            whole = 2 * before.var(axis=0).sum() or 1.0
            for column in unknown:
                rows.cells[:, column] = np.roll(rows.cells[:, column], 1)
                change = np.mean((self._predict(rows, outputs, like) - before) ** 2, axis=0).sum()
                rows.cells[:, column] = self._stand_ins.cells[:, column]
                self._importances[column] = float(np.minimum(np.sqrt(change / whole), 1))
        return self._importances[list(columns)]

    @cached_property
    def _stand_ins(self) -> StandIns:
        return StandIns.of(self.summary)

    def _predict(self, rows: StandIns, outputs: Outputs, like: Table) -> Floats:
        if self.columns:
            return outputs(rows.encoded(self.columns), 1)
        try:
            with unwatched(), warnings.catch_warnings(action="ignore"):
                return outputs(rows.like(like), 1)
        except Exception:  # another library may raise anything
            return np.full((1, 1), np.nan)

    def _cells(self, data: Any, n_wanted: int, columns: Any = slice(None)) -> Floats | None:
        """Pick (rows, inputs) from all over the batch. None if that would cost too much."""
        step = count_rows(data) // n_wanted | 1
        if self.columns and type(data) is np.ndarray:
            return data[step // 2 :: step, self._places][:, columns]
        is_long_frame = is_frame(data) and count_rows(data) >= _MANY_FRAME_ROWS
        if not (is_long_frame or type(data) is np.ndarray):
            return None
        try:
            return self.summary.read(take_rows(data, slice(step // 2, None, step)))[columns].T
        except (ValueError, TypeError):  # it is for the members to refuse a table
            return None

    def _warn(self, data: Any, suspects: Ints, outputs: Outputs) -> None:
        # What is known not to matter, such as a running number, costs nothing in later batches.
        suspects = suspects[~(self._importances[suspects] < _MATTERS)]
        cells = self._cells(data, _CLOSER_LOOK, suspects) if len(suspects) else None
        if cells is None:
            return
        n_known = len(cells) - np.isnan(cells).sum(axis=0)
        is_empty = (n_known <= _NEARLY_NONE * len(cells)) & self._is_mostly_known[suspects]
        n_outside = ((cells < self._floor[suspects]) | (cells > self._ceiling[suspects])).sum(axis=0)
        is_outside = n_outside > np.maximum(n_known, MANY_ROWS / 2) / 2
        findings: list[str] = []
        for k in np.flatnonzero(is_empty | is_outside):
            column = int(suspects[k])
            if len(findings) < _NAMED and not self.importances([column], outputs, data)[0] < _MATTERS:
                findings.append(self._describe(column, None if is_empty[k] else np.nanmedian(cells[:, k])))
        if findings:
            warnings.warn(
                "These rows are unlike the learning set, so their predictions may be far off. "
                f"{' '.join(findings)} See bagging.drift, or the command bagging drift.",
                stacklevel=_caller(),
            )

    def _describe(self, column: int, median: float | None) -> str:
        name = column_label(self.summary.columns.names, column)
        if median is None:
            state = "missing or unknown" if column in self.summary.shares else "missing"
            return f"Column {name} is {state} in nearly all, and was not at fit."
        low, high = self.summary.quantiles[column, [0, -1]]
        return (
            f"Column {name} has a median of {figure(median)}, where its usual range was {figure(low)} to "
            f"{figure(high)}: check its unit."
        )
