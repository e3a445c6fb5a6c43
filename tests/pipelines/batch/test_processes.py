"""Batches on worker processes of this machine."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from pipelines.batch.processes import Processes
from pipelines.errors import PipelineError

FORMATS = "-f", "png,screen,npy,gif,apng"
PROCESSES = "--scheduler", "processes", "-j", "2"


@pytest.fixture
def scheduler():
    scheduler = Processes(1)
    yield scheduler
    scheduler.close(hurry=False)


def have_ended(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 20
    while any(map(is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not any(map(is_running, processes))


def test_the_same_bytes_with_no_socket_though_a_worker_is_killed(ball, render, launch, contents):
    render(ball(frames=60), *FORMATS, "-o", "threads")
    process = launch("ball.toml", *FORMATS, *PROCESSES)
    process.stdout.readline()
    client = psutil.Process(process.pid)
    first, second = client.children(recursive=True)
    sockets = [entry for member in (client, first, second) for entry in member.net_connections("all")]
    assert [entry for entry in sockets if entry.fd > 2] == []
    first.kill()
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, contents()) == (0, contents("threads"))
    assert all(line.startswith("ball.toml") for line in errors.splitlines())
    render("ball.toml", *FORMATS, *PROCESSES, "--tile", "40", "-o", "tiles")
    assert contents("tiles") == contents("threads")


def test_no_module_comes_from_the_current_folder_and_distributed_is_not_needed(ball):
    ball()
    Path("pipelines").mkdir()
    for name in *sys.stdlib_module_names, "numpy", "numba", "dask", "sitecustomize", "vecfix", "pipelines/__init__":
        Path(f"{name}.py").write_text("open('imported', 'a').write(__name__)")
    script = "import sys; sys.modules['distributed'] = None; from pipelines.cli import main; main()"
    subprocess.run([sys.executable, "-P", "-c", script, "render", "ball.toml", *PROCESSES], check=True)
    assert not Path("imported").exists()


def test_a_task_that_fails_prints_or_kills_its_worker_costs_no_other(scheduler):
    with pytest.raises(ZeroDivisionError):
        scheduler.run(partial(divmod, 1, 0))
    assert scheduler.run(partial(os.write, 1, b"noise")) == 5
    with pytest.raises(PipelineError, match="every worker that tried this frame died"):
        scheduler.run(partial(os._exit, 1))
    assert scheduler.run(partial(np.sum, np.ones(100_000))) == 100_000


def test_no_read_is_pending_on_a_workers_stdin(scheduler):
    assert os.path.samestat(scheduler.run(partial(os.fstat, 0)), Path(os.devnull).stat())
    assert scheduler.run(partial(os.read, 0, 1)) == b""


def test_a_busy_worker_ends_with_a_killed_client():
    script = (
        "from functools import partial; from pipelines.batch.processes import Processes;"
        "Processes(1).run(partial(exec, 'import os, time; os.write(2, b\"busy\"); time.sleep(100)'))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as client:
        assert client.stderr.read(4) == b"busy"
        [worker] = psutil.Process(client.pid).children()
        client.kill()
        assert have_ended([worker])


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("has_begun", [False, True])
def test_ctrl_c_is_quiet_and_leaves_no_worker(ball, launch, has_begun):
    process = launch(str(ball(frames=5000)), *PROCESSES)
    while not psutil.Process(process.pid).children():
        time.sleep(0.01)
    if has_begun:
        process.stdout.readline()
    workers = psutil.Process(process.pid).children()
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.splitlines()[-1], "Traceback" in errors) == (130, "Interrupted", False)
    assert have_ended(workers)
