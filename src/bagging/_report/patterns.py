"""What a model finds inside a column: a date's pattern over the day and the week, and a text's words."""

import calendar
from typing import Any

import numpy as np

from bagging._analysis import Importance
from bagging._data import Calendar, FreeText, Input, take_rows
from bagging._report import effects, figures
from bagging._report.effects import Effect
from bagging._report.subject import Subject
from bagging._util.types import Floats, Ints
from bagging._util.words import shortened

_COLUMNS = 3  # of each kind
_SCORES = 3  # of a text
_WORDS = 8  # in each direction
_CYCLES = {"hour": "over the day", "weekday": "over the week"}


def cycles(oob: Subject, importance: Importance, sample: Ints) -> list[tuple[dict[str, Any], str | None]]:
    """Describe and draw the mean prediction if the sample's dates all had one hour, or one weekday."""
    found = [
        _cycle(oob, kind, part, sample)
        for kind in _that_matter(oob, importance, Calendar)
        for part in _CYCLES
        if part in kind.parts
    ]
    if not found:
        return []
    limits = effects.shared_limits(found)
    return [
        (_describe(own, limits), None if own.has_levels else figures.draw_effect(own, limits))
        for own in found
    ]


def over_time(effect: Effect, oob: Subject, sample: Ints) -> Effect:
    """Redo a date's effect with only the date and the season changed, since the hours would hide them."""
    columns = oob.bag.columns
    column = oob.names.index(effect.name)
    own = [kind for kind in (columns.derived if columns else ()) if kind.sources == (column,)]
    kind = next((kind for kind in own if isinstance(kind, Calendar)), None)
    if not columns or not kind:
        return effect
    seconds = effect.grid.astype("datetime64[us]").astype(np.int64) / 1e6
    values = kind.transform(Input(column, "date", (), seconds))
    seasons = [part for part in kind.parts if part in ("month", "day_of_year")]
    places = [column, *(kind.place_of(part, columns.layout.places[kind]) for part in seasons)]
    points = np.column_stack(
        [seconds, values[:, [kind.place_of(part, range(kind.width)) for part in seasons]]]
    )
    label, means = _means(oob, sample, places, points)
    return effect._replace(label=label, mean=means)


def _means(oob: Subject, sample: Ints, places: list[int], points: Floats) -> tuple[str, Floats]:
    """Average the main output if the sample's matrix had each point's values at these places."""
    rows = oob.bag.encode(take_rows(oob.X, sample))
    means = np.empty((len(points), oob.bag.task.n_outputs))
    for point, values in enumerate(points):
        rows[:, places] = values
        means[point] = oob.bag.outputs(rows, oob.threads).mean(axis=0)
    output = int(np.ptp(means, axis=0).argmax()) if oob.main_output is None else oob.main_output
    return oob.label(output), means[:, output]


def _cycle(oob: Subject, kind: Calendar, part: str, sample: Ints) -> Effect:
    columns = oob.bag.columns
    assert columns
    place = kind.place_of(part, columns.layout.places[kind])
    known = oob.data[:, place][~np.isnan(oob.data[:, place])]
    grid = known[np.unique(np.floor(known), return_index=True)[1]]  # one of each hour's quarters
    label, means = _means(oob, sample, [place], grid[:, None])
    if part == "weekday":
        grid = np.array([calendar.day_name[int(day) - 1] for day in grid], object)
    return Effect(f"{oob.names[kind.sources[0]]}, {_CYCLES[part]}", label, grid, means)


def _describe(effect: Effect, limits: tuple[float, float]) -> dict[str, Any]:
    def when(point: Any) -> str:
        value = effect.grid[point]
        return f"on {value}" if effect.has_levels else f"at {int(value)}:{int(value % 1 * 60):02}"

    course = f"is highest {when(effect.mean.argmax())} and lowest {when(effect.mean.argmin())}"
    if effects.is_flat(effect, limits):
        course = "hardly changes"
    subject = f"The probability of “{effect.label}”" if effect.label else "The prediction"
    return effects.describe(effect, limits) | {"sentence": f"{subject} {course}."}


def words(oob: Subject, importance: Importance) -> list[dict[str, Any]]:
    """List the words that raise and lower each score most, with the lengths of their bars."""
    cards = []
    for kind in _that_matter(oob, importance, FreeText):
        if not kind.words:
            continue
        known, pushes = kind.words.pushes()
        for score in np.sort(np.argsort(-pushes.std(axis=0), kind="stable")[:_SCORES]):
            label = kind.words.labels[score] or oob.label(oob.main_output or 0)
            name = oob.names[kind.sources[0]]
            cards.append({"name": name, "label": label, "bars": _bars(known, pushes[:, score])})
    return cards


def _bars(known: list[str], pushes: Floats) -> list[tuple[str, float]]:
    ranked = np.delete(np.argsort(-pushes, kind="stable"), slice(_WORDS, -_WORDS))
    longest = np.abs(pushes).max(initial=1e-30)
    return [(shortened(known[word], 30), pushes[word] / longest) for word in ranked]


def _that_matter(oob: Subject, importance: Importance, wanted: type) -> list[Any]:
    """List what is derived from the columns that clearly matter, from the most important."""
    is_clear = importance.mean > 2 * importance.standard_error
    derived = oob.bag.columns.derived if oob.bag.columns else ()
    found = [kind for kind in derived if isinstance(kind, wanted) and is_clear[kind.sources[0]]]
    return sorted(found, key=lambda kind: -importance.mean[kind.sources[0]])[:_COLUMNS]
