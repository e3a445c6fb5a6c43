"""Batches on other processes, and on a cluster on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
from distributed import Client

import pipelines
from pipelines.batch import remote
from pipelines.batch.cluster import Cluster
from pipelines.errors import SchedulerError

FORMATS = "-f", "png,screen,npy,gif,apng"


@pytest.fixture
def cluster(tmp_path):
    """A client of an empty cluster. Its `join` adds a worker in a folder that holds no scene."""
    elsewhere, address_file = tmp_path / "elsewhere", tmp_path / "scheduler.json"
    elsewhere.mkdir()

    def start(command, *options, **environment):
        loopback = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
        arguments = sys.executable, "-m", "dask", command, *loopback, *options
        processes.append(subprocess.Popen(arguments, cwd=elsewhere, env={**os.environ, **environment}))
        return processes[-1]

    def join(count=1, **environment):
        expected = len(client.nthreads()) + count
        options = client.scheduler.address, "--no-nanny", "--nthreads", "1"
        workers = [start("worker", *options, **environment) for _ in range(count)]
        client.wait_for_workers(expected, timeout=60)
        return workers

    # The scheduler is a process too: closing a `LocalCluster` that has been shut down can wait for ever.
    processes = []
    try:
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", address_file)
        client = Client(scheduler_file=str(address_file), set_as_default=False, timeout=60)
        client.join, client.process = join, scheduler
        yield client
        with suppress(OSError):
            client.close(timeout=10)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_processes_give_the_same_bytes_and_listen_on_loopback_only(ball, render, launch, contents):
    render(ball(frames=30), *FORMATS, "-o", "threads")
    process = launch("ball.toml", *FORMATS, "--scheduler", "processes", "-j", "2")
    process.stdout.readline()
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    sockets = [entry for member in family for entry in member.net_connections() if entry.status == psutil.CONN_LISTEN]
    assert {entry.laddr.ip for entry in sockets} == {"127.0.0.1"}
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, contents()) == (0, contents("threads"))
    assert all(line.startswith("ball.toml") for line in errors.splitlines())


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(ball, render, launch, contents, cluster):
    render(ball(frames=30), *FORMATS, "-o", "threads")
    victim, _ = cluster.join(2)
    options = "ball.toml", *FORMATS, "--scheduler", cluster.scheduler.address
    process = launch(*options)
    for _ in range(8):
        process.stdout.readline()
    victim.kill()
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    assert contents() == contents("threads")
    render(*options, "--tile", "40", "-o", "tiles")
    assert contents("tiles") == contents("threads")


def test_large_data_goes_to_each_worker_once_and_other_code_is_refused(cluster, tmp_path):
    cluster.join()
    scheduler = Cluster(cluster.scheduler.address, None)
    try:
        table, found = np.arange(1 << 20, dtype=np.int32), []
        scheduler._client.run = sends = Mock(wraps=scheduler._client.run)
        scheduler.run_each((partial(np.take, table, index) for index in range(20)), found.append, callable)
        assert sorted(found) == list(range(20))
        assert sends.call_count == 1
        assert len(remote.pack(partial(np.take, table, 0)).task) < 1000

        for package in "pipelines", "hack_target", "vecfix":
            shutil.copytree(Path(pipelines.__file__).parents[1] / package, tmp_path / "other" / package)
        (tmp_path / "other" / "pipelines" / "newer.py").write_text("")
        cluster.join(PYTHONPATH=str(tmp_path / "other"))
        with pytest.raises(SchedulerError, match=r"worker tcp://127.* has vecfix .* but this is vecfix"):
            scheduler.run_each([int] * 200, found.append, callable)
        with pytest.raises(SchedulerError, match="install the same"):
            Cluster(cluster.scheduler.address, None)
    finally:
        scheduler.close(hurry=False)


def test_losing_the_scheduler_is_one_error(ball, launch, cluster):
    cluster.join()
    address = cluster.scheduler.address
    process = launch(str(ball(frames=2000)), "--scheduler", address)
    process.stdout.readline()
    cluster.close(timeout=10)
    cluster.process.kill()
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.splitlines()[-1]) == (1, f"Error: cannot reach the dask scheduler at {address}")
    assert "Traceback" not in errors


def test_a_scheduler_that_is_not_there_is_one_error(ball, vecfix, monkeypatch):
    monkeypatch.setattr("pipelines.batch.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        result = vecfix("render", ball(), "--scheduler", address)
    assert (result.exit_code, result.stderr) == (1, f"Error: cannot reach the dask scheduler at {address}\n")
