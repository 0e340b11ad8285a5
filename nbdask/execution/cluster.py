"""The clusters that nbdask opens itself, and so also closes."""

import gc
import logging
import os
import signal
import ssl
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client
from loky.backend import resource_tracker as loky_tracker

from nbdask.cores import SharedSetting
from nbdask.execution import tls
from nbdask.execution.supervisor import SupervisedCluster
from nbdask.execution.work import ClusterError, describe_root_cause
from nbdask.memory import read_memory_limits

_LOOPBACK = "127.0.0.1"
_QUIET_SECONDS = 2.0
_SETTINGS: dict[str, Any] = {
    # Unlike spawn, loky (known by its import) does not rerun the user's script in each worker.
    "distributed.worker.multiprocessing-method": "loky",
    # LAPACK can hold the GIL for many minutes, and a worker that does is silent but healthy.
    "distributed.scheduler.worker-ttl": None,
    "distributed.comm.timeouts.connect": "7d",
    "distributed.comm.timeouts.tcp": "1d",
    # The dispatcher retries a dead worker's tasks, and does so one at a time.
    "distributed.scheduler.allowed-failures": 0,
    # Tasks leave nothing to spill, so a worker that paused would never resume.
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.profile.enabled": False,
    # By default every server wakes 50 times a second, which costs more than all scheduling.
    "distributed.admin.tick.interval": "500ms",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
_WORKER_VARIABLES = {
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "DASK_DISTRIBUTED__LOGGING__DISTRIBUTED": "critical",
}


@contextmanager
def start_local(n_workers: int, memory_limit: str | int | None) -> Iterator[Client]:
    """Single-threaded worker processes on loopback, behind a key that lasts for this run."""
    tls.isolate_errors()
    with ExitStack() as stack:
        # They last as long as the cluster, since a worker may be restarted at any time.
        stack.enter_context(_settings())
        # A cluster that is half started cannot be closed, so Ctrl-C must not reach the start.
        with ThreadPoolExecutor(1) as thread:
            cluster, client = thread.submit(_start, stack, n_workers, memory_limit).result()
        while cluster.is_starting:
            time.sleep(0.01)
        cluster.sync(cluster.check_workers, client)  # type: ignore[no-untyped-call]
        yield client


def _start(
    stack: ExitStack, n_workers: int, memory_limit: str | int | None
) -> tuple[SupervisedCluster, Client]:
    # Workers inherit the mask, and so leave Ctrl-C to the client. A tracker's start would undo it.
    resource_tracker.ensure_running()
    loky_tracker.ensure_running()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    shared_bytes = min(limit.total_bytes for limit in read_memory_limits() if limit.is_shared)
    try:
        cluster = SupervisedCluster(
            threads_per_worker=1,
            # Dask's "auto" is one core's share, and ignores the limits of nested cgroups.
            memory_limit=memory_limit or shared_bytes // n_workers,
            host=_LOOPBACK,
            # Whoever reaches a scheduler can run code, and a login node has many users.
            security=True,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            preload=["nbdask.execution.tasks", tls.__name__],
            silence_logs=logging.CRITICAL,
        )
    except (OSError, RuntimeError) as error:
        raise ClusterError(f"cannot start a local cluster: {describe_root_cause(error)}") from error
    stack.enter_context(cluster)
    stack.callback(cluster.sync, cluster.stop_workers)
    cluster.sync(cluster.start_workers, n_workers)  # type: ignore[no-untyped-call]
    client = Client(cluster, set_as_default=False, direct_to_workers=True)  # type: ignore[no-untyped-call]
    stack.callback(client.close)
    return cluster, client


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """A client of the scheduler at this address, or of the one named in this scheduler file."""
    target: dict[str, Any] = {"scheduler_file" if Path(address).is_file() else "address": address}
    try:
        with _announced_if_slow(f"waiting for a scheduler at {address}"):
            client = Client(**target, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError, ssl.SSLError) as error:
        cause = describe_root_cause(error)
    else:
        with closing(client):  # Entering the client itself would make it the current one.
            yield client
        return
    gc.collect()  # Left until Python exits, the half-made client would hang and print a trace.
    raise ClusterError(f"cannot connect to {address}: {cause}")


@contextmanager
def _announced_if_slow(message: str) -> Iterator[None]:
    """Dask keeps trying a refused address, in case a scheduler is starting, but in silence."""
    timer = threading.Timer(_QUIET_SECONDS, logging.getLogger("nbdask").info, [message])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@SharedSetting
@contextmanager
def _settings() -> Iterator[None]:
    # `silence_logs` misses the handlers of a program's own, and ends before a worker does.
    logger = logging.getLogger("distributed")
    with dask.config.set(_SETTINGS), _worker_environment(), ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        yield


@contextmanager
def _worker_environment() -> Iterator[None]:
    """Workers inherit this process's variables, and nannies leave theirs behind in it."""
    names = [
        *dask.config.get("distributed.nanny.pre-spawn-environ"),
        "PYTHONHASHSEED",
        "__DASK_PARENT_PID",
    ]
    before = {name: os.environ.get(name) for name in [*names, *_WORKER_VARIABLES]}
    os.environ.update(_WORKER_VARIABLES)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
