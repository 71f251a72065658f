"""Trees, a block of them at a time, and the checks on which the kernels' safety rests.

The kernels check no index. So the state holds few: a leaf's row and a split's subset are found by counting,
and what is left (children, columns, classes, levels) is checked here for every node.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bagging._core import Task
from bagging._data import Columns
from bagging._learners.tree.engine.layout import Tree
from bagging._learners.tree.statistics_storage import kind_of, read_statistics, write_statistics
from bagging._learners.tree.view import TreeView, has_labels, pack_leaves, pack_splits
from bagging._state import Field, Writer
from bagging._util.arrays import runs
from bagging._util.types import Array, Bools, Floats, Ints

# What a node is. For a split, the next number is the same split with missing values on the right.
_LEAF, _MIXED_LEAF, _BY_NUMBER, _BY_SUBSET, _N_KINDS = 0, 1, 2, 4, 6
_BLOCK_CELLS = 2**18  # small enough to stay in the cache; it also bounds the copies
_MAX_NODES = 2**31 - 1


class _Limits(NamedTuple):
    """What a tree must fit."""

    is_category: Bools  # by column
    n_levels: Ints
    task: Task


def write_trees(out: Writer, trees: Sequence[Tree], task: Task) -> list[dict[str, Any]]:
    return [_write_block(out, block, has_labels(task)) for block in _blocks(trees)]


def read_trees(field: Field, columns: Columns, task: Task, n_trees: int) -> list[Tree]:
    n_levels = np.zeros(columns.width, np.int64)
    n_levels[: len(columns.levels)] = list(map(len, columns.levels))
    limits = _Limits(columns.is_category, n_levels, task)
    trees: list[Tree] = []
    for block in field.items():
        trees += _read_block(block, limits, n_trees - len(trees))
    field.require(len(trees) == n_trees, f"holds {len(trees)} trees, not {n_trees}")
    return trees


def _blocks(trees: Sequence[Tree]) -> Iterator[Sequence[Tree]]:
    start = cells = 0
    for end, tree in enumerate(trees, 1):
        cells += sum(part.size for part in tree.arrays)
        if cells >= _BLOCK_CELLS or end == len(trees) or kind_of(tree) != kind_of(trees[end]):
            yield trees[start:end]
            start, cells = end, 0


def _edges(sizes: Any) -> Ints:
    """Where each of these consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def _per_node(by_tree: Ints, chosen: Ints, edges: Ints) -> Ints:
    """For each of the chosen nodes, which rise, the entry of its tree."""
    return np.repeat(by_tree, np.diff(np.searchsorted(chosen, edges)))


def _write_block(out: Writer, trees: Sequence[Tree], labelled: bool) -> dict[str, Any]:
    sizes, n_rows, n_words = np.array([[len(part) for part in tree.arrays] for tree in trees]).T
    nodes, table, subsets = (
        np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(*(t.arrays for t in trees), strict=True)
    )
    view, edges = TreeView(Tree(nodes, table, subsets), labelled), _edges(sizes)
    value, is_mixed = view.leaf_prediction, view.table_row >= 0
    splits, mixed = np.flatnonzero(view.is_split), np.flatnonzero(is_mixed)
    left, columns, cuts = view.unpack_splits(splits)
    by_subset = view.by_subset[splits]
    kinds = is_mixed.astype(np.uint8)
    kinds[splits] = np.where(by_subset, _BY_SUBSET, _BY_NUMBER) + ~view.missing_go_to_left[splits]
    plain = np.flatnonzero(kinds == _LEAF)
    starts = cuts[by_subset].astype(np.int64) + _per_node(_edges(n_words)[:-1], splits[by_subset], edges)
    words = subsets[runs(starts + 1, subsets[starts])]
    rows = view.table_row[mixed] + _per_node(_edges(n_rows)[:-1], mixed, edges)
    return {
        "sizes": out.whole("sizes", sizes),
        "kinds": out.whole("kinds", kinds),
        "steps": out.whole("steps", left + _per_node(edges[:-1], splits, edges) - splits),
        "columns": out.whole("columns", columns),
        "thresholds": out.floats("thresholds", cuts[~by_subset]),
        "subset_sizes": out.whole("subset_sizes", subsets[starts]),
        "subset_places": out.whole("subset_places", words >> 32),
        "subset_bits": out.whole("subset_bits", words & 0xFFFFFFFF),
        "leaves": (out.whole if labelled else out.floats)("leaves", value[plain]),
        "mixed_leaves": out.floats("mixed_leaves", table[rows]),
        "mixed_classes": out.whole("mixed_classes", value[mixed] if labelled else None),
        "statistics": write_statistics(out, trees),
    }


