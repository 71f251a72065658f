"""What the methods of `OutOfBag` return."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._core import Classification, Regression, Task
from bagging._display import BLUE, GREY, Sheet, Shown, as_percent, axes, bars, figure
from bagging._util.types import Array, Floats, Ints

_LISTED = 20  # columns
_LOWEST = 10  # rows
_KINDS: dict[bool, type[Task]] = {True: Classification, False: Regression}  # older pickles hold such a flag


class TaskResult(Shown):
    """A result whose words depend on the kind of task."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_classify" in state:
            state["_kind"] = _KINDS[state.pop("_classify")]
        vars(self).update(state)


class ShownArray(Shown, np.ndarray):
    """An array that shows itself as a table. What is computed from it, or cut out of it, is a plain array."""

    _kind: Any = None  # of task; None in a copy or a view, whose values may mean anything

    def __new__(cls, values: Array, kind: Any) -> Self:
        array = np.asarray(values).view(cls)
        array._kind = _KINDS.get(kind, kind)
        return array

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar or not array.ndim else np.asarray(array)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return type(self), (np.asarray(self), self._kind)

    def __repr__(self) -> str:
        return repr(np.asarray(self)) if self._kind is None else super().__repr__()

    def __str__(self) -> str:
        return str(np.asarray(self)) if self._kind is None else repr(self)

    def _repr_html_(self) -> str | None:
        return None if self._kind is None else super()._repr_html_()


class Curve(ShownArray):
    """(members,): the out-of-bag error rate or mean squared error of the first 1, 2, ... members."""

    def plot(self, ax: Any = None) -> Any:
        """Draw the error against the number of members, and return the Matplotlib axes."""
        ax = axes(ax)
        ax.plot(np.arange(1, len(self) + 1), self[:], "-" if len(self) > 1 else "o", color=BLUE)
        ax.set(xlabel="members", ylabel=f"out-of-bag {self._kind.error_name}")
        ax.locator_params(axis="x", integer=True)
        if self._kind.error_is_rate:
            as_percent(ax.yaxis)
        return ax

    def _columns(self) -> dict[str, Any]:
        return {"members": np.arange(1, len(self) + 1), "error": self[:]}

    def _sheet(self) -> Sheet:
        steps = (digit * 10**power for power in range(7) for digit in (1, 2, 5))
        sizes = [*(size for size in steps if size < len(self)), len(self)]
        rows = [(size, figure(self[size - 1], percent=self._kind.error_is_rate)) for size in sizes]
        return Sheet("Out-of-bag error by size", ["Members", self._kind.error_name.capitalize()], rows)


class RowValues(ShownArray):
    """(rows,): the share of the members that left a row out and were right, or minus their squared error."""

    def plot(self, ax: Any = None) -> Any:
        """Draw a histogram, and return the Matplotlib axes."""
        ax, values = axes(ax), self[~np.isnan(self)]
        ax.hist(values, np.linspace(values.min() - 1e-9, values.max() + 1e-9, 31), color=BLUE)
        ax.set(xlabel=self._meaning(), ylabel="rows")
        return ax

    def _columns(self) -> dict[str, Any]:
        return {"row": np.arange(len(self)), "value": self[:]}

    def _meaning(self) -> str:
        return self._kind.choose(
            classification="share of members that were right",
            regression="minus the members' squared error",
            survival="minus the members' deviance",
        )

    def _sheet(self) -> Sheet:
        rows = [(row, figure(self[row])) for row in np.argsort(self[:], kind="stable")[:_LOWEST]]
        note = f"The value is {'the ' * self._kind.error_is_rate}{self._meaning()}. Rows count from 0."
        return Sheet(f"The lowest of {len(self):,} row values", ["Row", "Value"], rows, note)


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Shown):
    """What shuffling each column costs: the rise in a member's error, or the fall in the model's score."""

    names: list[str]
    mean: Floats
    standard_error: Floats
    _change: str  # what the figures are, such as "rise in error rate"
    _is_percent: bool

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (classify := state.pop("_classify", None)) is not None:  # pickled by version 0.1
            state |= {"_change": f"rise in {_KINDS[classify].error_name}", "_is_percent": classify}
        vars(self).update(state)

    def plot(self, ax: Any = None) -> Any:
        """Draw the 20 largest with two standard errors each way, and return the Matplotlib axes."""
        top = self._top(_LISTED)
        ax = bars(ax, [self.names[j] for j in top], self.mean[top], xerr=2 * self.standard_error[top])
        ax.set_xlabel(f"{self._change} when shuffled")
        if self._is_percent:
            as_percent(ax.xaxis)
        return ax

    def _columns(self) -> dict[str, Any]:
        return {"name": self.names, "mean": self.mean, "standard_error": self.standard_error}

    def _top(self, count: int) -> Ints:
        return np.argsort(-self.mean, kind="stable")[:count]

    def _sheet(self) -> Sheet:
        top = self._top(_LISTED)
        rows = [
            (
                self.names[j],
                *(figure(v[j], percent=self._is_percent) for v in (self.mean, self.standard_error)),
            )
            for j in top
        ]
        header = ["Column", self._change.capitalize(), "Standard error"]
        note = f"These are the largest of {len(self.names):,}." if len(top) < len(self.names) else ""
        return Sheet("Permutation importance", header, rows, note)


@dataclass(frozen=True, repr=False)
class Decomposition(TaskResult):
    """`member_error = ensemble_error + variance`. The variance between members is what bagging removes."""

    member_error: float
    ensemble_error: float
    variance: float
    _kind: type[Task]

    def plot(self, ax: Any = None) -> Any:
        """Draw the three parts, and return the Matplotlib axes."""
        names, values = zip(*self._parts(), strict=True)
        ax = bars(ax, names, values, left=[0, 0, self.ensemble_error], color=[GREY, BLUE, GREY])
        ax.set_xlabel(self._loss())
        return ax

    def _columns(self) -> dict[str, Any]:
        return {name: [getattr(self, name)] for name in ("member_error", "ensemble_error", "variance")}

    def _parts(self) -> list[tuple[str, float]]:
        return [
            ("One member", self.member_error),
            ("The bag", self.ensemble_error),
            ("Variance", self.variance),
        ]

    def _loss(self) -> str:
        return self._kind.choose(classification="Brier loss", regression="mean squared error")

    def _sheet(self) -> Sheet:
        rows = [(name, figure(value)) for name, value in self._parts()]
        note = "A member's loss is the bag's plus the variance between the members."
        return Sheet(f"Out-of-bag {self._loss()}", None, rows, note)
