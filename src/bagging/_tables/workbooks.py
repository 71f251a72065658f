"""One sheet of an Excel workbook, as cells."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import fastexcel
import polars as pl

from bagging._tables.cells import Cells, Options, match_names
from bagging._tables.header import HEAD_ROWS, find_start
from bagging._util.messages import remedy
from bagging._util.words import listing


def read_workbook(data: bytes, options: Options, expected: Sequence[str]) -> Cells:
    try:
        try:
            return _read_sheet(fastexcel.read_excel(data), options, expected)
        except fastexcel.CalamineError as error:
            if "cell error" not in str(error):
                raise
            return _read_sheet(fastexcel.read_excel(_with_old_errors(data)), options, expected)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"The file is no readable workbook ({cause}). If it is a zip, unpack it.") from None


def _with_old_errors(data: bytes) -> bytes:
    """The workbook with #N/A for every error, because fastexcel rejects newer ones such as #SPILL!."""
    with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(copy := io.BytesIO(), "w") as patched:
        for name in book.namelist():
            patched.writestr(name, re.sub(rb"(?<=v>)#([A-Z_]+!|GETTING_DATA)(?=<)", b"#N/A", book.read(name)))
    return copy.getvalue()


def _read_sheet(book: fastexcel.ExcelReader, options: Options, expected: Sequence[str]) -> Cells:
    def load(sheet: str, dtype: Any, skip: int = 0) -> pl.DataFrame:
        cells = book.load_sheet(sheet, header_row=None, skip_rows=skip, dtypes=dtype, schema_sample_rows=None)
        return pl.DataFrame(cells)

    names = book.sheet_names
    if options.sheet:
        chosen = match_names([options.sheet], names)
    else:
        chosen = [name for name in names if book.load_sheet(name, n_rows=0).visible == "visible"] or [*names]
    if None in chosen:
        raise ValueError(
            remedy("`sheet`") + f": there is no sheet {options.sheet!r}, only {listing(names, 30)}."
        )
    sheets = {name: load(name, "string") for name in filter(None, chosen)}
    sheet = _choose_sheet(sheets)
    columns = list(map(_with_all_digits, sheets[sheet], load(sheet, "float")))
    skip = options.skip or 0
    top = pl.DataFrame(columns).slice(skip, HEAD_ROWS).fill_null("").rows()
    start = find_start([(skip + k + 1, list(row)) for k, row in enumerate(top)], options, expected, "row")
    columns = [column[start.line :] for column in columns]
    if options.decimal == "comma" and len(columns[0]):  # that is said of text, not of cells that are numbers
        for j, own in enumerate(load(sheet, None, start.line)):
            if own.dtype.is_numeric():
                columns[j] = columns[j].str.replace(".", ",", literal=True)
    notes = (
        [f"Read the sheet {sheet!r}; " + remedy("`sheet` chooses another.")]
        if len(names) > 1 and not options.sheet
        else []
    )
    frame = pl.DataFrame(dict(zip(start.names, columns, strict=True)))
    lines = pl.int_range(len(frame), eager=True) + start.line + 1
    cells = Cells(frame, lines, "row", header=start.header, unnamed=start.unnamed, notes=notes + start.notes)
    return cells.stripped()


def _choose_sheet(sheets: dict[str, pl.DataFrame]) -> str:
    """The first sheet that holds a table, unless a later one is so much larger that it may be meant."""
    tables = [name for name, frame in sheets.items() if min(frame.shape) > 1] or list(sheets)
    sizes = [sheets[name].height * sheets[name].width for name in tables]
    if max(sizes) > 10 * sizes[0]:
        raise ValueError(
            f"The workbook has several tables. Choose among {listing(tables, 30)} " + remedy("with `sheet`.")
        )
    return tables[0]


def _with_all_digits(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number to nine decimals when it gives it as text."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text).alias(text.name)
