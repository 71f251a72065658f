"""What a model keeps of each column of its learning set.

Numbers, dates and the lengths of free texts are kept as quantiles. Each is the mean of five neighbours in the
sorted column, and the values at its ends are never among them. A category keeps the shares of its common
levels.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagging._data.categories import respelled
from bagging._data.columns import Columns
from bagging._data.containers import Header
from bagging._data.values import Coded, Level, as_levels
from bagging._util.caches import state_without_caches
from bagging._util.types import Bools, Floats, Ints, Table

RUN = 5  # values in a quantile, and the fewest rows or groups of a common level
_SPARED = 2  # values at either end
_TAIL = 0.01  # of the values, beyond each outer quantile
_FEWEST_RUNS = 5  # however large the groups are


@dataclass(frozen=True, eq=False)
class Summary:
    """It describes a sample of `size` rows. Each array has an item for each column."""

    columns: Columns  # with the common levels alone, and nothing derived
    is_text: Bools
    size: int
    n_known: Ints  # cells that are not missing
    quantiles: Floats  # (columns, points); NaN for a category, and where too few cells are known
    # For a category, the share of each common level among the known cells. The last item is the share of
    # other levels that new rows can be expected to have.
    shares: dict[int, Floats]
    design_effect: Floats  # rows that are worth one independent row
    likeness: Floats  # of two rows of a group, from 0 to 1
    group_size: float  # in the whole table

    __getstate__ = state_without_caches

    @property
    def missing(self) -> Floats:
        """The share of missing cells."""
        return 1 - self.n_known / self.size

    @cached_property
    def below(self) -> Floats:
        """(columns, points): the share of the known values that lies below each quantile."""
        middles, _ = find_runs(self.n_known, self.design_effect, self.quantiles.shape[1])
        return (middles + 0.5) / np.maximum(self.n_known, 1)[:, None]

    def read(self, X: Table) -> Floats:
        """Read a table as (columns, rows) of numbers, seconds, lengths of texts and positions of levels.

        A level that is not common has the position after the last.
        """
        source = self.columns.header.open(X)
        places = self.columns.header.places(Header(source.width, source.names))
        matrix = source.numbers(places) if self.columns.are_numbers else None
        if matrix is not None:
            return matrix.T if isinstance(matrix, np.ndarray) else matrix.toarray().T
        cells = np.empty((len(self.is_text), source.n_rows))
        for j, place in enumerate(places or range(source.width)):
            if self.is_text[j]:
                cells[j] = text_lengths(as_levels(source.column(place)))
            elif j in self.shares:
                cells[j] = level_positions(as_levels(source.column(place)), self.columns.levels[j])
            else:
                cells[j] = self.columns.read_column(j, source, place)
        return cells


def find_runs(n_known: Ints, design_effect: Floats, n_points: int) -> tuple[Ints, Ints]:
    """Find the (columns, points) ranks of the quantiles, and the step between the values of each.

    A step passes over the rows of a group. A column with too few values gets the rank -1.
    """
    steps = np.minimum(design_effect + 0.5, n_known / (RUN * _FEWEST_RUNS + 2 * _SPARED))
    steps = np.maximum(steps, 1).astype(np.intp)[:, None]
    n_runs = (n_known[:, None] // steps - 2 * _SPARED) // RUN
    shares = _TAIL + np.arange(n_points) * ((1 - 2 * _TAIL) / max(n_points - 1, 1))
    runs = (shares * n_runs).astype(np.intp)
    spare = n_known[:, None] - (n_runs * RUN - 1) * steps
    middles = spare // 2 + (runs * RUN + RUN // 2) * steps
    return np.where(n_runs > 0, middles, -1), steps


def text_lengths(coded: Coded) -> Floats:
    return coded.spread(len(str(text)) for text in coded.distinct)


def level_positions(coded: Coded, levels: tuple[Level, ...]) -> Floats:
    positions = {level: k for k, level in enumerate(levels)}
    return coded.spread(positions.get(level, len(levels)) for level in respelled(coded, positions).distinct)
