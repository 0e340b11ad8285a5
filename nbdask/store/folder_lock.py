"""One writer of a folder, on any number of machines, with no help from `flock`.

The lock is the folder `writer`, which holds its holder's *desk* and nothing else. A rename puts
it in place, and fails while another desk is there. Every change to the store is a rename from
or to the desk, so a writer whose desk was removed can change nothing, even if it wakes up later.
A wrong guess that a holder is dead therefore stops a run, and harms no store.
"""

import errno
import json
import logging
import os
import shutil
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

from nbdask.store.holder import busy, is_running, name_of, this_process

WRITER = "writer"
_SIGNATURE = "holder.json"
_BEAT_SECONDS = 1.0
_SILENCE_SECONDS = 30.0
_ATTEMPTS = 3
_LOST_RACE = (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT, errno.ESTALE, errno.EBUSY)


class FolderLock:
    """Held from its making until `release`. A thread touches the signature as a sign of life."""

    def __init__(self, control: Path, store: str) -> None:
        self.desk = control / WRITER / uuid.uuid4().hex
        self._released = threading.Event()
        try:
            self._take(control, store)
            for claim in control.glob("*.partial"):
                shutil.rmtree(claim, ignore_errors=True)
            threading.Thread(target=self._beat, daemon=True).start()
        except BaseException:
            with suppress(OSError):
                self.release()
            raise

    def is_held(self) -> bool:
        return _look_at(self.desk) is not None

    def release(self) -> None:
        self._released.set()
        clear(self.desk)

    def _take(self, control: Path, store: str) -> None:
        for _ in range(_ATTEMPTS):
            for desk in desks_in(control):
                _refuse_if_alive(desk, store)
                clear(desk)
            if self._claim(control):
                return
        raise busy(store, None)

    def _claim(self, control: Path) -> bool:
        claim = control / f"{self.desk.name}.partial"
        try:
            (claim / self.desk.name).mkdir(parents=True)
            (claim / self.desk.name / _SIGNATURE).write_bytes(this_process(desk=str(self.desk)))
            with suppress(OSError):  # Not every file system renames over an empty folder.
                self.desk.parent.rmdir()
            claim.rename(self.desk.parent)
        except OSError as error:
            if error.errno not in _LOST_RACE:
                raise
        finally:
            shutil.rmtree(claim, ignore_errors=True)
        return self.is_held()  # NFS can report a rename as failed that it carried out.

    def _beat(self) -> None:
        while not self._released.wait(_BEAT_SECONDS):
            with suppress(OSError):
                os.utime(self.desk / _SIGNATURE)


def desks_in(control: Path) -> list[Path]:
    with suppress(FileNotFoundError):
        return list((control / WRITER).iterdir())
    return []


def clear(desk: Path) -> None:
    """Remove a desk, and with it the lock, unless someone else has taken that since."""
    try:
        if desk.is_dir():
            shutil.rmtree(desk)
        else:
            desk.unlink()
        desk.parent.rmdir()
    except OSError as error:
        if error.errno not in _LOST_RACE:
            raise


def _refuse_if_alive(desk: Path, store: str) -> None:
    """Ask the kernel, or else watch for a sign of life, which needs no two clocks to agree."""
    first = _look_at(desk)
    if first is None:
        return
    signature = first[0]
    is_alive = is_running(signature)
    # A store that was copied or moved has a lock that its living holder will never release.
    if is_alive is None or (is_alive and not _is_in_use(desk, signature)):
        logging.getLogger("nbdask").warning(
            "waiting up to %.0f s to see if %s still writes", _SILENCE_SECONDS, name_of(signature)
        )
        deadline = time.monotonic() + _SILENCE_SECONDS
        while (latest := _look_at(desk)) == first and time.monotonic() < deadline:
            time.sleep(_BEAT_SECONDS / 4)
        is_alive = latest not in (first, None)
    if is_alive:
        raise busy(store, signature)


def _is_in_use(desk: Path, signature: bytes) -> bool:
    """Whether the path by which the holder reaches its desk leads to this one."""
    with suppress(OSError):
        return desk.samefile(json.loads(signature)["desk"])
    return False


def _look_at(desk: Path) -> tuple[bytes, int] | None:
    """The signature and when it was touched. NFS asks the server on `open`, and not on `stat`."""
    try:
        with (desk / _SIGNATURE).open("rb") as stream:
            return stream.read(), os.fstat(stream.fileno()).st_mtime_ns
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ESTALE):
            raise
    return None
