"""Ridge regression from the sums of products of the weighted rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bagging._learners.linear.validation import PENALTIES, strongest_within_chance
from bagging._util.types import Array, Floats, Ints

_CELLS_AT_ONCE = 2**17
_MIN_ROWS = 512  # at once
_JITTER = 1e-13  # of an input's sum of squares: the least penalty, which decides among collinear inputs


@dataclass(frozen=True, eq=False)
class Ridge:
    inputs: Floats
    targets: Floats
    check: Callable[[], None]  # raises if the fit was cancelled

    def solve(self, weights: Floats, alpha: float, places: Ints | None = None) -> tuple[Floats, Floats]:
        """(targets, inputs) coefficients of the inputs at `places`, and the intercepts."""
        system = _System(self, weights, places)
        system.gram.flat[:: len(system.gram) + 1] += np.maximum(alpha, system.floors)
        coefs = system.coefs(np.linalg.solve(system.gram, system.right)).T
        return coefs, system.level - coefs @ system.centre

    def best_penalty(self, weights: Floats, folds: Floats) -> float:
        """For each unit of weight. `folds` has the weights that each fold holds out."""
        spread = np.ptp(self.targets[weights > 0], axis=0)
        losses = np.zeros((len(PENALTIES), self.targets.shape[1]))
        for held in folds:
            system = _System(self, weights - held, None)
            values, vectors = np.linalg.eigh(system.gram)
            shrunk = 1 / (np.maximum(values, 0)[:, None] + PENALTIES * weights.sum())
            paths = np.stack(
                [system.coefs(vectors @ (shrunk * own[:, None])) for own in system.right.T @ vectors]
            )
            for rows in self.blocks(held):
                truth = (self.targets[rows] - system.level).T[..., None]
                errors = (self.inputs[rows] - system.centre) @ paths - truth
                losses += (held[rows] @ (errors / np.where(spread, spread, 1)[:, None, None]) ** 2).T
        # Each target counts by the share of its variance that is left.
        shares = (losses / np.where(losses[0], losses[0], 1)).sum(axis=1)
        return strongest_within_chance(shares, 2 * shares.min() / folds.sum())

    def blocks(self, weights: Floats) -> Iterator[Ints]:
        """The rows that have weight, a few at a time."""
        rows, step = np.flatnonzero(weights), max(_CELLS_AT_ONCE // (self.inputs.shape[1] + 1), _MIN_ROWS)
        for start in range(0, len(rows), step):
            self.check()
            yield rows[start : start + step]


class _System:
    """The normal equations without the penalty, or their dual if there are fewer rows than inputs."""

    def __init__(self, ridge: Ridge, weights: Floats, places: Ints | None) -> None:
        some = slice(None) if places is None else places
        shares = weights / weights.sum()
        self.centre, self.level = (shares @ ridge.inputs)[some], shares @ ridge.targets
        self.dual: Floats | None = None

        def weighted(rows: Ints) -> tuple[Floats, Floats]:
            inputs, roots = ridge.inputs[rows][:, some], np.sqrt(weights[rows])[:, None]
            inputs -= self.centre
            inputs *= roots
            return inputs, roots * (ridge.targets[rows] - self.level)

        if np.count_nonzero(weights) < (width := len(self.centre)):
            self.dual, self.right = weighted(np.flatnonzero(weights))
            self.gram = self.dual @ self.dual.T
            squares = self.gram.diagonal()
        else:
            self.gram, self.right = np.zeros((width, width)), np.zeros((width, len(self.level)))
            for inputs, targets in map(weighted, ridge.blocks(weights)):
                self.gram += inputs.T @ inputs
                self.right += inputs.T @ targets
            # An input that is constant in the draw is left with the rounding error of its mean.
            squares = self.gram.diagonal() + 1e-6 * weights.sum() * self.centre**2
        self.floors = np.where(squares, _JITTER * squares, 1)

    def coefs(self, solution: Array) -> Floats:
        return solution if self.dual is None else self.dual.T @ solution
