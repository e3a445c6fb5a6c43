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

from pipelines.batch import admission, remote
from pipelines.errors import PipelineError, SchedulerError
from pipelines.runtime.scheduling import Result, Task

_CENSUS_SECONDS = 1
_POLL_SECONDS = 0.1


class DaskCluster:
    """A task that dies with its worker is run again, since a parcel depends on nothing that a worker holds."""

    shares_memory = False

    def __init__(self, address: str) -> None:
        # We report what matters, with no traceback.
        for logger in "distributed", "distributed.client", "tornado.general", "tornado.application":
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        warnings.simplefilter("ignore", VersionMismatchWarning)
        self._address = address
        self._sending: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sent: dict[tuple[str, str], float] = {}
        self._admitted: set[str] = set()
        self._allowed: dict[Future, set[str]] = {}  # the workers that may run each task in flight
        self._counting = threading.Lock()
        self._census = 0, -float("inf")
        security = admission.security_for(address)
        admission.check_scheduler(address, security)
        with self._connection():
            self._client = Client(address, timeout=admission.CONNECT_SECONDS, set_as_default=False, security=security)
        try:
            self._take_census()
        except SchedulerError:
            self.close(hurry=False)
            raise

    @property
    def workers(self) -> int:
        """A batch asks this several times a second while it waits, which keeps the census fresh."""
        with self._counting:
            if time.monotonic() - self._census[1] > _CENSUS_SECONDS:
                self._take_census()
            return self._census[0]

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
        """In a hurry it is left to our exit, which makes the scheduler drop our tasks."""
        if not hurry:
            with suppress(TimeoutError):  # the work is done, and dask can wait for ever on a peer that has gone
                self._client.close(timeout=admission.CONNECT_SECONDS)

    def _take_census(self) -> None:
        """Counts the workers' threads, checks new workers, and cancels the tasks that have no worker left."""
        with self._connection():
            threads = self._client.nthreads()
            new = sorted(threads.keys() - self._admitted)
            passed = admission.check_workers(self._client, new) if new else set()
            self._admitted = (self._admitted & threads.keys()) | passed
            for future, allowed in self._allowed.copy().items():
                if allowed.isdisjoint(threads):
                    self._allowed.pop(future, None)
                    future.cancel()
        self._census = sum(threads.values()), time.monotonic()

    def _submit(self, task: Callable[[], Result]) -> Callable[[], Result]:
        """Starts the task, and gives a function that waits for its result."""
        parcel = remote.pack(task)
        call = pickle.dumps(_Call(remote.identity(), parcel.task, list(parcel.shared)))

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
                admission.check_identity(worker, identity)
                if outcome != "lacks":
                    return remote.result_of(f"worker {worker}", outcome, value)
                for name in value:
                    self._send(worker, name, parcel.shared[name], posted)
                posted, future = self._post(call, worker)

        first = self._post(call)
        return lambda: collect(*first)

    def _post(self, call: bytes, worker: str | None = None) -> tuple[float, Future]:
        """Only to workers that have been checked, as any task at all can crash one with another version of dask."""
        while not (self.workers and (allowed := {worker} if worker else self._admitted)):
            time.sleep(_POLL_SECONDS)
        with self._connection():
            posted, key = time.monotonic(), f"vecfix-{secrets.token_hex(12)}"
            future = self._client.submit(pickle.loads, call, key=key, workers=sorted(allowed))
        self._allowed[future] = allowed
        return posted, future

    def _answer(self, future: Future) -> tuple[str, str, tuple[str, Any]] | None:
        """None if a census cancelled the task."""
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
        """Many tasks may find the same thing lacking. Only the first of them sends it."""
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
            raise SchedulerError(f"the cluster at {self._address} failed: {admission.cause_of(error)}") from error


class _Call:
    """Unpickling it runs the task. The scheduler sees only bytes, so it needs no vecfix."""

    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_if_same, self._arguments


def _run_if_same(expected: str, task: bytes, names: list[str]) -> tuple[str, str, tuple[str, Any]]:
    """On a worker, which may have been restarted at the same address since it was checked."""
    found = remote.identity()
    return get_worker().address, found, remote.run(task, names) if found == expected else ("refused", None)
