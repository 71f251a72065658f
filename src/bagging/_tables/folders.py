"""A folder of Parquet files as one table, in pieces that are read one at a time."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bagging._tables.cells import Cells
from bagging._tables.header import INDEX_NAME
from bagging._tables.parquet import READ_OPTIONS, typed_cells
from bagging._util.messages import Message, clauses_of
from bagging._util.words import counted, listing

PIECE_CELLS = 2**22  # row groups are joined up to this size, and never split


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive row groups of one file."""

    fragment: Any
    schema: Any  # of the whole table
    first: int  # rows above it in its file
    n_rows: int

    @property
    def names(self) -> list[str]:
        return typed_cells(self.schema.empty_table(), 0).frame.columns

    def read(self) -> Cells:
        table = self.fragment.to_table(schema=self.schema, use_threads=False)
        return typed_cells(table, self.first)


@contextmanager
def in_file(path: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: " + Message(*clauses_of(error))) from None


def list_pieces(folder: Path) -> list[Piece]:
    """In the order of the files' names. Subfolders named like year=2024 give a column."""
    import pyarrow as pa
    import pyarrow.dataset as ds

    folder = folder.resolve()
    paths = _parquet_files(folder)
    with in_file(paths[0]):
        parquet = ds.ParquetFileFormat(**READ_OPTIONS)
        dataset = ds.dataset(paths, format=parquet, partitioning="hive", partition_base_dir=str(folder))
    fragments = list(dataset.get_fragments())
    schema, names = dataset.schema, set(fragments[0].physical_schema.names)
    for fragment in fragments:
        with in_file(fragment.path):
            own = fragment.physical_schema
            if odd := sorted(n for n in names ^ set(own.names) if not INDEX_NAME.fullmatch(n)):
                raise ValueError(f"Its columns differ from those of {paths[0]} in {listing(odd)}.")
            both = [pa.schema(_fields(schema)), pa.schema(_fields(own))]
            schema = pa.unify_schemas(both, promote_options="permissive")
    pieces = [piece for fragment in fragments for piece in _split_into_pieces(fragment, schema)]
    if not pieces:
        raise ValueError(f"The Parquet files in {folder} have no rows.")
    return pieces


def _parquet_files(folder: Path) -> list[str]:
    """Names that start with _ or . are the notes of the program that wrote the folder."""
    found: dict[bool, list[Path]] = {True: [], False: []}
    for path in sorted(folder.rglob("*"), key=_natural_order):
        if path.is_file() and not any(part[0] in "._" for part in path.relative_to(folder).parts):
            with path.open("rb") as file:
                found[path.suffix.lower() == ".parquet" or file.read(4) == b"PAR1"].append(path)
    if not found[True]:
        raise ValueError(f"The folder {folder} holds no Parquet file.")
    if others := [path.name for path in found[False]]:
        warnings.warn(
            f"Skipped {counted(len(others), 'file')} in other formats: {listing(others)}.", stacklevel=3
        )
    return list(map(str, found[True]))


def _natural_order(path: Path) -> list[Any]:
    """part.2 comes before part.10."""
    return [int(word) if k % 2 else word for k, word in enumerate(re.split(r"([0-9]+)", str(path)))]


def _fields(schema: Any) -> list[Any]:
    """Without unnamed indexes, and with categories as their values, whose codes differ from file to file."""
    fields = [field for field in schema if not INDEX_NAME.fullmatch(field.name)]
    return [f.with_type(f.type.value_type) if hasattr(f.type, "index_type") else f for f in fields]


def _split_into_pieces(fragment: Any, schema: Any) -> Iterator[Piece]:
    groups, first = [group for group in fragment.row_groups if group.num_rows], 0
    ids, n_rows = [], 0
    for group, following in zip(groups, [*groups[1:], None], strict=False):
        ids.append(group.id)
        n_rows += group.num_rows
        if following is None or (n_rows + following.num_rows) * len(schema) > PIECE_CELLS:
            yield Piece(fragment.subset(row_group_ids=ids), schema, first, n_rows)
            ids, n_rows, first = [], 0, first + n_rows
