"""The files that a path, a folder, a glob or a URL stands for."""

import glob
import os
import re
import stat
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nbdask.errors import InputError
from nbdask.formats.files import File, is_url
from nbdask.formats.limits import check_nesting
from nbdask.formats.remote import is_http, open_filesystem, wrap_remote_errors
from nbdask.tables import local_path

_WILDCARD = re.compile(r"[*?\[]")


@dataclass
class Listing:
    root: str
    """The name of the folder, if a folder or a glob was given."""
    location: str = ""
    files: dict[str, File | OSError] = field(default_factory=dict)
    """By their paths from the root, with / between folders."""
    skipped: list[str] = field(default_factory=list)
    single: bool = False
    """Whether this one file was asked for by name."""


def list_files(given: str) -> Listing:
    return _list_remote(given) if is_url(given) else _list_local(given)


def sibling(file: File, name: str) -> File | None:
    """The file of this name in the same folder, if there is one."""
    try:
        listing = list_files(
            f"{file.path.rpartition('/' if is_url(file.path) else os.sep)[0]}/{name}"
        )
    except (OSError, InputError):
        return None
    found = listing.files.get(name)
    return found if isinstance(found, File) else None


def _list_local(given: str) -> Listing:
    if not given or given == "file://" or "\0" in str(local_path(given)):
        raise InputError("this is no path")
    path = _absolute(local_path(given))
    if path.is_dir():
        listing = Listing(path.name, str(path))
        _walk(str(path), "", listing, ((path.stat().st_dev, path.stat().st_ino),))
        return listing
    if path.exists() or not _WILDCARD.search(str(local_path(given))):
        return Listing("", files={path.name: File.local(str(path), path.stat())}, single=True)
    # The working directory's own name may hold brackets.
    pattern = local_path(given)
    fixed = next(at for at, part in enumerate(pattern.parts) if _WILDCARD.search(part))
    root = _absolute(Path(*pattern.parts[:fixed]))
    listing = Listing(root.name, str(root))
    for match in glob.glob(str(Path(*pattern.parts[fixed:])), root_dir=root, recursive=True):  # noqa: PTH207
        _add(str(root / match), Path(match).as_posix(), listing, ())
    if not listing.files and not listing.skipped:
        raise InputError("no file matches")
    return listing


def _absolute(path: Path) -> Path:
    """Links keep their names, except before "..", which leads up from where a link points."""
    climbed = max((at + 1 for at, part in enumerate(path.parts) if part == ".."), default=0)
    if climbed:
        path = Path(*path.parts[:climbed]).resolve().joinpath(*path.parts[climbed:])
    return path.absolute()


def _walk(folder: str, prefix: str, listing: Listing, above: tuple[tuple[int, int], ...]) -> None:
    check_nesting(len(above))
    with os.scandir(folder) as entries:
        paths = {entry.name: entry.path for entry in entries}
    if prefix and ("zarr.json" in paths or ".zgroup" in paths):
        listing.skipped.append(prefix)
        return
    for name, path in paths.items():
        _add(path, prefix + name, listing, above)


def _add(path: str, name: str, listing: Listing, above: tuple[tuple[int, int], ...]) -> None:
    try:
        status = os.stat(path)  # noqa: PTH116
        identity = status.st_dev, status.st_ino
        if stat.S_ISREG(status.st_mode):
            listing.files[name] = File.local(path, status)
        elif stat.S_ISDIR(status.st_mode) and identity not in above and _is_wanted(Path(path)):
            _walk(path, name + "/", listing, (*above, identity))
        else:
            listing.skipped.append(name)
    except OSError as error:
        listing.files[name] = error


def _is_wanted(folder: Path) -> bool:
    """Maildir keeps sent mail in folders such as .Sent."""
    return not folder.name.startswith(".") or (folder / "cur").is_dir()


def _list_remote(url: str) -> Listing:
    with wrap_remote_errors(url):
        system, path = open_filesystem(url)
        web = is_http(url)
        wildcard = None if web else _WILDCARD.search(path)
        if wildcard and system.exists(path):
            wildcard = None
        if not wildcard and (web or not system.isdir(path)):
            name = (unquote(urlsplit(url).path) if web else path).rstrip("/").rpartition("/")[2]
            try:
                return Listing("", files={name: File.remote(url, system.info(path))}, single=True)
            except FileNotFoundError as error:
                if web and getattr(error.__cause__, "status", None) != HTTPStatus.NOT_FOUND:
                    raise
                raise InputError("there is no such file, or it cannot be reached") from None
        root = path[: wildcard.start()].rpartition("/")[0] if wildcard else path.rstrip("/")
        found = system.glob(path, detail=True) if wildcard else {root: {"type": "directory"}}
        for folder in [name for name, details in found.items() if details["type"] == "directory"]:
            found |= system.find(folder, detail=True)
        listing = Listing(root.rpartition("/")[2], _with_path(url, path, root))
        for name, details in found.items():
            if details["type"] == "file":
                file = File.remote(_with_path(url, path, name), details)
                listing.files[name.removeprefix(root).lstrip("/")] = file
        return listing


def _with_path(url: str, path: str, other: str) -> str:
    """The URL of another path on the same file system.

    fsspec's `unstrip_protocol` would lose the host of sftp://host/nets and the other links of
    zip://nets::s3://bucket/all.zip.
    """
    if match := re.search(f"{re.escape(path)}{'/*' * bool(path)}(?=::|$)", url):
        return url[: match.start()] + other + url[match.end() :]
    return f"{url.partition('://')[0]}://{other}"
