"""A learning set that is checked once, and whose costly forms are made once for all the bags that use it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from bagging._core import FIXED_SEED, Target, assign_folds
from bagging._data.columns import Columns, Encoded, Encoding
from bagging._data.containers import as_table, count_rows
from bagging._data.fingerprint import checksum
from bagging._data.target import read_groups, read_target, read_weights, relative_weights
from bagging._data.target_means import FOLDS, with_target_means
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
    _forms: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def read(
        cls, X: Table, y: Any, sample_weight: Any = None, groups: Any = None,
        fit_params: Mapping[str, Any] | None = None, *, classify: bool, multi_output: bool = False,
    ) -> Self:  # fmt: skip
        """From the arguments of `fit`."""
        n_rows = count_rows(X := as_table(X))
        target = read_target(y, n_rows, classify=classify, multi_output=multi_output)
        weights = relative_weights(read_weights(sample_weight, n_rows))
        return cls(X, target, weights, read_groups(groups, n_rows), fit_params or {})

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

    def encoded(self, encoding: Encoding) -> Encoded:
        """The table as one float64 matrix, and the `Columns` that turn other tables into the same."""
        if isinstance(self.X, Encoded):
            return self.X
        categorical, least, max_categories = encoding
        key = "encoded", repr(np.asarray(categorical).tolist()), least
        learn = partial(Columns.learn, self.X, categorical=categorical, min_category_size=least)
        plain = self.shared(key, lambda: Encoded(*learn()))
        if max_categories is None or not plain.columns.with_more_levels(max_categories):
            return plain
        return self.shared(
            (*key, max_categories, self.target, self.weights_key, self.block_length),
            lambda: with_target_means(plain, self.target, self.weights, self.folds(FOLDS), max_categories),
        )

    @property
    def weights_key(self) -> int | None:
        """For the key of a form that depends on the weights."""
        return None if self.weights is None else checksum(self.weights)

    def folds(self, n_folds: int) -> Ints:
        """Each row's fold for cross-fitting, always the same. A group stays whole, and so do runs in time."""
        n_rows, rng = len(self.target), np.random.default_rng(FIXED_SEED)
        if self.groups is not None:
            return assign_folds(rng, int(self.groups.max()) + 1, n_folds)[self.groups]
        return (
            np.arange(n_rows) * n_folds // n_rows if self.block_length else assign_folds(rng, n_rows, n_folds)
        )
