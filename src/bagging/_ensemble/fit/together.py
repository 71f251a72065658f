"""Several bags grown at once, from one queue, so that four slow members do not leave other cores idle."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from bagging._ensemble.bag import Bag
from bagging._ensemble.fit.local import Fit
from bagging._ensemble.fit.runners import Batch, Job, lock_for_draws, run_in_threads, split_for_threads
from bagging._util.progress import Advance
from bagging._util.threads import map_in_threads, thread_count


class Order(NamedTuple):
    """The arguments of `fit.grow`."""

    fit: Fit
    bag: Bag | None
    n_more: int

    @property
    def numbers(self) -> range:
        first = 0 if self.bag is None else len(self.bag.members)
        return range(first, first + self.n_more)


def grow_together(
    orders: Mapping[str, Order],
    n_jobs: int | None,
    advance: Advance,
    meanwhile: Callable[[], None] | None = None,
) -> dict[str, Bag | Exception]:
    """Give each order's bag, with the bits that `fit.grow` gives, or else the error that it ended in.

    The caller's thread does `meanwhile` as the queue starts. Bags that are fitted on a cluster or in joblib's
    workers follow the others, one at a time.
    """
    queued = {name: order for name, order in orders.items() if order.fit.runner is run_in_threads}
    batches, errors = _run_queue(queued, thread_count(n_jobs), advance, meanwhile)
    results: dict[str, Bag | Exception] = {}
    for name, (fit, bag, n_more) in orders.items():
        try:
            if name in errors:
                results[name] = errors[name]
            elif name in queued:
                results[name] = fit.add_members(bag, batches.pop(name))
            else:
                results[name] = fit.grow(bag, n_more, advance)
        except Exception as error:
            results[name] = error
    return results


def _run_queue(
    orders: Mapping[str, Order], threads: int, advance: Advance, meanwhile: Callable[[], None] | None
) -> tuple[dict[str, list[Batch]], dict[str, Exception]]:
    """Fit the members of all orders. Small orders have slow members, so they go first and trees fill gaps."""
    jobs: dict[str, Job] = {name: order.fit.job for name, order in orders.items()}
    locks = {name: lock_for_draws(job) for name, job in jobs.items()}
    tasks = [
        (name, part)
        for name in sorted(orders, key=lambda name: orders[name].n_more)
        for part in split_for_threads(jobs[name], orders[name].numbers, threads)
    ]
    errors: dict[str, Exception] = {}

    def run(task: tuple[str, range]) -> Batch | None:
        name, part = task
        batch = None
        try:
            if name not in errors:
                batch = jobs[name](part, locks[name])
        except Exception as error:
            errors.setdefault(name, error)
        if advance:
            advance(len(part))
        return batch

    def cancel() -> None:
        for job in jobs.values():
            job.learner.cancel()

    batches: dict[str, list[Batch]] = {name: [] for name in orders}
    for (name, _), batch in zip(tasks, map_in_threads(run, tasks, threads, cancel, meanwhile), strict=True):
        if batch is not None:
            batches[name].append(batch)
    return batches, errors
