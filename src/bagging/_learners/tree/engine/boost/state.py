"""What the boosting kernel reads and writes.

A row's gradient and hessian are scaled to whole numbers and share one int64, a *pair*, with the gradient in
the high half. One addition then sums both, and the subtraction of histograms is exact.
"""

from typing import NamedTuple

import numpy as np

from bagging._learners.tree.engine.boost.bins import MAX_BINS, Bins
from bagging._learners.tree.engine.grow.work import aligned
from bagging._learners.tree.engine.layout import NODE
from bagging._learners.tree.engine.simd.vectors import LANES
from bagging._util.types import Array, Floats, Ints

SQUARED, ABSOLUTE, POISSON, LOGISTIC, SOFTMAX = range(5)  # the losses that the kernel can differentiate
N_BINS = MAX_BINS + 1
LOW_HALF = 2**32 - 1  # of a pair

BUD = np.dtype(
    [
        ("start", "<i8"),  # its learning rows are this run of `Work.rows`
        ("end", "<i8"),
        ("idle_start", "<i8"),  # and this run has those set aside, which only follow the splits
        ("idle_end", "<i8"),
        ("depth", "<i8"),
        ("histogram", "<i8"),  # where its own starts in `Work.histograms`
        ("pair", "<i8"),  # the sum of its learning rows
        ("gain", "<f8"),  # of its best split, or 0
        ("lane", "<i8"),  # the place of that split's column in `Work.chosen`
        ("cut", "<i8"),  # the last bin that goes left, or for a subset the last of the sorted levels
        ("missing_right", "<i8"),
    ],
    align=True,
)
"""A node of the tree that is growing."""

SCALE = np.dtype([("gradient", "<f8"), ("hessian", "<f8"), ("noise", "<f8"), ("l2", "<f8")], align=True)
"""One tree's factors from gradients and hessians to pairs. `noise` is the mean gain of a split at random."""


class Rules(NamedTuple):
    """How trees grow. The numbers must be Python's own."""

    loss: int
    learning_rate: float
    max_leaves: int
    max_depth: int
    min_leaf: int
    l2: float
    column_share: float  # that a split tries
    n_chosen: int = 0  # columns of a tree; this and the next follow from `column_share`
    n_tried: int = 0  # of those, by a split


class Table(NamedTuple):
    """One member's rows and columns. Arrays by row are padded to `stride`, with weights of 0."""

    n_rows: int
    stride: int
    n_columns: int
    n_scores: int
    codes: Array  # [column, row]
    sources: Ints  # each column's place in the whole table, by which the next three go
    sizes: Ints
    is_category: Ints
    thresholds: Floats
    truth: Array  # [score, row] of float32, as are the next two
    scores: Array
    weights: Array


class Work(NamedTuple):
    """The kernel's memory."""

    random: Ints  # the state of the generator
    scale: Array  # one SCALE
    probabilities: Array  # [score, row], for the softmax
    gradients: Array
    hessians: Array
    pairs: Ints  # by row
    ordered: Ints  # those of one node
    rows: Array
    spare: Array
    chosen: Ints  # the tree's columns, and -1 to fill the last tile
    tile_starts: Ints  # within a node's histogram, which is [tile, bin, lane]
    histograms: Ints
    buds: Array
    sides: Array  # 1 for each bin that a split sends right
    levels: Ints  # of one category, sorted by their keys
    keys: Floats


class Grown(NamedTuple):
    """The trees of one call, one after another."""

    nodes: Array
    n_rows: Array  # in each node
    subsets: Ints
    ends: Ints  # (trees + 1, 2): the nodes and the words of subsets before each tree


def make_table(bins: Bins, rows: Ints, columns: Ints, truth: Floats, weights: Floats) -> Table:
    """Copy these rows and columns. `truth` is (rows, scores), and the scores start at 0."""
    # Columns of one kind and with about as many bins share a tile.
    columns = columns[np.lexsort([-bins.sizes[columns], bins.is_category[columns]])]
    padding = -len(rows) % LANES
    padded_rows = np.pad(rows, (0, padding))
    codes = np.empty((len(columns), len(padded_rows)), np.uint8)
    for place, column in enumerate(columns):
        bins.codes[column].take(padded_rows, out=codes[place], mode="clip")
    padded_truth = np.ascontiguousarray(np.pad(truth, ((0, padding), (0, 0))).T, np.float32)
    return Table(
        n_rows=len(rows),
        stride=len(padded_rows),
        n_columns=len(columns),
        n_scores=truth.shape[1],
        codes=codes,
        sources=columns,
        sizes=bins.sizes,
        is_category=bins.is_category.astype(np.int64),
        thresholds=bins.thresholds,
        truth=padded_truth,
        scores=np.zeros_like(padded_truth),
        weights=np.pad(weights, (0, padding)).astype(np.float32),
    )


def allocate_work(table: Table, rules: Rules, rng: np.random.Generator) -> Work:
    n_tiles = -(-rules.n_chosen // LANES)
    height = int(table.sizes[table.sources].max(initial=0))
    return Work(
        random=rng.integers(2**63, size=1),
        scale=np.zeros(1, SCALE),
        probabilities=np.empty(table.scores.size * (rules.loss == SOFTMAX), np.float32),
        gradients=np.empty(table.stride, np.float32),
        hessians=np.empty(table.stride, np.float32),
        pairs=np.empty(table.stride, np.int64),
        ordered=np.empty(table.stride, np.int64),
        rows=np.empty(table.stride, np.uint32),
        spare=np.empty(table.stride, np.uint32),
        chosen=np.full(n_tiles * LANES, -1),
        tile_starts=np.zeros(n_tiles + 1, np.int64),
        histograms=aligned(rules.max_leaves * n_tiles * height * LANES, np.int64),
        buds=np.zeros(2 * rules.max_leaves, BUD),
        sides=np.zeros(N_BINS, np.uint8),
        levels=np.zeros(N_BINS, np.int64),
        keys=np.zeros(N_BINS),
    )


def allocate_grown(table: Table, rules: Rules, n_trees: int) -> Grown:
    levels = table.thresholds[table.is_category > 0]
    n_words = min(int(levels.max(initial=0, where=levels < np.inf)) // 32 + 1, MAX_BINS)
    n_leaves = n_trees * rules.max_leaves
    return Grown(
        nodes=np.empty(2 * n_leaves, NODE),
        n_rows=np.empty(2 * n_leaves, np.int32),
        subsets=np.empty((1 + n_words) * n_leaves, np.int64),
        ends=np.zeros((n_trees + 1, 2), np.int64),
    )
