"""Access to URLs through fsspec, with errors that contain no credentials."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import IO, Any

from nbdask.errors import InputError, NbdaskError, missing_extra
from nbdask.phrases import one_line
from nbdask.tables import local_path
from nbdask.urls import get_userinfo, redact_text, split_chain

_HTTP_REQUIREMENTS = ("aiohttp", "aiohttp_retry"), "http"
_REQUIREMENTS = {"http": _HTTP_REQUIREMENTS, "https": _HTTP_REQUIREMENTS, "s3": (("s3fs",), "s3")}
"""The packages that a scheme needs, and the extra that installs them."""


def is_http(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def open_filesystem(url: str) -> tuple[Any, str]:
    """Return the fsspec file system of `url`, and the path in it."""
    import fsspec

    links = [
        f"file://{local_path(link)}" if link.startswith("file://") else link
        for link in split_chain(url)
    ]
    _check_userinfo(links[-1])
    options = {}
    for link in links:
        scheme = link.partition("://")[0]
        packages, extra = _REQUIREMENTS.get(scheme, ((), ""))
        for package in packages:
            if find_spec(package) is None:
                raise InputError(str(missing_extra(f"reading from {scheme}://", package, extra)))
        if is_http(link):
            from nbdask.formats.http import create_client

            options[scheme] = {"get_client": create_client}
    filesystem, path = fsspec.url_to_fs("::".join(links), **options)
    filesystem.invalidate_cache()
    return filesystem, path


def download_file(url: str, destination: IO[bytes]) -> None:
    """Write the content of `url` to the seekable, empty `destination`."""
    filesystem, path = open_filesystem(url)
    if is_http(url):
        from nbdask.formats.http import download_body

        download_body(filesystem, path, destination)
        return
    with filesystem.open(path, "rb") as stream:
        shutil.copyfileobj(stream, destination, 2**20)


@contextmanager
def wrap_remote_errors(url: str) -> Iterator[None]:
    """Convert any library error about `url` to a redacted `InputError`."""
    try:
        yield
    except NbdaskError:
        raise
    except Exception as error:
        # fsspec reports every failed HTTP lookup as FileNotFoundError, caused by the real error.
        cause = (isinstance(error, FileNotFoundError) and error.__cause__) or error
        message = redact_text(one_line(cause), url)[:200]
        # A chained exception would put the unredacted URL into tracebacks.
        raise InputError(f"cannot be fetched: {message}") from None


def _check_userinfo(link: str) -> None:
    """Refuse credentials that a library would misparse, and then quote in part."""
    userinfo = get_userinfo(link)
    if userinfo and link.startswith("s3://"):
        raise InputError("an s3:// URL takes no credentials: set the AWS_* environment variables")
    if set(userinfo) & set("/?#"):
        raise InputError("percent-encode /, ? and # in the URL's password, as %2F, %3F and %23")
