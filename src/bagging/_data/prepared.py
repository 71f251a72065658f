"""A learning set that is checked once, and whose costly forms are made once for all the bags that use it."""

import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from bagging._core import FIXED_SEED, Target, Task, assign_folds
from bagging._data.columns import Columns, Encoded, Encoding
from bagging._data.containers import Header, as_table, count_rows, warn_of_reordered
from bagging._data.copies import find_copies
from bagging._data.derived import Derived, Learning, find_derived, is_looked_at
from bagging._data.fingerprint import checksum
from bagging._data.rare_levels import without_idle_levels
from bagging._data.sources import Source, open_source
from bagging._data.target import read_groups, read_target, read_weights, relative_weights
from bagging._util.types import Floats, Ints, Table

Form = TypeVar("Form")


@dataclass(frozen=True, eq=False)
class PreparedData:
    X: Table  # as the user gave it, or already `Encoded`
    target: Target
    weights: Floats | None = None  # by row, with 1 for the largest; None if all are equal
    groups: Ints | None = None
    fit_params: Mapping[str, Any] = field(default_factory=dict)  # for members of other libraries
    block_length: int = 0  # if the rows are in time order, that of the runs that are drawn
    count_multipliers: Floats | None = None  # by row: weights that the members apply themselves
    derived: tuple[Derived, ...] = ()  # that a search chose, beside those that each column is found to give
    copies: Ints | None = None  # by row: a number that copies share, if any were found
    columns: Columns | None = None  # of a bag that goes on, which a newer release might learn otherwise
    _forms: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def read(
        cls, X: Table, y: Any, sample_weight: Any = None, groups: Any = None,
        fit_params: Mapping[str, Any] | None = None, *, task_type: type[Task], multi_output: bool = False,
    ) -> Self:  # fmt: skip
        """From the arguments of `fit`."""
        n_rows = count_rows(X := as_table(X))
        target = read_target(y, n_rows, task_type, multi_output=multi_output)
        warn_of_reordered(X, y=y, sample_weight=sample_weight, groups=groups)
        weights = relative_weights(read_weights(sample_weight, n_rows))
        return cls(X, target.weighted(weights), weights, read_groups(groups, n_rows), fit_params or {})

    def with_copies(self) -> Self:
        """Look for copies of rows, which then serve as groups. Groups that the user gave take their place."""
        if self.groups is not None:
            return self
        copies = find_copies(self.X, self.target)
        return replace(self, groups=copies, copies=copies)

    @property
    def given_groups(self) -> Ints | None:
        return self.groups if self.copies is None else None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_forms": {}}  # another process makes them faster than it receives them

    def shared(self, key: Hashable, make: Callable[[], Form]) -> Form:
        """A form of the data, such as its ranks, made when it is first asked for.

        Copies made by `dataclasses.replace`, as for a bag on residuals, share their forms. So `key` must
        hold all that the form depends on, including the target if it does.
        """
        if key not in self._forms:
            self._forms[key] = make()
        return self._forms[key]

    def read_as(self, columns: Columns | None) -> Self:
        """Keep a fitted bag's levels and derived columns, if this table has its header."""
        if not columns or set(columns.kinds) == {"number"} or Header.of(self.X) != columns.header:
            return self
        return replace(self, columns=columns)

    def encoded(self, encoding: Encoding) -> Encoded:
        """The table as one float64 matrix, and the `Columns` that turn other tables into the same."""
        if isinstance(self.X, Encoded):
            return self.X
        if self.columns:
            return self.shared("as before", partial(self.encoded_by, self.columns))
        categorical = encoding.categorical
        least = encoding.min_category_size
        key = "encoded", repr(np.asarray(categorical).tolist()), least
        learn = partial(Columns.learn, self.X, categorical=categorical, min_category_size=least, warn=False)
        plain = self.shared(key, lambda: Encoded(*learn()))
        if least == "auto" and any(plain.columns.levels):
            every = self.learning(plain.columns, plain.matrix, open_source(self.X))
            plain = every.shared(key, partial(without_idle_levels, plain, every))
        encoded = plain
        may_derive = encoding.derives and (self.derived or is_looked_at(plain.columns.kinds))
        if may_derive and isinstance(plain.matrix, np.ndarray):
            learning = self.learning(
                plain.columns, plain.matrix, open_source(self.X), encoding.max_categories
            )
            form = key, encoding.max_categories, encoding.constrained, self.derived
            encoded = learning.shared(form, lambda: self._derive(plain, encoding, learning))
        if plain.columns.rare:
            self.shared((*key, "warned"), lambda: encoded.columns.warn_of_empty(least))
        return encoded

    def encoded_by(self, columns: Columns) -> Encoded:
        """The learning rows as a fit that had these columns saw them: cross-fitted, unlike new rows."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of levels too rare to keep
            matrix, source = columns.read(self.X)
        return self._cross_fitted(columns, matrix, source)

    def learning(
        self, columns: Columns, matrix: Floats, source: Source, max_categories: int | str | None = None
    ) -> Learning:
        """What derived columns may know of the rows, of which `columns` has read the matrix."""
        groups = None if self.groups is None else checksum(self.groups)
        rows = columns.kinds, columns.levels, self.target, self.weights_key, groups, self.block_length
        forms = self.shared(("derived", rows), dict)

        def shared(key: Hashable, make: Callable[[], Form]) -> Form:
            if key not in forms:
                forms[key] = make()
            return forms[key]

        inputs = columns.inputs(range(len(columns.kinds)), matrix, source)
        return Learning(self.target, self.weights, self.folds, shared, inputs, max_categories)

    def _derive(self, plain: Encoded, encoding: Encoding, learning: Learning) -> Encoded:
        columns, matrix = plain
        source = open_source(self.X)

        def find() -> tuple[Derived, ...]:
            found = find_derived([learning.inputs[j] for j in encoding.free(columns.kinds)], learning)
            return tuple(
                kind for kind in found if kind.replaces or kind.sources[0] not in encoding.constrained
            )

        derived = (
            learning.shared(("found", encoding.max_categories, encoding.constrained), find) + self.derived
        )
        return self._cross_fitted(columns.with_derived(derived), matrix, source) if derived else plain

    def _cross_fitted(self, columns: Columns, matrix: Floats, source: Source) -> Encoded:
        learning = self.learning(columns, matrix, source)

        def values(kind: Derived) -> Floats:
            inputs = columns.inputs(kind.sources, matrix, source)
            return learning.shared(kind.identity, lambda: kind.cross_fit(learning, *inputs))

        return Encoded(columns, columns.layout.fill(matrix, values))

    @property
    def weights_key(self) -> int | None:
        """For the key of a form that depends on the weights."""
        return None if self.weights is None else checksum(self.weights)

    def folds(self, n_folds: int) -> Ints:
        """Each row's fold for cross-fitting, always the same. Groups, copies and runs in time stay whole."""
        units = self.groups if self.copies is None else self.copies
        if units is None:
            units = np.arange(len(self.target))
        n_units = int(units.max()) + 1
        if self.block_length:
            return units * n_folds // n_units
        deal = partial(assign_folds, np.random.default_rng(FIXED_SEED), n_units, n_folds)
        return self.shared(("folds", n_units, n_folds), deal)[units]
