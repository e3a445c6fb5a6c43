"""A scheduler on dask.distributed: processes that we start on this machine, or a cluster that is already running."""

import logging
import pickle
import secrets
import signal
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import Any

from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, LocalCluster

from pipelines.batch import remote
from pipelines.errors import PipelineError, SchedulerError
from pipelines.scheduling import Result, Task

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2


class Cluster:
    """A task that dies with its worker is run again by dask, since a parcel depends on nothing that a worker holds."""

    shares_memory = False

    def __init__(self, address: str, workers: int | None) -> None:
        for logger in "distributed", "distributed.client":  # we report what matters, with no traceback
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self._address, self._errand = address, _errand()
        self._local = None
        if address == "processes":
            starter = ThreadPoolExecutor(1)
            self._local = starter.submit(_start_processes, workers or CPU_COUNT).result()
            starter.shutdown()
        self._sending: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sent: dict[tuple[str, str], float] = {}
        self._census = 0, -float("inf")
        with self._connection():
            self._client = Client(self._local or address, timeout=_CONNECT_SECONDS, set_as_default=False)
            for worker, (_, answer, _) in self._client.run(self._errand, None).items():
                self._admit(worker, answer)

    @property
    def workers(self) -> int:
        if time.monotonic() - self._census[1] > _CENSUS_SECONDS:
            with self._connection():
                self._census = sum(self._client.nthreads().values()), time.monotonic()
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
        """In a hurry it is left to our exit, which ends our processes and makes a scheduler drop our tasks."""
        if not hurry:
            with suppress(TimeoutError):  # the work is done, and dask can wait for ever on a peer that has gone
                self._client.close(timeout=_CONNECT_SECONDS)
                if self._local:
                    self._local.close(timeout=_CONNECT_SECONDS)

    def _submit(self, task: Callable[[], Result]) -> Callable[[], Result]:
        """Starts the task, and gives a function that waits for its result."""
        parcel = remote.pack(task)

        def post(worker: str | None = None) -> tuple[float, Future]:
            place = {"workers": [worker], "allow_other_workers": True} if worker else {}
            arguments = remote.identity(), parcel.task, list(parcel.shared)
            with self._connection():
                key = f"vecfix-{secrets.token_hex(12)}"
                return time.monotonic(), self._client.submit(self._errand, *arguments, key=key, **place)

        def collect(posted: float, future: Future) -> Result:
            while True:
                with self._connection():
                    worker, identity, (outcome, value) = future.result()
                self._admit(worker, identity)
                if outcome == "done":
                    return pickle.loads(value)
                if outcome == "failed":
                    raise value
                for name in value:
                    self._send(worker, name, parcel.shared[name], posted)
                posted, future = post(worker)

        first = post()
        return lambda: collect(*first)

    def _send(self, worker: str, name: str, value: object, asked: float) -> None:
        """Many tasks may find the same thing lacking. Only the first of them sends it."""
        with self._sending[worker]:
            if self._sent.get((worker, name), -float("inf")) < asked:
                with self._connection():
                    # If the worker has just died, the task goes to another, which asks in its turn.
                    self._client.run(remote.keep, name, pickle.dumps(value), workers=[worker], on_error="ignore")
                self._sent[worker, name] = time.monotonic()

    def _admit(self, worker: str, identity: str) -> None:
        if identity != remote.identity():
            raise SchedulerError(
                f"worker {worker} has {identity}, but this is {remote.identity()}; "
                "install the same on every worker and restart it"
            )

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise PipelineError("every worker that tried this frame died, perhaps for lack of memory") from error
        except (OSError, CancelledError) as error:
            raise SchedulerError(f"cannot reach the dask scheduler at {self._address}") from error


def _errand() -> Callable[..., Any]:
    """A local function is pickled whole, so it also runs where vecfix is missing or different."""

    def errand(expected: str | None, *parcel: Any, dask_worker: Any = None) -> tuple[str, str, tuple[str, Any]]:
        from distributed import get_worker

        try:
            from pipelines.batch.remote import identity, run

            found = identity()
        except ImportError:
            found = "no vecfix that can join a cluster"
        return (dask_worker or get_worker()).address, found, run(*parcel) if found == expected else ("refused", None)

    return errand


def _start_processes(count: int) -> LocalCluster:
    """Call it on a thread of its own, whose signal mask the processes inherit: Ctrl-C is for the client alone."""
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        # The tracker tidies up after a hurried exit, and need not say so. Starting it resets the mask.
        sys.warnoptions.append("ignore:resource_tracker")
        resource_tracker.ensure_running()
        sys.warnoptions.pop()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host=_LOOPBACK,
        dashboard_address=f"{_LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )
