"""Draws that leave every row out equally often, for bags of few members.

Eight bootstrap samples never leave one row in forty out, and a row of great weight is in all of them. Here
the members come in rounds. A round deals the rows into folds, and each of its members leaves one fold out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bagging._core.samplers import SamplerTraits
from bagging._util.types import Array, Floats, Ints


@dataclass(frozen=True)
class Folds:
    n_folds: int

    def __post_init__(self) -> None:
        if type(self.n_folds) is not int or self.n_folds < 2:
            raise ValueError(f"n_folds must be a whole number of at least 2, not {self.n_folds!r}.")

    @property
    def _traits(self) -> SamplerTraits:
        return SamplerTraits(round_length=self.n_folds, is_built_in=True)

    def draw(
        self,
        rng: Generator,
        n_rows: int,
        n_draws: int,
        y: Array | None,
        weights: Floats | None,
        turn: int = 0,
    ) -> Ints:
        """All folds but number `turn`. The members of a round get `rng` in the same state.

        Weights make a row come more or less often than once, as they say, give or take one.
        """
        rows = np.arange(n_rows) if weights is None else np.flatnonzero(weights)
        start, stop = (len(rows) * fold // self.n_folds for fold in (turn, turn + 1))
        stop = stop if stop - start < len(rows) else start  # a single row is never left out
        keys, counts = rng.random(len(rows)), np.zeros(n_rows, np.intp)
        if weights is None:
            counts[np.delete(np.argpartition(keys, [start, stop - 1]), slice(start, stop))] = 1
            return counts
        rows = rows[np.delete(np.argsort(keys, kind="stable"), slice(start, stop))]
        edges = np.cumsum(weights[rows] / weights[rows].max())
        edges = edges / edges[-1] * len(rows) - rng.random(self.n_folds)[turn]
        counts[rows] = np.diff(np.ceil(edges), prepend=0)
        return counts
