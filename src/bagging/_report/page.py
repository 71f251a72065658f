"""`report`: the findings, the tables and the figures, put together as HTML or as text."""

import os
import textwrap
from collections.abc import Callable
from functools import cached_property
from html import escape
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from narwhals.dependencies import is_pandas_dataframe

from bagging._analysis import Backtest, Importance, backtest, bag_of
from bagging._data import take_rows
from bagging._report import effects, explained, figures, findings, patterns, tables
from bagging._report.classification import ClassificationSubject
from bagging._report.regression import RegressionSubject
from bagging._report.subject import Subject
from bagging._report.survival import SurvivalSubject
from bagging._util.atomic import atomic_write
from bagging._util.terminal import plain
from bagging._util.types import Table

_LINE = 100  # characters
_SOURCES = ("this model, out-of-bag", "the backtest's models, on later rows")
_SUBJECTS: dict[str, type[Subject]] = {
    "classification": ClassificationSubject,
    "regression": RegressionSubject,
    "survival": SurvivalSubject,
}


def report(
    model: Any,
    X: Table,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    title: str | None = None,
    time: Any = None,
) -> "Report":
    """A report on a fitted bag, from its out-of-bag results.

    Parameters
    ----------
    model : a bag, forest or automatic bag
        Fitted, with or without `oob_score`.
    X, y : table and array-like
        The data of the fit, in the same order. Any other is refused.
    sample_weight, groups : array-like of shape (rows,), optional
        Those of the fit, against which they are checked. Only a model from a file without rows needs them.
    title : str, optional
        The heading. By default it names y, if that has a name.
    time : str or array-like of shape (rows,), optional
        A column of X, or each row's time. The page then leads with a `backtest`, which takes three more fits.

    Returns
    -------
    Report
        `save(path)` writes one HTML file. A notebook shows the page, and `print` its main findings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from bagging import RandomForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RandomForestClassifier(random_state=0).fit(X, y)
    >>> report(model, X, y, title="Which iris is it?").save("report.html")
    """

    def name_row(row: int) -> str:
        return str(X.index[row] if is_pandas_dataframe(X) else row)

    if title is None:
        name = getattr(y, "name", None)
        title = f"Predicting {name}" if isinstance(name, str) and name else "Bagging report"
    later = None
    if time is not None:
        plan = bag_of(model).plan
        weights = plan.weights if sample_weight is None else sample_weight
        later = backtest(
            model, X, y, weights, groups=plan.given_groups if groups is None else groups, time=time
        )
    return Report(model, X, y, sample_weight, groups, title=title, name_row=name_row, later=later)


class Report:
    """What `report` returns. It holds its results, and neither the model nor the data."""

    def __init__(
        self, model: Any, X: Table, y: Any, sample_weight: Any = None, groups: Any = None, *, title: str,
        name_row: Callable[[int], str], later: Backtest | None = None,
    ) -> None:  # fmt: skip
        task = bag_of(model).task
        oob = task.choose(**_SUBJECTS)(model, X, y, sample_weight, groups)
        task.refuse_several_labels("report")
        oob.later = later
        self._parts: dict[str, Any] = {"title": title, "setting": findings.setting(oob)}
        self._importance = importance = (
            tables.importance_of(oob) if oob.bag.is_judged and oob.bag.has_columns else None
        )
        if not oob.bag.is_judged:
            self._parts |= {"headline": [], "findings": [], "cautions": [oob.never_out_of_bag]}
            return
        self._parts |= {
            "headline": oob.headline() or findings.headline(oob),
            "findings": findings.findings(oob, importance),
            "cautions": findings.cautions(oob, importance),
            "suspects": tables.suspects(oob, importance, name_row),
            "task": task.name,
            "backtest": later._sheet() if later else None,
            "colours": figures.COLOURS,
            "sources": _SOURCES,
            "has_threshold": oob.bag.threshold is not None,
            "first_target": " of the first target" if task.n_targets > 1 else "",
            **_fit(model, oob),
            **oob.performance(),
            **(_drivers(model, oob, importance, name_row) if importance else {"importance": None}),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one HTML file, which has no script and uses no network.

        Parameters
        ----------
        path : str or path
            The file appears whole or not at all.
        """
        with atomic_write(path) as file:
            file.write(self._html.encode(errors="backslashreplace"))

    @cached_property
    def _html(self) -> str:
        pages = Environment(
            loader=PackageLoader("bagging._report", ""),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=lambda value: value if isinstance(value, Markup) else plain(value),
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return pages.get_template("page.html").render(self._parts)

    def _repr_html_(self) -> str:
        style = "width:100%;height:720px;border:1px solid #ddd"
        return (
            f'<iframe sandbox title="Bagging report" style="{style}" srcdoc="{escape(self._html)}"></iframe>'
        )

    def __repr__(self) -> str:
        parts = self._parts
        sentences = [
            parts["setting"],
            *parts["findings"],
            *filter(None, [parts.get("size")]),
            *(f"Warning: {text}" for text in parts["cautions"]),
        ]
        paragraphs = [textwrap.fill(plain(text), _LINE) for text in (parts["title"], *sentences)]
        return "\n\n".join(paragraphs + ([repr(self._importance)] if self._importance else []))


def _fit(model: Any, oob: Subject) -> dict[str, Any]:
    if oob.bag.members is not None:
        return {
            "leaderboard": None,
            "size": oob.size() or findings.size(oob),
            "curve": figures.draw_curve(oob),
        }
    return {"leaderboard": model.leaderboard_._sheet()}


def _drivers(
    model: Any, oob: Subject, importance: Importance, name_row: Callable[[int], str]
) -> dict[str, Any]:
    sample, shown = effects.sample_rows(oob), []
    if found := effects.main_effects(model, oob, importance, sample):
        found = [patterns.over_time(own, oob, sample) for own in found]
        limits = effects.shared_limits(found)
        shown = [
            (effects.describe(own, limits), None if own.has_levels else figures.draw_effect(own, limits))
            for own in found
        ]
    return {
        "importance": tables.importance_bars(oob, importance),
        "effects": shown,
        "cycles": patterns.cycles(oob, importance, sample),
        "words": patterns.words(oob, importance),
        "effect_unit": oob.effect_unit,
        "explained": explained.rows(model, oob, take_rows(oob.X, sample), name_row),
        "tree": tables.small_tree(model, oob),
    }
