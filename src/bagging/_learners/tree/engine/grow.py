"""The loop that grows trees: depth first, or best first when the leaves are limited."""

from numba import int64

from bagging._learners.tree.engine.gain import mix
from bagging._learners.tree.engine.node import describe, write_leaf
from bagging._learners.tree.engine.partition import partition, write_splits
from bagging._learners.tree.engine.pointers import bare
from bagging._learners.tree.engine.search import search
from bagging._learners.tree.engine.state import Ranks, Task, Work
from bagging._util.kernel import inline, kernel, step
from bagging._util.types import Array, Floats


@kernel
def grow(
    ranks: Ranks, task: Task, work: Work, weights: Floats, pools: Array, seeds: Array, ends: Array
) -> bool:
    """Grow a tree for each row of `weights`, and note in `ends` how much of the results is used after each.

    `pools` has each tree's sorted columns, or none if all are searched at every node. Returns False if the
    results need more room, or on a request to stop.
    """
    own_ranks, own_task, own = bare(ranks), bare(task), bare(work)
    own.used[0] = own.used[1] = own.used[2] = 0
    for number in range(ranks.n_lanes if pools.shape[1] == 0 else 0):
        own.lanes[number], own.lane_columns[number] = number, own_ranks.column_of[number]
    for tree in range(len(seeds)):
        size = 0
        for row in range(ranks.n_rows):
            weight = bare(weights)[tree * ranks.n_rows + own_ranks.order[row]]
            own.rows[size], own.weights[row] = row, weight
            size += weight > 0
        n_pool = 0
        for index in range(pools.shape[1]):
            if index == 0 or pools[tree, index] != pools[tree, index - 1]:
                own.pool[n_pool] = pools[tree, index]
                n_pool += 1
        if not _grow_tree(own_ranks, own_task, own, size, n_pool, seeds[tree]):
            return False
        for part in range(3):
            ends[tree, part] = own.used[part]
    return True


@step
def _grow_tree(ranks: Ranks, task: Task, work: Work, size: int, n_pool: int, seed: int) -> bool:
    root, first_row, first_subset = work.used[0], work.used[1], work.used[2]
    _open(work, 0, 0, size, 0, 0)
    work.spans[0].is_heavy, work.tallied[1] = True, 0
    n_nodes, n_seen, n_waiting = 1, 0, 0
    while n_seen < n_nodes or n_waiting:
        is_full = n_nodes == 2 * task.max_leaves - 1
        if n_seen < n_nodes:
            index = n_seen
            n_seen += 1
        else:
            index = _take_best(work, n_waiting) if task.max_leaves else int64(work.waiting[n_waiting - 1])
            n_waiting -= 1
            if not is_full:
                span, middle = work.spans[index], partition(ranks, work, index)
                work.nodes[root + index].child = n_nodes
                _open(work, n_nodes, span.start, middle, span.depth + 1, span.constant)
                _open(work, n_nodes + 1, middle, span.end, span.depth + 1, span.constant)
                work.spans[n_nodes].is_heavy = 2 * middle >= span.start + span.end
                work.spans[n_nodes + 1].is_heavy = not work.spans[n_nodes].is_heavy
                n_nodes += 2
                continue
        span = work.spans[index]
        node = describe(task, work, int64(span.start), span.end - span.start, mix((seed << 32) + index))
        span.weight = node.weight
        if not (is_full or node.pure or node.size < task.min_split or span.depth >= task.max_depth):
            if task.stop[0] or work.used[2] + ranks.most_levels // 32 + 2 > work.room[2]:
                return False
            best = search(ranks, task, work, node, span, n_pool)
            if best.score >= 0:
                span.score, span.column = best.score, best.column
                span.cut, span.missing = best.cut, best.missing
                if ranks.lane_of[best.column] >= ranks.first_category:
                    work.used[2] += 1 + work.subsets[best.cut]
                work.waiting[n_waiting] = index
                n_waiting += 1
                if task.max_leaves:
                    _sift_up(work, n_waiting - 1, index)
                continue
        write_leaf(task, work, node, root + index, first_row)
    write_splits(ranks, work, root, n_nodes, first_subset)
    work.used[0] += n_nodes
    return work.used[1] <= work.room[1]


@inline
def _open(work: Work, index: int, start: int, end: int, depth: int, constant: int) -> None:
    span = work.spans[index]
    span.start, span.end, span.depth, span.constant = start, end, depth, constant


@step
def _take_best(work: Work, count: int) -> int:
    """Remove the node with the highest gain from `waiting`, which is a heap."""
    heap, best, hole = work.waiting, int64(work.waiting[0]), 0
    while 2 * hole + 1 < count - 1:
        child = 2 * hole + 1
        child += child + 1 < count - 1 and work.spans[heap[child + 1]].score > work.spans[heap[child]].score
        heap[hole], hole = heap[child], child
    _sift_up(work, hole, int64(heap[count - 1]))
    return best


@step
def _sift_up(work: Work, hole: int, index: int) -> None:
    heap = work.waiting
    while hole and work.spans[heap[(hole - 1) >> 1]].score < work.spans[index].score:
        heap[hole], hole = heap[(hole - 1) >> 1], (hole - 1) >> 1
    heap[hole] = index
