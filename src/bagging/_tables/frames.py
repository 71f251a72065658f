"""`read_table`: a whole file as a polars frame."""

import os
import warnings
from collections.abc import Sequence

import polars as pl

from bagging._tables.cells import DateOrder, Decimal, Options, find_column
from bagging._tables.files import read_whole
from bagging._tables.guessing import read_columns, warn_of_codes
from bagging._tables.held_as_text import keep_labels
from bagging._tables.parsing import CellParser


def read_table(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    not_missing: Sequence[str] = (),
    decimal: Decimal | None = None,
    dates: DateOrder | None = None,
    ignore_case: bool = False,
    categorical: Sequence[str] = (),
    drop: Sequence[str] = (),
) -> pl.DataFrame:
    """Read a CSV, TSV, Parquet or Excel file as the `bagging` command does.

    Parameters
    ----------
    path : str or path
        The file, which may be gzipped. "-" is standard input.
    sep : str, optional
        One character, "tab" or "space". By default a tab, semicolon, comma or bar is found.
    encoding : str, default="utf-8"
        The encoding of a text file.
    header : bool, optional
        Whether the first row names the columns. If not, they are "1", "2", and so on. By default it does,
        and a first row that looks like data is refused.
    skip : int, optional
        Lines above the table. By default titles are found.
    sheet : str, optional
        The sheet of a workbook. By default the first that holds a table.
    missing : list of str
        Further ways to write a missing value, beside an empty cell, NA, ? and the like.
    not_missing : list of str
        Texts such as "NA" that are real values in this file.
    decimal : {"point", "comma"}, optional
        The decimal mark of columns in which numbers such as 1,234 could be read both ways.
    dates : {"day-first", "month-first", "year-first"}, optional
        The order in dates such as 01/02/2024.
    ignore_case : bool, default=False
        Take labels that differ only in case or a final period for one.
    categorical : list of str
        Columns to read as labels, just as typed.
    drop : list of str
        Columns not to read.

    Returns
    -------
    polars.DataFrame
        Columns of numbers, dates, booleans and text, with null for what is missing.

    Raises
    ------
    ValueError
        If the file can be read in more than one way. The message names the argument that settles it.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("sales.csv").write_text("shop;amount\\nNorth;1.234,50\\nSouth;?\\n")
    >>> read_table("sales.csv").rows()
    [('North', 1234.5), ('South', None)]
    """
    missing, not_missing, categorical, drop = (
        [texts] if isinstance(texts, str) else list(map(str, texts))
        for texts in (missing, not_missing, categorical, drop)
    )
    options = Options(sep, encoding, header, skip, sheet, missing, not_missing, decimal, dates, ignore_case)
    parser = CellParser(options)
    cells = parser.without_missing(read_whole(path, options))
    for note in () if cells.header else cells.notes:  # with no header below it, a title may be a short row
        warnings.warn(note, stacklevel=2)
    names = cells.frame.columns
    exact = {find_column(name, names, "categorical") for name in categorical}
    dropped = {find_column(name, names, "drop") for name in drop}
    frame, _ = read_columns(parser, cells, [name for name in names if name not in dropped], exact)
    warn_of_codes(frame, cells)
    moments = [c.dt.replace_time_zone(None) for c in frame if c.dtype == pl.Datetime and not cells.typed]
    frame = frame.with_columns(c.dt.date() if (c.dt.truncate("1d") == c).all() else c for c in moments)
    return keep_labels(frame, list(exact - dropped))
