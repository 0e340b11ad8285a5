"""Doing work in this process, for as long as a cluster would not pay for its start."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack

from nbdask.cores import count_cores, one_blas_thread
from nbdask.execution.work import Outcome, Pace, Task, attempt
from nbdask.interrupts import POLL_SECONDS, cancel_on_error

_ALONE_SECONDS = 3.0
"""About what the start of a local cluster costs."""
_THREADED_SECONDS = 8.0
"""On one core. More is left to processes, since threads take turns wherever Python runs."""
_LEAST_THREADED_SECONDS = 0.1
_MOST_THREADS = 4
_TASK_SECONDS = 0.25
"""Ctrl-C waits for the tasks on threads, except for a solve that checks for cancellation."""


def run_here(pace: Pace, tick: Callable[[float], None], suits_threads: Callable[[], bool]) -> bool:
    """Work for as long as the rest is small, and say whether all is done."""

    def wants_threads() -> bool:
        is_in_range = _LEAST_THREADED_SECONDS < pace.seconds_left <= _THREADED_SECONDS
        return is_in_range and suits_threads() and count_cores() > 1

    while True:
        if wants_threads():
            _run_on_threads(pace, tick, suits_threads)
        if pace.seconds_left > _ALONE_SECONDS and not wants_threads():
            return False
        task = pace.take(1)
        if task is None:
            return True
        pace.settle(task, _run_with_ticks(task, lambda: tick(pace.fraction_done)))
        tick(pace.fraction_done)


def _run_with_ticks(task: Task, tick: Callable[[], None]) -> Outcome:
    """Call `tick` during a long solve too: it commits earlier results, and may cancel the run."""
    next_tick = time.monotonic() + POLL_SECONDS

    def tick_if_due() -> None:
        nonlocal next_tick
        if time.monotonic() >= next_tick:
            tick()
            next_tick = time.monotonic() + POLL_SECONDS

    with cancel_on_error(tick_if_due):
        return attempt(task.call)


def _run_until_stopped(task: Task, stopped: threading.Event) -> Outcome:
    def raise_if_stopped() -> None:
        if stopped.is_set():
            raise CancelledError

    with cancel_on_error(raise_if_stopped):
        # A thread's own clock stops while it waits for another to import or compile.
        return attempt(task.call, time.thread_time)


def _run_on_threads(
    pace: Pace, tick: Callable[[float], None], suits_threads: Callable[[], bool]
) -> None:
    """LAPACK and the compiled kernels release the GIL. No task outlives this call."""
    n_threads = min(count_cores(), _MOST_THREADS)
    running: dict[Future[Outcome], Task] = {}
    # Where the caller has set a limit, threadpoolctl heeds no other thread.
    with one_blas_thread(), ThreadPoolExecutor(n_threads) as pool, ExitStack() as cleanup:
        stopped = threading.Event()
        cleanup.callback(stopped.set)  # Before the pool joins its threads.
        while True:
            while len(running) <= n_threads and pace.seconds_left <= _THREADED_SECONDS:
                if not suits_threads() or (task := pace.take(n_threads, _TASK_SECONDS)) is None:
                    break
                running[pool.submit(_run_until_stopped, task, stopped)] = task
            if not running:
                return
            for future in wait(running, POLL_SECONDS, return_when=FIRST_COMPLETED).done:
                pace.settle(running.pop(future), future.result())
            tick(pace.fraction_done)
