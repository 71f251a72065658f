"""A result as a small table, in a terminal and in a notebook."""

import math
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from bagging._util.terminal import aligned, plain
from bagging._util.types import Array

if TYPE_CHECKING:
    import polars as pl


class Sheet(NamedTuple):
    """A table whose first column holds names, and the others figures."""

    title: str
    header: Sequence[str] | None
    rows: Sequence[Sequence[object]]
    note: str = ""

    def text(self) -> str:
        table = aligned(self.header, self.rows, right=range(1, len(self.rows[0])))
        return "\n".join([plain(self.title), *table, plain(self.note)]).rstrip()

    def html(self) -> str:
        def row(cells: Sequence[object], tag: str) -> str:
            first, *rest = (escape(plain(cell)) for cell in cells)
            figures = "".join(f'<{tag} style="text-align:right">{cell}</{tag}>' for cell in rest)
            return f'<tr><{tag} style="text-align:left">{first}</{tag}>{figures}</tr>'

        head = f"<thead>{row(self.header, 'th')}</thead>" if self.header else ""
        body = "".join(row(cells, "td") for cells in self.rows)
        return (  # the classes keep a notebook from reading $ as mathematics
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(self.title)}</b></p>'
            f"<table>{head}<tbody>{body}</tbody></table><p>{escape(self.note)}</p></div>"
        )


class Shown:
    """A result that shows itself as its `_sheet`, and gives its `_columns` as a frame."""

    def _sheet(self) -> Sheet:
        raise NotImplementedError

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_frame(self) -> "pl.DataFrame":
        """The whole result as a polars frame, with its figures unrounded."""
        import polars as pl

        return pl.DataFrame(self._columns(), nan_to_null=True)

    def __repr__(self) -> str:
        return self._sheet().text()

    def _repr_html_(self) -> str | None:
        return self._sheet().html()


class ShownArray(Shown, np.ndarray):
    """An array that shows itself as a table. What is computed from it, or cut out of it, is a plain array."""

    _classify: bool | None = None  # None in a copy or a view, whose values may mean anything

    def __new__(cls, values: Array, classify: bool | None) -> Self:
        array = np.asarray(values).view(cls)
        array._classify = classify
        return array

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar or not array.ndim else np.asarray(array)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return type(self), (np.asarray(self), self._classify)

    def __repr__(self) -> str:
        return repr(np.asarray(self)) if self._classify is None else super().__repr__()

    def __str__(self) -> str:
        return str(np.asarray(self)) if self._classify is None else repr(self)

    def _repr_html_(self) -> str | None:
        return None if self._classify is None else super()._repr_html_()


def figure(value: float, *, percent: bool = False) -> str:
    """A number to about three digits."""
    if math.isnan(value):
        return "unknown"
    if percent:
        return f"{value:.1%}" if abs(value) >= 0.01 or not value else f"{100 * value:.2g}%"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:.3g}"


def loss_name(classify: bool | None) -> str:
    return "error rate" if classify else "mean squared error"
