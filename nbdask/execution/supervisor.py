"""Starts the workers of a local cluster, and replaces each one that exits or hangs.

Dask's own recovery can lose a worker permanently: a nanny closes if one restart fails or takes
more than 15 s, and nothing replaces it. Here a nanny runs one worker process, and its slot then
gets a new nanny.
"""

import asyncio
import logging
import math
import os
import signal
from contextlib import suppress
from typing import Any

import psutil
from distributed import Client, LocalCluster, Nanny, Status
from loky.backend.popen_loky_posix import Popen

from nbdask.execution.work import ClusterError, describe_root_cause

MAX_START_ATTEMPTS = 3
"""A slot is abandoned after this many consecutive failures to start a worker."""
START_TIMEOUT_SECONDS = 300.0
HANG_TIMEOUT_SECONDS = 300.0
"""A worker is killed after this long with no heartbeat and almost no CPU time."""
_HANG_CPU_FRACTION = 0.02
"""Of one core. Threads that wait for the GIL use less, and a call that holds it uses more."""
_CLOSE_TIMEOUT_SECONDS = 10.0
_POLL_SECONDS = 0.25

logger = logging.getLogger("nbdask")


def _kill_loky_process(popen: Popen) -> None:
    if popen.returncode is None:
        with suppress(ProcessLookupError):
            os.kill(popen.pid, signal.SIGKILL)


# `Process.kill` delegates to this method, which loky lacks. Dask calls it for a worker that
# ignores SIGTERM above its memory limit, or does not close in time.
Popen.kill = _kill_loky_process


class _SingleUseNanny(Nanny):
    """Enforces the memory limit of one worker process, and does not restart it."""

    _stop_queue: Any = None

    async def instantiate(self) -> Status:
        if self._stop_queue is not None:
            return Status.stopped
        startup = asyncio.ensure_future(super().instantiate())
        await asyncio.sleep(0)  # The first step of the startup creates the queue.
        self._stop_queue = getattr(self.process, "child_stop_q", None)
        return await startup

    def close_stop_queue(self) -> None:
        """Dask leaks a dead worker's queue thread, and loky then warns of semaphores at exit."""
        if self._stop_queue is not None:
            self._stop_queue.close()
            self._stop_queue.join_thread()

    def kill_process(self) -> None:
        if self.pid is not None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


class SupervisedCluster(LocalCluster):
    """A `LocalCluster` whose workers run from `start_workers` until `stop_workers`."""

    scheduler: Any

    def __init__(self, **options: Any) -> None:
        self._slots: list[asyncio.Task[None]] = []
        self._starting_slots: set[int] = set()
        self._start_failure = ""
        self._exited_addresses: set[str] = set()
        self._stopping = asyncio.Event()
        super().__init__(n_workers=0, **options)  # type: ignore[no-untyped-call]

    @property
    def is_starting(self) -> bool:
        """Whether a slot is still trying to start its first worker."""
        return bool(self._starting_slots)

    async def start_workers(self, worker_count: int) -> None:
        self._starting_slots = set(range(worker_count))
        self._slots = [asyncio.create_task(self._run_slot(index)) for index in range(worker_count)]

    async def stop_workers(self) -> None:
        """Kill the workers: they hold no state, and one in a long solve would not exit if asked."""
        self._stopping.set()
        await asyncio.gather(*self._slots, return_exceptions=True)

    async def check_workers(self, client: Client) -> None:
        """Raise `ClusterError` if no slot is left, and abort fetches from workers that exited."""
        if all(slot.done() for slot in self._slots):
            raise ClusterError(
                f"cannot start a local worker in {MAX_START_ATTEMPTS} attempts: "
                f"{self._start_failure}"
            )
        # The client retries a refused connection until the connect timeout, which is days here.
        # A new worker may have been given the port of an old one.
        for address in self._exited_addresses - self.scheduler.workers.keys():
            client.rpc.remove(address)

    async def _run_slot(self, index: int) -> None:
        failure_count = 0
        try:
            while failure_count < MAX_START_ATTEMPTS and not self._stopping.is_set():
                try:
                    await self._run_worker(index)
                    failure_count = 0
                except Exception as error:
                    self._start_failure = describe_root_cause(error)
                    failure_count += 1
            if not self._stopping.is_set() and sum(not slot.done() for slot in self._slots) > 1:
                logger.warning("local worker %d cannot start: %s", index, self._start_failure)
        finally:
            self._starting_slots.discard(index)

    async def _run_worker(self, index: int) -> None:
        """Return when the worker has exited, or raise the reason why it did not start."""
        nanny = _SingleUseNanny(self.scheduler.address, **self.new_spec["options"])
        startup = asyncio.ensure_future(nanny.start())  # type: ignore[no-untyped-call]
        try:
            for _ in range(_count_polls(START_TIMEOUT_SECONDS)):
                await asyncio.wait([startup], timeout=_POLL_SECONDS)
                if self._stopping.is_set():
                    return
                if startup.done():
                    break
            else:
                raise TimeoutError(f"it did not connect within {START_TIMEOUT_SECONDS:g} s")
            startup.result()
            self._starting_slots.discard(index)
            address = nanny.worker_address
            with suppress(psutil.NoSuchProcess):
                await self._monitor_worker(nanny)
            self._exited_addresses.add(address)
        finally:
            await _close_nanny(nanny, startup)

    async def _monitor_worker(self, nanny: Nanny) -> None:
        """Return when the worker has exited or hangs, or the cluster is stopping."""
        process, idle_polls, last_heartbeat, last_cpu_seconds = psutil.Process(nanny.pid), 0, 0, 0.0
        while nanny.is_alive() and not self._stopping.is_set():  # type: ignore[no-untyped-call]
            state = self.scheduler.workers.get(nanny.worker_address)
            heartbeat, cpu_seconds = state.last_seen if state else 0, sum(process.cpu_times()[:2])
            is_busy = cpu_seconds - last_cpu_seconds > _HANG_CPU_FRACTION * HANG_TIMEOUT_SECONDS
            if is_busy or heartbeat != last_heartbeat:
                idle_polls, last_heartbeat, last_cpu_seconds = 0, heartbeat, cpu_seconds
            idle_polls += 1
            if idle_polls > _count_polls(HANG_TIMEOUT_SECONDS):
                logger.warning(
                    "killing worker process %d: no heartbeat for %g s, and not computing",
                    process.pid,
                    HANG_TIMEOUT_SECONDS,
                )
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), _POLL_SECONDS)


def _count_polls(seconds: float) -> int:
    """Timeouts count polls, so that the time in which the whole job is suspended is excluded."""
    return math.ceil(seconds / _POLL_SECONDS)


async def _close_nanny(nanny: _SingleUseNanny, startup: asyncio.Future[Any]) -> None:
    with suppress(Exception):
        async with asyncio.timeout(_CLOSE_TIMEOUT_SECONDS):
            # A nanny cannot close during startup, which may not have spawned the process yet.
            while not startup.done():
                nanny.kill_process()
                await asyncio.wait([startup], timeout=0.02)
            startup.exception()  # Otherwise asyncio logs it as never retrieved.
            nanny.kill_process()
            await nanny.close()
    startup.cancel()
    nanny.close_stop_queue()
