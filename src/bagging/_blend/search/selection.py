"""The search: which derived columns explain what the first bags missed.

It sees the targets of all rows, so a column that it finds by chance flatters the later bags' out-of-bag
score, by some rows' worth of loss. The bar is therefore set by the number of columns that are tried, so that
a short table hardly ever gets a chance find, and a long one too few to matter.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from bagging._blend.candidates import ENCODING
from bagging._blend.search.evidence import Residuals
from bagging._blend.search.proposals import Proposal, Sampled, propose_arithmetic, propose_combinations
from bagging._core import FIXED_SEED, effective_size, independent_units
from bagging._data import Derived, PreparedData, open_source
from bagging._learners.base import Members
from bagging._learners.tree import Forest
from bagging._util.blas import map_with_blas
from bagging._util.types import Floats, Ints

_FAMILIES = propose_arithmetic, propose_combinations
_MAX_ROWS = 2**15
_COLUMNS_PER_BREADTH = 4  # that are looked at, in search of `breadth` numbers and as many that repeat
_RANKING_TREES = 6
_MAX_OUTPUTS = 3  # principal components of the residuals
_MAX_RUNS = 32  # of rows in time order, whose residuals may agree well beyond one block
_TAIL = 0.005  # of the residuals, which are cut back so that they do not drown the others
_MIN_CHANCE_FINDS = 0.02  # that are expected in one search
_UNITS_PER_CHANCE_FIND = 5000
_MAX_P_VALUE = 0.002
_MAX_FOUND = 12  # of each family
_MIN_CORRELATION = 3  # standard errors


def search_columns(
    data: PreparedData,
    bags: Sequence[Members],
    residuals: Floats,
    weights: Floats,
    breadth: int,
    threads: int = 1,
) -> tuple[Derived, ...]:
    """Find derived columns in whose cells the bags' (rows, outputs) out-of-bag residuals agree.

    `weights` is 0 for rows without a residual. Only the `breadth` most important columns of each kind are
    paired, so the cost is bounded however wide and long the table is.
    """
    columns, matrix = data.encoded(ENCODING._replace(derives=False))
    if not isinstance(matrix, np.ndarray):
        return ()
    rows, units = _sample(data, weights)
    inputs = columns.inputs(range(len(columns.kinds)), matrix)
    texts = [kind.sources[0] for kind in data.encoded(ENCODING).columns.derived if kind.reads_text]
    ranked = [j for j in _by_importance(bags, len(inputs)) if j not in texts][
        : _COLUMNS_PER_BREADTH * breadth
    ]
    n_units = effective_size(np.bincount(units, weights[rows]))
    chance_finds = max(n_units / _UNITS_PER_CHANCE_FIND, _MIN_CHANCE_FINDS)
    learning = data.learning(columns, matrix, open_source(data.X))

    def is_useful(kind: Derived) -> bool:
        """Tell whether a mean of the target follows the residuals. Other effects may drown them in it."""
        if not kind.uses_target:
            return True
        values = kind.cross_fit(learning, *(inputs[j] for j in kind.sources))
        return any(missed.correlation(own[rows]) > _MIN_CORRELATION for own in values.T)

    @np.errstate(all="ignore")
    def search(propose: Callable[[Sequence[Sampled], int], Iterator[Proposal]]) -> list[Derived]:
        chosen = _choose(list(propose(sampled, breadth)), missed, chance_finds / len(_FAMILIES))
        kinds = [proposal.learn(inputs, learning) for proposal in islice(chosen, _MAX_FOUND)]
        return list(filter(is_useful, kinds))

    with np.errstate(all="ignore"):
        missed = Residuals(_components(residuals[rows], weights[rows]), units)
        sampled = [Sampled(inputs[j]._replace(numbers=matrix[rows, j])) for j in ranked]
    return tuple(chain.from_iterable(map_with_blas(search, _FAMILIES, threads)))


def _by_importance(bags: Sequence[Members], n_columns: int) -> Ints:
    """Order the columns by their use in a few trees of each forest, or else as the table has them."""
    importances = np.zeros(n_columns)
    for members in bags:
        if isinstance(members, Forest):
            importances += sum(map(members.importances, range(len(members))[:_RANKING_TREES]))
    return np.argsort(-importances, kind="stable")


def _sample(data: PreparedData, weights: Floats) -> tuple[Ints, Ints]:
    """Pick the rows to search, sorted by their units. Return those units too."""
    rows = np.flatnonzero(weights)
    if len(rows) > _MAX_ROWS:
        rows = np.sort(np.random.default_rng(FIXED_SEED).choice(rows, _MAX_ROWS, replace=False))
    run_length = data.block_length and max(data.block_length, len(weights) // _MAX_RUNS)
    units = independent_units(len(weights), data.groups, run_length)[rows].astype(np.int64)
    order = np.argsort(units, kind="stable")
    return rows[order], units[order]


def _components(residuals: Floats, weights: Floats) -> Floats:
    """Turn residuals into a few weighted (outputs, rows) ones, of mean 0 and without outliers."""
    residuals = residuals - np.average(residuals, axis=0, weights=weights)
    reach = np.abs(residuals).mean(axis=0)
    residuals /= np.where(reach > 0, reach, 1)
    variances, directions = np.linalg.eigh(residuals.T @ residuals)
    directions = directions[:, variances > 1e-6 * variances[-1]]  # the residuals of classes add up to 0
    components = directions[:, -_MAX_OUTPUTS:].T @ residuals.T
    components = components.clip(*np.quantile(components, [_TAIL, 1 - _TAIL], axis=1, keepdims=True))
    components -= np.average(components, axis=1, weights=weights, keepdims=True)
    return np.ascontiguousarray(components * (weights / weights.max()))


def _choose(proposals: Sequence[Proposal], residuals: Residuals, chance_finds: float) -> Iterator[Proposal]:
    """Yield the strongest proposal, then the strongest on what that leaves unexplained, and so on.

    Evidence mostly falls as residuals are explained, so only the head of the queue is judged again.
    """
    bar = min(chance_finds / max(len(proposals), 1), _MAX_P_VALUE)
    queue: list[tuple[float, int]] = []
    for k, proposal in enumerate(proposals):
        evidence = residuals.evidence(proposal.cells())
        if evidence.p_value < bar:
            heapq.heappush(queue, (-evidence.strength, k))
    while queue:
        _, k = heapq.heappop(queue)
        cells = proposals[k].cells()
        evidence = residuals.evidence(cells)
        if evidence.p_value >= bar:
            continue
        if queue and (-evidence.strength, k) > queue[0]:
            heapq.heappush(queue, (-evidence.strength, k))
            continue
        residuals = residuals.less(cells)
        yield proposals[k]
