"""Keeping a cluster busy with a bounded number of tasks, and finding who killed a worker."""

from __future__ import annotations

import asyncio
import functools
import logging
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle
from distributed import Client, Future, KilledWorker, get_worker

import nbdask
from nbdask.cores import SharedSetting
from nbdask.errors import InputError
from nbdask.execution.supervisor import SupervisedCluster
from nbdask.execution.watchdog import Watchdog, WorkerStates
from nbdask.execution.work import ClusterError, Outcome, Pace, Task, attempt, explain
from nbdask.memory import apply_worker_limit

_SURVEY_SECONDS = 1.0
_LONE_ATTEMPTS = 2
"""One death alone may still be a pre-emption."""
_KILLED = (
    "its worker died each time that it ran alone, most likely for lack of memory: "
    "try fewer workers or a higher memory limit"
)


@dataclass
class _Flight:
    task: Task
    worker: str | None = None
    """Where it must run alone, if it was on a worker that died."""
    lone_deaths: int = 0


class Dispatcher:
    """Dask blames every task on a dead worker. They are tried again at the end, each alone."""

    def __init__(self, client: Client, pace: Pace) -> None:
        self._client, self._pace = client, pace
        self._flights: dict[Future[Any], _Flight] = {}
        self._suspects: deque[_Flight] = deque()
        self._landed: SimpleQueue[tuple[Future[Any], Any]] = SimpleQueue()
        self._workers: WorkerStates = {}
        self._surveyed = 0.0
        cluster = client.cluster
        self._local_cluster = cluster if isinstance(cluster, SupervisedCluster) else None
        self._watchdog = Watchdog(is_local=self._local_cluster is not None)
        self._runner = _runner()

    def run(self, tick: Callable[[float], None]) -> None:
        try:
            self._survey()
            while self._launch():
                tick(self._pace.fraction_done)
                self._collect()
                if time.monotonic() - self._surveyed > _SURVEY_SECONDS:
                    self._survey()
        finally:
            # Releasing is enough to cancel, and does not wait for a scheduler that may be gone.
            for future in self._flights:
                future.release()  # type: ignore[no-untyped-call]

    def _launch(self) -> bool:
        """Submit what there is room for, and say whether anything is left to wait for."""
        n_threads = max(1, sum(worker["nthreads"] for worker in self._workers.values()))
        busy = {flight.worker for flight in self._flights.values()}
        while busy <= {None} and len(self._flights) < 2 * n_threads:
            task = self._pace.take(n_threads)
            if task is None:
                break
            self._submit(_Flight(task))
        if all(flight.worker for flight in self._flights.values()):
            for address, worker in self._workers.items():
                if self._suspects and address not in busy and worker["status"] == "running":
                    self._suspects[0].worker = address
                    self._submit(self._suspects.popleft())
        return bool(self._flights or self._suspects)

    def _submit(self, flight: _Flight) -> None:
        try:
            parcel = cloudpickle.dumps(functools.partial(_run_on_worker, flight.task.call))
        except Exception as error:
            raise InputError(f"the measure cannot be sent to workers: {error}") from error
        self._check_connection()
        with _large_tasks_allowed():
            future = self._client.submit(
                self._runner,
                nbdask.__version__,
                parcel,
                key=f"nbdask-{uuid.uuid4().hex}",
                workers=flight.worker and [flight.worker],
                fifo_timeout="0ms",
            )
        self._flights[future] = flight
        self._client.loop.add_callback(self._fetch, future)  # type: ignore[union-attr]

    async def _fetch(self, future: Future[Any]) -> None:
        """Not `as_completed`, which never reports a task that fails while its result is fetched."""
        try:
            result = await future
        except (Exception, asyncio.CancelledError) as error:
            result = error
        self._landed.put((future, result))

    def _collect(self) -> None:
        with suppress(Empty):
            landed = [self._landed.get(timeout=0.1)]
            landed += [self._landed.get() for _ in range(self._landed.qsize())]
            for future, result in landed:
                if flight := self._flights.pop(future, None):
                    future.release()  # type: ignore[no-untyped-call]
                    self._land(flight, result)

    def _land(self, flight: _Flight, result: Any) -> None:
        self._watchdog.progressed()
        if isinstance(result, Outcome):
            self._pace.settle(flight.task, result)
        elif isinstance(result, KilledWorker):
            self._workers.pop(result.last_worker.address, None)
            self._mourn(flight)
        elif isinstance(result, CancelledError | asyncio.CancelledError):
            self._check_connection()
            raise ClusterError("the cluster cancelled a task: run again to do what is missing")
        else:
            raise ClusterError(result if isinstance(result, str) else explain(result))

    def _mourn(self, flight: _Flight) -> None:
        task = flight.task
        if flight.worker is None:
            logging.getLogger("nbdask").info("a worker died: %s will be tried again", task.label)
            self._suspects.extend(map(_Flight, task.split() if task.split else [task]))
        elif flight.lone_deaths + 1 < _LONE_ATTEMPTS:
            self._suspects.append(_Flight(task, lone_deaths=flight.lone_deaths + 1))
        else:
            self._pace.settle(task, Outcome(None, _KILLED, 0.0))

    def _survey(self) -> None:
        self._check_connection()
        if self._local_cluster:
            self._client.sync(self._local_cluster.check_workers, self._client)  # type: ignore[no-untyped-call]
        try:
            # `scheduler_info` may answer from the client's cache, which lacks most workers.
            state = self._client.sync(self._client.scheduler.identity, n_workers=-1)  # type: ignore[no-untyped-call,union-attr]
        except (OSError, AttributeError) as error:  # A client that has lost it holds None.
            raise _lost() from error
        self._workers, self._surveyed = state["workers"], time.monotonic()
        # A task that is tied to a dead worker would wait for it for ever.
        for future, flight in list(self._flights.items()):
            if flight.worker and flight.worker not in self._workers:
                del self._flights[future]
                future.release()  # type: ignore[no-untyped-call]
                self._mourn(flight)
        waiting = [*self._flights.values(), *self._suspects]
        self._watchdog.check(self._workers, [flight.task.label for flight in waiting])

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise _lost()


@SharedSetting
@contextmanager
def _large_tasks_allowed() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _run_on_worker(call: Callable[[], Any]) -> Outcome:
    with apply_worker_limit(get_worker().memory_manager.memory_limit):
        return attempt(call)


def _lost() -> ClusterError:
    return ClusterError("lost the scheduler: run again to do what is missing")


def _runner() -> Callable[[str, bytes], Any]:
    """The function that workers run. Being local, it travels by value and needs no nbdask."""

    def run(version: str, parcel: bytes) -> Any:
        import pickle
        import socket

        worker = f"a worker on {socket.gethostname()}"
        try:
            from nbdask import __version__ as found
        except ImportError:
            return f"{worker} has no nbdask: install nbdask {version} on every worker"
        if found != version:
            return f"{worker} has nbdask {found} and the client {version}: install the same on all"
        try:
            call = pickle.loads(parcel)
        except (ImportError, AttributeError) as error:
            return f"{worker} cannot load the task ({error}): install that, or upload_file it"
        return call()

    return run
