"""Noticing that no task finishes, and saying why."""

import logging
import time
from typing import Any

from nbdask.execution.work import ClusterError

type WorkerStates = dict[str, dict[str, Any]]
"""What the scheduler knows of each worker, by address."""

PATIENCE_SECONDS = 60.0
_GIVE_UP_AFTER = 10
"""Times the patience."""
_BUSY_PERCENT = 8
"""Above an idle worker's use of a core, and under a busy one's share of a crowded machine."""

logger = logging.getLogger("nbdask")


class Watchdog:
    """Reports at doubling intervals. It ends a run if no worker executes a task for too long.

    A cluster without workers is exempt, unless nbdask started it (`is_local`).
    """

    def __init__(self, *, is_local: bool = False) -> None:
        self._is_local = is_local
        self._is_first_check = True
        self.progressed()

    def progressed(self) -> None:
        self._last_result = self._last_activity = time.monotonic()
        self._next_report = PATIENCE_SECONDS

    def check(self, workers: WorkerStates, labels: list[str]) -> None:
        now = time.monotonic()
        if self._is_first_check and not workers:
            logger.info("waiting for the cluster's first worker")
        self._is_first_check = False
        executing = [state for state in workers.values() if _is_executing(state)]
        # Workers that a batch system has yet to start may take hours, and are worth the wait.
        if executing or not (workers or self._is_local):
            self._last_activity = now
        if now - self._last_activity > _GIVE_UP_AFTER * PATIENCE_SECONDS:
            raise ClusterError(f"stalled, as {_trouble(workers)}: run again to do what is missing")
        quiet = now - self._last_result
        if quiet < self._next_report:
            return
        self._next_report *= 2
        tasks = ", ".join(labels[:3]) + ", ..." * (len(labels) > 3)
        if any(_is_computing(state) for state in executing):
            logger.info("still computing after %.0f s: %s", quiet, tasks)
        else:
            logger.warning(
                "stalled for %.0f s, as %s; waiting for %s", quiet, _trouble(workers), tasks
            )


def _is_executing(worker: dict[str, Any]) -> bool:
    return _is_silent(worker) or bool(worker["metrics"].get("task_counts", {}).get("executing"))


def _is_computing(worker: dict[str, Any]) -> bool:
    return not _is_silent(worker) and worker["metrics"].get("cpu", 0) > _BUSY_PERCENT


def _is_silent(worker: dict[str, Any]) -> bool:
    return bool(time.time() - worker["last_seen"] > max(PATIENCE_SECONDS / 2, 2))


def _trouble(workers: WorkerStates) -> str:
    if not workers:
        return "the cluster has no workers"
    if paused := sum(worker["status"] == "paused" for worker in workers.values()):
        return f"{paused} of {len(workers)} workers paused for lack of memory"
    if silent := sum(map(_is_silent, workers.values())):
        return f"{silent} of {len(workers)} workers are silent, frozen or in a long LAPACK call"
    return "no worker is computing"
