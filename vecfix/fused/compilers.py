"""Runs LLVM in child processes. Within one process llvmlite does one thing at a time, and that includes linking."""

import os
import pickle
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import Self

import llvmlite

from vecfix.fused import jit

_MOST_CHILDREN = 4  # One Python thread writes their modules, and cannot keep more busy.
# -I and -S leave only the standard library on a child's path, and run no start-up files.
_PROGRAM = "import runpy, sys; sys.path.append(sys.argv[1]); runpy.run_path(sys.argv[2], run_name='__main__')"
_COMMAND = sys.executable, "-I", "-S", "-c", _PROGRAM, str(Path(llvmlite.__file__).parents[1]), jit.__file__

Answer = Future[bytes | None]  # None where no child has compiled the module


class Compilers:
    """Starts one child at once, so that it is ready in time, and more while modules wait. Use it in `with`."""

    def __init__(self) -> None:
        self._requests = SimpleQueue[tuple[jit.Module, Answer] | None]()
        self._answers: list[Answer] = []
        self._children: list[Popen[bytes]] = []

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            self._requests.put(None)
            child.kill()
            child.wait()

    def submit(self, module: jit.Module) -> Answer:
        answer = Answer()
        self._answers = [*(each for each in self._answers if not each.done()), answer]
        if len(self._children) < min(len(self._answers), _cores(), _MOST_CHILDREN):
            self._start()
        if self._children:
            self._requests.put((module, answer))
        else:
            answer.set_result(None)
        return answer

    def _start(self) -> None:
        with suppress(OSError):
            self._children.append(child := Popen(_COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL))
            threading.Thread(target=self._feed, args=[child], daemon=True).start()

    def _feed(self, child: Popen[bytes]) -> None:
        assert child.stdin and child.stdout
        with suppress(OSError), child.stdout, child.stdin:
            for module, answer in iter(self._requests.get, None):
                try:
                    pickle.dump(tuple(module), child.stdin)
                    child.stdin.flush()
                    answer.set_result(pickle.load(child.stdout))
                except Exception:  # The caller compiles the module itself, and so sees any error in it.
                    child.kill()
                    answer.set_result(None)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
