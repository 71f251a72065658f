"""`drift`, and what it returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging._analysis.changes.comparing import Change, compare
from bagging._analysis.changes.pictures import before_and_after, panels
from bagging._analysis.explaining import find_column, summarised
from bagging._data import Sample, as_table, count_rows, read_groups, read_weights, take_rows
from bagging._display import Sheet, Shown, figure
from bagging._ensemble import Ensemble
from bagging._util.types import Floats, Table
from bagging._util.words import counted, listing, shortened

_CELLS = 2**23  # of the batch's sample
_ROWS = (2**10, 2**17)  # least and most
_LISTED = (12, 40)  # columns: least, and most of those that changed
_DRAWN = 6  # columns


def drift(model: Any, X: Table, sample_weight: Any = None, *, groups: Any = None) -> "Drift":
    """Tell which columns of new rows are spread otherwise than in the learning set, from the model alone.

    The test allows for the numbers of rows and of columns, so unchanged data raises a false alarm in under
    one batch of 20. Later dates are no change.

    Parameters
    ----------
    model : bag, forest or automatic bag
        Fitted, and perhaps loaded from a file.
    X : table, or list of records
        With the columns of the fit.
    sample_weight : array-like of shape (rows,), optional
        Rows of weight 0 are left out, as at fit. All others count alike.
    groups : array-like of shape (rows,), optional
        Rows that are alike, and so tell less. By default X is taken to have groups like those of the fit.

    Returns
    -------
    Drift
        It has `changed`, `names`, `size`, `importance`, `plot()` and `to_frame()`.

    Examples
    --------
    >>> import numpy as np
    >>> from bagging import RandomForestRegressor
    >>> X = np.random.default_rng(0).random((600, 3))
    >>> model = RandomForestRegressor(10, random_state=0).fit(X[:400], X[:400, 1])
    >>> drift(model, X[400:]).changed, drift(model, X[400:] * [1, 2, 1]).changed
    ([], ['x1'])
    """
    ensemble, summary = summarised(model)
    X = as_table(X)
    n_rows = count_rows(X)
    most = int(np.clip(_CELLS // len(summary.n_known), *_ROWS))
    weights = read_weights(sample_weight, n_rows)
    is_used = None if weights is None else np.sign(weights)
    sample = Sample.draw(n_rows, most, is_used, read_groups(groups, n_rows))
    cells = summary.read(take_rows(X, sample.rows))
    likeness = np.maximum(summary.likeness, sample.likeness(cells))
    group_size = None
    if groups is None:
        others = (min(summary.group_size, n_rows) - 1) * cells.shape[1] / n_rows  # of a row's group, sampled
        group_size = sample.repeats + others
    effects = sample.design_effect(likeness, group_size)
    changes = [compare(summary, j, cells[j], effects[j]) for j in range(len(cells))]
    first = take_rows(X, slice(1))
    like = None if ensemble.columns else ensemble.encode(first)
    return Drift(ensemble.header.names_for(X), n_rows, changes, ensemble, like)


@dataclass(frozen=True, eq=False, repr=False)
class Drift(Shown):
    """How each column of a batch differs from the learning set. Its arrays are in the order of `names`."""

    names: list[str]
    n_rows: int
    _changes: list[Change]
    _ensemble: Ensemble
    _like: Table  # a row, for members that read the table themselves

    @property
    def changed(self) -> list[str]:
        """The columns that differ by more than chance explains, with the largest change first."""
        return [self.names[j] for j in self._order() if self._changes[j].finding.is_changed]

    @property
    def size(self) -> Floats:
        """From 0 to 1: the largest change in a share, of missing cells, of a level or of low values."""
        return np.array([change.finding.size for change in self._changes])

    @property
    def importance(self) -> Floats:
        """From 0 to 1: how far the predictions move if the column is shuffled, against shuffling all."""
        return self._importances(list(range(len(self.names))))

    def plot(self, ax: Any = None, column: str | int | None = None) -> Any:
        """Draw columns at fit and now, and return the Matplotlib axes of the first.

        By default those are up to six that changed, or else the two that differ most. An `ax` gets one.
        """
        shown = self._order()[: min(len(self.changed), _DRAWN) or 2]
        if column is not None:
            shown = [find_column(self.names, column)]
        every = panels(len(shown)) if ax is None else [ax]
        assert self._ensemble.summary
        for own, j in zip(every, shown, strict=False):
            finding = self._changes[j].finding
            verdict = f"{shortened(finding.what, 20)}, {finding.before} → {finding.after}"
            title = f"{shortened(self.names[j], 22)}: {verdict if finding.is_changed else 'no change'}"
            before_and_after(own, self._ensemble.summary, j, self._changes[j], title)
        return every[0]

    def _importances(self, columns: list[int]) -> Floats:
        assert self._ensemble.watch
        return self._ensemble.watch.importances(columns, self._ensemble.outputs, self._like)

    def _order(self) -> list[int]:
        is_changed = np.array([change.finding.is_changed for change in self._changes])
        return np.argsort(-(self.size + 2 * is_changed), kind="stable").tolist()

    def _columns(self) -> dict[str, Any]:
        findings = [change.finding for change in self._changes]
        return {
            "column": self.names,
            "changed": [own.is_changed for own in findings],
            "size": self.size,
            "importance": self.importance,
            "what": [own.what for own in findings],
            "before": [own.before for own in findings],
            "after": [own.after for own in findings],
        }

    def _sheet(self) -> Sheet:
        changed = self.changed
        shown = self._order()[: int(np.clip(len(changed), *_LISTED))]
        rows = []
        for j, importance in zip(shown, self._importances(shown), strict=True):
            own = self._changes[j].finding
            evidence = (shortened(own.what, 28), own.before, own.after) if own.is_changed else ("", "", "")
            matters = figure(importance) if np.isnan(importance) else f"{importance:.2f}"
            rows.append(
                (self.names[j], "yes" if own.is_changed else "no", f"{own.size:.2f}", matters, *evidence)
            )
        note = (
            f"Changed: {listing(changed)}." if changed else "No column changed by more than chance explains."
        )
        if len(shown) < len(self.names):
            note += f" These are {len(shown)} of {len(self.names):,} columns."
        header = ["Column", "Changed", "Size", "Importance", "What", "At fit", "Now"]
        width = len(header) if changed else 4
        title = f"{counted(self.n_rows, 'row')} against the learning set"
        return Sheet(title, header[:width], [row[:width] for row in rows], note)
