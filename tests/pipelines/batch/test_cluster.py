"""Batches on a dask cluster on loopback."""

import json
import os
import pickletools
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import dask
import numpy as np
import pytest
from distributed import Client

import pipelines
from pipelines.batch import remote
from pipelines.batch.dask_cluster import DaskCluster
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


def test_a_batch_outlives_its_only_worker(ball, render, launch, contents, cluster):
    render(ball(frames=60), "-o", "threads")
    [victim] = cluster.join()
    process = launch("ball.toml", "--scheduler", cluster.scheduler.address)
    process.stdout.readline()
    victim.kill()
    while cluster.nthreads():
        time.sleep(0.05)
    cluster.join()
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    assert contents() == contents("threads")


def test_large_data_goes_to_each_worker_once_and_other_code_is_refused(cluster, tmp_path):
    cluster.join()
    scheduler = DaskCluster(cluster.scheduler.address)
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
            scheduler.run_each([partial(time.sleep, 0.05)] * 1000, found.append, callable)
        with pytest.raises(SchedulerError, match="install the same"):
            DaskCluster(cluster.scheduler.address)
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
    monkeypatch.setattr("pipelines.batch.cluster_checks.CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        result = vecfix("render", ball(), "--scheduler", address)
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1 and line.startswith(f"Error: cannot reach the dask scheduler at {address}")


@pytest.mark.parametrize(
    ("pretence", "complaint"),
    [
        ("import sys; sys.modules['pipelines'] = None", "has no usable vecfix"),
        ("import distributed.node as n; v = n.get_versions(); v['packages']['dask'] = '1.2'", "has dask 1.2, but"),
        (
            "import distributed.node as n; v = n.get_versions(); v['packages']['python'] = '3.9.1'",
            "has Python 3.9,",
        ),
    ],
)
def test_an_unfit_worker_is_named_whenever_it_joins(cluster, pretence, complaint):
    scheduler = DaskCluster(cluster.scheduler.address)
    try:
        preload = f"{pretence}\nif 'v' in dir(): n.get_versions = lambda **_: v"
        [worker] = cluster.join(DASK_DISTRIBUTED__WORKER__PRELOAD=repr([preload]))
        with pytest.raises(SchedulerError, match=f"^worker tcp://127.* {complaint}"):
            for _ in range(1000):
                scheduler.run_each([partial(time.sleep, 0.05)], id, callable)
        with pytest.raises(SchedulerError, match=f"^worker tcp://127.* {complaint}"):
            DaskCluster(cluster.scheduler.address)
        assert worker.poll() is None
    finally:
        scheduler.close(hurry=False)


def test_no_bytecode_is_sent_and_a_scheduler_of_another_version_is_named(cluster, monkeypatch):
    cluster.join()
    scheduler = DaskCluster(cluster.scheduler.address)
    try:
        scheduler._client.submit = submit = Mock(wraps=scheduler._client.submit)
        assert scheduler.run(partial(abs, -3)) == 3
        function, call = submit.call_args.args
        assert function.__module__ == "_pickle"
        assert "cloudpickle" not in str([argument for _, argument, _ in pickletools.genops(call)])
    finally:
        scheduler.close(hurry=False)
    monkeypatch.setattr("pipelines.batch.cluster_checks.get_versions", lambda: {"packages": {"python": "3.9.1"}})
    with pytest.raises(SchedulerError, match=r"^the dask scheduler at .* but this is Python 3\.9;"):
        DaskCluster(cluster.scheduler.address)


@pytest.fixture(scope="module")
def tls_cluster(tmp_path_factory):
    """Its address, and a folder with its certificate `ours.pem` and a stranger's `other.pem`, and their keys."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("tls")
    for name in "ours", "other":
        request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    shared = "--protocol tls --host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard --scheduler-file at.json"
    shared += " --tls-ca-file ours.pem --tls-cert ours.pem --tls-key ours.key"
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *f"{command} {shared}".split()], cwd=folder)
        for command in ("scheduler --port 0", "worker --no-nanny --nthreads 1")
    ]
    try:
        address = None
        while not address and processes[0].poll() is None:
            time.sleep(0.1)
            with suppress(OSError, ValueError):
                address = json.loads((folder / "at.json").read_text())["address"]
        yield address, folder
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tls_settings(folder, *files):
    names = (f"distributed.comm.tls.{name}" for name in ("ca-file", "client.cert", "client.key"))
    return dask.config.set({name: str(folder / file) for name, file in zip(names, files, strict=False)})


def test_a_tls_cluster_is_used_through_dasks_settings(tls_cluster):
    address, folder = tls_cluster
    with tls_settings(folder, "ours.pem", "ours.pem", "ours.key"):
        scheduler = DaskCluster(address)
    try:
        assert scheduler.run(partial(np.sum, np.ones(100_000))) == 100_000
    finally:
        scheduler.close(hurry=False)


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ("", "needs distributed.comm.tls.ca-file and distributed.comm.tls.client.cert"),
        ("ours.pem ours.pem absent.key", "client.key: cannot read .*absent.key"),
        ("ours.pem ours.pem other.key", "client.key the key of client.cert"),
        ("other.pem ours.pem ours.key", "not signed by the authority"),
        ("ours.pem other.pem other.key", "that it trusts the certificate"),
    ],
)
def test_wrong_tls_settings_are_explained(tls_cluster, files, complaint, monkeypatch):
    monkeypatch.setattr("pipelines.batch.cluster_checks.CONNECT_SECONDS", 2)
    address, folder = tls_cluster
    with tls_settings(folder, *files.split()), pytest.raises(SchedulerError, match=complaint):
        DaskCluster(address)


def test_tcp_is_refused_where_tls_is_needed(tls_cluster, monkeypatch):
    monkeypatch.setattr("pipelines.batch.cluster_checks.CONNECT_SECONDS", 0.5)
    address = tls_cluster[0].replace("tls", "tcp")
    with pytest.raises(SchedulerError, match="write tls://"):
        DaskCluster(address)
    with dask.config.set({"distributed.comm.require-encryption": True}), pytest.raises(SchedulerError, match="forbids"):
        DaskCluster(address)
