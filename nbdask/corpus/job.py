"""One call on a corpus: its lock, its cluster, its commits and its account of what it did."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Protocol

from nbdask.corpus.progress import Listener, watching
from nbdask.corpus.progress import Progress as Progress
from nbdask.errors import StoreError
from nbdask.execution import ClientLike, Engine, Work
from nbdask.store import Store

_COMMIT_SECONDS = 0.5
_COMMIT_SHARE = 0.1
"""On slow storage commits are spaced out, so that they take at most this share of the time."""
_COMMIT_BYTES = 1 << 26

logger = logging.getLogger("nbdask")


@dataclass
class Run:
    """What one call on a corpus did. Work that the store already held is not counted."""

    names: list[str] = field(default_factory=list, repr=False)
    """The graphs of the call's inputs, whether new or already stored."""
    read: int = 0
    """Graphs read from their inputs."""
    described: int = 0
    """Descriptions computed: for `nbd`, eigensolves."""
    compared: int = 0
    """Distances computed."""
    capped: int = 0
    """Graphs of a matrix that have more eigenvalues above √λ₁ than `max_rank` lets in."""
    failures: dict[str, str] = field(default_factory=dict)
    """The cause for each input or graph that failed, by name."""
    used_cluster: bool = False
    """False if all the work was done in this process."""
    weighted_count: int = 0
    """Graphs of a matrix whose weights were dropped."""
    directed_count: int = 0
    """Graphs of a matrix whose direction was dropped."""
    forest_count: int = 0
    """Graphs of a matrix that the measure puts at distance 0 because their 2-core is empty."""


class Stage(Work, Protocol):
    """Work that can count itself."""

    @property
    def counts(self) -> tuple[int, int]:
        """How many items are done, of how many."""

    def suits_threads(self) -> bool:
        """Whether every task that is left is brief, and safe beside others in one process."""


class _OutdatedError(Exception):
    """Another writer got in between a job's first look at the store and its taking the lock."""


class Job:
    """Starts as a reader, and takes the lock only once it has something to write."""

    def __init__(
        self,
        store: Store,
        client: ClientLike = None,
        progress: Listener | None = None,
    ) -> None:
        self.store, self.engine, self.run = store, Engine(client), Run()
        self.retry_failed = False
        self.attempted: set[tuple[str, str]] = set()
        """The group and content hash of each description that this job has set out to compute."""
        self._is_writing = False
        self._next_commit = 0.0
        self._said: set[str] = set()
        self._cleanup = ExitStack()
        self.report = self._cleanup.enter_context(watching(progress))

    def perform[Result](self, steps: Callable[[Job], Result]) -> Result:
        """Carry out the steps, and keep all finished work however they end."""
        with self._cleanup:
            try:
                result = self._from_the_latest_state(steps)
            except BaseException:
                with suppress(StoreError):  # It would hide the first error, often its own cause.
                    self._finish(was_interrupted=True)
                raise
            self._finish(was_interrupted=False)
        return result

    def start_writing(self) -> None:
        """Call this before any change. The steps start again if the store has moved on."""
        if self._is_writing:
            return
        files = self.store.files
        files.lock()
        self._cleanup.callback(files.unlock)
        is_current = self.store.is_current()
        if not is_current:
            self.store = Store(files, self.store.manifest.tile_size)
        self.store.begin()
        self._is_writing = True
        if not is_current:
            raise _OutdatedError

    def work_through(self, name: str, stage: Stage) -> None:
        def tick(fraction: float) -> None:
            self.commit_if_due()
            self.report(Progress(name, *stage.counts, fraction))

        self.store.commit()
        self.engine.run(stage, tick, stage.suits_threads)
        self.store.commit()
        self.report(Progress(name, *stage.counts, 1.0))

    def commit_if_due(self) -> None:
        start, size = time.monotonic(), self.store.unwritten_bytes
        if size > _COMMIT_BYTES or (size and start >= self._next_commit):
            self.store.commit()
            now = time.monotonic()
            self._next_commit = now + max(_COMMIT_SECONDS, (now - start) / _COMMIT_SHARE)

    def fail(self, name: str, cause: str) -> None:
        self.run.failures[name] = cause
        self.note(f"{name} failed: {cause}")

    def note(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            logger.warning("%s", message)

    def _from_the_latest_state[Result](self, steps: Callable[[Job], Result]) -> Result:
        try:
            return steps(self)
        except _OutdatedError:
            self.run = Run()
            self.attempted.clear()
            return steps(self)

    def _finish(self, *, was_interrupted: bool) -> None:
        self.run.used_cluster = self.engine.used_cluster
        try:
            if self._is_writing:
                self.store.end(was_interrupted=was_interrupted)
        finally:
            self.engine.close()
