"""A target that members learn in another form than the user gave."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._core import Target, Task
from bagging._state import Field, Writer
from bagging._util.types import Floats


@dataclass(frozen=True, eq=False)
class TargetTransform:
    """The target is clipped to `limits`, and may then pass through the link of its task's loss."""

    limits: Floats  # (2, targets): the least and the greatest
    is_linked: bool = False  # the members predict scores, whose mean the inverse link brings back

    def cap(self, target: Target) -> Target:
        return Target(target.task, target.values.clip(*self.limits))

    def apply(self, target: Target) -> Target:
        capped = self.cap(target)
        return Target(target.task, target.task.loss.link(capped.values)) if self.is_linked else capped

    def restore(self, outputs: Floats, task: Task) -> Floats:
        """Bring outputs of the members, or their mean, back to the target's unit."""
        return task.loss.inverse_link(outputs) if self.is_linked else outputs

    def write(self, out: Writer) -> dict[str, Any]:
        return {"limits": out.floats("target_limits", self.limits), "linked": self.is_linked}

    @classmethod
    def read(cls, field: Field, task: Task) -> Self:
        field.require(task.has_residuals, f"does not belong to a {task.name}")
        return cls(read_limits(field["limits"], task), field["linked"].flag())


def limits_of(values: Floats) -> Floats:
    """Find the least and the greatest of each column."""
    return np.array([values.min(axis=0), values.max(axis=0)]) + 0.0  # in which -0 is 0


def read_limits(field: Field, task: Task) -> Floats:
    limits = field.floats((2, task.n_outputs))
    field.require((limits[0] <= limits[1]).all(), "is not a range")
    return limits
