"""What a corpus remembers of its store from one call to the next."""

from collections.abc import Callable
from contextlib import suppress
from threading import get_ident

from nbdask.corpus.job import Job, Run
from nbdask.corpus.nearest import Directory
from nbdask.corpus.progress import Listener
from nbdask.errors import StoreError
from nbdask.execution import ClientLike
from nbdask.measures import Measure
from nbdask.store import DamageError, Files, Store


class Handle:
    """Hands out the latest state of a store, and reads it again only after someone has written."""

    def __init__(self, files: Files, tile_size: int, progress: Listener | None) -> None:
        self.files, self._tile_size, self._progress = files, tile_size, progress
        self._cached: dict[int, Store] = {}
        """The latest state, by the thread that read it: no other may see its jobs' changes."""
        self._directory: Directory | None = None
        self.last_run = Run()
        with suppress(DamageError):  # `verify` must be able to mend it. Other calls raise it again.
            self.snapshot()

    def snapshot(self) -> Store:
        store = self._cached.get(get_ident())
        if store is None or not store.is_current():
            store = Store(self.files, self._tile_size)
            self._cached = {get_ident(): store}
        return store

    def existing(self) -> Store:
        store = self.snapshot()
        if not store.exists:
            raise StoreError(
                f"there is no store at {self.files.location}: check the path, or add graphs"
            )
        return store

    def forget(self) -> None:
        self._cached = {}

    def perform[Result](
        self, steps: Callable[[Job], Result], client: ClientLike = None, *, may_create: bool = False
    ) -> Result:
        job = Job(self.snapshot() if may_create else self.existing(), client, self._progress)
        self.forget()  # A job that fails may leave changes that were never committed.
        try:
            result = job.perform(steps)
        finally:
            self.last_run = job.run
        self._cached = {get_ident(): job.store}
        return result

    def directory(self, job: Job, measure: Measure) -> Directory:
        directory = self._directory
        if directory is None or not directory.serves(job.store, measure):
            directory = self._directory = Directory(job, measure)
        for name, cause in directory.failures.items():
            job.fail(name, cause)
        return directory
