"""What the learners that read a `NumericEncoding` have in common."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from bagging._core import Task
from bagging._data import (
    LARGEST,
    MAX_INDICATORS,
    Columns,
    Encoded,
    Encoding,
    NumericEncoding,
    NumericInputs,
    PreparedData,
    Scaling,
    check_dense,
    read_columns,
    write_columns,
)
from bagging._learners.base import AddingMembers, Learner, read_min_category_size
from bagging._learners.concatenation import Concatenation, parts_of
from bagging._learners.standalone import Standalone
from bagging._learners.storage import read_features, read_template
from bagging._state import Field, Writer, write_value
from bagging._util.blas import map_with_blas
from bagging._util.types import Array, Bools, Floats, Ints

_BLOCK_CELLS = 2**18
_BLOCK_ROWS = (64, 4096)  # least and most


class NumericEstimator(Standalone):
    """The public estimator of such a learner."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class NumericLearner(Learner):
    """`inputs` are the learning rows as `numeric` gives them."""

    takes_sparse: ClassVar[bool] = False

    def __init__(
        self, estimator: Any, prepared: PreparedData, threads: int, scaling: Scaling, dtype: Any = np.float64
    ) -> None:
        super().__init__(estimator, prepared, threads)
        encoded = Encoded(self.columns, self.data if self.takes_sparse else check_dense(self.data))
        self._shared = NumericInputs.of(prepared, encoded, scaling, dtype)  # held, so that others find it
        self.numeric, self.inputs = self._shared.encoding, self._shared.inputs
        self._is_cancelled = False
        if not scaling.scale and np.abs(_cells(self.inputs)).max(initial=0) > LARGEST:
            raise ValueError(f"X has values beyond {LARGEST:g}, which are too large for scale=False.")

    @classmethod
    def encoding(cls, estimator: Any) -> Encoding:
        least = read_min_category_size(estimator)
        return Encoding(min_category_size=least, max_categories="auto", max_indicators=MAX_INDICATORS)

    def cancel(self) -> None:
        self._is_cancelled = True

    def check(self) -> None:
        """Long loops call this, to end once the fit is cancelled."""
        if self._is_cancelled:
            raise CancelledError


@dataclass(frozen=True, eq=False)
class NumericMembers(AddingMembers):
    """Members that share one encoding, by which each block of rows is transformed once for all."""

    template: Any  # the unfitted estimator
    columns: Columns
    task: Task
    numeric: NumericEncoding
    features: Ints | None  # (members, columns of a draw); None is all of them, in order

    by_member: ClassVar[tuple[str, ...]]  # the subclass's arrays whose first axis is the members

    def add_block(
        self, inputs: Floats, total: Floats, weights: Floats, first: int, mask: Bools | None, hard: bool
    ) -> None:
        """`add_up` for a block of transformed rows. A subclass defines this, or else `add_up` itself."""
        raise NotImplementedError

    @abstractmethod
    def narrowed(self, places: Ints) -> dict[str, Any]:
        """The fields that change if only the inputs at `places` are kept, which may repeat."""

    def __len__(self) -> int:
        return len(getattr(self, self.by_member[0]))

    def estimator(self, member: int) -> Any:
        own = {name: getattr(self, name)[member : member + 1] for name in self.by_member}
        alone = replace(self, features=None, **own)
        if self.features is not None:
            features = self.features[member]
            numeric, places = self.numeric.take(self.columns.drawn(features))
            alone = replace(
                alone, columns=self.columns.take(features), numeric=numeric, **alone.narrowed(places)
            )
        estimator = copy.copy(self.template)
        estimator._members = alone
        return estimator

    @classmethod
    def join(cls, parts: Sequence[Any]) -> Any:
        """Members from a table in partitions each have their own encoding, so they stay apart."""
        pieces: list[Any] = [piece for part in parts for piece in parts_of(part)]
        own = cls.by_member + ("features",) * (pieces[0].features is not None)
        shared = {field.name for field in fields(cls)} - {"template", "columns", "task", *own}
        runs = [pieces[:1]]
        for last, piece in pairwise(pieces):
            if not all(_equal(getattr(last, name), getattr(piece, name)) for name in shared):
                runs.append([])
            runs[-1].append(piece)

        def stacked(run: list[Any]) -> Any:
            arrays = {name: np.concatenate([getattr(piece, name) for piece in run]) for name in own}
            return replace(run[0], columns=pieces[0].columns, **arrays)

        return stacked(pieces) if len(runs) == 1 else Concatenation(tuple(map(stacked, runs)))

    def add_up(
        self, data: Any, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
        first: int = 0, threads: int = 1,
    ) -> None:  # fmt: skip
        step = _BLOCK_ROWS[1] if sparse.issparse(data) and self.numeric.keeps_zeros else self.block_rows()

        def add(start: int) -> None:
            rows = slice(start, start + step)
            inputs = self.inputs(data[rows])
            wanted = None if mask is None else mask[:, rows]
            self.add_block(inputs, total[rows], weights, first, wanted, hard)

        map_with_blas(add, range(0, data.shape[0], step), threads)

    def inputs(self, data: Any) -> Floats:
        """A block of encoded rows as inputs that no sum of products makes infinite."""
        with np.errstate(over="ignore"):
            inputs = self.numeric.transform(data)
        if not self.numeric.squash:
            np.clip(_cells(inputs), -LARGEST, LARGEST, out=_cells(inputs))
        return inputs

    def shares(self, weights: Floats | None) -> Floats:
        """Each member's share of the vote, from the `weights` of `add_to_graph`."""
        return np.full(len(self), 1 / len(self)) if weights is None else weights / weights.sum()

    def block_rows(self) -> int:
        """It depends neither on the threads nor on the number of members, so the bits do not."""
        return min(max(_BLOCK_CELLS // (self.numeric.width + 1), _BLOCK_ROWS[0]), _BLOCK_ROWS[1])

    def write(self, out: Writer) -> dict[str, Any]:
        return {
            "template": write_value(out, self.template),
            "columns": write_columns(out, self.columns),
            "inputs": self.numeric.write(out),
            "features": out.whole("features", self.features),
        }

    @classmethod
    def read_shared(
        cls, field: Field, count: int, task: Task
    ) -> tuple[Any, Columns, Task, NumericEncoding, Ints | None]:
        """The fields of this class, in order."""
        columns, template = read_columns(field["columns"]), read_template(field["template"], cls, task)
        features = read_features(field["features"], count, columns)
        return template, columns, task, NumericEncoding.read(field["inputs"], columns), features


def _cells(inputs: Any) -> Array:
    return inputs.data if sparse.issparse(inputs) else inputs


def _equal(a: Any, b: Any) -> bool:
    if a is not b and is_dataclass(a):
        return all(_equal(getattr(a, field.name), getattr(b, field.name)) for field in fields(a))
    return a is b or np.array_equal(a, b)


def as_copies(weights: Array) -> Array:
    """Weights in units of rows. Whole numbers from 1 up are that already, and others get a mean of 1."""
    used = weights[weights > 0]
    return weights if used.min() == 1 and not (used % 1).any() else weights / used.mean()


def as_votes(outputs: Floats) -> Floats:
    """1 for the first of the largest along axis 1, and 0 for the others."""
    classes = np.arange(outputs.shape[1]).reshape(-1, *[1] * (outputs.ndim - 2))
    return (outputs.argmax(axis=1, keepdims=True) == classes).astype(np.float64)
