"""How a scikit-learn object around a model wants its table. It keeps no list of its columns' types."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from bagging._modelfile import parts_of
from bagging._state import is_public


def first_reader(model: Any) -> Any:
    """The model inside calibrators, thresholds and the like, which hand the table on as it is."""
    if is_public(type(model)):
        return model
    if calibrated := getattr(model, "__dict__", {}).get("calibrated_classifiers_"):
        return first_reader(calibrated[0].estimator)
    if len(getattr(model, "steps", ())) == 1:
        return first_reader(model[0])
    names = [
        name for name in ("estimator_", "regressor_", "estimator") if name in getattr(model, "__dict__", ())
    ]
    return first_reader(getattr(model, names[0])) if names and hasattr(model, "predict") else model


def known_columns(step: Any, names: Sequence[str]) -> Iterator[tuple[str, str, Sequence[Any]]]:
    """The name, kind and levels of each of these columns whose reader remembers them."""
    if is_public(type(step := first_reader(step))):
        if own := step._fitted().columns:
            texts = {kind.sources[0] for kind in own.derived if kind.reads_text}
            kinds = ["text" if j in texts else kind for j, kind in enumerate(own.kinds)]
            yield from zip(names, kinds, own.levels, strict=True)
    elif hasattr(step, "steps"):
        yield from _through_steps([part for _, part in step.steps], names)
    elif hasattr(step, "transformers_"):
        for _, part, columns in step.transformers_:
            yield from known_columns(part, _selected(names, columns))
    elif hasattr(step, "categories_"):
        for name, levels in zip(names, step.categories_, strict=True):
            yield (
                name,
                "category",
                [level for level in levels.tolist() if level is not None and level == level],
            )


def _selected(names: Sequence[str], columns: Any) -> list[str]:
    """The names that a ColumnTransformer picks by name, position, mask or slice."""
    if isinstance(columns, slice) and str in (type(columns.start), type(columns.stop)):
        places = {name: j for j, name in enumerate(names)}
        columns = slice(places.get(columns.start), places.get(columns.stop, len(names)) + 1)
    if isinstance(columns, slice):
        return list(names[columns])
    keys = np.atleast_1d(columns)
    return (np.array(names, object)[keys] if keys.dtype.kind in "biu" else keys).tolist()


def _through_steps(steps: list[Any], names: Sequence[str]) -> Iterator[tuple[str, str, Sequence[Any]]]:
    """An imputer leaves the columns to the next step, less any that were empty."""
    from sklearn.impute import SimpleImputer

    for step in steps:
        if not isinstance(step, SimpleImputer):
            yield from known_columns(step, names)
            return
        names = step.get_feature_names_out(getattr(step, "feature_names_in_", names)).tolist()


def forms_of(model: Any) -> Sequence[Any]:
    """The form that each column had at fit, if one of the package's learners reads the whole table."""
    reader = first_reader(model)
    columns = reader._fitted().columns if is_public(type(reader)) else None
    return (columns and columns.forms) or ()


def as_fitted(model: Any, X: Any) -> Any:
    """Encoders and imputers tell NaN from None, and gaps in text are NaN in pandas and None in polars."""
    if not isinstance(X, pl.DataFrame):
        return X
    if is_public(type(first_reader(model))):  # a file's durations are read as seconds
        durations = [X[:, j] for j, form in enumerate(forms_of(model)) if form.held == "duration"]
        return X.with_columns((seconds * 1e6).round().cast(pl.Duration("us")) for seconds in durations)
    if not find_spec("pandas") or any(map(_knows_none, parts_of(model))):
        return X
    frame = X.to_pandas()
    return frame.where(frame.notna(), np.nan)


def _knows_none(step: Any) -> bool:
    own = getattr(step, "__dict__", {})
    return own.get("missing_values", 0) is None or any(
        None in each.tolist() for each in own.get("categories_", ())
    )
