"""Keeps compiled kernels on disk, in place of numba's ``cache=True``.

That one watches only a kernel's own file, fails where nothing is writable, and runs what anyone
has put in its folder. It also numbers its files by an index, so workers that compile at the same
time can file one signature's code under another. Here an entry is one file that vouches for itself.
"""

import hashlib
import inspect
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize, sigutils

_VERSIONS = repr([library.__version__ for library in (llvmlite, numba, np)]).encode()
_IMPORT = re.compile(r"\n(?:from|import) ([\w.]+)(?: import (\([^)]*\)|.*))?")
_WRITABLE_BY_OTHERS = 0o022


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The entries of one kernel. Whatever goes wrong with them costs only a compilation."""

    def __init__(self, function: Callable[..., object], imported_at: int) -> None:
        self._function, self._imported_at = function, imported_at
        self._file = Path(inspect.getfile(function))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for path in self._paths(signature, context):
            with suppress(OSError):
                self._require_trust(path.parent.stat())
                with path.open("rb") as file:
                    self._require_trust(os.fstat(file.fileno()))
                    seal, code = file.read(hashlib.sha256().digest_size), file.read()
                if seal == self._seal(path, code):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Either would build in something of this process that the sources do not show.
        if compiled.library.has_dynamic_globals or self._function.__closure__:
            return
        code = serialize.dumps(compiled._reduce())
        for path in self._paths(signature, compiled.target_context):
            with suppress(OSError):
                entry = self._seal(path, code) + code
                path.parent.mkdir(0o755, parents=True, exist_ok=True)
                self._require_trust(path.parent.stat())
                _replace(path, entry)
                return

    def _paths(self, signature: Any, context: Any) -> Iterator[Path]:
        """Where the entry for these types and this processor may be, best first."""
        types = [str(argument) for argument in sigutils.normalize_signature(signature)[0]]
        variant = self._file, types, context.codegen().magic_tuple(), sys.implementation.cache_tag
        digest = hashlib.sha256(repr(variant).encode()).hexdigest()[:32]
        for folder in _folders(self._file):
            yield folder / f"{self._file.stem}.{self._function.__name__}.{digest}.kernel"

    def _seal(self, path: Path, code: bytes) -> bytes:
        """Differs for an entry that is stale, damaged or another's."""
        digest = hashlib.sha256(_VERSIONS + path.name.encode() + code)
        for file in source_files(self._function.__module__):
            digest.update(_read(file))
            if file.stat().st_ctime_ns > self._imported_at:
                raise OSError(f"{file} may no longer be the code that this process runs")
        return digest.digest()

    def _require_trust(self, status: os.stat_result) -> None:
        """Loading an entry runs it, so it must come from this user, or whoever owns the source."""
        owners = os.geteuid(), self._file.stat().st_uid
        if status.st_uid not in owners or status.st_mode & _WRITABLE_BY_OTHERS:
            raise PermissionError("others can write here")


def source_files(module: str) -> list[Path]:
    """The files of a module and of all that it imports from its package, however indirectly."""
    package = module.partition(".")[0]
    files: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in sys.modules and name not in files and name.partition(".")[0] == package:
            files[name] = Path(inspect.getfile(sys.modules[name]))
            waiting += _imports(files[name])
    return sorted(files.values())


@cache
def _imports(file: Path) -> list[str]:
    """What the top level imports, members too. Parsing would take longer than loading a kernel."""
    names = []
    for module, members in _IMPORT.findall(f"\n{_read(file).decode()}"):
        names += [module, *(f"{module}.{member}" for member in re.findall(r"\w+", members))]
    return names


@cache
def _read(file: Path) -> bytes:
    return file.read_bytes()


def _folders(source: Path) -> Iterator[Path]:
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "nbdask")
        return
    yield source.parent / "__pycache__"
    with suppress(RuntimeError):  # The user has no home.
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nbdask")
    with suppress(FileNotFoundError):  # No temporary folder is writable.
        yield Path(tempfile.gettempdir(), f"nbdask-kernels-{os.geteuid()}")


def _replace(path: Path, content: bytes) -> None:
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, 0o644)  # An administrator may compile for every user.
            file.write(content)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
