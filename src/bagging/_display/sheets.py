"""A result as a small table, in a terminal and in a notebook."""

import math
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from bagging._util.terminal import aligned, plain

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


def figure(value: float, *, percent: bool = False) -> str:
    """A number to about three digits."""
    if math.isnan(value):
        return "unknown"
    if percent:
        return f"{value:.1%}" if abs(value) >= 0.01 or not value else f"{100 * value:.2g}%"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:.3g}"
