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

from bagging._tables.cells import Cells, FilePath, Options
from bagging._tables.delimited import read_delimited
from bagging._tables.header import INDEX_NAME
from bagging._tables.parquet import read_parquet
from bagging._tables.workbooks import read_workbook
from bagging._util.words import quoted

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計|합계):?", re.IGNORECASE
)


def read_blocks(path: FilePath, options: Options, expected: Sequence[str] = ()) -> Iterator[Cells]:
    """The rows of a file, or of standard input for "-", without empty rows. There is at least one block."""
    blocks = map(_without_empty_rows, _open(path, options, expected))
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
    """All rows at once, without unnamed columns that are empty or are the index of a Parquet file."""
    blocks = list(read_blocks(path, options))
    frame = pl.concat(block.frame for block in blocks)
    unnamed = blocks[0].unnamed if blocks[0].header else frame.columns[-1:]
    frame = frame.drop(n for n in unnamed if INDEX_NAME.fullmatch(n) or (len(frame) and not frame[n].count()))
    lines, notes = pl.concat(block.lines for block in blocks), [n for block in blocks for n in block.notes]
    return replace(blocks[0], frame=frame, lines=lines, notes=notes)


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
                yield from read_parquet(on_disk or file.read())
            elif mark.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                yield read_workbook(file.read(), options, expected)
            else:
                yield from read_delimited(file, options, expected)
        except (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError) as error:
            raise ValueError(f"{os.fspath(path)} is damaged or cut short: {error}") from None


def _without_empty_rows(cells: Cells) -> tuple[Cells, int | None]:
    """The rows that hold something, and the line of the first that does not."""
    if cells.typed or not all(column.null_count() for column in cells.frame):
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
