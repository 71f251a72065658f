"""The making of a summary, from a sample of the learning rows."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from bagging._data.columns import Columns, Encoded
from bagging._data.containers import Header, count_rows, take_rows
from bagging._data.sources import open_source
from bagging._data.summary.sample import Sample, mean_size
from bagging._data.summary.summary import RUN, Summary, find_runs, level_positions, text_lengths
from bagging._data.values import Coded, Level, as_levels
from bagging._util.types import Bools, Floats, Ints, Table

_CELLS = 2**19  # of the sample
_ROWS = (2**10, 2**14)  # least and most
_NUMBERS = 2**14  # of all columns' quantiles
_POINTS = (3, 49)  # for one column: least and most
_MAX_LEVELS = 64
_MAX_SPARSE = 2**12  # columns


def summarise(
    X: Table,
    columns: Columns | None,
    weights: Floats | None = None,
    groups: Ints | None = None,
    matrix: Any = None,
) -> Summary | None:
    """Summarise a learning set. Return None if it is no table of numbers, dates and categories.

    `columns` are the model's, if it reads the table itself. Its `matrix` saves reading the numbers again.
    """
    width = 0 if isinstance(X, Encoded) else Header.of(X).n_columns
    if not width or (sparse.issparse(X) and width > _MAX_SPARSE):
        return None
    n_rows = count_rows(X)
    sample = Sample.draw(n_rows, min(max(_CELLS // width, _ROWS[0]), _ROWS[1]), weights, groups)
    rows = slice(None) if weights is None and len(sample.rows) == n_rows else sample.rows
    if columns is None:
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                columns, matrix = Columns.learn(take_rows(X, rows), warn=False)
        except (ValueError, TypeError):
            return None
    else:
        matrix = None if matrix is None else matrix[rows]
    is_text = np.zeros(width, bool)
    is_text[[kind.sources[0] for kind in columns.derived if kind.reads_text]] = True
    cells, levels, shares = _read(X, rows, columns, matrix, is_text, sample.units)
    likeness = sample.likeness(cells)
    design_effect = sample.design_effect(likeness)
    n_known = cells.shape[1] - np.isnan(cells).sum(axis=1)
    quantiles = _quantiles(cells, n_known, design_effect)
    quantiles[list(shares)] = np.nan
    return Summary(
        columns=replace(columns, levels=levels, rare=(), derived=()),
        is_text=is_text,
        size=cells.shape[1],
        n_known=n_known,
        quantiles=quantiles,
        shares=shares,
        design_effect=design_effect,
        likeness=likeness,
        group_size=1.0 if groups is None else mean_size(groups),
    )


def _read(
    X: Table, rows: Any, columns: Columns, matrix: Any, is_text: Bools, units: Ints
) -> tuple[Floats, tuple[tuple[Level, ...], ...], dict[int, Floats]]:
    """Read the sample as `Summary.read` would, and find the common levels with their shares."""
    width = len(columns.kinds)
    if matrix is None and columns.are_numbers:
        matrix = columns.read(take_rows(X, rows))[0]
    unread: Any = range(width)
    cells = np.empty((width, len(units)))
    if matrix is not None:
        cells[:] = (matrix.toarray() if sparse.issparse(matrix) else matrix)[:, :width].T
        if columns.are_numbers and not columns.derived:
            return cells, columns.levels, {}
        unread = [j for j in unread if columns.kinds[j] != "number" or j in columns.layout.replacing]
    source = open_source(take_rows(X, rows))
    levels: list[tuple[Level, ...]] = [()] * width
    shares = {}
    for j in unread:
        if columns.kinds[j] != "category":
            cells[j] = columns.read_column(j, source, j)
            continue
        coded = as_levels(source.column(j))
        if is_text[j]:
            cells[j] = text_lengths(coded)
            continue
        levels[j], shares[j] = _common_levels(coded, columns.levels[j], units)
        cells[j] = level_positions(coded, levels[j])
    return cells, tuple(levels), shares


def _common_levels(coded: Coded, kept: tuple[Level, ...], units: Ints) -> tuple[tuple[Level, ...], Floats]:
    """Choose the common levels among those that the model keeps, and find `Summary.shares`.

    A level that is only just common would not be so without one of its rows. Counting those rows among the
    others too foretells their share in new rows (Good 1953).
    """
    positions = level_positions(coded, kept)
    is_known = ~np.isnan(positions)
    codes = positions[is_known].astype(np.int64)
    width = len(kept) + 1
    shares = np.bincount(codes, minlength=width) / max(len(codes), 1)
    pairs = np.unique(units[is_known].astype(np.int64) * width + codes)
    n_units = np.bincount(pairs % width, minlength=width)
    n_units[-1] = 0
    least = max(RUN, np.sort(n_units)[-_MAX_LEVELS - 1] + 1) if width > _MAX_LEVELS else RUN
    common = np.flatnonzero(n_units >= least)
    others = min(shares[n_units <= least].sum(), 1)
    return tuple(kept[k] for k in common), np.append(shares[common], others)


def _quantiles(cells: Floats, n_known: Ints, design_effect: Floats) -> Floats:
    """Sort the cells in place, and average the runs that `find_runs` names."""
    width, n_rows = cells.shape
    n_points = max(min(_NUMBERS // width, n_rows // RUN, _POINTS[1]), _POINTS[0])
    middles, steps = find_runs(n_known, design_effect, n_points)
    cells.sort(axis=1)
    places = middles + np.arange(0, cells.size, n_rows)[:, None]
    offsets = np.arange(-(RUN // 2), RUN // 2 + 1)[:, None, None] * steps
    runs = cells.take(places + offsets, mode="clip")
    means = np.where(runs[0] == runs[-1], runs[0], (runs / RUN).sum(axis=0))
    return np.where(middles < 0, np.nan, means)
