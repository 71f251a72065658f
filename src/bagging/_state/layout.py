"""What is added to a model after its fit. It is part of the fitted state, so it ends with that fit."""

from dataclasses import dataclass, field, replace
from typing import Any

from bagging._core import Classification, Threshold

# Among the attributes of a file or a pickle.
_LAYOUT = "table_layout_"
_THRESHOLD = "class_threshold_"


@dataclass(frozen=True, eq=False)
class KeepsLayout:
    """A fitted state that may know how the command read its file, and that may have a threshold."""

    table_layout: Any = field(default=None, kw_only=True)  # a `_tables.Layout` as plain values
    threshold: Threshold | None = field(default=None, kw_only=True)


def saved_layout(model: Any) -> dict[str, Any]:
    """Give the attributes that hold the model's layout and threshold when it is saved, if it has them."""
    fitted = vars(model).get(model._state)
    if not isinstance(fitted, KeepsLayout):
        return {}
    parts = {_LAYOUT: fitted.table_layout, _THRESHOLD: fitted.threshold and list(fitted.threshold)}
    return {name: part for name, part in parts.items() if part is not None}


def with_saved_layout(fitted: Any, attributes: dict[str, Any]) -> Any:
    """Move the layout and the threshold, if any, from the saved attributes into the fitted state."""
    if not isinstance(fitted, KeepsLayout):
        return fitted
    if _THRESHOLD in attributes:
        fitted = replace(fitted, threshold=_read_threshold(attributes.pop(_THRESHOLD), fitted))
    if _LAYOUT in attributes:
        fitted = replace(fitted, table_layout=attributes.pop(_LAYOUT))
    return fitted


def _read_threshold(saved: Any, fitted: Any) -> Threshold:
    n_classes = fitted.task.n_outputs if isinstance(fitted.task, Classification) else 0
    match saved:
        case [float(level), int(positive)] if 0 <= level <= 1 and 0 <= positive < n_classes:
            return Threshold(level, int(positive))
    raise ValueError(f"{_THRESHOLD} is not a probability and the position of a class")
