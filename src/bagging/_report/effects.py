"""Which way the main columns move the prediction."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from bagging._analysis import Importance, PartialDependence, cell_text, dependence_over
from bagging._data import take_rows
from bagging._display import figure
from bagging._report.subject import Subject
from bagging._util.types import Floats, Ints
from bagging._util.words import shortened

_EFFECTS = 6
_SAMPLE_ROWS = (20, 300)  # least and most
_SAMPLE_CELLS = 2**17
_LEVELS = 3  # shown at each end
_COMMON_SHARE, _COMMON_ROWS = 0.02, 50  # a level with either is shown
_FLAT = 0.05  # of the scale of all effects
_WIGGLE = 0.3  # of a curve's main movement; less is not worth a word


class Effect(NamedTuple):
    """One column's partial dependence, for one output."""

    name: str
    label: str  # of the class, or empty
    grid: Any
    mean: Floats

    @property
    def has_levels(self) -> bool:
        return self.grid.dtype.kind == "O"


def sample_rows(oob: Subject) -> Ints:
    """Pick rows that stand for all, at even steps of weight along the target.

    The mean of as many random rows could be far off, and the page shows it as the average prediction.
    """
    size = int(np.clip(_SAMPLE_CELLS // (oob.bag.header.n_columns or 1), *_SAMPLE_ROWS))
    rng, weights = np.random.default_rng(0), oob.weights
    shuffled = rng.permutation(len(weights))
    if len(weights) <= size and not np.ptp(weights):
        return shuffled
    values = oob.target.values.reshape(len(weights), -1)[shuffled, 0]
    order = shuffled[np.argsort(values, kind="stable")]
    steps = (np.arange(size) + 0.5) / size * weights.sum()
    return rng.permutation(order[np.searchsorted(np.cumsum(weights[order]), steps)])


def main_effects(model: Any, oob: Subject, importance: Importance, sample: Ints) -> list[Effect]:
    """Of the columns that clearly matter. Of several classes, each is for the one that it moves most.

    The values come from all rows that have a weight, since a sample may miss the level that matters most.
    """
    used = np.flatnonzero(oob.weights)
    X = oob.X if len(used) == len(oob.weights) else take_rows(oob.X, used)
    is_clear, effects = importance.mean > 2 * importance.standard_error, []
    for kind in oob.bag.columns.derived if oob.bag.columns else ():
        if kind.reads_text and np.isnan(oob.data[:, kind.sources[0]]).mean() > 0.5:
            is_clear[kind.sources[0]] = False  # free text has no common levels, and its words are shown
    for column in (j for j in importance._top(_EFFECTS).tolist() if is_clear[j]):
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit gave them
                found = dependence_over(np.searchsorted(used, sample), model, X, column)
        except (ValueError, TypeError):  # no value at all, or cells that only another learner reads
            continue
        points, means = _points(found), found._means
        if len(points) > 1:
            k = oob.main_output
            k = int(np.ptp(means[points], axis=0).argmax()) if k is None else k
            points = _ends(points, means[:, k]) if found.grid.dtype.kind == "O" else points
            effects.append(Effect(found.name, oob.label(k), found.grid[points], means[points, k]))
    return effects


def _points(found: PartialDependence) -> Ints:
    """All of a curve, and of levels those that are not rare."""
    if found.grid.dtype.kind != "O":
        return np.arange(len(found.grid))
    common = np.flatnonzero(found._counts >= min(_COMMON_SHARE * found._counts.sum(), _COMMON_ROWS))
    return common if len(common) > 1 else found._commonest(2 * _LEVELS)


def _ends(levels: Ints, means: Floats) -> Ints:
    ranked = levels[np.argsort(-means[levels], kind="stable")]
    return np.delete(ranked, slice(_LEVELS, -_LEVELS))


def direction(curve: Floats) -> str:
    """How a curve goes from left to right, if its small wiggles are passed over."""
    least, moves = _WIGGLE * np.ptp(curve), list[str]()
    low = high = curve[0]  # since the last turn
    for value in curve:
        low, high = min(low, value), max(high, value)
        for move, distance in {"rises": value - low, "falls": high - value}.items():
            if distance > least and moves[-1:] != [move]:
                moves.append(move)
                low = high = value
                break
    return ", then ".join(moves) if len(moves) <= 2 else "goes up and down"


def is_flat(effect: Effect, limits: tuple[float, float]) -> bool:
    return bool(np.ptp(effect.mean) < _FLAT * (limits[1] - limits[0]))


def describe(effect: Effect, limits: tuple[float, float]) -> dict[str, Any]:
    """A sentence and, for levels, their places between the `limits` of all effects."""
    values = [amount(value, effect.label) for value in effect.mean]
    cells = [shortened(cell_text(cell), 40) for cell in effect.grid]
    subject = f"the probability of “{effect.label}”" if effect.label else "the prediction"
    if not effect.has_levels:
        lead = "Over time" if effect.grid.dtype.kind == "M" else "With higher values"
        low, high = values[effect.mean.argmin()], values[effect.mean.argmax()]
        course = "hardly changes" if is_flat(effect, limits) else direction(effect.mean)
        sentence = f"{lead}, {subject} {course} (lowest {low}, highest {high})."
        return {"name": effect.name, "sentence": sentence, "levels": []}
    places = (effect.mean - limits[0]) / (limits[1] - limits[0])
    ends = f"is highest for “{cells[0]}” and lowest for “{cells[-1]}”"
    course = "hardly differs" if is_flat(effect, limits) else ends
    sentence = f"Among the common levels, {subject} {course}."
    return {
        "name": effect.name,
        "sentence": sentence,
        "levels": list(zip(cells, places, values, strict=True)),
    }


def shared_limits(effects: list[Effect]) -> tuple[float, float]:
    """One scale for all, so that a small effect looks small."""
    means = np.concatenate([effect.mean for effect in effects])
    margin = 0.06 * (np.ptp(means) or abs(means[0]) or 1)
    return means.min() - margin, means.max() + margin


def amount(value: float, label: str) -> str:
    return f"{value:z.1%}" if label else figure(value)
