"""A scheduler on a dask.distributed cluster that is already running.

Functions are sent by name and never as bytecode, which would crash another version of Python.
"""

import logging
import pickle
import secrets
import threading
import time
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import Any

from distributed import Client, Future, KilledWorker, get_worker
from distributed.versions import VersionMismatchWarning

from pipelines.batch import cluster_checks, remote
from pipelines.errors import PipelineError, SchedulerError
from pipelines.runtime.scheduling import Result, Task

_REFRESH_SECONDS = 1
_POLL_SECONDS = 0.1


class DaskCluster:
    """Runs tasks on a cluster's workers. A task whose worker dies is run again on another."""

    shares_memory = False

    def __init__(self, address: str) -> None:
        # Errors are reported by us, with no traceback.
        for logger in "distributed", "distributed.client", "tornado.general", "tornado.application":
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        warnings.simplefilter("ignore", VersionMismatchWarning)
        self._address = address
        self._sending: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sent: dict[tuple[str, str], float] = {}
        self._checked: set[str] = set()
        self._allowed: dict[Future, set[str]] = {}  # the workers that may run each pending task
        self._refreshing = threading.Lock()
        self._thread_count = 0, -float("inf")
        security = cluster_checks.security_for(address)
        cluster_checks.check_scheduler(address, security)
        with self._connection():
            self._client = Client(
                address, timeout=cluster_checks.CONNECT_SECONDS, set_as_default=False, security=security
            )
        try:
            self._refresh_workers()
        except SchedulerError:
            self.close(hurry=False)
            raise

    @property
    def workers(self) -> int:
        """The number of worker threads. A waiting batch reads it several times a second, which refreshes it."""
        with self._refreshing:
            if time.monotonic() - self._thread_count[1] > _REFRESH_SECONDS:
                self._refresh_workers()
            return self._thread_count[0]

    def run(self, task: Callable[[], Result]) -> Result:
        return self._submit(task)()

    def run_here(self, task: Callable[[], Result]) -> Result:
        return task()

    def run_each(
        self, tasks: Iterable[Task], receive: Callable[[Any], None], is_needed: Callable[[Task], bool]
    ) -> None:
        pending: deque[Callable[[], Any]] = deque()
        for task in takewhile(is_needed, tasks):
            pending.append(self._submit(task))
            if len(pending) > 3 * self.workers:
                receive(pending.popleft()())
        while pending:
            receive(pending.popleft()())

    def close(self, *, hurry: bool) -> None:
        """Closes the client, unless in a `hurry`: the scheduler drops our tasks when this process exits."""
        if not hurry:
            with suppress(TimeoutError):  # the work is done, and dask can wait for ever on a peer that has gone
                self._client.close(timeout=cluster_checks.CONNECT_SECONDS)

    def _refresh_workers(self) -> None:
        """Counts the workers' threads, checks new workers, and cancels the tasks that have no worker left."""
        with self._connection():
            threads = self._client.nthreads()
            new = sorted(threads.keys() - self._checked)
            passed = cluster_checks.check_workers(self._client, new) if new else set()
            self._checked = (self._checked & threads.keys()) | passed
            for future, allowed in self._allowed.copy().items():
                if allowed.isdisjoint(threads):
                    self._allowed.pop(future, None)
                    future.cancel()
        self._thread_count = sum(threads.values()), time.monotonic()

    def _submit(self, task: Callable[[], Result]) -> Callable[[], Result]:
        """Starts the task, and gives a function that waits for its result."""
        packed = remote.pack(task)
        call = pickle.dumps(_Call(remote.identity(), packed.task, list(packed.shared)))

        def collect(posted: float, future: Future) -> Result:
            losses = 0
            while True:
                if not (answer := self._answer(future)):
                    losses += 1
                    if losses == remote.ATTEMPTS:
                        raise PipelineError(remote.ALL_DIED)
                    posted, future = self._post(call)
                    continue
                worker, identity, (outcome, value) = answer
                cluster_checks.check_identity(worker, identity)
                if outcome != "lacks":
                    return remote.result_of(f"worker {worker}", outcome, value)
                for name in value:
                    self._send(worker, name, packed.shared[name], posted)
                posted, future = self._post(call, worker)

        first = self._post(call)
        return lambda: collect(*first)

    def _post(self, call: bytes, worker: str | None = None) -> tuple[float, Future]:
        """Submits only to checked workers, since any task can crash a worker that has another version of dask."""
        while not (self.workers and (allowed := {worker} if worker else self._checked)):
            time.sleep(_POLL_SECONDS)
        with self._connection():
            posted, key = time.monotonic(), f"vecfix-{secrets.token_hex(12)}"
            future = self._client.submit(pickle.loads, call, key=key, workers=sorted(allowed))
        self._allowed[future] = allowed
        return posted, future

    def _answer(self, future: Future) -> tuple[str, str, tuple[str, Any]] | None:
        """Waits for a task's result. Returns None if it was cancelled because its workers left."""
        with self._connection():
            try:
                return future.result()
            except CancelledError:
                if future in self._allowed:
                    raise
                return None
            finally:
                self._allowed.pop(future, None)

    def _send(self, worker: str, name: str, value: object, asked: float) -> None:
        """Sends a graph or an array to a worker. Of many tasks that lack it, only the first does."""
        with self._sending[worker]:
            if self._sent.get((worker, name), -float("inf")) < asked:
                with self._connection():
                    # If the worker has just died, the task goes to another, which asks in its turn.
                    self._client.run(remote.keep, name, pickle.dumps(value), workers=[worker], on_error="ignore")
                self._sent[worker, name] = time.monotonic()

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            yield
        except PipelineError:
            raise
        except KilledWorker as error:
            raise PipelineError(remote.ALL_DIED) from error
        except Exception as error:  # a task's own error is returned, so this one is dask's
            client = getattr(self, "_client", None)
            if isinstance(error, OSError | CancelledError) or (client and client.status != "running"):
                raise SchedulerError(f"cannot reach the dask scheduler at {self._address}") from error
            raise SchedulerError(f"the cluster at {self._address} failed: {cluster_checks.cause_of(error)}") from error


class _Call:
    """Runs a task as it is unpickled. The scheduler sees only bytes, so it needs no vecfix."""

    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_if_same, self._arguments


def _run_if_same(expected: str, task: bytes, names: list[str]) -> tuple[str, str, tuple[str, Any]]:
    """Runs a task on a worker, if its vecfix is still the same: it may have been restarted since it was checked."""
    found = remote.identity()
    return get_worker().address, found, remote.run(task, names) if found == expected else ("refused", None)
