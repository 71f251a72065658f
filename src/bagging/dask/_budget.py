"""What a fit to partitions asks of a worker's memory. docs/cluster.md has these formulas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from dask.utils import format_bytes

from bagging._ensemble import DrawPlan
from bagging._util.messages import remedy
from bagging.dask._cluster import Worker
from bagging.dask._survey import Survey

_USABLE = 0.8  # of its limit; above that Dask pauses a worker
_LIBRARIES = 300 * 2**20  # bytes of an idle worker that has loaded Dask, pandas, scikit-learn and Numba
_MIN_ROOM = 0.1  # of the limit
_COPIES = 3  # of a drawn row: in a piece, in the stacked draw, and as the learner prepares it
_WORKING_BYTES = 250  # for each drawn row while a tree grows
_WAITING_SHARE = 0.25  # of the room, for the draws of one round
_MODEL_SHARE = 0.5  # of the room; the bag is there twice while it arrives or leaves


def room(worker: Worker) -> float:
    """Bytes for data."""
    limit = worker.memory or math.inf
    return max(_USABLE * limit - _LIBRARIES, _MIN_ROOM * limit)


@dataclass(frozen=True)
class Budget:
    workers: Sequence[Worker]
    survey: Survey
    plan: DrawPlan

    @property
    def distinct_rows(self) -> float:
        """Expected in a draw."""
        n_rows, n_draws = self.plan.n_rows, self.plan.n_draws
        return -n_rows * math.expm1(-n_draws / n_rows) if self.plan.replace else n_draws

    @property
    def piece_bytes(self) -> float:
        """For a drawn row on its way to a member, with its count."""
        return self.survey.row_bytes + 4

    def check_draw(self) -> None:
        """Every thread of a worker may hold a draw at once."""
        row_bytes = _COPIES * self.piece_bytes + _WORKING_BYTES
        worker = min(self.workers, key=lambda worker: room(worker) / worker.threads)
        allowed = (1 - _WAITING_SHARE) * room(worker) / worker.threads
        # Repeats take no room in a draw, but a learner without weights gets them all.
        n_rows = self.distinct_rows if self.survey.columns else self.plan.n_draws
        if n_rows * row_bytes > allowed:
            raise ValueError(
                f"A draw of {self.plan.n_draws:,} rows needs about {_size(n_rows * row_bytes)}, and a worker "
                f"with {_size(worker.memory)} has {_size(allowed)} for it on each thread. "
                + remedy(f"Lower `max_samples` to {_rounded_down(allowed / row_bytes)}")
                + ", or give the workers more memory or fewer threads."
            )

    def members_per_round(self, n_members: int) -> int:
        """A round reads the table once, and holds the draws of its members until they are fitted."""
        threads = sum(worker.threads for worker in self.workers)
        waiting = _WAITING_SHARE * min(map(room, self.workers)) * len(self.workers)
        per_thread = min(waiting / (self.distinct_rows * self.piece_bytes * threads), n_members)
        return max(int(per_thread), 1) * threads

    def check_model(self, member_bytes: float, n_members: int) -> None:
        """Every worker holds all members while it scores partitions."""
        allowed = _MODEL_SHARE * min(map(room, self.workers))
        if member_bytes * n_members > allowed:
            fewer = _rounded_down(allowed / member_bytes)
            raise ValueError(
                f"{n_members} members will take about {_size(member_bytes * n_members)}, and a worker has "
                f"{_size(allowed)} for them while it computes the out-of-bag score. "
                + remedy(f"Lower `n_estimators` to {fewer}, or lower `max_samples`")
                + remedy(", or fit with `oob_score=False`")
                + "."
            )


def _size(n_bytes: float) -> str:
    return format_bytes(int(n_bytes))


def _rounded_down(amount: float) -> int:
    """To two digits."""
    step = 10 ** max(len(str(int(amount))) - 2, 0)
    return max(int(amount) // step * step, 1)
