"""The scheduler and its workers, as a fit uses them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple
from uuid import uuid4

import dask
from dask.utils import parse_timedelta
from distributed import Client, KilledWorker, as_completed, get_client
from sklearn import config_context, get_config

from bagging._util.messages import remedy

_ATTEMPTS = 3  # to send what the workers lost


class Worker(NamedTuple):
    threads: int
    memory: int  # bytes; 0 is no limit


class Tasks(NamedTuple):
    """One call for each of `inputs`, which may be `Inline`, keys of the graph, or lists of keys."""

    calls: Sequence[Callable[..., Any]]
    inputs: Sequence[Any]
    graph: Callable[[Any], Mapping[Any, Any]] = lambda sent: {}  # given the future of the broadcast


class Inline:
    """An input that its task computes itself, so that Dask never moves it between workers."""

    def __init__(self, graph: Mapping[Any, Any], key: Any) -> None:
        self.graph, self.key = graph, key


class Broadcast:
    """What many tasks need. It goes to each worker once, and again only if all that held it are gone."""

    def __init__(self, contents: Any, n_bytes: int = 0) -> None:
        self.contents, self.n_bytes, self.settings = contents, n_bytes, get_config()

    def __sizeof__(self) -> int:
        """Dask places tasks, and spills to disk, by this figure."""
        return self.n_bytes


class Cluster:
    def __init__(self, client: Client) -> None:
        self.client = client
        self._patience = seconds = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        try:
            client.wait_for_workers(1, timeout=seconds)
        except TimeoutError:
            address = client.scheduler.address
            raise TimeoutError(
                f"The scheduler has had no worker for {seconds:g} seconds. Start one: dask worker {address}"
            ) from None
        known = client.scheduler_info(n_workers=-1)["workers"].values()
        self.workers = [Worker(worker["nthreads"], worker["memory_limit"] or 0) for worker in known]
        self.threads = sum(worker.threads for worker in self.workers)
        self._sent: dict[Broadcast, Any] = {}  # the latest broadcast, and its future
        self._futures: list[Any] = []  # of the latest tasks
        self._check_versions()

    def run(self, name: str, broadcast: Broadcast, tasks: Tasks) -> Iterator[tuple[int, Any]]:
        """The position and the result of each `call(broadcast.contents, input)`, as they finish."""
        waiting = set(range(len(tasks.calls)))
        for _ in range(_ATTEMPTS):
            try:
                for position, result in self._attempt(name, broadcast, tasks, sorted(waiting)):
                    waiting.remove(position)
                    yield position, result
                return
            except CancelledError:
                if self.client.status != "running":
                    raise ConnectionError(
                        "The connection to the scheduler was lost during the fit."
                    ) from None
                self.release()
            except KilledWorker as error:
                raise ChildProcessError(
                    f"Several workers died while running {error.task}, most likely for lack of memory. "
                    + remedy("Lower `max_samples`, use smaller partitions, or give each thread more memory.")
                ) from error
        raise ChildProcessError(
            f"The workers lost their data {_ATTEMPTS} times. See their logs; they may lack memory. Pass a "
            + remedy("table that is too large for one worker in partitions, and set `max_samples`.")
        )

    def release(self) -> None:
        """Let the workers forget the broadcast and its tasks, even if a traceback holds the futures."""
        for future in [*self._futures, *self._sent.values()]:
            future.release()
        self._sent.clear()

    def _attempt(
        self, name: str, broadcast: Broadcast, tasks: Tasks, positions: list[int]
    ) -> Iterator[tuple[int, Any]]:
        if broadcast not in self._sent:
            self.release()
            self._send(broadcast)
        name = unique(name)
        own = {(name, k): task(tasks.calls[k], self._sent[broadcast], tasks.inputs[k]) for k in positions}
        self._futures = self.client.get({**tasks.graph(self._sent[broadcast]), **own}, list(own), sync=False)
        for future in as_completed(self._futures, loop=self.client.loop):
            yield future.key[1], future.result()
            future.release()

    def _send(self, broadcast: Broadcast) -> None:
        """To one worker, from which the others fetch it for a task each.

        Dask's own broadcast never ends if a receiver dies. Tasks are run again, or are cancelled.
        """
        try:
            [sent] = self.client.scatter([broadcast], hash=False, timeout=self._patience)
        except (OSError, KeyError) as error:  # the receiver died, or the scheduler has just dropped it
            raise CancelledError from error
        self._sent[broadcast] = sent
        self._futures = [
            self.client.submit(bool, sent, key=unique("fetch"), workers=address, allow_other_workers=True)
            for address in self.client.nthreads()
        ]
        self.client.gather(self._futures)

    def _check_versions(self) -> None:
        own = version("bagging")
        for address, found in self.client.run(version, "bagging", on_error="return").items():
            if found != own and isinstance(found, str | ImportError):
                has = f"bagging {found}" if isinstance(found, str) else "no bagging"
                raise ImportError(f"The worker {address} has {has}. Install bagging {own} on every machine.")


def unique(name: str) -> str:
    """A name for tasks, which Dask's dashboard shows."""
    return f"bagging_{name}-{uuid4().hex}"


def task(function: Callable[..., Any], sent: Any, argument: Any) -> tuple[Any, ...]:
    """The entry of a graph for `function(broadcast.contents, argument)`."""
    return partial(_call, function), sent, argument


def _call(function: Callable[..., Any], broadcast: Broadcast, argument: Any) -> Any:
    if isinstance(argument, Inline):
        argument = dask.get(argument.graph, argument.key)
    with config_context(**broadcast.settings):
        return function(broadcast.contents, argument)


@contextmanager
def connect(client: Client | str | None) -> Iterator[Cluster]:
    """The cluster behind a client, at an address, or of the current client."""
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_open(client))
        elif client is None and (client := current_client()) is None:
            raise ValueError("There is no Dask client. Pass client=Client(...), or a scheduler's address.")
        if not isinstance(client, Client) or client.asynchronous:
            raise TypeError(f"client must be a blocking distributed.Client or an address, not {client!r}.")
        if client.status != "running":
            raise ConnectionError(f"The Dask client is {client.status}. Connect a new one.")
        cluster = Cluster(client)
        stack.callback(cluster.release)
        yield cluster


def current_client() -> Client | None:
    try:
        return get_client()
    except ValueError:
        return None


def _open(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except OSError as error:
        raise ConnectionError(
            f"No Dask scheduler answers at {address}. Check the address, and that the scheduler runs."
        ) from error
    except ValueError as error:
        raise ValueError(
            f"{address!r} is not a scheduler's address, such as tcp://HOST:8786: {error}"
        ) from None
