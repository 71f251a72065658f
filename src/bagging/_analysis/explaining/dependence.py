"""`partial_dependence`: the mean prediction as one column varies (Friedman 2001)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging._analysis.explaining.pictures import MAX_COLOURS, as_axis
from bagging._analysis.explaining.predictor import CELLS_AT_ONCE, predictor_of
from bagging._analysis.explaining.wording import (
    cell_text,
    find_column,
    find_output,
    output_name,
    output_title,
    read_cells,
)
from bagging._analysis.mixing import Mixer
from bagging._core import FIXED_SEED, Task
from bagging._data import as_table, count_rows, take_rows
from bagging._display import BLUE, Sheet, Shown, axes, figure, legend, name_axis, name_rows
from bagging._util.progress import progress_if_slow
from bagging._util.types import Array, Floats, Ints, Table
from bagging._util.words import quoted, shortened

_MAX_ROWS = 10_000
_POINTS = 50
_LEVELS = 100
_LEVELS_DRAWN = 25
_LINES = 13  # of the printed table


def partial_dependence(model: Any, X: Table, column: str | int) -> "PartialDependence":
    """The mean prediction, or the mean probabilities, if all rows had the same value in one column.

    Parameters
    ----------
    model : estimator
        A fitted bag, forest or single learner, or a scikit-learn pipeline or wrapper around one.
    X : table
        The rows over which to average. Of more than 10,000, a sample with a fixed seed serves.
    column : str or int
        The name or the position of one of the model's columns: numbers, dates or categories.

    Returns
    -------
    PartialDependence
        It has `grid`, `mean`, `plot()` and `to_frame()`. The grid holds values of X: up to 50 numbers or
        dates, which leave out the extremes, or the 100 commonest levels.

    Examples
    --------
    >>> from bagging import TreeRegressor
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> effect = partial_dependence(TreeRegressor().fit(X, [0.0, 2.0, 10.0, 12.0]), X, 0)
    >>> effect.grid.tolist(), effect.mean.tolist()
    ([0.0, 1.0], [1.0, 11.0])
    """
    n_rows = count_rows(X := as_table(X))
    rows = np.sort(np.random.default_rng(FIXED_SEED).choice(n_rows, min(n_rows, _MAX_ROWS), replace=False))
    return dependence_over(rows, model, X, column)


def dependence_over(rows: Ints, model: Any, X: Table, column: str | int) -> "PartialDependence":
    """The mean is over these rows, while the grid comes from all of X."""
    own = predictor_of(model, X)
    names = own.header.names_for(X)
    [cells] = read_cells(own, X, [column := find_column(names, column)])
    donors, counts = _choose_grid(cells)
    if not len(donors):
        raise ValueError(f"Column {quoted(names[column])} holds no values.")
    sums = np.zeros((len(donors), own.task.n_outputs))
    step = max(CELLS_AT_ONCE // (own.n_columns + own.task.n_outputs), 1)
    with progress_if_slow(len(rows) * len(donors), "Partial dependence") as advance:
        for some in np.split(rows, range(step, len(rows), step)):
            data = own.encode(take_rows(X, np.append(some, donors)))
            for point in range(len(donors)):
                other = take_rows(data, np.full(len(some) + len(donors), len(some) + point))
                _, table = next(Mixer(data, other, own.columns).with_each(np.array([column])), (column, data))
                sums[point] += own.outputs(take_rows(table, slice(len(some)))).sum(axis=0)
                advance(len(some))
    return PartialDependence(names[column], cells[donors], sums / len(rows), counts, own.task)


@dataclass(frozen=True, eq=False, repr=False)
class PartialDependence(Shown):
    """The mean outputs for each value in `grid`: numbers, `datetime64` in UTC, or levels."""

    name: str
    grid: Array
    _means: Floats  # (grid, outputs)
    _counts: Ints  # of the rows that have each value
    _task: Task

    @property
    def mean(self) -> Floats:
        """(grid,), or (grid, classes or targets)."""
        return self._means if self._task.classify else self._task.squeezed(self._means)

    def plot(self, ax: Any = None, output: Any = None) -> Any:
        """Draw a curve, or a dot for each of the 25 commonest levels, and return the Matplotlib axes.

        `output` is a class's label or a target's position. By default it is the second of two classes, or
        else the ten outputs that vary most.
        """
        shown = self._shown(output, MAX_COLOURS)
        title = output_title(self._task, shown[0]) if len(shown) == 1 else self._task.output_noun
        colours = [BLUE] if len(shown) == 1 else [f"C{k}" for k in range(len(shown))]
        draw = self._draw_levels if self.grid.dtype.kind == "O" else self._draw_curves
        ax, lines = draw(ax, self._means[:, shown], f"mean {title}")
        for line, colour in zip(lines, colours, strict=True):
            line.set_color(colour)
        if len(shown) > 1:
            names = [output_name(self._task, k) for k in shown]
            legend(ax, lines, names, loc="upper left", bbox_to_anchor=(1, 1))
        return ax

    def _columns(self) -> dict[str, Any]:
        grid: Any = self.grid
        if grid.dtype.kind == "O":
            grid = list(grid if len(set(map(type, grid))) == 1 else map(str, grid))
        means = {f"mean_{output_name(self._task, k)}": own for k, own in enumerate(self._means.T)}
        return {"grid": grid, **({"mean": self.mean} if self.mean.ndim == 1 else means)}

    def _shown(self, output: Any, most: int) -> list[int]:
        if (position := find_output(self._task, output)) is not None:
            return [position]
        return sorted(np.argsort(-np.ptp(self._means, axis=0), kind="stable")[:most].tolist())

    def _commonest(self, count: int) -> Ints:
        return np.sort(np.argsort(-self._counts, kind="stable")[:count])

    def _draw_levels(self, ax: Any, means: Floats, title: str) -> tuple[Any, list[Any]]:
        levels = self._commonest(_LEVELS_DRAWN)
        levels = levels[np.argsort(-means[levels, 0], kind="stable")]
        name = shortened(self.name, 40)
        for_legend, for_name = 0.6 + 0.22 * means.shape[1], 0.6 + 0.1 * len(name)
        ax = axes(ax, max(1.1 + 0.24 * len(levels), for_legend, for_name, 1.8))
        name_rows(ax, [shortened(cell_text(level), 32) for level in self.grid[levels]])
        ax.set_ylim(0.4 - len(levels), 0.6)
        ax.grid(axis="y", color="#e3e6ea")
        name_axis(ax.xaxis, title)
        name_axis(ax.yaxis, name)
        return ax, ax.plot(means[levels], -np.arange(len(levels)), "o")

    def _draw_curves(self, ax: Any, means: Floats, title: str) -> tuple[Any, list[Any]]:
        from matplotlib.dates import ConciseDateFormatter

        ax = axes(ax)
        lines = ax.plot(self.grid, means, marker="o", markersize=2.5)
        if self.grid.dtype.kind == "M":
            ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
        elif (self.grid % 1 == 0).all():
            ax.locator_params(axis="x", integer=True)
        name_axis(ax.xaxis, shortened(self.name, 60))
        name_axis(ax.yaxis, title)
        return ax, lines

    def _sheet(self) -> Sheet:
        shown, size = self._shown(None, 5), len(self.grid)
        evenly = np.unique(np.linspace(0, size - 1, _LINES).round().astype(int))
        points = self._commonest(_LINES) if self.grid.dtype.kind == "O" else evenly
        header = [output_name(self._task, k) for k in shown] if self._task.n_outputs > 1 else ["Mean"]
        rows = [(cell_text(self.grid[point]), *map(figure, self._means[point, shown])) for point in points]
        note = f"These are {len(points)} of {size} values." if len(points) < size else ""
        return Sheet(f"Partial dependence of the {self._task.output_noun}", [self.name, *header], rows, note)


def _choose_grid(cells: Array) -> tuple[Ints, Ints]:
    """For each point a row that has its value, and how many rows do."""
    known = np.flatnonzero(~np.isnan(numbers := as_axis(cells)))
    _, firsts, counts = np.unique(numbers[known], return_index=True, return_counts=True)
    points = np.arange(len(counts))
    if cells.dtype.kind == "O":
        points = np.sort(np.argsort(-counts, kind="stable")[:_LEVELS])
    elif len(counts) > _POINTS:
        shares, capped = np.linspace(0.01, 0.99, _POINTS), np.minimum(counts, np.sort(counts)[-_POINTS])
        # Capped counts keep a column of mostly zeros from spending all points on zero.
        plain, points = (np.searchsorted(np.cumsum(own), shares * own.sum()) for own in (counts, capped))
        points = np.unique([min(plain[0], points[0]), *points[1:-1], max(plain[-1], points[-1])])
    return known[firsts[points]], counts[points]
