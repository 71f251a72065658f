"""The format's version, and the steps that bring an older document up to it."""

import copy
import reprlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bagging._state.document import Field, PartSource, Reader
from bagging._state.limits import Refusal
from bagging._util.types import Array

FORMAT = 3


class Migration:
    """A document's arrays and objects, while steps replace some. Afterwards it is read like the original."""

    def __init__(self, source: PartSource) -> None:
        self.is_file, self.take_object, self._source = source.is_file, source.take_object, source
        self._new: dict[str, Array] = {}
        self._n_put = 0

    def take_array(self, name: str) -> Array:
        return self._new.pop(name) if name in self._new else self._source.take_array(name)

    def put_array(self, label: str, array: Array) -> str:
        self._n_put += 1
        self._new[name := f"migrated/{self._n_put}-{label}"] = array
        return name


def _from_format_1(document: Field, _: Migration) -> None:
    """What format 1 did not keep becomes null, or its only value."""
    for part in _dictionaries(document.raw):
        if part.keys() == {"reads", "trees", "out_of_bag"}:  # a residual scale
            part["trends"] = part["members"] = None
        if part.keys() == {"estimator", "columns", "seen"}:  # another library's member
            part |= {"table": "given", "numbered": False}
        if {"template", "seeds", "blocks"} <= part.keys():  # trees
            for block in replace(document, raw=part["blocks"]).items():
                block.typed(dict)["statistics"] = None


def _from_format_2(document: Field, migration: Migration) -> None:
    for part in _dictionaries(document.raw):
        if {"kinds", "levels", "rare"} <= part.keys():  # columns
            part["derived"] = (
                _derived_means(replace(document, raw=part), migration) if "means" in part else []
            )
        if {"seeds", "starts", "units"} <= part.keys():  # draws
            part["copies"] = None


def _derived_means(columns: Field, migration: Migration) -> list[dict[str, Any]]:
    """Target means were listed by category, and become derived columns."""
    kinds = columns["kinds"].whole((None,), 3, dtype=np.uint8)
    columns.raw["kinds"] = migration.put_array("column_kinds", kinds)
    categories = np.flatnonzero(kinds == 1).tolist()
    listed = columns["means"].items(len(categories))
    return [
        {"kind": "means", "sources": [j], "replaces": True, "fields": {"means": means.raw}}
        for j, means in zip(categories, listed, strict=True)
        if means.raw is not None
    ]


def _dictionaries(raw: Any) -> Iterator[dict[str, Any]]:
    """All of a document's, at any depth, since a model may hold models."""
    waiting = [raw]
    while waiting:
        if type(item := waiting.pop()) is dict:
            yield item
            waiting += item.values()
        elif type(item) is list:
            waiting += item


UPGRADES: dict[int, Callable[[Field, Migration], None]] = {1: _from_format_1, 2: _from_format_2}
"""`UPGRADES[n]` changes a document of format n, in place, into one of format n + 1.

A step reads through `Field`, since the old document may be damaged. To change an array, it reads that, which
uses it up, and writes the name that `put_array` returns into the document.
"""


def open_document(
    document: Any, version: int, source: PartSource, read_model: Callable[[Field], Any]
) -> Field:
    migration = Migration(source)
    field = Field(
        copy.deepcopy(document) if version < FORMAT else document, "model", Reader(migration, read_model)
    )
    for older in range(version, FORMAT):
        UPGRADES[older](field, migration)
    return field


def check_version(version: Any) -> int:
    if type(version) is not int or version < 1:
        raise ValueError(f"its format number is {reprlib.repr(version)}")
    if version > FORMAT:
        raise Refusal(
            f"it has format {version}, from a newer version of bagging. This version reads formats up to "
            f"{FORMAT}: upgrade it"
        )
    return version
