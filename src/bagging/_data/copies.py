"""Rows that repeat more than chance explains.

A row's copy in a member's draw gives its target away, so copies must be left out together. Rows also coincide
by chance, where columns have few values. Those are independent, and keeping them together would hide what
the model knows of its commonest rows.

Chance leaves a trace: where it makes rows equal, it also makes neighbours, which differ in just one input.
Among the rows with a few neighbours, we measure the repeats for each neighbour. That rate tells how many rows
without any would repeat by chance (Robbins 1956). If far more do, the table has copies.
"""

from collections.abc import Iterator

import numpy as np

from bagging._core import Target
from bagging._data.row_hashes import RowHashes, repeated
from bagging._util.types import Array, Bools, Ints, Table

_FEW = 3  # neighbours; also the most repeats of one row that count as evidence
_MIN_SETS = 20  # whose sizes would not all share a factor by chance


def find_copies(X: Table, target: Target) -> Ints | None:
    """Number the rows so that copies share a number, in the order of first rows. None if there are none."""
    hashes = RowHashes(X, target.values)
    if not hashes.has_repeats():
        return None
    _, first_rows, sets, sizes = np.unique(
        hashes.of_rows(), return_index=True, return_inverse=True, return_counts=True
    )
    neighbours = count_neighbours(*hashes.of_inputs(first_rows))
    lengths = run_lengths(sizes, neighbours)
    if lengths.max() == 1:
        return None
    return _number_runs(sets, sizes, lengths)


def count_neighbours(whole: Array, but_one: Iterator[Array]) -> Ints:
    """For each distinct row, count the others that differ from it in at most one input and the target."""
    alike = _occurrences(whole)
    neighbours = alike - 1
    for hashes in but_one:
        neighbours += _occurrences(hashes) - alike
    return neighbours


def run_lengths(sizes: Ints, neighbours: Ints) -> Ints:
    """For each set of equal rows, say how many of them in turn are copies of each other."""
    alone = np.ones_like(sizes)
    if sizes.mean() ** 2 > len(sizes):  # a few kinds of row, seen again and again, as new rows will be
        return alone
    factor = np.gcd.reduce(sizes)  # above 1 if the whole table was repeated
    is_designed = np.ptp(sizes) == 0 and neighbours.all()  # an experiment runs each setting equally often
    if factor > 1 and len(sizes) >= _MIN_SETS and not is_designed:
        return factor * run_lengths(sizes // factor, neighbours)
    return np.where(_copied_sets(sizes, neighbours), sizes, alone)


def _copied_sets(sizes: Ints, neighbours: Ints) -> Bools:
    """Mark the sets of equal rows that are likelier to be copies than to be chance."""
    is_repeated = sizes > 1
    repeats = np.minimum(sizes - 1, _FEW)
    is_lone = neighbours == 0
    has_few = ~is_lone & (neighbours <= _FEW)
    rate = (repeats[has_few].sum() + 1) / (neighbours[has_few].sum() + 1)
    expected = rate * np.count_nonzero(neighbours == 1)
    if repeats[is_lone].sum() <= 2 * expected + 3 * np.sqrt(expected) + _FEW:
        return np.zeros_like(is_repeated)
    # With more neighbours, chance adds repeats. It is the likelier cause once it has doubled their share.
    crowding = np.ceil(np.log2(neighbours + 1)).astype(np.intp)
    shares = np.bincount(crowding, is_repeated) / np.maximum(np.bincount(crowding), 1)
    is_sparse = np.logical_and.accumulate(shares <= 2 * shares[0])[crowding]
    return is_repeated & is_sparse & (sizes <= sizes[is_lone].max())


def _occurrences(hashes: Array) -> Ints:
    """Count how often each hash occurs. Most occur once, and a table of their low bits sifts those out."""
    low_bits = (8 << len(hashes).bit_length()) - 1
    may_repeat = np.zeros(low_bits + 1, bool)
    may_repeat[repeated(hashes).view(np.int64) & low_bits] = True
    suspects = np.flatnonzero(may_repeat[hashes.view(np.int64) & low_bits])
    _, places, counts = np.unique(hashes[suspects], return_inverse=True, return_counts=True)
    occurrences = np.ones(len(hashes), np.int64)
    occurrences[suspects] = counts[places]
    return occurrences


def _number_runs(sets: Ints, sizes: Ints, lengths: Ints) -> Ints:
    """Cut each set of equal rows into runs of its length, and number the runs by their first rows."""
    order = np.argsort(sets, kind="stable")
    places = np.arange(len(order))
    ranks = places - np.repeat(np.cumsum(sizes) - sizes, sizes)
    leaders = np.empty_like(order)
    leaders[order] = order[places - ranks % np.repeat(lengths, sizes)]
    return np.unique(leaders, return_inverse=True)[1]
