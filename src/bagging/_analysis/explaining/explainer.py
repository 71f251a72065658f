"""`explain`: it chooses the method that suits a model, and takes the rows a chunk at a time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bagging._analysis.explaining.explanation import Explanation, join_explanations
from bagging._analysis.explaining.predictor import CELLS_AT_ONCE, Predictor, predictor_of
from bagging._analysis.explaining.rounds import ShapleyInRounds
from bagging._analysis.explaining.sampled import SampledShapley
from bagging._analysis.explaining.wording import read_cells
from bagging._data import StandIns, as_table, count_rows, take_rows
from bagging._learners.boosted import Boosters
from bagging._learners.tree import Forest, TreeShapley
from bagging._util.arrays import chunks
from bagging._util.messages import remedy
from bagging._util.progress import progress_if_slow
from bagging._util.types import Floats, Table


def explain(model: Any, X: Table, background: Table | None = None) -> Explanation:
    """Shapley values: how much each column adds to each row's prediction, or to its probabilities.

    Parameters
    ----------
    model : estimator
        A fitted bag, forest or single learner, or a scikit-learn pipeline or wrapper around one.
    X : table, or one record or a list of them
        The rows to explain, with the columns of the fit.
    background : table, optional
        The rows with which they are compared, such as 100 of the learning rows. The values are then
        interventional: exact for trees and linear regressions, and otherwise sampled with a fixed seed.
        Without it, trees give exact path-dependent values, from their nodes' weights. Other ensembles
        compare with made-up rows, in which each column is spread as in the learning set.

    Returns
    -------
    Explanation
        It has `values`, `base_values`, `names`, `top(n)`, `plot()`, `to_frame()` and `to_shap()`.
        Indexing picks rows.

    Examples
    --------
    >>> from bagging import TreeRegressor
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> why = explain(TreeRegressor().fit(X, [0.0, 2.0, 10.0, 12.0]), X)
    >>> float(why[2].base_values), why[2].values.round(6).tolist()
    (6.0, [5.0, -1.0])
    """
    X = as_table(X)
    return join_explanations(Explainer(model, X, background).in_chunks(X), count_rows(X))


def needs_background(model: Any, X: Table) -> bool:
    """Tell whether the values cannot be path-dependent."""
    return _why_no_paths(_as_trees(predictor_of(model, as_table(X)))) is not None


class Explainer:
    def __init__(self, model: Any, X: Table, background: Table | None) -> None:
        """X is rows like those that will be explained."""
        self.model = own = _as_trees(predictor_of(model, X))
        try:
            others = None if background is None else own.encode(as_table(background))
        except (ValueError, TypeError) as error:
            raise type(error)(f"In background: {error}") from None
        if others is None and _why_no_paths(own):
            others = _stand_ins(own, X)
        self.method: TreeShapley | SampledShapley
        if isinstance(own.members, Forest) and not own.combines and (others is None or own.prior is None):
            assert own.weights is not None
            self.method = TreeShapley(own.members, own.weights, own.hard, others, own.threads)
            self.prior = own.prior
        else:
            self.method = (ShapleyInRounds if own.part_outputs else SampledShapley)(own, others)
            self.prior = None

    def in_chunks(self, X: Table) -> Iterator[Explanation]:
        model, n_rows, names = self.model, count_rows(X), self.model.header.names_for(X)
        with progress_if_slow(n_rows, "Explaining") as advance:
            for some in chunks(n_rows, CELLS_AT_ONCE // (model.n_columns * model.task.n_outputs)):
                data = model.encode(rows := take_rows(X, some))
                base, values = self.method.explain(data, outputs := model.outputs(data), advance)
                if self.prior is not None:
                    base, values = _with_prior(base, values, self.prior)
                cells = read_cells(model, rows, np.arange(model.n_columns))
                yield Explanation(
                    names, values, base, outputs, model.predicted(rows, outputs), cells, model.task
                )


def _as_trees(model: Predictor) -> Predictor:
    """Put a forest in the place of members that are one in effect, as sums of trees are."""
    if not (isinstance(model.members, Boosters) and model.members.is_sum_of_trees):
        return model
    assert model.weights is not None
    members, weights = model.members.score_forest(model.weights)
    return replace(model, members=members, weights=weights)


def _stand_ins(model: Predictor, X: Table) -> Any:
    """Make an encoded background from the model's summary of its columns."""
    advice = remedy("Pass `background`, a table of rows with which to compare, such as 100 learning rows.")
    if model.summary is None:
        raise ValueError(
            f"{_why_no_paths(model)} This model has no summary of its columns to compare with: only "
            "ensembles keep one, and those of older versions did not. " + advice
        )
    rows = StandIns.of(model.summary)
    if model.columns:
        return rows.encoded(model.columns)
    first = model.encode(take_rows(X, slice(1)))
    try:
        table = rows.like(first)
        model.outputs(table)
    except (ValueError, TypeError) as error:
        raise ValueError("The members refuse the rows made from the model's summary. " + advice) from error
    return table


def _why_no_paths(model: Predictor) -> str | None:
    if not isinstance(model.members, Forest):
        return "Only trees can be explained by their own nodes."
    if model.combines:
        return "These trees read columns that are derived from several of the table's."
    if not all(model.members.view(member).has_statistics for member in range(len(model.members))):
        return "These trees were saved in model format 1, which kept no weights of their nodes."
    return None


def _with_prior(base: Floats, values: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """From the mean vote to the corrected one, by the secant of `Bag.corrected`, so that they add up."""
    values, base = values * prior, base * prior
    totals, base = base.sum() + values.sum(axis=(1, 2), keepdims=True), base / base.sum()
    return base, (values - base * values.sum(axis=2, keepdims=True)) / totals
