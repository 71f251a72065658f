"""`bagging fit --scheduler` on a folder of Parquet files, which only the workers read."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from bagging import _tables as tables
from bagging._cli.options import TableOptions, TaskOptions
from bagging._cli.output import note
from bagging._cli.scores import error_figures
from bagging._cli.task import read_task, reader_options, reader_roles
from bagging._tables import CellParser, Cells, Layout, LearningTable, Options, Piece, Roles, guess_column
from bagging._util.phrases import MIN_LEVEL_ROWS
from bagging._util.types import Array
from bagging._util.words import counted
from bagging.dask import Cluster, connect, fit_pieces, map_pieces

_SAMPLE_CELLS = 2**20  # from which the columns are judged
_MIN_ROWS = 1000  # in that sample
_MAX_LEVELS = 1000  # of a column, for the sample to show them all


class Sample(NamedTuple):
    """Evenly spaced rows, and the rows that show every level and the ends of every range."""

    cells: Cells
    n_rows: int  # of the whole that it stands for, which have a target
    missing: Counter[str]


@dataclass(frozen=True)
class _Source:
    roles: Roles
    options: Options

    def cells(self, piece: Piece) -> Cells:
        """The rows that have a target."""
        cells = CellParser(self.options).without_missing(piece.read())
        return cells.where(tables.has_value(cells.frame[self.roles.target], self.options))


def fit_folder(
    folder: Path, address: str, roles: TaskOptions, table: TableOptions,
    make_model: Callable[[LearningTable], Any],
) -> tuple[Any, LearningTable, dict[str, Any]]:  # fmt: skip
    """The fitted model, the task of a sample of the rows, and the figures of all of them."""
    pieces = tables.list_pieces(folder)
    names = pieces[0].names
    source = _Source(reader_roles(roles).resolved(names), reader_options(table))
    with connect(address) as cluster:
        sample = _take_sample(cluster, source, pieces)
        n_unlabelled = sum(piece.n_rows for piece in pieces) - sample.n_rows
        if not sample.n_rows:
            raise ValueError(f"The target {source.roles.target!r} has no value in any row.")
        if n_unlabelled:
            note(f"Left out {counted(n_unlabelled, 'row')} without a target.")
        task = replace(read_task(sample.cells, roles, table), rows_without_target=n_unlabelled)
        if task.kind.has_residuals and not roles.task and len(task.y) < sample.n_rows:
            task = replace(task, reason="the target is not just a few whole numbers")
        model = make_model(task)
        bag, scored = fit_pieces(cluster, model, partial(_read, source, task.layout, task.y.dtype), pieces)
    errors = error_figures(scored.baselines, bag.task, scored.summary)
    missing = {column.name: sample.missing[column.name] for column in task.layout.columns}
    return (
        model._adopt(bag),
        task,
        {"rows": sample.n_rows, "missing": missing, "copies": scored.n_copies, **errors},
    )


def _take_sample(cluster: Cluster, source: _Source, pieces: list[Piece]) -> Sample:
    *starts, total = accumulate((piece.n_rows for piece in pieces), initial=0)
    step = -(-total // max(_SAMPLE_CELLS // len(pieces[0].schema), _MIN_ROWS))
    samples = map_pieces(cluster, [partial(_sample_piece, start, step) for start in starts], source, pieces)
    cells, n_rows, missing = next(samples)
    for sample in samples:
        lines = pl.concat([cells.lines, sample.cells.lines])
        frame, order = pl.concat([cells.frame, sample.cells.frame]), lines.arg_sort()
        cells = _thinned(replace(cells, frame=frame[order], lines=lines.gather(order)), step, source)
        n_rows, missing = n_rows + sample.n_rows, missing + sample.missing
    return Sample(cells, n_rows, missing)


def _sample_piece(start: int, step: int, source: _Source, piece: Piece) -> Sample:
    with tables.in_file(piece.fragment.path):
        cells, reader = source.cells(piece), CellParser(source.options)
        aside = {source.roles.target, *source.roles.drop}
        inputs = [guess_column(column, typed=True) for column in cells.frame if column.name not in aside]
        missing = Counter({column.name: column.null_count() for column in reader.read(cells, inputs)})
    numbered = replace(cells, lines=cells.lines + (start - piece.first))
    return Sample(_thinned(numbered, step, source), len(cells.frame), missing)


def _thinned(cells: Cells, step: int, source: _Source) -> Cells:
    is_kept = (cells.lines % step == 0).to_numpy(writable=True)
    for column in cells.frame.drop(source.roles.drop):
        is_label = column.dtype == pl.String or column.name in (
            source.roles.target,
            *source.roles.categorical,
        )
        if is_label and column.n_unique() <= _MAX_LEVELS:
            turns = column.to_frame("value").select(pl.int_range(pl.len()).over("value")).to_series()
            is_kept |= (turns < MIN_LEVEL_ROWS).to_numpy()
        elif column.count():
            is_kept[[row for row in (column.arg_min(), column.arg_max()) if row is not None]] = True
    return cells.where(pl.Series(is_kept))


def _read(source: _Source, layout: Layout, y_type: np.dtype, piece: Piece) -> tuple[pl.DataFrame, Array]:
    assert layout.target
    with tables.in_file(piece.fragment.path):
        parser = CellParser(source.options)
        cells = parser.without_missing(source.cells(piece), layout.columns)
        frame = parser.read(cells, [*layout.columns, layout.target])
    labels = [column.name for column in layout.columns if column.kind == "category"]
    X = frame[:, :-1].cast(dict.fromkeys(labels, pl.Categorical))  # the sample has settled what they are
    y = frame[:, -1]
    return X, np.array(y.to_list()) if y.dtype == pl.String else y.to_numpy().astype(y_type)
