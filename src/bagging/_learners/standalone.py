"""A learner outside a bag: an estimator whose fitted state is `Members` of length one."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_random_state

from bagging._core import Classification, Regression, Task
from bagging._data import (
    Encoded,
    PreparedData,
    find_copies,
    is_frame,
    open_source,
    read_saved_task,
    read_target,
    read_weights,
    warn_of_reordered,
    write_task,
)
from bagging._learners.base import Draw, Learner, Members
from bagging._learners.registry import inherited_learner
from bagging._learners.storage import read_members, write_members
from bagging._state import Field, Model, Writer
from bagging._util.accuracy import AccuracyMixin
from bagging._util.threads import map_in_threads, thread_count
from bagging._util.types import Array, Floats, Table


class Standalone(Model):
    _state = "_members"
    _task_type: ClassVar[type[Task]]
    _members: Any

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> Self:
        """Fit one model to all rows. A row of weight zero is left out."""
        learner, draw = self._prepare(X, y, sample_weight)
        [self._members] = map_in_threads(learner.fit, [[draw]], 1, cancel=learner.cancel)
        self.__dict__.pop("fidelity_", None)  # that of a distilled tree, which is now gone
        return self

    def predict(self, X: Table) -> Array:
        """Each row's likeliest class, with ties to the lowest label; or its target, or several."""
        return self._fitted().task.predictions(self._outputs(X, hard=True))

    def _outputs(self, X: Table, *, hard: bool = False) -> Floats:
        members = self._fitted()
        return members.predict(0, members.encode(X), hard=hard)

    def _prepare(self, X: Table, y: Any, sample_weight: Any) -> tuple[Any, Draw]:
        """The learner, and a draw whose counts are the weights."""
        n_rows = open_source(X.matrix if isinstance(X, Encoded) else X).n_rows
        multi_output = self.__sklearn_tags__().target_tags.multi_output
        target = read_target(y, n_rows, self._task_type, multi_output=multi_output)
        warn_of_reordered(X, y=y, sample_weight=sample_weight)
        weights = read_weights(sample_weight, n_rows)
        counts: Array = np.ones(n_rows, np.intp) if weights is None else weights
        # A whole number is the seed itself, as for a member, which a refit on its draw then reproduces.
        seed = getattr(self, "random_state", 0)
        drawn = check_random_state(seed).randint(2**32, dtype=np.int64)
        copies = find_copies(X, target) if is_frame(X) else None  # for the cross-fitting of derived columns
        data = PreparedData(X, target.weighted(weights), counts, copies=copies)
        learner = self._learner()(self, data, thread_count(None))
        return learner, Draw(counts, None, int(seed if isinstance(seed, int | np.integer) else drawn))

    @classmethod
    def _learner(cls) -> type[Learner]:
        return inherited_learner(cls)

    def _write_fitted(self, out: Writer) -> dict[str, Any]:
        return {"outputs": write_task(out, self._members.task), "members": write_members(out, self._members)}

    def _read_fitted(self, field: Field) -> Members:
        field["members"]["count"].number(1, 1)
        members = read_members(field["members"], read_saved_task(field["outputs"], self._task_type))
        field["members"]["kind"].require(type(members) is self._learner().members, "is of another learner")
        return members


class StandaloneClassifier(AccuracyMixin, Standalone):
    _task_type = Classification

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return self._fitted().task.classes

    def predict_proba(self, X: Table) -> Floats:
        """(rows, classes) of probabilities, or a list of those for several targets."""
        return self._fitted().task.squeezed(self._outputs(X))

    def predict_log_proba(self, X: Table) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return self._fitted().task.squeezed(np.log(self._outputs(X)))


class StandaloneRegressor(RegressorMixin, Standalone):
    _task_type = Regression

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
