"""Where work runs: on a given cluster, on a local one, or here if it is too small for either."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING

from nbdask.cores import count_cores
from nbdask.errors import InputError
from nbdask.execution.here import run_here
from nbdask.execution.work import Pace, Work
from nbdask.memory import read_memory_limits

if TYPE_CHECKING:
    from distributed import Client

_DEFAULT_WORKER_BYTES = 10**9
"""The least memory for each worker when neither `count` nor `memory_limit` is given."""


@dataclass(frozen=True)
class Workers:
    """A local cluster, started only if there is something to compute and closed afterwards.

    Pass it wherever a `client` is taken. Each worker is a process with one thread.

    >>> Workers(4, memory_limit="2GB")
    Workers(count=4, memory_limit='2GB')
    """

    count: int | None = None
    """By default, one for each core, but only as many as have `memory_limit`, or 1 GB, each."""
    memory_limit: str | int | None = None
    """For each worker. By default, an equal share of the host's or the cgroup's memory."""

    def __post_init__(self) -> None:
        if self.count is not None and not (isinstance(self.count, Integral) and self.count >= 1):
            raise InputError(
                f"the number of workers must be at least 1 and whole, not {self.count!r}"
            )
        if self.memory_limit is not None:
            from dask.utils import parse_bytes

            with suppress(ValueError, AttributeError):
                if parse_bytes(self.memory_limit) >= 2e8:
                    return
            raise InputError(
                f"a memory limit is a size from 200MB, such as 4GB, not {self.memory_limit!r}"
            )


def count_local_workers(workers: Workers) -> int:
    """Return `workers.count`, or its default under the limits of this process."""
    if workers.count is not None:
        return workers.count
    from dask.utils import parse_bytes

    worker_bytes = parse_bytes(workers.memory_limit or _DEFAULT_WORKER_BYTES)
    total_bytes = min(limit.total_bytes for limit in read_memory_limits())
    return max(1, min(count_cores(), total_bytes // worker_bytes))


type ClientLike = Client | Workers | str | None
"""A client, a local cluster to start, a scheduler's address, or None to have nbdask choose."""


class Engine:
    """Runs work. It connects at the last moment, and closes only what it opened."""

    def __init__(self, client: ClientLike = None) -> None:
        self._wanted = _current_client() if client is None else client
        if not isinstance(self._wanted, Workers | str | None):
            _check_client(self._wanted)
        self._client: Client | None = None
        self._opened = ExitStack()

    @property
    def used_cluster(self) -> bool:
        return self._client is not None

    def count_threads(self) -> int:
        """How many tasks would run at once. This starts no cluster."""
        if isinstance(self._wanted, Workers | None):
            return count_local_workers(self._wanted or Workers())
        return max(1, sum(self._connect().nthreads().values()))  # type: ignore[no-untyped-call]

    def run(
        self,
        work: Work,
        tick: Callable[[float], None],
        suits_threads: Callable[[], bool] = lambda: False,
    ) -> None:
        """Do all the work, calling `tick` often with the fraction that is done.

        `suits_threads` says whether the tasks that are left are brief and may run side by side.
        """
        pace = Pace(work)
        tick(0.0)
        may_stay = not work.seconds_left or (self._wanted is None and self._client is None)
        if not (may_stay and run_here(pace, tick, suits_threads)):
            from nbdask.execution.dispatch import Dispatcher

            Dispatcher(self._connect(), pace).run(tick)

    def close(self) -> None:
        self._opened.close()

    def _connect(self) -> Client:
        from nbdask.execution import cluster, tls

        tls.isolate_errors()
        if self._client is None:
            if isinstance(self._wanted, str):
                self._client = self._opened.enter_context(cluster.connect(self._wanted))
            elif isinstance(self._wanted, Workers | None):
                limit = self._wanted.memory_limit if self._wanted else None
                started = cluster.start_local(self.count_threads(), limit)
                self._client = self._opened.enter_context(started)
            else:
                self._client = self._wanted
        return self._client


def _current_client() -> Client | None:
    if "distributed" in sys.modules:  # Otherwise there is none, and the import is slow.
        from distributed import default_client

        with suppress(ValueError):
            return default_client()  # type: ignore[no-untyped-call,no-any-return]
    return None


def _check_client(client: object) -> None:
    from distributed import Client

    if not isinstance(client, Client):
        kind = type(client).__name__
        raise InputError(f"client must be a distributed.Client, Workers or an address, not {kind}")
    if client.asynchronous or client.status != "running":
        state = "asynchronous" if client.asynchronous else client.status
        raise InputError(f"nbdask needs a running, synchronous client, and this one is {state}")
