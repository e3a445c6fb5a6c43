"""With an empty cache, a second process compiles what all scenes share while this one compiles the kernel.

A thread could not, since numba and llvmlite each compile under one lock. The code comes back through the cache.
"""

import pickle
from concurrent.futures import Executor
from functools import partial

import numpy as np

from pipelines.batch.installation import code_digest
from pipelines.dither import Dither
from pipelines.errors import SchedulerError
from pipelines.export.hack import screen_bin
from pipelines.image.frame import Frame
from pipelines.runtime.scheduling import Scheduler
from vecfix import Fix, cache


def start_warm_up(dither: Dither, threads: Executor) -> Scheduler | None:
    """The process, to be closed, if this is the cache's first run.

    Nothing waits for it or reads its errors, since a frame compiles for itself whatever is still missing.
    """
    mark = "warmed up", code_digest()
    if cache.load(mark):
        return None
    cache.save(mark, pickle.dumps(True))
    if not cache.load(mark):  # the cache cannot be used
        return None
    from pipelines.batch.processes import Processes

    try:
        process = Processes(1)
    except SchedulerError:
        return None
    threads.submit(process.run, partial(_compile_shared, dither))
    return process


def _compile_shared(dither: Dither) -> None:
    """Compiles the dither and the emulator."""
    for shape in (1, 1), (1, 1, 3):  # grey and colour
        screen_bin(Frame(Fix.adopt(np.zeros(shape, np.int32)), dither), (0, 0))
