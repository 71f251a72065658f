"""What the commands need to know of a fitted model, whether it came from `bagging fit` or from Python."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

import bagging
from bagging._cli.flags import SITUATION, with_flags
from bagging._cli.options import TableOptions
from bagging._cli.output import note
from bagging._cli.task import reader_options
from bagging._cli.wrapped import first_reader, forms_of, known_columns
from bagging._estimators import EnsembleModel
from bagging._learners import COMMANDS
from bagging._tables import CLOCK, Block, Column, Layout, LearningTable
from bagging._util.arrays import chunks

_PROBABILITIES_AT_ONCE = 2**22


def load_model(path: Path, trusted: Sequence[str] | None) -> Any:
    model = bagging.load(path, trusted=trusted or ())
    if hasattr(model, "leaderboard_"):
        SITUATION.blend()
    return model


def is_bag(model: Any) -> bool:
    """A file may also hold a single learner, such as the tree that `distill` gives."""
    return isinstance(model, EnsembleModel)


def leaderboard_of(model: Any) -> dict[str, Any]:
    """What an automatic bag adds to a summary in JSON."""
    return {"leaderboard": model.leaderboard_.to_frame().to_dicts()} if hasattr(model, "leaderboard_") else {}


def task_name(model: Any) -> str:
    if hasattr(model, "predict_survival"):
        return "survival"
    return "classification" if hasattr(model, "classes_") else "regression"


def forest_type(task: LearningTable) -> Any:
    return task.kind.choose(
        classification=bagging.RandomForestClassifier,
        regression=bagging.RandomForestRegressor,
        survival=bagging.SurvivalForest,
    )


def make_learner(name: str, task: LearningTable, min_category_size: int | str = "auto") -> Any:
    """The unfitted estimator behind a choice of --learner."""
    if name == "forest":
        return forest_type(task)(min_category_size=min_category_size).estimator
    learner = COMMANDS[name].load()
    return learner.for_command(name, task.X, task.kind, min_category_size=min_category_size)


def layout_of(model: Any) -> Layout:
    """A model from Python has no layout. Its own learners know their columns; of others, we guess."""
    reader = first_reader(model)
    if is_bag(reader) and reader._fitted().table_layout is not None:
        return Layout.from_json(reader._fitted().table_layout)
    if not hasattr(model, "n_features_in_"):  # nor has a threshold that needed no fit
        model = reader
    if not hasattr(model, "n_features_in_"):
        raise ValueError("This model was not fitted on a table. Use it from Python, with bagging.load.")
    is_named = hasattr(model, "feature_names_in_")
    names = list(model.feature_names_in_) if is_named else [str(j + 1) for j in range(model.n_features_in_)]
    known = {each[0]: column_of(*each) for each in known_columns(model, names)}
    for name, form in zip(names, forms_of(model), strict=False):
        unit = CLOCK if form.held == "duration" else dict(form.rules).get("unit", "")
        known[name] = Column(name, "category") if form.held == "empty" else replace(known[name], unit=unit)
    return Layout([known.get(name, Column(name)) for name in names], names, header=is_named or None)


def column_of(name: str, kind: Any, levels: Sequence[Any]) -> Column:
    """How to read cells so that they equal these levels, which need not be text."""
    types = set(map(type, levels))
    if types == {bool}:
        return Column(name, "boolean")
    if types and types <= {int, float}:
        return Column(name, "number")
    return Column(name, kind, levels=[str(level) for level in levels])


def kinds_of(layout: Layout) -> dict[str, str]:
    return {c.name: "category" if c.kind == "boolean" else c.kind or "unknown" for c in layout.columns}


def read_for(
    layout: Layout, data: Path, table: TableOptions, target: Column | None = None, keep: Sequence[str] = ()
) -> Iterator[tuple[Any, Block]]:
    """Each block of a file, after its inputs in the form that the model was fitted on."""
    for block in layout.read(data, reader_options(table), target=target, keep=keep):
        for text in block.notes:
            note(with_flags(text))
        yield _as_rows(block.X) if layout.header is None else block.X, block


def probabilities_in_chunks(model: Any, X: Any) -> Iterator[tuple[slice, Any]]:
    """Each chunk's rows, and their probabilities. With many classes, those of a whole block are too large."""
    for rows in chunks(len(X), _PROBABILITIES_AT_ONCE // len(model.classes_)):
        yield rows, model.predict_proba(X[rows])


def _as_rows(X: pl.DataFrame) -> Any:
    import numpy as np

    return X.to_numpy() if all(dtype.is_numeric() for dtype in X.dtypes) else np.array(X.rows(), dtype=object)
