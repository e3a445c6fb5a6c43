"""Checking a dask cluster before it is used: the TLS settings, and the versions on the scheduler and the workers."""

import asyncio
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from distributed import Client, Security, rpc
from distributed.comm.core import FatalCommClosedError
from distributed.versions import get_versions

from pipelines.batch import remote
from pipelines.errors import SchedulerError

CONNECT_SECONDS: float = 10
_TLS = "distributed.comm.tls"


def security_for(address: str) -> Security:
    """Returns the TLS settings in dask's configuration, checked for this address."""
    try:
        security = Security()
        if address.startswith("tls://"):
            _check_tls_files(address, security)
        elif security.require_encryption:
            raise SchedulerError(f"dask's setting distributed.comm.require-encryption forbids {address}; use tls://")
        security.get_connection_args("client")
    except (OSError, TypeError, ValueError) as error:
        raise SchedulerError(
            f"cannot use dask's settings {_TLS}: {cause_of(error)}; "
            "ca-file and client.cert must be PEM certificates, and client.key the key of client.cert"
        ) from error
    return security


def check_scheduler(address: str, security: Security) -> None:
    """Checks the scheduler's versions. Call it before making a `Client`, which fails in any way on a mismatch."""

    async def ask() -> Any:
        async with rpc(address, connection_args=security.get_connection_args("client"), timeout=CONNECT_SECONDS) as to:
            return await asyncio.wait_for(to.versions(), 1.2 * CONNECT_SECONDS)

    try:
        versions = asyncio.run(ask())
    except Exception as error:  # whatever is at the address may answer anything
        raise SchedulerError(f"cannot reach the dask scheduler at {address}{_advice(address, error)}") from error
    _check_versions(f"the dask scheduler at {address}", versions)


def check_workers(client: Client, workers: list[str]) -> set[str]:
    """Returns the workers that answered, and raises if any of them has other versions."""
    request = {"msg": {"op": "versions"}, "workers": workers, "on_error": "ignore"}
    try:
        answers = client.sync(client.scheduler.broadcast, **request, callback_timeout=CONNECT_SECONDS)
    except TimeoutError:
        return set()
    for worker, versions in answers.items():
        _check_versions(f"worker {worker}", versions)
    passed = set()
    for worker, identity in client.run(remote.identity, workers=list(answers), on_error="return").items():
        if not isinstance(identity, OSError):
            check_identity(worker, f"no usable vecfix ({identity})" if isinstance(identity, Exception) else identity)
            passed.add(worker)
    return passed


def check_identity(worker: str, identity: str) -> None:
    _require_same(f"worker {worker}", identity, remote.identity())


def cause_of(error: BaseException) -> str:
    """Returns the error's message, on one line."""
    return " ".join(str(error).split()) or type(error).__name__


def _check_versions(peer: str, versions: Mapping[str, Any]) -> None:
    def named(packages: Mapping[str, str]) -> list[str]:
        python = ".".join(packages["python"].split(".")[:2])
        return [f"Python {python}", *(f"{name} {packages.get(name)}" for name in ("dask", "distributed"))]

    for theirs, ours in zip(named(versions["packages"]), named(get_versions()["packages"]), strict=True):
        _require_same(peer, theirs, ours)


def _require_same(peer: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise SchedulerError(f"{peer} has {theirs}, but this is {ours}; install the same there and restart it")


def _check_tls_files(address: str, security: Security) -> None:
    settings = security.get_tls_config_for_role("client")
    files = {"ca-file": settings["ca_file"], "client.cert": settings["cert"]}
    if missing := [f"{_TLS}.{name}" for name, file in files.items() if not file]:
        raise SchedulerError(f"{address} needs {' and '.join(missing)} in dask's settings, as in ~/.config/dask/*.yaml")
    for name, file in {**files, "client.key": settings["key"]}.items():
        if file and "\n" not in file:  # dask also takes a file's text in place of its name
            try:
                Path(file).read_bytes()
            except OSError as error:
                raise SchedulerError(f"dask's setting {_TLS}.{name}: cannot read {file}: {error.strerror}") from error


def _advice(address: str, error: BaseException) -> str:
    causes = [error]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return f": its certificate has expired, or is not signed by the authority in {_TLS}.ca-file"
    if any("ConnectionRefusedError" in str(cause) for cause in causes):  # dask keeps only its text
        return ""
    if not address.startswith("tls://"):
        return "; if it uses TLS, write tls://"
    if isinstance(error, FatalCommClosedError) or "Timed out" not in str(error):
        return f"; check that it uses TLS, and that it trusts the certificate in {_TLS}.client.cert"
    return "; check that it uses TLS"
