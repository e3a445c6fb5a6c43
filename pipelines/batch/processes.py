"""Worker processes on this machine. Each is reached through the pipes that it inherits, so nothing listens."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import LifoQueue, SimpleQueue
from typing import IO, Any, NoReturn, cast

from pipelines.batch import remote
from pipelines.batch.installation import ROOT
from pipelines.errors import PipelineError, SchedulerError
from pipelines.runtime.scheduling import Result, Threads

_READY = b"vecfix worker ready\n"
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from pipelines.batch.processes import serve; serve()"


class Processes(Threads):
    """Runs dask's threaded scheduler, with each thread handing its task to a process and waiting for the result."""

    shares_memory = False

    def __init__(self, workers: int | None = None) -> None:
        super().__init__(workers)
        # -P keeps the current folder out of a worker's module path. So does replacing "", which stands for it.
        self._command = [sys.executable, "-P", "-c", _PROGRAM, *(entry or str(ROOT) for entry in sys.path)]
        self._lock, self._is_closed = threading.Lock(), False
        self._started: set[_Worker] = set()
        self._idle: LifoQueue[_Worker] = LifoQueue()  # the latest used is the likeliest to hold the task's kernel
        try:
            for _ in range(self.workers):
                self._idle.put(self._start())
        except BaseException:
            self.close(hurry=True)
            raise

    def run_here(self, task: Callable[[], Result]) -> Result:
        return task()

    def close(self, *, hurry: bool) -> None:
        super().close(hurry=hurry)
        with self._lock:
            self._is_closed = True
        for worker in self._started:
            worker.stop()

    def _perform(self, task: Callable[[], Result]) -> Result:
        packed, worker = remote.pack(task), self._idle.get()
        try:
            for _ in range(remote.ATTEMPTS):
                if reply := worker.ask(packed):
                    return remote.result_of("a worker process", *reply)
                dead, worker = worker, self._start(replacing=worker)
        finally:
            self._idle.put(worker)
        if not dead.is_ready:
            raise SchedulerError("worker processes die as they start; try --scheduler threads")
        raise PipelineError(remote.ALL_DIED)

    def _start(self, replacing: "_Worker | None" = None) -> "_Worker":
        with self._lock:
            if self._is_closed:
                raise SchedulerError("the worker processes have been stopped")
            if replacing:
                replacing.stop()
                self._started.discard(replacing)
            try:
                worker = _Worker(self._command)
            except OSError as error:
                raise SchedulerError(f"cannot start a worker process: {error.strerror}; try a smaller -j") from error
            self._started.add(worker)
            return worker


class _Worker:
    def __init__(self, command: list[str]) -> None:
        self._process = _start_without_ctrl_c(command)
        self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self.is_ready = False

    def ask(self, packed: remote.PackedTask) -> tuple[str, bytes] | None:
        """Runs a task, and returns what `remote.run` does, or None if the process has died."""
        sent: dict[str, bytes] = {}
        try:
            # Python's start-up files may have printed something first.
            self.is_ready = self.is_ready or any(line.endswith(_READY) for line in self._replies)
            while True:
                _write((packed.task, list(packed.shared), sent), self._requests)
                outcome, value = pickle.load(self._replies)
                if outcome != "lacks":
                    return outcome, value
                sent = {name: pickle.dumps(packed.shared[name]) for name in value}
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):  # a pipe that `stop` closed gives ValueError
            return None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in self._requests, self._replies:
            with suppress(OSError):
                pipe.close()


def serve() -> NoReturn:
    """Runs a worker process, which reads requests from stdin and writes replies to stdout."""
    # The pipes move off the standard streams. Nothing printed is then taken for a reply, and a DLL that looks at stdin
    # as it loads does not wait, as on Windows it would, for the read that is pending there (numpy issue 24290).
    pipe, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in 0, 1:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_read_until_closed, args=[pipe, requests], daemon=True).start()
    try:
        replies.write(_READY)
        replies.flush()
        while True:
            task, names, sent = requests.get()
            for name in list(sent):
                remote.keep(name, sent.pop(name))
            _write(remote.run(task, names), replies)
    finally:
        os._exit(1)


def _read_until_closed(pipe: IO[bytes], requests: "SimpleQueue[Any]") -> NoReturn:
    """Queues requests. The pipe closes however the client ends, and that ends the worker, even during a task."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _write(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _start_without_ctrl_c(command: list[str]) -> "subprocess.Popen[bytes]":
    """Starts a process that ignores Ctrl-C. It inherits the signal mask, which covers Python's start-up too."""
    pipe = subprocess.PIPE
    if sys.platform == "win32":
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return subprocess.Popen(command, stdin=pipe, stdout=pipe)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
