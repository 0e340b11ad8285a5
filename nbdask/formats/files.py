"""Files on disk, behind a URL or inside archives. No member is unpacked to a path."""

from __future__ import annotations

import io
import math
import os
import posixpath
import shutil
import stat
import tarfile
import tempfile
import threading
import uuid
import weakref
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any

from nbdask.checks import library_errors
from nbdask.errors import InputError
from nbdask.formats.decompression import LimitedReader, decompress_stream, get_packed_size
from nbdask.formats.limits import check_unpacked
from nbdask.formats.remote import download_file, open_filesystem, wrap_remote_errors
from nbdask.urls import redact_url

ZIP_SIGNATURES = (b"PK\3\4", b"PK\5\6")
_VERSION_KEYS = (
    "ETag", "etag", "md5Hash", "Content-MD5", "mtime", "LastModified", "Last-Modified", "updated",
    "created",
)  # fmt: skip


@dataclass(frozen=True)
class File:
    """One version of a file, small enough to send to a worker."""

    path: str = field(repr=False)
    """An absolute path, or a URL with its credentials. Only `location` may be stored or shown."""
    stamp: str
    """Changes whenever the file at `path` does."""
    size: int
    archive: File | None = None
    """The archive that holds this file, under the name `member`."""
    member: str = ""
    content: bytes | None = None
    modified: float | None = field(default=None, compare=False)
    """The modification time in seconds from 1970, if it is known."""

    @classmethod
    def local(cls, path: str, status: os.stat_result) -> File:
        if stat.S_ISREG(status.st_mode):
            stamp = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
            return cls(path, stamp, status.st_size, modified=status.st_mtime)
        # A pipe can be read only once, and only here.
        content = Path(path).read_bytes()
        return cls(path, uuid.uuid4().hex, len(content), content=content)

    @classmethod
    def remote(cls, url: str, details: dict[str, Any]) -> File:
        size = details.get("size") or 0
        version = next((details[key] for key in _VERSION_KEYS if details.get(key)), None)
        if isinstance(version, datetime):
            # A listing and a lookup of the same file may spell its time differently.
            version = version.timestamp()
        modified = details.get("LastModified", details.get("mtime"))
        modified = modified.timestamp() if isinstance(modified, datetime) else None
        return cls(url, f"{size}-{version or uuid.uuid4().hex}", size, modified=modified)

    @property
    def location(self) -> str:
        return redact_url(f"{self.archive.location}/{self.member}" if self.archive else self.path)

    def reachable(self) -> bool:
        """Whether this process sees the same file."""
        if self.content is not None:
            return True
        if self.archive:
            return self.archive.reachable()
        try:
            if not is_url(self.path):
                return File.local(self.path, Path(self.path).stat()).stamp == self.stamp
            with wrap_remote_errors(self.path):
                system, path = open_filesystem(self.path)
                return File.remote(self.path, system.info(path)).stamp == self.stamp
        except (OSError, InputError):
            return False

    def detached(self) -> File:
        with self._open_packed() as stream:
            return replace(self, content=stream.read())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """A seekable stream, decompressed if its first bytes say so."""
        with ExitStack() as stack:
            stream = stack.enter_context(self._open_packed())
            packed_size = get_packed_size(stream)
            yield decompress_stream(stream, packed_size, stack)

    def list_members(self) -> dict[str, File]:
        """The files in this archive, by their names there."""
        archive = _open_archive(self, os.getpid())
        return {
            name: File(self.path, self.stamp, size, self, name, modified=archive.get_modified(name))
            for name, size in archive.sizes.items()
        }

    def _open_packed(self) -> IO[bytes]:
        if self.content is not None:
            return io.BytesIO(self.content)
        if self.archive:
            return _open_archive(self.archive, os.getpid()).open(self.member)
        if not is_url(self.path):
            return Path(self.path).open("rb")
        with wrap_remote_errors(self.path):
            return _spool(partial(download_file, self.path))


def is_url(path: str) -> bool:
    """Return whether `path` is read through fsspec. A `file://` URL is a local path."""
    return "://" in path and not path.startswith("file://")


class _Archive:
    """An open zip or tar file whose members several threads may read."""

    def __init__(self, file: File) -> None:
        self._lock = threading.Lock()
        with file.open() as stream:
            packed_size = get_packed_size(stream)
            # A compressed stream can only be read from its start, which per member is quadratic.
            on_disk = isinstance(getattr(stream, "raw", None), io.FileIO)
            self._stream = (
                os.fdopen(os.dup(stream.fileno()), "rb")
                if on_disk
                else _spool(partial(shutil.copyfileobj, stream, length=2**20))
            )
        weakref.finalize(self, self._stream.close)
        self._stream.seek(0)
        self._zip = self._tar = None
        self._entries: dict[str, Any]
        with library_errors("the archive is damaged or cut short"):
            is_zip = self._stream.read(4) in ZIP_SIGNATURES
            self._stream.seek(0)
            if is_zip:
                self._zip = zipfile.ZipFile(self._stream)
                self._entries = {
                    item.filename: item for item in self._zip.infolist() if not item.is_dir()
                }
                self.sizes = {name: item.file_size for name, item in self._entries.items()}
            else:
                self._tar = tarfile.open(fileobj=self._stream, mode="r:")  # noqa: SIM115
                self._entries = _tar_entries(self._tar)
                self.sizes = {name: item.size for name, item in self._entries.items()}
                self._stream.seek(self._tar.offset)
                if self._stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                    raise InputError("the archive is cut short")
        total_size = sum(self.sizes.values())
        check_unpacked(total_size, packed_size)
        self._packed_share = packed_size / max(total_size, packed_size)

    def get_modified(self, name: str) -> float | None:
        entry = self._entries[name]
        with suppress(ValueError, OverflowError):
            return float(entry.mtime) if self._tar else datetime(*entry.date_time).timestamp()
        return None

    def open(self, name: str) -> IO[bytes]:
        with library_errors("cannot be taken from the archive"), self._lock:
            entry = self._entries[name]
            if self._tar and not entry.isreg():
                raise InputError("this is a link to no file of the archive")
            member = (
                self._tar.extractfile(entry) if self._tar else self._zip and self._zip.open(entry)
            )
        # A compressed member is measured against its share of the archive, so ratios multiply.
        packed_size = math.ceil(self.sizes[name] * self._packed_share)
        return io.BufferedReader(LimitedReader(member, packed_size, lock=self._lock))


def _tar_entries(tar: tarfile.TarFile) -> dict[str, tarfile.TarInfo]:
    """The files and the links. tar keeps the second name of a file as a link to the first."""
    files = {posixpath.normpath(item.name): item for item in tar if item.isreg()}
    entries = {}
    for item in tar:
        if item.isreg():
            entries[item.name] = item
        elif item.islnk() or item.issym():
            folder = posixpath.dirname(item.name) if item.issym() else ""
            target = posixpath.normpath(posixpath.join(folder, item.linkname))
            entries[item.name] = files.get(target, item)
    return entries


@lru_cache(maxsize=4)
def _open_archive(file: File, process: int) -> _Archive:
    """Listing an archive again for each member would be quadratic. Forks must not share one."""
    return _Archive(file)


def _spool(write_content: Callable[[IO[bytes]], None]) -> IO[bytes]:
    """Return an anonymous temporary file that `write_content` has filled."""
    with ExitStack() as unless_done:
        copy = unless_done.enter_context(tempfile.TemporaryFile())
        write_content(copy)
        copy.seek(0)
        unless_done.pop_all()
    return copy
