"""What an ensemble keeps of its out-of-bag results when it is saved without its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from bagging._core import Task
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.uncertainty import (
    ConformalScores,
    Jackknife,
    ResidualScale,
    read_conformal,
    read_jackknife,
    write_conformal,
    write_jackknife,
)
from bagging._state import Field, Writer
from bagging._util.messages import Argument, Message, clauses_of

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class Digest:
    """A message in place of a part says why the ensemble never had it. None is worked out when needed."""

    score: float | None  # None without out-of-bag results
    conformal_scores: ConformalScores | Message | None = None
    jackknife: Jackknife | Message | None = None
    own_score: float | None = None  # by a forest's function in `oob_score`


def attempted(make: Callable[[], Part]) -> Part | Message:
    """Make a part, or keep the reason why there is none."""
    try:
        return make()
    except ValueError as error:
        return Message(*clauses_of(error))


def obtained(part: Part | Message) -> Part:
    """The reverse of `attempted`."""
    if isinstance(part, Message):
        raise ValueError(part)
    return part


def write_digest(out: Writer, digest: Digest) -> dict[str, Any]:
    return {
        "score": _write_score(out, digest.score),
        "own_score": _write_score(out, digest.own_score),
        "conformal": _write_part(out, digest.conformal_scores, write_conformal),
        "jackknife": _write_part(out, digest.jackknife, write_jackknife),
    }


def read_digest(
    field: Field, task: Task, plan: DrawPlan, scale: ResidualScale | None, n_members: int
) -> Digest:
    return Digest(
        score=field["score"].optional(_read_score),
        conformal_scores=_read_part(field["conformal"], read_conformal, task, plan, scale),
        jackknife=field["jackknife"].optional(_read_part, read_jackknife, plan.n_units, n_members),
        own_score=field["own_score"].optional(_read_score),
    )


def _write_score(out: Writer, score: float | None) -> str | None:
    return None if score is None else out.floats("score", [score])


def _read_score(field: Field) -> float:
    return float(field.any_floats((1,))[0])


def _write_part(out: Writer, part: Any, write: Callable[[Writer, Any], Any]) -> Any:
    if not isinstance(part, Message):
        return None if part is None else write(out, part)
    return [[own if isinstance(own, str) else list(own) for own in clause] for clause in part.clauses]


def _read_part(field: Field, read: Callable[..., Part], *arguments: Any) -> Part | Message:
    if type(field.raw) is not list:
        return read(field, *arguments)
    return Message(*(tuple(map(_read_words, clause.items())) for clause in field.items()))


def _read_words(field: Field) -> str | Argument:
    if type(field.raw) is str:
        return field.raw
    name, value = field.items(2)
    return Argument(name.typed(str), value.raw)
