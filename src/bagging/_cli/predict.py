"""`bagging predict`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from bagging._cli.decision import Decision
from bagging._cli.options import (
    Data,
    Json,
    Keep,
    Model,
    Output,
    TableOptions,
    Trusted,
    table_output,
    with_option_groups,
)
from bagging._cli.output import write_rows
from bagging._cli.survival import chance_columns, read_times


@dataclass(frozen=True)
class Extras:
    """What to give beside each prediction."""

    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False
    level: Annotated[
        float | None,
        Option(
            metavar="P", help="Add an interval or a set of labels that holds the truth this often, as in 0.9."
        ),
    ] = None
    quantiles: Annotated[
        str | None, Option(metavar="P,P,...", help="Add these quantiles of the target, as in 0.1,0.5,0.9.")
    ] = None
    times: Annotated[
        str | None, Option(metavar="T,T,...", help="For survival, add the chance of no event by these times.")
    ] = None
    std: Annotated[bool, Option("--std", help="Add standard errors.")] = False
    keep: Keep = None


@with_option_groups
def predict(
    model_file: Model,
    data: Data,
    extras: Extras,
    decision: Decision,
    table: TableOptions,
    output: Output = None,
    trusted: Trusted = None,
    as_json: Json = False,
) -> None:
    """Write a prediction for each row of a table, as CSV."""
    from bagging import _tables as tables
    from bagging._cli.exposure import as_counts
    from bagging._cli.models import is_bag, layout_of, load_model, read_for
    from bagging._cli.wrapped import as_fitted

    output, as_json = table_output(output, as_json, [model_file, data])
    if extras.level is not None and not 0 < extras.level < 1:
        raise ValueError(f"--level is a share between 0 and 1, such as 0.9, not {extras.level:g}.")
    shares = _shares(extras.quantiles)
    model = load_model(model_file, trusted)
    if hasattr(model, "predict_survival") and (extras.proba or extras.level or shares):
        raise ValueError("--proba, --level and --quantiles are not for survival. Try --times 30,90.")
    decision.check(model)
    if extras.proba and not hasattr(model, "classes_"):
        raise ValueError("--proba is for classification, and this is a regression model. Try --level 0.9.")
    if shares and hasattr(model, "classes_"):
        raise ValueError("--quantiles is for regression, and this is a classification model. Try --proba.")
    if (extras.level or extras.std or shares) and not is_bag(model):
        options = "--quantiles needs" if shares else "--level and --std need"
        raise ValueError(f"{options} a bag, and this is one {type(model).__name__}.")
    if extras.std and not hasattr(model, "predict_std"):
        raise ValueError(
            "--std compares the members of one bag, and this model blends several. Try --level 0.9."
        )
    layout = layout_of(model)

    def results() -> Iterator[Any]:
        for X, block in read_for(layout, data, table, keep=extras.keep or ()):
            columns = _results(model, as_fitted(model, X), extras, decision, as_json)
            yield tables.output_frame(block.kept, as_counts(columns, block.exposure, layout.mean_exposure))

    write_rows(results(), output, as_json)


def _shares(text: str | None) -> list[float]:
    if text is None:
        return []
    with suppress(ValueError):
        if all(0 < share < 1 for share in map(float, text.split(","))):
            return list(map(float, text.split(",")))
    raise ValueError(f"--quantiles takes shares between 0 and 1, such as 0.1,0.5,0.9, not {text!r}.")


def _results(model: Any, X: Any, extras: Extras, decision: Decision, as_json: bool) -> dict[str, Any]:
    """The output columns, by name."""
    import numpy as np

    from bagging._cli.models import probabilities_in_chunks

    if not len(X):
        raise ValueError("The file has a header but no rows.")
    classes = getattr(model, "classes_", None)

    def columns(name: str, values: Any) -> dict[str, Any]:
        if values.ndim == 1:
            return {name: values}
        labels = range(1, values.shape[1] + 1) if classes is None else classes
        return {f"{name}_{label}": values[:, k] for k, label in enumerate(labels)}

    if classes is None:
        results = columns("prediction", model.predict(X))
    elif extras.proba:
        probabilities = model.predict_proba(X)
        results = {"prediction": classes[decision.choose(model, X, probabilities)].tolist()}
        results |= columns("probability", probabilities)
    else:
        chosen = [decision.choose(model, X[rows], part) for rows, part in probabilities_in_chunks(model, X)]
        results = {"prediction": classes[np.concatenate(chosen)].tolist()}
    if extras.level is not None and classes is None:
        lower, upper = np.moveaxis(model.predict_interval(X, level=extras.level), -1, 0)
        results |= columns("lower", lower) | columns("upper", upper)
    elif extras.level is not None and classes is not None:
        sets = [classes[row].tolist() for row in model.predict_set(X, level=extras.level)]
        results["set"] = sets if as_json else ["|".join(map(str, labels)) for labels in sets]
    if times := read_times(extras.times, model):
        results |= chance_columns(model, X, times)
    if shares := _shares(extras.quantiles):
        for share, values in zip(shares, np.moveaxis(model.predict_quantiles(X, shares), -1, 0), strict=True):
            results |= columns(f"quantile_{share}", values)
    return results | (columns("std", model.predict_std(X)) if extras.std else {})
