"""How the command read a model's learning file. It is part of the fitted state, so it ends with that fit."""

from dataclasses import dataclass, field, replace
from typing import Any

_SAVED_AS = "table_layout_"  # among the attributes of a file or a pickle


@dataclass(frozen=True, eq=False)
class KeepsLayout:
    """A fitted state that the command may have made."""

    table_layout: Any = field(default=None, kw_only=True)  # a `_tables.Layout` as plain values


def saved_layout(model: Any) -> dict[str, Any]:
    """Give the attribute that holds the model's layout when it is saved, if it has one."""
    layout = getattr(vars(model).get(model._state), "table_layout", None)
    return {} if layout is None else {_SAVED_AS: layout}


def with_saved_layout(fitted: Any, attributes: dict[str, Any]) -> Any:
    """Move the layout, if any, from the saved attributes into the fitted state."""
    if isinstance(fitted, KeepsLayout) and _SAVED_AS in attributes:
        return replace(fitted, table_layout=attributes.pop(_SAVED_AS))
    return fitted
