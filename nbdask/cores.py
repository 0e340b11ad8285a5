"""How many cores there are, and settings that all the threads of a process share."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def count_cores() -> int:
    from loky import cpu_count  # Unlike os.cpu_count, it knows a container's limits.

    return int(cpu_count())


class SharedSetting:
    """A change to the whole process that the first thread in makes, and the last one out undoes.

    If each thread put back what it found, two that overlap would leave the change for good.
    """

    def __init__(self, change: Callable[..., AbstractContextManager[Any]]) -> None:
        self._change = change
        self._lock, self._undo, self._n_users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self, *arguments: Any) -> Iterator[None]:
        with self._lock:
            if not self._n_users:
                self._undo.enter_context(self._change(*arguments))
            self._n_users += 1
        try:
            yield
        finally:
            with self._lock:
                self._n_users -= 1
                if not self._n_users:
                    self._undo.close()


@SharedSetting
@contextmanager
def _limit_the_process(pools: ThreadpoolController) -> Iterator[None]:
    """On a thread of its own, because threadpoolctl lets only the one that set a limit lift it."""
    with ThreadPoolExecutor(1) as keeper:
        limit = keeper.submit(pools.limit, limits=1)
        try:
            limit.result()
            yield
        finally:
            keeper.submit(lambda: limit.result().__exit__(None, None, None))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Tasks are the parallelism. BLAS threads on top would fight them and change the last bits."""
    pools = ThreadpoolController()
    # OpenBLAS has one limit for the process, and OpenMP and MKL one for each thread.
    with _limit_the_process(pools), pools.limit(limits=1):
        yield
