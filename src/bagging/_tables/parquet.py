"""Parquet files, a block of rows at a time.

pyarrow reads them, because polars' own reader fails on half-hour time zones and wide decimals, and clips the
timestamps that Spark writes. It is slow to load, so it is imported only when such a file turns up.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from bagging._tables import dates
from bagging._tables.cells import Cells
from bagging._tables.header import default_name, escape_name, is_unnamed

BLOCK_BYTES = 1 << 24  # unpacked at a time
READ_OPTIONS = {"coerce_int96_timestamp_unit": "us"}  # nanoseconds would overflow after the year 2262
_SAMPLE_ROWS = 1000  # that tell the size of a row
_MAX_DIGITS = 38  # of a decimal in polars


def read_parquet(source: Path | bytes) -> Iterator[Cells]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    data = pa.BufferReader(source) if isinstance(source, bytes) else source
    try:
        with pq.ParquetFile(data, buffer_size=1 << 16, pre_buffer=False, **READ_OPTIONS) as file:
            sample = next(file.iter_batches(_SAMPLE_ROWS)) if file.metadata.num_rows else file.read()
            size = BLOCK_BYTES * len(sample) // max(sample.get_total_buffer_size(), len(sample), 1) or 1
            first = 0
            for batch in file.iter_batches(size) if len(sample) else [sample]:
                yield typed_cells(batch, first)
                first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise EOFError(error) from None


def typed_cells(table: Any, first: int) -> Cells:
    """The cells of an Arrow table that has `first` rows above it in its file."""
    names = [escape_name(name) or default_name(j) for j, name in enumerate(table.schema.names)]
    columns = map(_column, table.columns, table.schema)
    frame = pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
    rows = pl.int_range(first + 1, first + len(table) + 1, eager=True)
    unnamed = [name for name, own in zip(names, table.schema.names, strict=True) if is_unnamed(own)]
    return Cells(frame, rows, "row", typed=True, unnamed=unnamed).stripped()


def _column(array: Any, field: Any) -> pl.Series:
    """An Arrow column in a type that polars knows. Lists and records become bytes, which no model takes."""
    import pyarrow as pa

    kind, notes = array.type, field.metadata or {}
    if isinstance(kind, pa.BaseExtensionType):
        kind = kind.storage_type
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if pa.types.is_nested(kind):
        return pl.repeat(b"", len(array), dtype=pl.Binary, eager=True)
    if pa.types.is_timestamp(kind) and kind.tz:
        moments = pl.Series(array.cast(pa.timestamp(kind.unit, "UTC")))
        with suppress(pl.exceptions.ComputeError):  # polars knows zones by name only
            moments = moments.dt.convert_time_zone(kind.tz)
        return moments
    if pa.types.is_decimal(kind):
        kind = pa.float64() if kind.precision > _MAX_DIGITS else pa.decimal128(kind.precision, kind.scale)
    column = pl.Series(array.cast(pa.float32() if kind == pa.float16() else kind))
    # A period has a type of its own once pandas is loaded, and is a number with a note until then.
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        return dates.period_starts(column, json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    return dates.period_starts(column, array.type.freq) if hasattr(array.type, "freq") else column
