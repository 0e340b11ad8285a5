"""What the engine needs to know of a job: tasks on demand, and how large to cut them."""

from __future__ import annotations

import heapq
import itertools
import math
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from nbdask.errors import NbdaskError

_FIRST_TASK_SECONDS = 0.005
_SHORT_TASK_SECONDS = 0.05
"""Below this, what it costs to schedule a task begins to show."""
LONG_TASK_SECONDS = 2.0
"""A batch longer than this loses too much to a kill."""
_CLIENT_SECONDS_PER_TASK = 0.02
_LIGHT_SECONDS = 0.1


class ClusterError(NbdaskError):
    """The workers cannot be reached or cannot do the work."""


@dataclass(frozen=True, eq=False)
class Task:
    label: str
    seconds: float
    """The estimate by which it was cut."""
    call: Callable[[], Any]
    """Runs on a worker, and is all that is sent there."""
    finish: Callable[[Any], None]
    """Takes the result, in the client."""
    fail: Callable[[str], None]
    """Takes the reason why there is no result."""
    split: Callable[[], list[Task]] | None = None
    """The same work in tasks that can each take the blame for a dead worker."""


class Work(Protocol):
    """A source of tasks. A finished task may give rise to more."""

    @property
    def seconds_left(self) -> float:
        """The estimated time on one core for all that has not been taken."""

    def take(self, seconds: float) -> Task | None:
        """The most urgent task, of about this length where there is a choice."""


class Outcome(NamedTuple):
    value: Any
    cause: str | None
    seconds: float


def attempt(call: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> Outcome:
    start = clock()
    try:
        return Outcome(call(), None, clock() - start)
    except Exception as error:
        return Outcome(None, explain(error), clock() - start)


def explain(error: BaseException) -> str:
    """One line. An error that nbdask did not raise on purpose also says where it arose."""
    text = " ".join(str(error).split())
    if isinstance(error, NbdaskError):
        return text
    if isinstance(error, MemoryError):
        return f"out of memory: {text}".rstrip(": ")
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {text}{place}"


def describe_root_cause(error: BaseException) -> str:
    """Return the innermost non-empty message of a chain of exceptions, on one line."""
    while error.__cause__ is not None and str(error.__cause__):
        error = error.__cause__
    return " ".join(str(error).split())


def longest_task_seconds(n_threads: int) -> float:
    """Longer on a large cluster, so that one client keeps up with it."""
    return max(LONG_TASK_SECONDS, _CLIENT_SECONDS_PER_TASK * n_threads)


class Pace:
    """Sizes tasks, and corrects estimates, which for a user's own measure may be far off."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._ratios = deque([1.0], maxlen=2)
        self._largest = _FIRST_TASK_SECONDS / 4
        self._taken = self._settled = 0.0

    @property
    def ratio(self) -> float:
        """Real over estimated time. The lesser of two ignores a task that imported or compiled."""
        return max(min(self._ratios), 1e-3)

    @property
    def seconds_left(self) -> float:
        """The corrected time on one core for all that has not been taken."""
        return self._work.seconds_left * self.ratio

    @property
    def fraction_done(self) -> float:
        total = self._taken + self._work.seconds_left
        return min(1.0, self._settled / total) if total > 0 else 0.0

    def take(self, n_threads: int, most_seconds: float = math.inf) -> Task | None:
        """Tasks start small, grow while there is plenty, and shrink so that all end together."""
        left = self._work.seconds_left
        least = min(_SHORT_TASK_SECONDS / self.ratio, (self._taken + left) / (2 * n_threads))
        longest = min(most_seconds, longest_task_seconds(n_threads)) / self.ratio
        task = self._work.take(min(max(left / (4 * n_threads), least), longest, 4 * self._largest))
        self._taken += task.seconds if task else 0.0
        return task

    def settle(self, task: Task, outcome: Outcome) -> None:
        self._settled += task.seconds
        if outcome.cause is not None:
            task.fail(outcome.cause)
            return
        self._ratios.append(outcome.seconds / max(task.seconds, 1e-9))
        self._largest = max(self._largest, task.seconds)
        task.finish(outcome.value)


class Backlog[Item]:
    """Items that wait for a worker: the heaviest first, the light ones in batches."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, float, Item]] = []
        self._serial = itertools.count()
        self.seconds = 0.0

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def heaviest(self) -> float:
        return self._heap[0][2] if self._heap else 0.0

    @property
    def is_light(self) -> bool:
        """Whether every item is too small to exhaust the memory, or to hold up Ctrl-C."""
        return self.heaviest <= _LIGHT_SECONDS

    def push(self, item: Item, seconds: float) -> None:
        seconds = max(seconds, 1e-6)
        # Light items of like weight keep their order, in which the store reads them fastest.
        weight = seconds if seconds > _SHORT_TASK_SECONDS else 2.0 ** math.floor(math.log2(seconds))
        heapq.heappush(self._heap, (-weight, next(self._serial), seconds, item))
        self.seconds += seconds

    def pop(self, seconds: float) -> tuple[list[Item], float]:
        """At least one item, and as many as fit in this time, with their time."""
        batch: list[Item] = []
        total = 0.0
        while self._heap and (not batch or total + self.heaviest <= seconds):
            _, _, weight, item = heapq.heappop(self._heap)
            batch.append(item)
            total += weight
        self.seconds = self.seconds - total if self._heap else 0.0
        return batch, total
