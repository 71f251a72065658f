"""Made-up rows that stand in for the learning set. Each column is spread as it was there, on its own."""

from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np

from bagging._core import FIXED_SEED
from bagging._data.columns import Columns
from bagging._data.containers import is_frame
from bagging._data.derived import FreeText
from bagging._data.sources import open_source
from bagging._data.summary.summary import Summary
from bagging._util.types import Array, Floats, Table

_ROWS = 128
_WORDS = 5000  # from which texts are cut


@dataclass(frozen=True, eq=False)
class StandIns:
    summary: Summary
    cells: Floats  # (rows, columns), with the values that `Summary.read` gives

    @classmethod
    def of(cls, summary: Summary) -> Self:
        """Give each column evenly spaced quantiles, in an order of its own: a Latin hypercube."""
        places = (np.arange(_ROWS) + 0.5) / _ROWS
        cells = np.empty((_ROWS, len(summary.n_known)))
        for j, n_known in enumerate(summary.n_known):
            among_known = places * summary.size / max(n_known, 0.5)
            if j in summary.shares:
                values: Array = np.searchsorted(np.cumsum(summary.shares[j][:-1]), among_known)
            else:
                borders = (summary.below[j, 1:] + summary.below[j, :-1]) / 2
                values = summary.quantiles[j, np.searchsorted(borders, among_known)]
            if summary.is_text[j]:  # the fraction tells the texts of one length apart
                values = np.round(values) + places
            cells[:, j] = np.where((among_known < 1) & (n_known > 0), values, np.nan)
        return cls(summary, np.random.default_rng(FIXED_SEED).permuted(cells, axis=0))

    def encoded(self, columns: Columns) -> Floats:
        """Make the matrix that these columns would. A level that is not common counts as missing."""
        if columns.are_numbers and not columns.derived:
            return self.cells
        matrix = self.cells.copy()
        texts = np.full(matrix.shape, None, object)
        for j in np.flatnonzero(self.summary.columns.is_category).tolist():
            texts[:, j] = self._texts(j, columns) if self.summary.is_text[j] else self._labels(j)
            positions = {level: k for k, level in enumerate(columns.levels[j])}
            matrix[:, j] = [positions.get(label, np.nan) for label in texts[:, j]]
        return columns.derive(matrix, open_source(texts))

    def like(self, X: Table) -> Table:
        """Make a table in the container of X, for members that read it themselves."""
        columns = self.summary.columns
        if not is_frame(X):
            values = [self._column(j) for j in range(len(columns.kinds))]
            return self.cells.copy() if columns.are_numbers else np.array(values, object).T
        frame = nw.from_native(X)
        cells = {name: self._column(j) for j, name in enumerate(frame.columns)}
        made = nw.from_dict(cells, backend=frame.implementation)
        for name, dtype in frame.schema.items():
            if dtype == nw.Categorical:
                made = made.with_columns(made[name].cast(dtype))
            elif getattr(dtype, "time_zone", None):
                made = made.with_columns(made[name].dt.replace_time_zone("UTC").cast(dtype))
        return made.to_native()

    def _column(self, column: int) -> Any:
        columns = self.summary.columns
        numbers = self.cells[:, column]
        if columns.kinds[column] == "category":
            return self._labels(column)
        if columns.kinds[column] == "date":
            return np.round(numbers * 1e6).astype("datetime64[us]")
        if columns.form(column).held == "duration":
            return np.round(numbers * 1e6).astype("timedelta64[us]")
        return numbers

    def _labels(self, column: int) -> list[Any]:
        numbers = self.cells[:, column]
        levels = [*self.summary.columns.levels[column], None]
        return [None if np.isnan(position) else levels[int(position)] for position in numbers]

    def _texts(self, column: int, columns: Columns) -> list[Any]:
        """Cut texts of the right lengths from words that the model knows, each as common as it was."""
        kinds = [kind for kind in columns.derived if isinstance(kind, FreeText) and column in kind.sources]
        words = kinds[0].words if kinds else None
        prose = " ".join(words.vocabulary.draw_words(_WORDS) if words else [""] * _WORDS)
        texts: list[Any] = []
        for cell in self.cells[:, column]:
            if np.isnan(cell):
                texts.append(None)
                continue
            start = int(cell % 1 * max(len(prose) - cell, 0))
            texts.append(prose[start : start + int(cell)])
        return texts