def _read_block(block: Field, limits: _Limits, most_trees: int) -> list[Tree]:
    sizes = block["sizes"].whole((None,), _MAX_NODES + 1, least=1)
    block.require(0 < len(sizes) <= most_trees, "holds more trees than there are members, or none")
    edges = _edges(sizes)
    kinds = block["kinds"].whole((int(edges[-1]),), _N_KINDS).astype(np.uint8)
    nodes, subsets, subset_edges = _read_splits(block, limits, kinds, edges)
    table, row_edges = _read_leaves(block, limits.task, nodes, kinds, edges)
    cuts = np.column_stack([edges, row_edges, subset_edges]).tolist()
    statistics = read_statistics(block["statistics"], sizes, limits.task)
    return [
        Tree(nodes[a[0] : b[0]], table[a[1] : b[1]], subsets[a[2] : b[2]], own)
        for (a, b), own in zip(pairwise(cuts), statistics, strict=True)
    ]


def _read_children(field: Field, splits: Ints, edges: Ints) -> Ints:
    """These are trees if children follow their parent within its tree, and all but a root have one."""
    left = splits + field.whole(splits.shape, _MAX_NODES, least=1)
    field.require((left + 1 < _per_node(edges[1:], splits, edges)).all(), "leads out of a tree")
    is_reached = np.zeros(edges[-1], bool)
    is_reached[edges[:-1]] = is_reached[left] = is_reached[left + 1] = True
    is_exact = 2 * len(splits) + len(edges) - 1 == edges[-1]
    field.require(is_exact and is_reached.all(), "does not reach every node exactly once")
    return left - _per_node(edges[:-1], splits, edges)


def _read_splits(block: Field, limits: _Limits, kinds: Array, edges: Ints) -> tuple[Array, Ints, Ints]:
    """Returns the nodes and the subsets of all trees, and where the subsets of each tree start."""
    splits = np.flatnonzero(kinds >= _BY_NUMBER)
    left = _read_children(block["steps"], splits, edges)
    columns = block["columns"].whole(splits.shape, len(limits.is_category))
    by_subset = kinds[splits] >= _BY_SUBSET
    block["columns"].require(
        np.array_equal(by_subset, limits.is_category[columns]),
        "names a column of the wrong kind for its split",
    )

    by_number, chosen = splits[~by_subset], splits[by_subset]
    thresholds = block["thresholds"].any_floats(by_number.shape)
    # An infinite threshold sets the missing values apart: all numbers go the other way.
    odd = np.flatnonzero(~np.isfinite(thresholds))
    expected = np.where(kinds[by_number[odd]] & 1, np.inf, -np.inf)
    block["thresholds"].require(np.array_equal(thresholds[odd], expected), "holds NaN or a stray infinity")

    subsets, starts = _read_subsets(block, limits.n_levels[columns[by_subset]])
    subset_edges = starts[np.searchsorted(chosen, edges)]
    cuts = np.empty(len(splits))
    cuts[~by_subset] = thresholds
    cuts[by_subset] = starts[:-1] - _per_node(subset_edges[:-1], chosen, edges)
    nodes = pack_splits(len(kinds), splits, left, columns, by_subset, kinds[splits] & 1, cuts)
    return nodes, subsets, subset_edges


def _read_subsets(block: Field, n_levels: Ints) -> tuple[Ints, Ints]:
    """The subsets of splits on columns with so many levels, and where each starts."""
    sizes = block["subset_sizes"].whole(n_levels.shape, 2**26, least=1)
    shape = (int(sizes.sum()),)
    places, bits = (
        block["subset_places"].whole(shape, 2**26),
        block["subset_bits"].whole(shape, 2**32, least=1),
    )
    rises = np.diff(places, prepend=-1) > 0
    rises[_edges(sizes)[:-1]] = True
    block["subset_places"].require(rises.all(), "does not rise within a subset")
    room = np.clip(np.repeat(n_levels, sizes) - 32 * places, 0, 32)
    block["subset_bits"].require(not (bits >> room).any(), "names a level that its column lacks")
    starts = _edges(sizes + 1)
    subsets = np.empty(starts[-1], np.int64)
    subsets[starts[:-1]] = sizes
    subsets[runs(starts[:-1] + 1, sizes)] = places << 32 | bits
    return subsets, starts


def _read_leaves(block: Field, task: Task, nodes: Array, kinds: Array, edges: Ints) -> tuple[Floats, Ints]:
    """Returns the tables of all trees, and where that of each tree starts."""
    plain, mixed = np.flatnonzero(kinds == _LEAF), np.flatnonzero(kinds == _MIXED_LEAF)
    bounds = (0, 1 + 1e-9) if task.classify else ()
    table = block["mixed_leaves"].floats((len(mixed), task.n_outputs), *bounds)
    if has_labels(task):
        block["mixed_leaves"].require((abs(table.sum(axis=1) - 1) < 1e-6).all(), "does not add up to 1")
        pack_leaves(nodes, plain, block["leaves"].whole(plain.shape, task.n_outputs))
        predictions: Array = block["mixed_classes"].whole(mixed.shape, task.n_outputs)
    else:
        block["kinds"].require(task.n_outputs == 1 or not len(plain), "has a leaf that lacks some targets")
        pack_leaves(nodes, plain, block["leaves"].floats(plain.shape))
        predictions = table[:, 0]
    row_edges = np.searchsorted(mixed, edges)
    pack_leaves(nodes, mixed, predictions, np.arange(len(mixed)) - _per_node(row_edges[:-1], mixed, edges))
    return table, row_edges
