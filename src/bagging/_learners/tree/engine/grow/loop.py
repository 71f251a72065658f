"""The loop that grows trees: depth first, or best first when the leaves are limited."""

from numba import int64

from bagging._learners.tree.engine.grow.criteria.gain import mix
from bagging._learners.tree.engine.grow.criteria.monotone import limit_children, note_limits
from bagging._learners.tree.engine.grow.criteria.poisson import leaf_deviance
from bagging._learners.tree.engine.grow.node import leaf_variance, summarize, write_leaf, write_single_row
from bagging._learners.tree.engine.grow.partition import finish_tree, partition, undo_partition
from bagging._learners.tree.engine.grow.random_cuts import partition_by_values, search_randomly
from bagging._learners.tree.engine.grow.search.best_split import search
from bagging._learners.tree.engine.grow.state import Matrix, Problem, Ranks
from bagging._learners.tree.engine.grow.two_rows import split_two_rows
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.pointers import bare
from bagging._learners.tree.engine.simd.vectors import maximum
from bagging._util.kernel import inline, kernel, step
from bagging._util.types import Array, Floats


@kernel
def grow(
    matrix: Matrix, ranks: Ranks | None, problem: Problem, work: Work, weights: Floats, pools: Array,
    seeds: Array, ends: Array,
) -> bool:  # fmt: skip
    """Grow a tree for each row of `weights`, and note in `ends` how much of the results is used after each.

    Without `ranks` the cuts are random. `pools` has each tree's sorted columns, or none if all ranks are
    searched at every node. Returns False if the results need more room, or on a request to stop.
    """
    work.out.used[0] = work.out.used[1] = work.out.used[2] = work.out.used[3] = 0
    for tree in range(len(seeds)):
        size, heaviest = 0, weights[0, 0] * 0
        for row in range(matrix.n_rows):
            weight = bare(weights)[tree * matrix.n_rows + matrix.order[row]]
            work.tree.rows[size], work.tree.weights[row] = row, weight
            size, heaviest = size + (weight > 0), maximum(heaviest, weight)
        work.tree.is_unweighted[0] = heaviest == 1
        n_pool = 0
        for index in range(pools.shape[1]):
            if index == 0 or pools[tree, index] != pools[tree, index - 1]:
                work.tree.columns[n_pool] = pools[tree, index]
                work.tree.constant[2 * pools[tree, index] + 1] = 0
                n_pool += 1
        if not _grow_tree(matrix, ranks, problem, work, size, n_pool, seeds[tree]):
            return False
        for part in range(4):
            ends[tree, part] = work.out.used[part]
    return True


@step
def _grow_tree(
    matrix: Matrix, ranks: Ranks | None, problem: Problem, work: Work, size: int, n_pool: int, seed: int
) -> bool:
    root, first_row, first_subset = work.out.used[0], work.out.used[1], work.out.used[2]
    records, frontier, rules = work.tree.records, work.tree.frontier, work.poisson_monotone
    _open(work, 0, 0, size, 0, 0)
    records[0].is_larger, work.node.counted[1] = True, 0
    n_nodes, n_seen, n_frontier = 1, 0, 0
    while n_seen < n_nodes or n_frontier:
        is_full = n_nodes == 2 * problem.max_leaves - 1
        if n_seen < n_nodes:  # search the new nodes first, then split one of the frontier
            index = n_seen
            n_seen += 1
        else:
            n_frontier -= 1
            index = _take_best(work, n_frontier + 1) if problem.max_leaves else int64(frontier[n_frontier])
            if not is_full:
                record, middle = records[index], records[index].middle
                work.out.nodes[root + index].child = n_nodes
                _open(work, n_nodes, record.start, middle, record.depth + 1, record.constant)
                _open(work, n_nodes + 1, middle, record.end, record.depth + 1, record.constant)
                records[n_nodes].is_larger = 2 * middle >= record.start + record.end
                records[n_nodes + 1].is_larger = not records[n_nodes].is_larger
                if rules is not None and rules.monotone:
                    limit_children(problem, work, rules, index, n_nodes)
                n_nodes += 2
                continue
            undo_partition(work, records[index])
        record, node_seed = records[index], mix((seed << 32) + index)
        if record.end - record.start == 1 and (problem.has_labels or problem.n_outputs == 1):
            write_single_row(problem, work, record, work.out.nodes[root + index])
            continue
        if ranks is None and rules is None and not problem.has_labels:
            is_easy = record.end - record.start == 2 and problem.splits_two_rows
            split = work.out.nodes[root + index]
            if is_easy and split_two_rows(matrix, problem, work, record, split, node_seed, n_pool):
                frontier[n_frontier] = index
                n_frontier += 1
                continue
        node = summarize(problem, work, int64(record.start), record.end - record.start, node_seed)
        record.weight = node.weight
        if not (is_full or node.pure or node.size < problem.min_split or record.depth >= problem.max_depth):
            if problem.stop[0] or work.out.used[2] + matrix.max_levels // 32 + 2 > work.out.capacity[2]:
                return False
            if rules is not None and rules.monotone:
                note_limits(problem, work, rules, index)
            if ranks is None:
                best, values_at = search_randomly(
                    matrix, problem, work, node, work.out.nodes[root + index], n_pool
                )
            else:
                best = search(ranks, problem, work, node, record, n_pool)
            if best.score >= problem.min_gain * records[0].weight:
                record.score, record.column = best.score, best.column
                record.cut, record.missing = best.cut, best.missing
                if ranks is None:
                    partition_by_values(work, record, values_at, work.out.nodes[root + index].value)
                else:
                    partition(ranks, work, record)
                if matrix.is_category[best.column]:
                    work.out.used[2] += 1 + work.out.subsets[best.cut]
                frontier[n_frontier] = index
                n_frontier += 1
                if problem.max_leaves:
                    _sift_up(work, n_frontier - 1, index)
                continue
        write_leaf(problem, work, node, root + index, first_row)
        record.score = 0.0 if problem.has_labels or node.pure else leaf_variance(problem, work, node)
        if rules is not None and rules.poisson:
            record.score = leaf_deviance(rules, node, work.node.amounts) * problem.unit
    finish_tree(matrix, work, root, n_nodes, first_subset)
    return work.out.used[1] <= work.out.capacity[1]


@inline
def _open(work: Work, index: int, start: int, end: int, depth: int, constant: int) -> None:
    record = work.tree.records[index]
    record.start, record.end, record.depth, record.constant = start, end, depth, constant


@step
def _take_best(work: Work, count: int) -> int:
    """Remove the node with the highest gain from the frontier, which is a heap."""
    heap, records, best, hole = work.tree.frontier, work.tree.records, int64(work.tree.frontier[0]), 0
    while 2 * hole + 1 < count - 1:
        child = 2 * hole + 1
        child += child + 1 < count - 1 and records[heap[child + 1]].score > records[heap[child]].score
        heap[hole], hole = heap[child], child
    _sift_up(work, hole, int64(heap[count - 1]))
    return best


@step
def _sift_up(work: Work, hole: int, index: int) -> None:
    heap = work.tree.frontier
    while hole and work.tree.records[heap[(hole - 1) >> 1]].score < work.tree.records[index].score:
        heap[hole], hole = heap[(hole - 1) >> 1], (hole - 1) >> 1
    heap[hole] = index
