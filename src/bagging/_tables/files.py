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

from bagging._tables.cells import PADDING, Cells, Options, listing, match_names, quoted
from bagging._tables.delimited import read_delimited
from bagging._tables.header import HEAD_ROWS, find_start, unnamed

PARQUET_CELLS = 1 << 21  # read at a time
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計|합계):?", re.IGNORECASE
)


def read_blocks(
    path: str | os.PathLike[str], options: Options, expected: Sequence[str] = ()
) -> Iterator[Cells]:
    """The rows of a file, or of standard input for "-", without empty rows. There is at least one block."""
    blocks = map(_tidy, _open(path, options, expected))
    held = next(blocks)
    for block in blocks:
        if len(block.frame):
            if len(held.frame):
                yield held
            held = block
    yield _without_total(held)


def read_whole(path: str | os.PathLike[str], options: Options) -> Cells:
    """All rows at once, without the columns that have neither a name nor a value."""
    blocks = list(read_blocks(path, options))
    frame = pl.concat(block.frame for block in blocks)
    names = frame.columns
    blank = [column.null_count() == len(frame) > 0 for column in frame]
    if blocks[0].header:
        names = [name for j, name in enumerate(names) if not (blank[j] and name == unnamed(j))]
    elif blank[-1]:
        names = names[:-1]
    return replace(blocks[0], frame=frame[:, names], lines=pl.concat(block.lines for block in blocks))


def _open(path: str | os.PathLike[str], options: Options, expected: Sequence[str]) -> Iterator[Cells]:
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
                yield _read_workbook(file.read(), options, expected)
            else:
                yield from read_delimited(file, options, expected)
        except (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError) as error:
            raise ValueError(f"{os.fspath(path)} is damaged or cut short: {error}") from None


def _read_parquet(source: Path | bytes) -> Iterator[Cells]:
    scan = pl.scan_parquet(source, glob=False)
    size = max(PARQUET_CELLS // max(len(scan.collect_schema()), 1), 1)
    for first in range(0, scan.select(pl.len()).collect().item() or 1, size):
        frame = scan.slice(first, size).collect()
        yield Cells(frame, pl.int_range(first + 1, first + len(frame) + 1, eager=True), "row", typed=True)


def _read_workbook(data: bytes, options: Options, expected: Sequence[str]) -> Cells:
    import fastexcel

    def load(sheet: str, dtype: Any) -> pl.DataFrame:
        return pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype))

    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names
        chosen = [match_names([options.sheet], names)[0]] if options.sheet else names
        if None in chosen:
            raise ValueError(f"--sheet: there is no sheet {options.sheet!r}, only {listing(names, 30)}.")
        sheets = {name: load(name, "string") for name in filter(None, chosen)}
        sheet = _choose_sheet(sheets)
        frame = pl.DataFrame(map(_with_all_digits, sheets[sheet], load(sheet, "float")))
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"The file is no readable workbook ({cause}). If it is a zip, unpack it.") from None
    skip = options.skip or 0
    head = [
        (skip + k + 1, [c or "" for c in row]) for k, row in enumerate(frame.slice(skip, HEAD_ROWS).rows())
    ]
    start = find_start(head, options, expected, "row")
    frame.columns = start.names
    notes = [f"Read the sheet {sheet!r}; --sheet chooses another."] if len(sheets) > 1 else []
    lines = pl.int_range(start.line + 1, len(frame) + 1, eager=True)
    return Cells(frame[start.line :], lines, "row", header=start.header, notes=notes + start.notes)


def _choose_sheet(sheets: dict[str, pl.DataFrame]) -> str:
    """The first sheet that holds a table, unless a later one is so much larger that it may be meant."""
    tables = [name for name, frame in sheets.items() if min(frame.shape) > 1] or list(sheets)
    sizes = [sheets[name].height * sheets[name].width for name in tables]
    if max(sizes) > 10 * sizes[0]:
        raise ValueError(f"The workbook has several tables. Choose among {listing(tables, 30)} with --sheet.")
    return tables[0]


def _with_all_digits(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number to nine decimals when it gives it as text."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text).alias(text.name)


def _tidy(cells: Cells) -> Cells:
    text = pl.col(pl.String).str.strip_chars(PADDING)
    frame = cells.frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    cells = replace(cells, frame=frame.with_columns(pl.when(text != "").then(text).name.keep()))
    if cells.typed or not all(cells.frame.null_count().row(0)):
        return cells
    return cells.where(cells.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series())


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
