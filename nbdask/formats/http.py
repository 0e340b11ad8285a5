"""The retry policy and timeouts of HTTP inputs."""

import shutil
from contextlib import suppress
from typing import IO, Any

import aiohttp
from aiohttp_retry import ExponentialRetry, RetryClient

RETRY_OPTIONS = ExponentialRetry(
    attempts=7,
    start_timeout=0.25,
    statuses={408, 429, 500, 502, 503, 504},
    exceptions={aiohttp.ClientConnectionError},
    retry_all_server_errors=False,
)
"""Waits from 0.5 s, doubling to 16 s: 31.5 s in all."""
_DOWNLOAD_ATTEMPTS = 3
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=30, sock_read=60)
"""aiohttp's default total of 5 minutes would abort large downloads."""


class _Client(RetryClient):
    def head(self, url: Any, *arguments: Any, **options: Any) -> Any:
        """Send HEAD once, because fsspec falls back to GET, which is retried."""
        return self._client.head(url, *arguments, **options)


async def create_client(**options: Any) -> RetryClient:
    """Return the session of fsspec's `HTTPFileSystem`."""
    session = aiohttp.ClientSession(**{"timeout": _TIMEOUT, **options})
    return _Client(session, retry_options=RETRY_OPTIONS)


def download_body(filesystem: Any, url: str, destination: IO[bytes]) -> None:
    """Copy a response body, and restart if it breaks off, which `RetryClient` does not cover."""
    for remaining_attempts in reversed(range(_DOWNLOAD_ATTEMPTS)):
        destination.seek(0)
        destination.truncate()
        retryable = [aiohttp.ClientPayloadError, aiohttp.ClientConnectionError, TimeoutError]
        # Not every server supports ranges, so stream from start to end.
        with (
            filesystem.open(url, "rb", block_size=0) as stream,
            suppress(*retryable if remaining_attempts else ()),
        ):
            shutil.copyfileobj(stream, destination, 2**20)
            return
