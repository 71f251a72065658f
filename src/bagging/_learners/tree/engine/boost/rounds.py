"""The kernel: many rounds of boosting, each of which grows one tree for each score, best leaf first."""

from bagging._learners.tree.engine.boost.gradients import find_pairs, find_probabilities
from bagging._learners.tree.engine.boost.histograms import fill_histogram, histogram_size, subtract_histogram
from bagging._learners.tree.engine.boost.leaves import add_leaf
from bagging._learners.tree.engine.boost.sampling import draw_columns
from bagging._learners.tree.engine.boost.search import search_node
from bagging._learners.tree.engine.boost.splits import partition, write_split
from bagging._learners.tree.engine.boost.state import SOFTMAX, Grown, Rules, Table, Work
from bagging._learners.tree.engine.simd.lanes import lane_numbers
from bagging._learners.tree.engine.simd.memory import store
from bagging._learners.tree.engine.simd.vectors import LANES
from bagging._util.kernel import inline, kernel, step
from bagging._util.types import Array


@kernel
def boost(
    table: Table, rules: Rules, work: Work, grown: Grown, n_rounds: int, n_learning: int, stop: Array
) -> None:
    """Learn from the first `n_learning` rows, and update the scores of all. Setting `stop` ends it."""
    for tree in range(n_rounds * table.n_scores):
        if stop[0]:
            return
        score = tree % table.n_scores
        if rules.loss == SOFTMAX and score == 0:
            find_probabilities(table, work, n_learning)
        find_pairs(table, rules, work, score, n_learning)
        _grow_tree(table, rules, work, grown, tree, score, n_learning)


@step
def _grow_tree(
    table: Table, rules: Rules, work: Work, grown: Grown, tree: int, score: int, n_learning: int
) -> None:
    first = grown.ends[2 * tree]
    grown.ends[2 * tree + 3] = grown.ends[2 * tree + 1]
    _plant(table, rules, work, n_learning)
    grown.nodes[first].child = 0
    n_nodes = 1
    while n_nodes + 1 < 2 * rules.max_leaves:
        node = _best_bud(work, n_nodes)
        if work.buds[node].gain == 0:
            break
        write_split(table, work, grown, tree, node)
        _split(table, rules, work, node, n_nodes)
        grown.nodes[first + node].child = n_nodes
        grown.nodes[first + n_nodes].child = 0
        grown.nodes[first + n_nodes + 1].child = 0
        n_nodes += 2
    for node in range(n_nodes):
        bud = work.buds[node]
        grown.n_rows[first + node] = bud.end - bud.start + bud.idle_end - bud.idle_start
        if grown.nodes[first + node].child == 0:
            grown.nodes[first + node].value = add_leaf(table, rules, work, score, node)
            grown.nodes[first + node].test = 0
    grown.ends[2 * tree + 2] = first + n_nodes


@inline
def _plant(table: Table, rules: Rules, work: Work, n_learning: int) -> None:
    """Draw a tree's columns, put all rows into its root, and search that."""
    draw_columns(table, rules, work)
    for row in range(0, table.n_rows, LANES):
        store(work.rows, row, lane_numbers() + row)
    root = work.buds[0]
    root.end = root.idle_start = n_learning
    root.idle_end = table.n_rows
    fill_histogram(table, rules, work, 0)
    search_node(table, rules, work, 0)


@inline
def _best_bud(work: Work, n_nodes: int) -> int:
    best = 0
    for node in range(n_nodes):
        if work.buds[node].gain > work.buds[best].gain:
            best = node
    return best


@inline
def _split(table: Table, rules: Rules, work: Work, node: int, child: int) -> None:
    """Move the node's rows to two new buds, from number `child` on, and search those."""
    parent, left, right = work.buds[node], work.buds[child], work.buds[child + 1]
    codes = work.chosen[parent.lane] * table.stride
    parent.gain = 0.0
    left.start = parent.start
    left.end = right.start = partition(work, table.codes, codes, parent.start, parent.end)
    right.end = parent.end
    left.idle_start = parent.idle_start
    left.idle_end = right.idle_start = partition(work, table.codes, codes, parent.idle_start, parent.idle_end)
    right.idle_end = parent.idle_end

    # The smaller child is summed. The larger takes over its parent's histogram, less that.
    is_right_smaller = right.end - right.start < left.end - left.start
    smaller, larger = work.buds[child + is_right_smaller], work.buds[child + 1 - is_right_smaller]
    smaller.histogram = ((child + 1) >> 1) * histogram_size(rules, work)
    larger.histogram = parent.histogram
    fill_histogram(table, rules, work, child + is_right_smaller)
    subtract_histogram(rules, work, larger.histogram, smaller.histogram)
    larger.pair = parent.pair - smaller.pair
    for own in range(child, child + 2):
        work.buds[own].depth = parent.depth + 1
        work.buds[own].gain = 0.0
        if child + 3 < 2 * rules.max_leaves:  # otherwise the tree is complete
            search_node(table, rules, work, own)
