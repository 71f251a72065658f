"""How a table's columns become an ONNX graph's one matrix of numbers, and that the members' matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging._data.columns import Columns
from bagging._data.values import Level
from bagging._util.graph import Graph
from bagging._util.types import Floats
from bagging._util.words import listing

_EXACT = 2**53  # float64 holds every whole number up to this one


def _level_codes(levels: Sequence[Level]) -> Floats:
    """Numbers and booleans stand for themselves, so that an array means the same as to `predict`.

    Any other levels are numbered from 0.
    """
    are_numbers = all(isinstance(v, float) or (isinstance(v, int) and abs(v) <= _EXACT) for v in levels)
    return np.array(levels if are_numbers else range(len(levels)), np.float64)


def add_matrix(graph: Graph, columns: Columns) -> str:
    """Add `columns.encode` to the graph, unless it is there, and return the name of its result."""
    if columns in graph.results:
        return graph.results[columns]
    layout = columns.layout
    _refuse_text(columns)
    blocks = [([j], _add_input(graph, columns, j)) for j in np.flatnonzero(columns.is_category).tolist()]
    for kind, own in layout.places.items():
        values = kind.add_to_graph(graph, *(_add_input(graph, columns, j) for j in kind.sources))
        if values is None:
            names = listing(columns.names_of(kind))
            raise ValueError(f"ONNX cannot compute the derived column {names}.")
        is_infinite = graph.add("IsInf", values)
        blocks.append((own, graph.add("Where", is_infinite, np.array(np.nan), values)))
    if not blocks:
        return "X"
    added = [place for own, _ in blocks for place in own]
    places = np.arange(layout.width)
    places[added] = layout.n_inputs + np.arange(len(added))
    parts = graph.add("Concat", "X", *(block for _, block in blocks), axis=1)
    graph.results[columns] = graph.add("Gather", parts, places, axis=1)
    return graph.results[columns]


def _refuse_text(columns: Columns) -> None:
    """Name every column of free text at once, so that one more fit is enough."""
    places = sorted({j for kind in columns.layout.places if kind.reads_text for j in kind.sources})
    if places:
        names = [columns.names[j] if columns.names else j for j in places]
        raise ValueError(
            f"ONNX cannot read the free text in the column {listing(names, len(names))}. Fit without that "
            "text, as with --drop, or give it the type category, as --categorical does."
        )


def _add_input(graph: Graph, columns: Columns, column: int) -> str:
    """Add one column's `Input.numbers`: the user's codes of levels become their positions."""
    cells = graph.add("Gather", "X", np.array([column]), axis=1)
    if columns.kinds[column] != "category":
        return cells
    codes = _level_codes(columns.levels[column])
    return graph.look_up(cells, codes, np.arange(float(len(codes))))


def describe(columns: Columns) -> list[dict[str, Any]]:
    """Each column's name and kind, and for a category its levels and their codes."""
    names = columns.names or [None] * len(columns.kinds)
    return [
        {"name": name, "kind": kind}
        | ({"levels": list(levels), "codes": _level_codes(levels).tolist()} if kind == "category" else {})
        for name, kind, levels in zip(names, columns.kinds, columns.levels, strict=True)
    ]
