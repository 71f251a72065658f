"""Any learner's members in a saved model. Each learner writes and reads its own arrays."""

from functools import partial
from typing import Any

from bagging._core import Task
from bagging._data import Columns, Header
from bagging._learners.base import Members
from bagging._learners.concatenation import Concatenation, parts_of
from bagging._learners.registry import LEARNERS, inherited_learner, key_of
from bagging._state import Field, Writer, read_value
from bagging._util.types import Ints


def write_members(out: Writer, members: Members) -> dict[str, Any]:
    kind = key_of(parts_of(members)[0])
    return {"kind": kind, "count": out.count("members", len(members)), **members.write(out)}


def read_members(field: Field, task: Task, header: Header | None = None) -> Members:
    """`header` is that of the bag that holds them, if one does."""
    kind = LEARNERS[field["kind"].choice(LEARNERS)].load().members
    read = partial(Concatenation.read, kind=kind) if "parts" in field.raw else kind.read
    members = read(field, field["count"].count("members"), task, header)
    field.require(header in (None, members.header), "has other columns than the bag")
    return members


def read_template(field: Field, kind: type[Members], task: Task) -> Any:
    """The unfitted estimator behind members of this kind."""
    template = read_value(field)
    is_right = inherited_learner(type(template)).members is kind and template._task_type.name == task.name
    field.require(is_right, "is not this learner's estimator for this task")
    return template


def read_features(field: Field, n_members: int, columns: Columns) -> Ints | None:
    """The columns of each member's draw."""
    features = field.optional(Field.whole, (n_members, None), len(columns.kinds))
    field.require(features is None or features.size, "is empty")
    return features
