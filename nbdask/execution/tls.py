"""Keeps one broken TLS connection from breaking every other one on its thread.

OpenSSL 3.6, which conda's Python has, queues a socket's error for the whole thread, and Python does
not clear that queue. The next read that merely has to wait, on any socket, then fails with the old
error, and so one dead worker cuts a scheduler off from the living.
"""

import ssl
from contextlib import suppress
from typing import Any

from tornado.iostream import SSLIOStream

_close = SSLIOStream.close


def isolate_errors() -> None:
    """Have each TLS stream of this process clear the queue as it closes."""
    SSLIOStream.close = _clear_and_close  # type: ignore[assignment,method-assign]


def dask_setup(server: object) -> None:
    """Called in a scheduler, nanny or worker that has this module as a preload."""
    isolate_errors()


def _clear_and_close(stream: SSLIOStream, exc_info: Any = False) -> None:
    with suppress(ssl.SSLError):  # Python clears the queue when it refuses a list of ciphers.
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("none-such")
    _close(stream, exc_info)
