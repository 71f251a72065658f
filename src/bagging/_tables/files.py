"""From a file of any supported format to blocks of cells. The format is told by content, not by name."""

import gzip
import os
import re
import sys
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from bagging._tables.cells import PADDING, Cells, FilePath, Options
from bagging._tables.delimited import read_delimited
from bagging._tables.header import default_name, escape_name
from bagging._tables.workbooks import read_workbook
from bagging._util.words import quoted

PARQUET_BYTES = 1 << 24  # unpacked at a time
_SAMPLE_ROWS = 1000  # that tell the size of a row
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計|합계):?", re.IGNORECASE
)


def read_blocks(path: FilePath, options: Options, expected: Sequence[str] = ()) -> Iterator[Cells]:
    """The rows of a file, or of standard input for "-", without empty rows. There is at least one block."""
    blocks = map(_tidy, _open(path, options, expected))
    held, empty = next(blocks)  # one block is held back, because the last may end in a row of totals
    for block, first_empty in blocks:
        empty = empty or first_empty
        if len(block.frame) and len(held.frame):
            yield held
            held = block
        elif len(block.frame):
            held = replace(block, notes=held.notes)
    if empty and len(held.frame) and empty < held.lines[-1]:
        held = replace(held, notes=[*held.notes, f"Skipped empty rows, the first in {held.unit} {empty}."])
    yield _without_total(held)


def read_whole(path: FilePath, options: Options) -> Cells:
    """All rows at once, without the columns that have neither a name nor a value."""
    blocks = list(read_blocks(path, options))
    frame = pl.concat(block.frame for block in blocks)
    names = frame.columns
    blank = [column.null_count() == len(frame) > 0 for column in frame]
    if blocks[0].header:
        names = [name for j, name in enumerate(names) if not (blank[j] and name == default_name(j))]
    elif blank[-1]:
        names = names[:-1]
    lines, notes = pl.concat(block.lines for block in blocks), [n for block in blocks for n in block.notes]
    return replace(blocks[0], frame=frame[:, names], lines=lines, notes=notes)


def _open(path: FilePath, options: Options, expected: Sequence[str]) -> Iterator[Cells]:
    with ExitStack() as stack:
        from_stdin = os.fspath(path) == "-"
        file: Any = sys.stdin.buffer if from_stdin else stack.enter_context(open(path, "rb"))
        on_disk = None if from_stdin or not os.path.isfile(path) else Path(path).resolve()
        try:
            if file.peek(2).startswith(b"\x1f\x8b"):
                file, on_disk = stack.enter_context(gzip.open(file)), None
            mark = file.peek(8)
            if mark.startswith(b"PAR1") and not mark[4:5].decode("latin-1").isprintable():
                yield from _read_parquet(on_disk or file.read())
            elif mark.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                yield read_workbook(file.read(), options, expected)
            else:
                yield from read_delimited(file, options, expected)
        except (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError) as error:
            raise ValueError(f"{os.fspath(path)} is damaged or cut short: {error}") from None


def _read_parquet(source: Path | bytes) -> Iterator[Cells]:
    scan = pl.scan_parquet(source, glob=False)
    sample = scan.head(_SAMPLE_ROWS).collect()
    size = int(PARQUET_BYTES * len(sample) // max(sample.estimated_size(), len(sample), 1)) or 1
    for first in range(0, scan.select(pl.len()).collect().item() or 1, size):
        yield _with_row_numbers(scan.slice(first, size).collect(), first)


def typed_cells(frame: pl.DataFrame, first: int) -> Cells:
    """Rows of a Parquet file that has `first` rows above them, as `read_blocks` gives them."""
    return _tidy(_with_row_numbers(frame, first))[0]


def _with_row_numbers(frame: pl.DataFrame, first: int) -> Cells:
    frame.columns = [escape_name(name) or default_name(j) for j, name in enumerate(frame.columns)]
    return Cells(frame, pl.int_range(first + 1, first + len(frame) + 1, eager=True), "row", typed=True)


def _tidy(cells: Cells) -> tuple[Cells, int | None]:
    """Without padding and empty rows; and the line of the first empty row."""
    text = pl.col(pl.String).str.strip_chars(PADDING)
    frame = cells.frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    cells = replace(cells, frame=frame.with_columns(pl.when(text != "").then(text).name.keep()))
    if cells.typed or not all(cells.frame.null_count().row(0)):
        return cells, None
    filled = cells.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return cells.where(filled), next(iter(cells.lines.filter(~filled)), None)


def _without_total(cells: Cells) -> Cells:
    """Leave out a last row that starts with a word such as Total, which no other row has there."""
    if cells.typed or len(cells.frame) < 3:
        return cells
    word, column = next((v, c) for v, c in zip(cells.frame.row(-1), cells.frame, strict=True) if v)
    if not _TOTAL.fullmatch(word) or (column == word).sum() > 1:
        return cells
    warnings.warn(
        f"Left out {cells.place(-1)}, which starts with {quoted(word)} and seems to sum up the table.",
        stacklevel=2,
    )
    return replace(cells, frame=cells.frame[:-1], lines=cells.lines[:-1])
