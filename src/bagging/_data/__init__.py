"""Users' tables and targets in memory: checked once, and prepared for the learners."""

from bagging._data.columns import Columns, Encoded
from bagging._data.containers import (
    Header,
    as_table,
    copy_of,
    count_rows,
    is_frame,
    take_columns,
    take_params,
    take_rows,
)
from bagging._data.fingerprint import Fingerprint, chain, checksum
from bagging._data.sources import open_source
from bagging._data.storage import Outputs, read_columns, read_outputs, write_columns, write_outputs
from bagging._data.target import read_target, read_weights
from bagging._data.values import Kind, Level

__all__ = [
    "Columns",
    "Encoded",
    "Fingerprint",
    "Header",
    "Kind",
    "Level",
    "Outputs",
    "as_table",
    "chain",
    "checksum",
    "copy_of",
    "count_rows",
    "is_frame",
    "open_source",
    "read_columns",
    "read_outputs",
    "read_target",
    "read_weights",
    "take_columns",
    "take_params",
    "take_rows",
    "write_columns",
    "write_outputs",
]
