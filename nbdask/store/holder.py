"""Who holds a store's lock, and whether they are still there."""

import getpass
import json
import os
import socket
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from nbdask.errors import StoreError


def this_process(**details: str) -> bytes:
    """The signature on a lock that this process takes."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        user = f"user {os.getuid()}"
    since = datetime.now(UTC).isoformat(timespec="microseconds")
    holder = {"user": user, "host": socket.gethostname(), "pid": os.getpid(), "since": since}
    identity = {"machine": _machine(), "started": _started(os.getpid())}
    return json.dumps(holder | identity | details).encode()


def name_of(signature: bytes | None) -> str:
    with suppress(ValueError, KeyError, TypeError):
        holder = json.loads(signature or b"")
        return "{user} on {host} (process {pid}, since {since:.19} UTC)".format_map(holder)
    return "another process"


def busy(store: str, signature: bytes | None, remedy: str = "wait for it to end") -> StoreError:
    """The error for a second writer."""
    return StoreError(f"{store} is being written by {name_of(signature)}: {remedy}")


def ousted(store: str) -> StoreError:
    """The error for a writer that finds its lock gone."""
    return StoreError(f"{store} was unlocked by someone else, so this run stops: run it again")


def is_running(signature: bytes) -> bool | None:
    """Whether the holder's process exists, or None where this process cannot know."""
    with suppress(ValueError, KeyError, TypeError):
        holder = json.loads(signature)
        if holder["started"] is not None and holder["machine"] == _machine():
            return bool(_started(holder["pid"]) == holder["started"])
    return None


def _machine() -> str | None:
    """Those who see the same processes. Host names repeat, and /proc may hide other users'."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()} {os.getuid()}"
    return None


def _started(pid: int) -> int | None:
    """A live process's start in ticks since boot, which tells it from others with its id."""
    with suppress(FileNotFoundError, ProcessLookupError):
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        return None if state == b"Z" else int(fields[18])
    return None
