"""What `explain` returns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bagging._analysis.explaining import pictures
from bagging._analysis.explaining.reasons import main_reasons
from bagging._analysis.explaining.wording import cell_text, find_output, output_name, output_title
from bagging._core import Classification, Task
from bagging._display import Sheet, Shown, figure
from bagging._util.arguments import is_whole, refusal
from bagging._util.types import Array, Floats, Ints
from bagging._util.words import counted, shortened

_LISTED = 20  # columns


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Shown):
    """Shapley values of some rows. `why[3]` is one row, whose arrays lack the first axis; `why[:9]` is nine.

    Where a method takes `output`, that is a class's label, or the position of one of several targets.
    """

    names: list[str]
    _values: Floats  # (rows, columns, outputs)
    _base: Floats  # (outputs,)
    _outputs: Floats  # (rows, outputs)
    _predicted: Ints  # the position of each row's class, or 0
    _cells: list[Array]  # for each column
    _task: Task
    _is_one: bool = False

    @property
    def values(self) -> Floats:
        """(rows, columns), or (rows, columns, classes or targets)."""
        return self._shaped(self._values)

    @property
    def base_values(self) -> Floats:
        """(rows,), or (rows, classes or targets). Plus a row's values, it is its prediction."""
        return self._shaped(np.tile(self._base, (len(self), 1)))

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, rows: Any) -> Self:
        if isinstance(rows, tuple | str):
            raise TypeError(
                "An explanation is indexed by rows alone. For columns or classes, index its values."
            )
        chosen = np.arange(len(self))[rows]
        some = np.atleast_1d(chosen)
        by_row = {name: getattr(self, name)[some] for name in ("_values", "_outputs", "_predicted")}
        return replace(self, _cells=[own[some] for own in self._cells], _is_one=not np.ndim(chosen), **by_row)

    def plot(self, ax: Any = None, output: Any = None) -> Any:
        """Draw a waterfall of one row or a summary of several, and return the Matplotlib axes.

        By default a waterfall is for the predicted class, and a summary for the second of two or for all.
        """
        if not len(self):
            raise ValueError("This explanation has no rows.")
        if (k := self._shown(output)) is None:
            classes = [output_name(self._task, k) for k in range(self._task.n_outputs)]
            return pictures.sizes(
                ax, self.names, np.abs(self._values).mean(axis=0), classes, self._task.outputs_are_for
            )
        title = output_title(self._task, k)
        if len(self) > 1:
            return pictures.swarm(ax, self.names, self._values[..., k], self._cells, title)
        return pictures.waterfall(ax, self._facts(), self._values[0, :, k], self._base[k], title)

    def to_frame(self, output: Any = None) -> Any:
        """A polars frame with a line for each row: `prediction`, `base`, and each column's value.

        By default it is for each row's predicted class. Several targets get a line each, named in `output`.
        A column that has one of these three names gets the prefix `input_`.
        """
        import polars as pl

        rows, chosen, results = self._lines(output)
        results["base"] = self._base[chosen]
        taken = {*results, *self.names}
        for name, values in zip(self.names, self._values[rows, :, chosen].T, strict=True):
            if name in results:
                while name in taken:
                    name = f"input_{name}"
            results[name] = values
        return pl.DataFrame(results)

    def top(self, n: int = 3, output: Any = None) -> Any:
        """A polars frame with each row's `prediction`, and its `reason_1`, `value_1`, `effect_1`, ...

        A reason is a column's name, and the value is the row's cell as text. The largest effects come first,
        whatever their sign. If `output` names a class, the reasons are only those that speak for it.
        A classifier's frame ends with the `probability` of the class that is explained.
        """
        import polars as pl

        if not is_whole(n) or n < 1:
            raise refusal("n", n, "a whole number of at least 1")
        rows, chosen, results = self._lines(output)
        values = self._values[rows, :, chosen]
        strengths = values if self._task.classify and output is not None else np.abs(values)
        results |= main_reasons(self.names, self._cells, rows, values, strengths, n)
        if isinstance(self._task, Classification):
            results["probability"] = self._outputs[rows, chosen]
        return pl.DataFrame(results)

    def to_shap(self) -> Any:
        """The same as a `shap.Explanation`, for that library's plots. It must be installed."""
        try:
            import shap
        except ImportError as error:
            raise ImportError("to_shap needs shap. Run: pip install shap", name="shap") from error

        def as_shown(cell: Any) -> Any:  # shap cannot slice a single row that has both text and numbers
            return cell if isinstance(cell, float) and not self._is_one else cell_text(cell)

        shown = np.array([list(map(as_shown, own)) for own in self._cells], object).T
        outputs = [output_name(self._task, k) for k in range(self._task.n_outputs)]
        result = shap.Explanation(
            self._task_shaped(self._values),
            self._task_shaped(np.tile(self._base, (len(self), 1))),
            np.column_stack([pictures.as_axis(own) for own in self._cells]),
            display_data=shown,
            feature_names=list(self.names),
            output_names=outputs if len(outputs) > 1 else None,
        )
        return result[0] if self._is_one else result

    def _lines(self, output: Any) -> tuple[Ints, Ints, dict[str, Any]]:
        """Give the row and the output of each line of a frame, and its first columns."""
        task = self._task
        rows = np.arange(len(self))
        results: dict[str, Any] = {}
        if output is not None or task.n_outputs == 1:
            chosen = np.full(len(rows), find_output(task, output))
        elif isinstance(task, Classification):
            chosen = self._predicted
        else:
            rows, chosen = np.divmod(np.arange(self._outputs.size), task.n_outputs)
            results["output"] = [output_name(task, k) for k in range(task.n_outputs)] * len(self)
        is_label = isinstance(task, Classification)
        predictions = task.classes[self._predicted].tolist() if is_label else self._outputs[rows, chosen]
        return rows, chosen, results | {"prediction": predictions}

    def _task_shaped(self, array: Floats) -> Floats:
        return array if self._task.classify else self._task.squeezed(array)

    def _shaped(self, array: Floats) -> Floats:
        return self._task_shaped(array)[0] if self._is_one else self._task_shaped(array)

    def _shown(self, output: Any) -> int | None:
        """The position of the output to show, or None for all."""
        if output is None and len(self) == 1:
            return int(self._predicted[0])
        return find_output(self._task, output)

    def _facts(self) -> list[str]:
        """Each column with its cell in the first row."""
        cells = (shortened(cell_text(own[0]), 24) for own in self._cells)
        return [f"{shortened(name, 28)} = {cell}" for name, cell in zip(self.names, cells, strict=True)]

    def _sheet(self) -> Sheet:
        if not len(self):
            return Sheet("Shapley values", None, [("Rows", 0)])
        k = self._shown(None)
        title = "all outputs" if k is None else f"the {output_title(self._task, k)}"
        values = self._values if k is None else self._values[..., [k]]
        sizes = np.abs(values).mean(axis=0).sum(axis=1)
        top: Ints = np.argsort(-sizes, kind="stable")[:_LISTED]
        note = f"These are the largest of {len(self.names):,}." if len(top) < len(self.names) else ""
        if len(self) > 1:
            rows = [(self.names[j], figure(sizes[j])) for j in top]
            return Sheet(
                f"Shapley values of {counted(len(self), 'row')}, for {title}",
                ["Column", "Mean size"],
                rows,
                note,
            )
        facts, k = self._facts(), k or 0
        rows = [(facts[j], pictures.signed(values[0, j, 0])) for j in top]
        note = (
            f"All values lead from a base of {figure(self._base[k])} to {figure(self._outputs[0, k])}. {note}"
        )
        return Sheet(f"Shapley values for {title}", ["Column", "Value"], rows, note.rstrip())


def join_explanations(parts: Iterable[Explanation], n_rows: int) -> Explanation:
    """Those of `n_rows` rows in all. The parts are copied as they come, so the values are held only once."""
    end, rest = 0, []
    for part in parts:
        if not end:
            values = np.empty((n_rows, *part._values.shape[1:]))
        values[end : end + len(part)], end = part._values, end + len(part)
        rest.append((part._outputs, part._predicted, *part._cells))
    outputs, predicted, *cells = map(_joined, zip(*rest, strict=True))
    return replace(part, _values=values, _outputs=outputs, _predicted=predicted, _cells=cells)


def _joined(parts: tuple[Array, ...]) -> Array:
    """Other libraries' members name no kinds, and a chunk in which a column is empty shows none."""
    return np.concatenate(parts, dtype=object if len({part.dtype for part in parts}) > 1 else None)
