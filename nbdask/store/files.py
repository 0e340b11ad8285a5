"""The bytes of a store on a file system, written so that a kill or a power cut tears nothing."""

import errno
import os
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nbdask.errors import StoreError
from nbdask.store.folder_lock import FolderLock, clear, desks_in
from nbdask.store.holder import ousted
from nbdask.tables import local_path

CONTROL = "control"
"""An array's folder, because Zarr warns of stray files in a group and never looks in an array."""


class DamageError(StoreError):
    """A file of the store is missing or does not hold what was written."""

    def __init__(self, store: str, key: str, problem: str) -> None:
        super().__init__(store, key, problem)
        self.store, self.key, self.problem = store, key, problem

    def __str__(self) -> str:
        remedy = "run `nbdask verify --repair` on the store"
        if self.problem == "is missing" and "/c/" in self.key:
            remedy = f"if the store was compacted just now, ask again; if not, {remedy}"
        return f"{self.store}/{self.key} {self.problem}: {remedy}"


class Files(ABC):
    """Named byte strings, each replaced whole or not at all, and one writer's lock on them."""

    location: str

    @abstractmethod
    def read(self, key: str) -> bytes | None:
        """The content, or None where there is no such file."""

    @abstractmethod
    def write(self, key: str, content: bytes) -> None: ...

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def delete_folder(self, folder: str) -> None: ...

    @abstractmethod
    def children(self, folder: str = "") -> list[str]:
        """The names directly inside a folder."""

    @abstractmethod
    def barrier(self) -> None:
        """Return once all earlier writes are durable and the lock is known to be still held."""

    @abstractmethod
    def lock(self) -> None:
        """Become the one writer, or raise an error that says who is."""

    @abstractmethod
    def unlock(self) -> None: ...

    @abstractmethod
    def break_lock(self) -> bool:
        """Remove the lock, whoever holds it, and say whether there was one."""


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Overlap waits for the disk or the network. No call outlives this one, even after Ctrl-C."""
    listed = list(items)
    if len(listed) < 2:
        return [function(item) for item in listed]
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, listed))


class LocalFiles(Files):
    """A folder. Unlike Zarr's own local store, it syncs each file before giving it its name."""

    def __init__(self, root: Path) -> None:
        self.root = local_path(root).absolute()
        self.location = str(self.root)
        self._unsynced: set[Path] = set()
        self._lock: FolderLock | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy that is sent to a worker reads, and has no share in the lock."""
        return LocalFiles, (self.root,)

    def read(self, key: str) -> bytes | None:
        with self._explained("read"), suppress(FileNotFoundError):
            try:
                return (self.root / key).read_bytes()
            except OSError as error:
                if error.errno != errno.ESTALE:
                    raise
            # On NFS, a file that another machine replaces is lost even to one who has it open.
            return (self.root / key).read_bytes()
        return None

    def write(self, key: str, content: bytes) -> None:
        path = self.root / key
        with self._on_the_desk() as draft:
            try:
                with draft.open("wb") as stream:
                    stream.write(content)
                    stream.flush()
                    os.fsync(stream.fileno())
                self._make_folder(path.parent)
                draft.replace(path)
            except BaseException:
                draft.unlink(missing_ok=True)
                raise
        self._unsynced.add(path.parent)

    def delete(self, key: str) -> None:
        self._discard(key, Path.unlink)

    def delete_folder(self, folder: str) -> None:
        self._discard(folder, shutil.rmtree)

    def children(self, folder: str = "") -> list[str]:
        with self._explained("read"), suppress(FileNotFoundError):
            return sorted(path.name for path in (self.root / folder).iterdir())
        return []

    def barrier(self) -> None:
        with self._explained("write"):
            self._check_lock()
            in_parallel(_sync_folder, self._unsynced)
        self._unsynced.clear()

    def lock(self) -> None:
        with self._explained("write"):
            self._make_folder(self.root / CONTROL)
            self._lock = FolderLock(self.root / CONTROL, self.location)

    def unlock(self) -> None:
        lock, self._lock = self._lock, None
        if lock is not None:
            with self._explained("write"):
                lock.release()

    def break_lock(self) -> bool:
        with self._explained("write"):
            desks = desks_in(self.root / CONTROL)
            for desk in desks:
                clear(desk)
        return bool(desks)

    def _discard(self, key: str, remove: Callable[[Path], None]) -> None:
        path = self.root / key
        with self._on_the_desk() as waste, suppress(FileNotFoundError, NotADirectoryError):
            remove(path.rename(waste))
            self._unsynced.add(path.parent)

    @contextmanager
    def _on_the_desk(self) -> Iterator[Path]:
        """A fresh name for a change to pass through. It works only while the lock is held."""
        if self._lock is None:
            raise ousted(self.location)
        with self._explained("write"):
            try:
                yield self._lock.desk / uuid.uuid4().hex
            except OSError:
                self._check_lock()
                raise

    def _check_lock(self) -> None:
        if self._lock is None or not self._lock.is_held():
            raise ousted(self.location)

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir(exist_ok=True)
            self._unsynced.add(folder.parent)

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except NotADirectoryError as error:
            raise StoreError(f"{self.location} is not a folder, so it is no store") from error
        except OSError as error:
            raise StoreError(f"cannot {verb} {self.location}: {error.strerror}") from error


def _sync_folder(folder: Path) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # The folder was deleted since, or is on a file system, such as SMB, that syncs none.
        if error.errno not in (errno.ENOENT, errno.EINVAL):
            raise
