"""The bytes of a store in an S3 bucket."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from nbdask.errors import InputError, StoreError, missing_extra
from nbdask.store.files import CONTROL, Files
from nbdask.store.holder import busy, is_running, ousted, this_process
from nbdask.urls import get_userinfo, redact_text

try:
    from obstore import exceptions
    from obstore.store import S3Store
except ImportError as error:
    raise missing_extra("a store on S3", "obstore", "s3") from error

LOCK = f"{CONTROL}/lock"
_ENDPOINT = re.compile(r"(aws_)?endpoint(_url(_s3)?)?", re.IGNORECASE)
_BULK_DELETE = re.compile(r"(aws_)?disable_bulk_delete", re.IGNORECASE)
_RETRY_CONFIG = {
    # The backoff is jittered and may stay short, so the timeout is the limit, not the count.
    "max_retries": 1000,
    "retry_timeout": timedelta(minutes=1),
    "backoff": {
        "init_backoff": timedelta(seconds=0.2),
        "max_backoff": timedelta(seconds=5),
        "base": 3,
    },
}
_abandoned_locks: set[bytes] = set()
"""Locks that this process may have left behind. It is alive, but may take them over."""
_REMEDY = "wait for it to end or, if it is dead, run `nbdask unlock` on the store"


class S3Files(Files):
    """Objects under a prefix. The lock is an object that only one writer can create.

    It has no lease, because a writer that was only paused would wake up and write on.
    """

    def __init__(self, url: str, options: Mapping[str, Any]) -> None:
        if get_userinfo(url):
            raise InputError("an s3:// URL takes no credentials: set the AWS_* variables")
        self.location = url.rstrip("/")
        settings = {**os.environ, **options, **(options.get("config") or {})}
        endpoints = [str(value) for name, value in settings.items() if _ENDPOINT.fullmatch(name)]
        is_plain = any(endpoint.startswith("http://") for endpoint in endpoints)
        client_options = {"allow_http": is_plain, **(options.get("client_options") or {})}
        chosen: Any = {"retry_config": _RETRY_CONFIG, **options, "client_options": client_options}
        if not any(map(_BULK_DELETE.fullmatch, settings)):
            chosen["disable_bulk_delete"] = True  # Some servers lack DeleteObjects.
        with self._explained("open"):
            # Unescaped, a # or ? would end the prefix.
            self._bucket = S3Store.from_url(quote(self.location, safe=":/%"), **chosen)
        self._lock: bytes | None = None

    def read(self, key: str) -> bytes | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return bytes(self._bucket.get(key).bytes())
        return None

    def write(self, key: str, content: bytes) -> None:
        with self._explained("write"):
            self._bucket.put(key, content, use_multipart=False)

    def delete(self, key: str) -> None:
        with self._explained("write"), suppress(FileNotFoundError):
            self._bucket.delete(key)

    def delete_folder(self, folder: str) -> None:
        with self._explained("write"):
            self._bucket.delete([item["path"] for item in self._bucket.list(folder).collect()])

    def children(self, folder: str = "") -> list[str]:
        with self._explained("read"):
            listing = self._bucket.list_with_delimiter(folder or None)
        paths = [*listing["common_prefixes"], *(item["path"] for item in listing["objects"])]
        return sorted(path.rpartition("/")[2] for path in paths if path != folder)

    def barrier(self) -> None:
        if self.read(LOCK) != self._lock:
            raise ousted(self.location)

    def lock(self) -> None:
        """Looking first keeps a second writer out even of a server that ignores conditions."""
        mine = this_process()
        with self._explained("write"):
            mode: Any = "create"
            with suppress(FileNotFoundError):
                found = self._bucket.get(LOCK)
                mode, theirs = {"e_tag": found.meta["e_tag"]}, bytes(found.bytes())
                if theirs not in _abandoned_locks and is_running(theirs) is not False:
                    raise busy(self.location, theirs, _REMEDY)
            try:
                self._put_lock(mine, mode)
            except BaseException:
                self._release_lock(mine)  # The server may have stored it all the same.
                raise
        self._lock = mine

    def unlock(self) -> None:
        mine, self._lock = self._lock, None
        if mine is not None:
            self._release_lock(mine)

    def break_lock(self) -> bool:
        found = self.read(LOCK) is not None
        self.delete(LOCK)
        return found

    def _put_lock(self, signature: bytes, mode: Any) -> None:
        try:
            self._bucket.put(LOCK, signature, mode=mode)
        except (exceptions.AlreadyExistsError, exceptions.PreconditionError, FileNotFoundError):
            # The lock is ours where a request succeeded, lost its answer and was repeated.
            if (winner := self.read(LOCK)) != signature:
                raise busy(self.location, winner, _REMEDY) from None

    def _release_lock(self, signature: bytes) -> None:
        """Delete the lock if it has `signature`. A failure must not mask the run's own outcome."""
        try:
            if self.read(LOCK) == signature:
                self.delete(LOCK)
        except BaseException as error:
            _abandoned_locks.add(signature)
            if not isinstance(error, StoreError):
                raise
            logging.getLogger("nbdask").warning(
                "the lock may remain (%s): if a later run reports it, run `nbdask unlock`",
                error,
            )

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (exceptions.BaseError, OSError, ValueError) as error:
            # S3's own sentence is buried in XML, after a chain of wrappers.
            answer = re.search(r"<Message>(.*?)</Message>", str(error))
            cause = answer[1] if answer else str(error).partition("\n")[0]
            raise StoreError(f"cannot {verb} {self.location}: {redact_text(cause)}") from None
