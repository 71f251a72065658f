"""The nearest rows, in an order that depends neither on rounding in BLAS nor on what else is searched.

A quick search proposes points, with a bound on how near any other can be. Their distances are then worked
out plainly, and only those below the bound count as found.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bagging._util.arrays import chunks
from bagging._util.types import Array, Floats, Ints

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it scrambles a number
_CELLS_AT_ONCE = 2**17
_SCORES_AT_ONCE = 2**19
_QUERIES_AT_ONCE = (32, 128)  # least and most, on a long table
_POINTS_PER_CORNER = 128  # of the cube with an edge for each input; with fewer, a k-d tree skips too little
_FAR = 1e15  # times the size of the points; its square still fits float32


class Found(NamedTuple):
    """For each query, the nearest rows from the nearest on."""

    rows: Ints  # (queries, depth)
    squares: Floats  # of their distances; infinite from where nearer rows may have been missed


class Index:
    """Equal rows are one point. Equally near points, and a point's rows, come in a fixed shuffle."""

    def __init__(self, inputs: Floats, rows: Ints) -> None:
        """Only these `rows` of `inputs` are found."""
        step = _CELLS_AT_ONCE // (inputs.shape[1] + 1) + 1
        keys = np.concatenate([_hashes(inputs[rows[some]]) for some in chunks(len(rows), step)])
        order = np.lexsort((rows.astype(np.uint64) * _GOLDEN, keys))
        self.inputs, self.rows = inputs, rows[order]
        is_new = np.append(True, np.diff(keys[order]) != 0)
        for own in np.array_split(alike := np.flatnonzero(~is_new), len(alike) // step + 1):
            is_new[own] = (inputs[self.rows[own]] != inputs[self.rows[own - 1]]).any(axis=1)
        self.starts = np.flatnonzero(is_new)  # of each point's rows
        self.sizes, self.firsts = np.diff(self.starts, append=len(rows)), self.rows[self.starts]
        self.suits_tree = 0 < inputs.shape[1] <= math.log2(len(self.starts) / _POINTS_PER_CORNER)

    def __len__(self) -> int:
        return len(self.rows)

    def nearest(self, queries: Floats, depth: int, *, precise: bool) -> Found:
        """`depth` is at most `len(self)`. `precise` takes longer, and tells closer distances apart."""
        points: Array
        bounds: Array
        if depth >= (n_points := len(self.starts)):
            points, bounds = (
                np.broadcast_to(np.arange(n_points), (len(queries), n_points)),
                np.full(1, np.inf),
            )
        else:
            search = self._tree if self.suits_tree else self._precise if precise else self._rough
            points, bounds = search.propose(queries, depth)
            points = np.sort(points, axis=1)
        squares: Array = np.empty(points.shape)
        for some in chunks(len(points), _CELLS_AT_ONCE // (points[0].size * queries[0].size + 1) + 1):
            gaps = self.inputs[self.firsts[points[some]]]
            gaps -= queries[some, None]
            np.einsum("qpi,qpi->qp", gaps, gaps, out=squares[some])
        order = np.argsort(squares, axis=1, kind="stable")
        points, squares = (np.take_along_axis(own, order, axis=1) for own in (points, squares))
        squares[squares >= bounds[:, None]] = np.inf
        return (
            Found(self.rows[points], squares) if n_points == len(self) else self._rows(points, squares, depth)
        )

    def _rows(self, points: Ints, squares: Floats, depth: int) -> Found:
        """The first rows of these points."""
        before = np.cumsum(self.sizes[points], axis=1) - self.sizes[points]
        taken = np.clip(depth - before, 0, self.sizes[points]).ravel()
        places = np.repeat(self.starts[points] - before, taken).reshape(-1, depth) + np.arange(depth)
        return Found(self.rows[places], np.repeat(squares, taken).reshape(-1, depth))

    @cached_property
    def _tree(self) -> "_Tree":
        return _Tree(self.inputs[self.firsts])

    @cached_property
    def _rough(self) -> "_Products":
        return _Products(self.inputs, self.firsts, np.float32)

    @cached_property
    def _precise(self) -> "_Products":
        return _Products(self.inputs, self.firsts, np.float64)


def _hashes(inputs: Floats) -> Array:
    bits = inputs.view(np.uint64)
    return (bits ^ bits >> np.uint64(32)) @ np.cumprod(np.full(bits.shape[1], _GOLDEN))


class _Tree:
    """For few inputs."""

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree

        self.tree = KDTree(points, leafsize=32, balanced_tree=False)

    def propose(self, queries: Floats, count: int) -> tuple[Ints, Floats]:
        distances, points = self.tree.query(queries, count + 1)
        return points[:, :count], distances[:, count] ** 2 * (1 - 1e-12)


class _Products:
    """All squared distances at once, as |x|^2 - 2 x.q + |q|^2, less the most that rounding can add."""

    def __init__(self, inputs: Floats, rows: Ints, dtype: Any) -> None:
        width = inputs.shape[1]
        self.centre = np.median(inputs[rows[:: len(rows) // 64 + 1]], axis=0)
        self.unit = np.maximum(inputs.max(axis=0) - self.centre, self.centre - inputs.min(axis=0)).max() or 1
        self.kept = 1 - (2 * width + 8) * float(np.finfo(dtype).eps)  # of the two squares
        self.points = np.empty((width + 1, len(rows)), dtype)
        for some in chunks(len(rows), _CELLS_AT_ONCE // (width + 1) + 1):
            points, squares = self._moved(inputs[rows[some]])
            self.points[:-1, some], self.points[-1, some] = -2 * points.T, squares

    def _moved(self, inputs: Floats) -> tuple[Floats, Floats]:
        moved = np.clip(inputs - self.centre, -_FAR * self.unit, _FAR * self.unit) / self.unit
        return moved, self.kept * np.einsum("ij,ij->i", moved, moved)

    def propose(self, queries: Floats, count: int) -> tuple[Ints, Floats]:
        """`count` points for each query, and a squared distance that no other point is below."""
        (width, n_points), (moved, squares) = self.points.shape, self._moved(queries)
        left = np.ones((len(queries), width), self.points.dtype)
        left[:, :-1] = moved
        step = max(_SCORES_AT_ONCE // n_points, int(np.clip(2 * width, *_QUERIES_AT_ONCE)))
        n_sets = max(math.isqrt(n_points * (count + 1)), count + 1)
        scores = np.empty((min(step, len(left)), -(-n_points // n_sets) * n_sets), left.dtype)
        scores[:, n_points:] = np.inf
        points, bounds = np.empty((len(left), count), np.intp), np.empty(len(left))
        for some in chunks(len(left), step):
            own = scores[: some.stop - some.start]
            np.matmul(left[some], self.points, out=own[:, :n_points])
            points[some], bounds[some] = _least(own, n_sets, count)
        return points, (bounds + squares - 100 * width * np.finfo(left.dtype).tiny) * self.unit**2


def _least(scores: Array, n_sets: int, count: int) -> tuple[Ints, Array]:
    """The places of each row's `count` least scores, and the next score.

    They lie in the sets whose own least scores are least, which are much quicker to find.
    """
    every, length = np.arange(len(scores))[:, None], scores.shape[1]
    sets = np.argpartition(scores.reshape(len(scores), -1, n_sets).min(axis=1), count, axis=1)[:, : count + 1]
    places = (np.arange(0, length, n_sets)[:, None] + sets[:, None]).reshape(len(scores), -1)
    few = scores.take(places + length * every)
    best = np.argpartition(few, count, axis=1)[:, : count + 1]
    return places[every, best[:, :count]], few[every[:, 0], best[:, count]]
