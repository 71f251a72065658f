"""CSV and its relatives, a block of rows at a time.

The standard library's reader splits the rows. polars' own pads a short row in silence, tells no line, and
takes neither a space before a quote nor a quote inside a bare cell.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import polars as pl
import webencodings

from bagging._tables.cells import PADDING, Cells, Options, strip
from bagging._tables.header import HEAD_ROWS, Row, default_name, find_start
from bagging._util.messages import remedy
from bagging._util.words import counted, quoted

BLOCK = 1 << 22  # characters read at a time
MIN_BLOCK_ROWS = 256  # so that the work for each column of a wide file is not repeated every few rows
_MIN_HEAD_ROWS, _HEAD_SIZE = 20, 1 << 18  # of very long lines, fewer show where the table starts
_SEPARATORS = "\t;,|"  # of equally good ones, the first is taken
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read_delimited(file: io.BufferedReader, options: Options, expected: Sequence[str]) -> Iterator[Cells]:
    try:
        text = io.TextIOWrapper(file, _codec(file.peek(3)[:3], options.encoding))
    except LookupError:
        raise ValueError(
            remedy("`encoding`") + f": {options.encoding!r} is not a known text encoding."
        ) from None
    csv.field_size_limit(max(csv.field_size_limit(), BLOCK))
    try:
        yield from _read_text(text, options, expected)
    except UnicodeError:
        raise ValueError(
            f"The file is not {options.encoding} text. "
            + remedy("Name its encoding with `encoding`: ")
            + "often cp1252 for Excel's CSV, or utf-16 for its Unicode text."
        ) from None
    except csv.Error as error:
        raise ValueError(f"The file does not seem to be a table: {error}.") from None
    finally:
        with suppress(ValueError):
            text.detach()


def _codec(start: bytes, encoding: str) -> str:
    """A byte-order mark overrules the given encoding, except UTF-32, whose mark starts like UTF-16's."""
    given = webencodings.Encoding(encoding, codecs.lookup(encoding))
    if given.codec_info.name.startswith("utf-32"):
        return encoding
    return str(webencodings.decode(start, given, "ignore")[1].codec_info.name)


def _read_text(file: io.TextIOWrapper, options: Options, expected: Sequence[str]) -> Iterator[Cells]:
    sep = _given_separator(options.sep) if options.sep else None
    text: Iterator[str] = chain([file.readline().removeprefix("\ufeff")], file)
    if sep == " ":  # which stands for any white space
        text = (re.sub(r'("[^"]*")|\t', lambda m: m[1] or " ", t) if "\t" in t else t for t in text)
    done = sum(1 for _ in islice(text, options.skip or 0))
    head = list(islice(text, _MIN_HEAD_ROWS))
    head += islice(text, min(HEAD_ROWS - len(head), _HEAD_SIZE * len(head) // (len("".join(head)) + 1)))
    if head and head[0].count("\0") > len(head[0]) / 4:  # UTF-16 without its mark is valid UTF-8
        raise UnicodeError
    declared = re.fullmatch(r'"?sep=(.)"?\s*', head[0]) if head else None  # a line that Excel writes
    if declared:
        head, done = head[1:], done + 1
    sep = sep or (declared[1] if declared else _find_separator(head))
    start = find_start(_sample(head, sep, done), options, expected, "line")
    rows = _split_rows(chain(head[start.line - done :], text), sep, start.line)
    block = Cells(*_take_block(rows, start.names, sep), sep=sep, header=start.header, unnamed=start.unnamed)
    yield replace(block, notes=start.notes)
    while len(block.frame):
        frame, lines = _take_block(rows, start.names, sep)
        yield (block := replace(block, frame=frame, lines=lines))


def _given_separator(sep: str) -> str:
    sep = _SPELLED.get(sep.lower(), sep)
    if len(sep) != 1 or sep in '"\r\n':
        raise ValueError(
            remedy("`sep` takes one character other than a quote, or tab or space") + f", not {sep!r}."
        )
    return sep


def _find_separator(head: list[str]) -> str:
    """The separator that gives the most rows of one length."""

    def regular_rows(sep: str) -> int:
        lengths = Counter(len(cells) for _, cells in _sample(head, sep, 0) if cells)
        best = max((rows for length, rows in lengths.items() if length > 1), default=0)
        return best if best >= lengths[1] / 4 else 0

    scores = {sep: regular_rows(sep) for sep in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _sample(head: list[str], sep: str, done: int) -> list[Row]:
    """The rows of the first lines, each with its last line. Faults are left for `_split_rows` to name."""
    reader = csv.reader(head, delimiter=sep, skipinitialspace=True)
    return [(done + reader.line_num, cells) for cells in reader]


def _take_block(rows: Iterator[Row], names: list[str], sep: str) -> tuple[pl.DataFrame, pl.Series]:
    """The next rows' cells, and the line of each row."""
    flat: list[str] = []
    texts, lines, size, width = pl.Series(dtype=pl.String), [], 0, len(names)
    for line, cells in rows:
        flat += cells if len(cells) == width else _pad_row(cells, names, line, sep)
        lines.append(line)
        size += width + len("".join(cells))
        if size >= BLOCK and len(lines) >= MIN_BLOCK_ROWS:
            break
        if len(flat) >= BLOCK // 4:  # polars holds text in a quarter of the memory that Python needs
            texts, flat = texts.append(pl.Series(flat, dtype=pl.String)), []
    texts, height = strip(texts.append(pl.Series(flat, dtype=pl.String))), len(lines)
    by_column = texts.gather(np.arange(len(texts), dtype=np.uint32).reshape(height, width).T.ravel())
    columns = [by_column.slice(j * height, height).alias(name) for j, name in enumerate(names)]
    return pl.DataFrame(columns), pl.Series(lines, dtype=pl.Int64)


def _split_rows(lines: Iterable[str], sep: str, done: int) -> Iterator[Row]:
    spaces_after_quote = re.compile(f'(?<=[^"{re.escape(sep)} ]") +(?={re.escape(sep)}|$)')
    tidy = (spaces_after_quote.sub("", line) if '" ' in line else line for line in lines)
    reader = csv.reader(tidy, delimiter=sep, skipinitialspace=True, strict=True)
    line = done
    try:
        for cells in reader:
            line = done + reader.line_num
            yield line, cells
    except csv.Error as error:
        raise ValueError(
            f"The row that starts on line {line + 1} has a quote that is not closed or not doubled ({error})."
        ) from None


def _pad_row(cells: list[str], names: list[str], line: int, sep: str) -> list[str]:
    """A row may have another length if it is empty, or differs only by a trailing separator."""
    width = len(names)
    filled = [j for j, cell in enumerate(cells) if cell.strip(PADDING)]
    lacks_named_cell = any(names[j] != default_name(j) for j in range(len(cells), width))
    if not filled or (filled[-1] < width and not lacks_named_cell):
        return (cells + [""] * width)[:width]
    raise ValueError(
        f"Line {line} has {counted(len(cells), 'cell')} where the table has {width}: "
        f"{quoted(sep.join(cells))}. "
        + remedy("Correct the line, or pass `sep` if the separator is not ")
        + repr(sep)
        + remedy(", or `skip` if the table starts later.")
    )
