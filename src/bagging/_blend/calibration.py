"""Probabilities made sharper or softer, until they are as often right as they say."""

from dataclasses import dataclass

import numpy as np

from bagging._core import effective_size
from bagging._export import Graph
from bagging._util.blas import map_with_blas
from bagging._util.types import Floats, Ints

_FLOORS = 10.0 ** np.arange(-4, 0, 0.5)
_POWER_STEP = 0.1
_POWERS = _POWER_STEP * np.arange(6, 31)
_PRIOR = 2 * np.log(_POWERS) ** 2  # in rows' worth of log loss; it keeps a small table near the power 1
_MAX_CELLS = 2**17  # two numbers need no more
_MIN_ROWS = 5000


@dataclass(frozen=True)
class Calibration:
    """A probability p becomes proportional to (p + floor) ** power."""

    floor: float
    power: float
    doubt: float  # a share that is spread over all classes, since so many rows cannot rule one out

    def apply(self, probabilities: Floats) -> Floats:
        powers = (probabilities.clip(0, 1) + self.floor) ** self.power
        return powers * ((1 - self.doubt) / powers.sum(axis=1, keepdims=True)) + self.doubt / powers.shape[1]

    def add_to_graph(self, graph: Graph, probabilities: str, n_classes: int) -> str:
        add = graph.add
        clipped = add("Min", add("Max", probabilities, np.zeros(1)), np.ones(1))
        powers = add("Pow", add("Add", clipped, np.array([self.floor])), np.array([self.power]))
        shares = add("Div", powers, add("ReduceSum", powers, np.array([1])))
        return add("Add", add("Mul", shares, np.array([1 - self.doubt])), np.array([self.doubt / n_classes]))


def fit_calibrations(
    probabilities: Floats, labels: Ints, weights: Floats, folds: Ints, threads: int = 1
) -> tuple[Calibration, list[Calibration]]:
    """The one of least log loss on all rows; and for each fold, that on the other folds."""
    n_rows, n_folds = effective_size(weights), int(folds.max()) + 1
    most = max(_MAX_CELLS // probabilities.shape[1], _MIN_ROWS)
    rows = np.arange(len(labels))
    if len(rows) > most:
        rows = np.random.default_rng(0).choice(rows, most, replace=False)
    masses = (
        weights[rows] / weights[rows].sum() * min(n_rows, most) * (folds[rows] == np.arange(n_folds)[:, None])
    )
    by_class = np.ascontiguousarray(probabilities[rows].clip(0, 1).T)

    def losses_at(floor: float) -> Floats:
        own = np.empty((len(_POWERS), n_folds))
        bases = by_class + floor
        logs = masses @ np.log(bases[labels[rows], np.arange(len(rows))])
        powers, step = bases ** _POWERS[0], bases**_POWER_STEP
        for k, power in enumerate(_POWERS):
            own[k] = masses @ np.log(powers.sum(axis=0)) - power * logs
            powers *= step
        return own

    losses = np.array(map_with_blas(losses_at, _FLOORS.tolist(), threads))

    def best(sums: Floats) -> Calibration:
        floor, power = np.unravel_index(np.argmin(sums + _PRIOR), sums.shape)
        return Calibration(float(_FLOORS[floor]), float(_POWERS[power]), float(0.5 / (n_rows + 1)))

    total = losses.sum(axis=2)
    return best(total), [best(total - losses[..., fold]) for fold in range(n_folds)]
