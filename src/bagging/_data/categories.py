"""Which columns of a learning set are categories, and which of their levels are kept."""

import zlib
from collections.abc import Collection, Container, Mapping, Sequence
from typing import Any

import numpy as np

from bagging._data.sources import Source
from bagging._data.values import Coded, Kind, Level, Values, as_levels, has_text, level_key
from bagging._util.types import Floats
from bagging._util.words import listing

_MAX_SCALE = 100  # levels of an ordered category that keeps them all


def listed_columns(categorical: Any, source: Source) -> set[int]:
    """The columns that `categorical` lists."""
    if categorical is None or (isinstance(categorical, str) and categorical == "from_dtype"):
        return set()
    listed = np.asarray(categorical)
    if listed.ndim == 1 and not listed.size:
        return set()
    if listed.ndim != 1 or listed.dtype.kind not in "iubUO":
        raise ValueError(
            'categorical_features must be "from_dtype", None, or a list of column indices, of names or of '
            f"booleans, not {categorical!r}."
        )
    if listed.dtype.kind == "b":
        if len(listed) != source.width:
            raise ValueError(f"categorical_features has {len(listed)} booleans for {source.width} columns.")
        return set(np.flatnonzero(listed).tolist())
    by_name = listed.dtype.kind in "UO"
    if by_name and not source.names:
        raise ValueError("categorical_features lists names, but X has no column names. List indices.")
    keys: Sequence[Any] = source.names if by_name and source.names else range(source.width)
    places = {key: j for j, key in enumerate(keys)}
    if unknown := [key for key in listed.tolist() if key not in places]:
        raise ValueError(
            f"categorical_features lists {listing(unknown)}, which is not among X's {source.width} columns."
        )
    return {places[key] for key in listed.tolist()}


def kind_of(values: Values, source: Source, categorical: Any) -> Kind:
    """The kind of a column that `categorical` does not list."""
    if values.kind != "category":
        return values.kind
    if not source.typed or categorical is None:
        return "number"
    return "category" if isinstance(categorical, str) or has_text(values) else "number"


def is_scale(order: Sequence[Level]) -> bool:
    """Tell whether declared levels are the steps of a scale, each of use however rare it is."""
    return 0 < len(order) <= _MAX_SCALE


def learn_levels(
    values: Values, min_size: int | str, source: Source, column: int
) -> tuple[tuple[Level, ...], tuple[int, ...], Floats]:
    """The kept levels, the checksums of the rare ones, and the column's codes."""
    coded = as_levels(values)
    coded = respelled(coded, {level for level in coded.distinct if not isinstance(level, str)})
    sizes: dict[Level, int] = {}
    for level, size in zip(coded.distinct, np.bincount(coded.codes + 1)[1:].tolist(), strict=True):
        sizes[level] = sizes.get(level, 0) + size
    if np.inf in sizes or -np.inf in sizes:
        raise ValueError(f"Input X contains infinity in column {source.label(column)}.")
    if isinstance(min_size, str):
        min_size = 2
        order = source.order(column)
        if is_scale(order):
            sizes |= dict.fromkeys(order, min_size)
    kept, rare = sort_levels(sizes, min_size)
    positions = {level: k for k, level in enumerate(kept)}
    return kept, rare, coded.spread(positions.get(v, np.nan) for v in coded.distinct)


def respelled(coded: Coded, known: Collection[Level], rare: Container[int] = ()) -> Coded:
    """Give each unknown level the spelling of the known one that it equals, as "1" does 1.

    `rare` has the checksums of levels that the fit saw and kept apart, which stay apart.
    """
    unknown = [v for v in coded.distinct if v not in known and level_checksum(v) not in rare] if known else []
    if not unknown:
        return coded
    twins = {level_key(level): level for level in known}
    spellings = {level: twins.get(level_key(level), level) for level in unknown}
    return Coded(coded.codes, [spellings.get(level, level) for level in coded.distinct])


def is_among(checksums: Container[int], level: Level) -> bool:
    """Whether these are the checksums of some levels that include this one, in any spelling."""
    return any(level_checksum(own) in checksums for own in (level, level_key(level), str(level)))


def sort_levels(sizes: Mapping[Level, int], min_size: int) -> tuple[tuple[Level, ...], tuple[int, ...]]:
    kept = sorted((v for v in sizes if sizes[v] >= min_size), key=lambda v: (isinstance(v, str), v))
    return tuple(kept), tuple(sorted(level_checksum(v) for v in sizes if sizes[v] < min_size))


def level_checksum(level: Level) -> int:
    if isinstance(level, str):
        return zlib.crc32(level.encode(errors="surrogatepass"))
    return zlib.crc32(repr(float(level)).encode(), 1)  # 1, 1.0 and True are one level
