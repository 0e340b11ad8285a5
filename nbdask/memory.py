"""The memory limits of this process, and checks that refuse work which would exceed them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from nbdask.errors import TooLargeError

_UNCHECKED_BYTES = 2**24
"""Allocations up to this size are not checked: reading the limits would take longer than them."""
_SHARED_FRACTION = 0.6
"""The usable fraction of free memory that other processes also allocate from."""
_PRIVATE_FRACTION = 0.9
"""The usable fraction of the free part of a per-process limit."""
_PROC_DIRECTORY = Path("/proc/self")

_worker_limit: ContextVar[int | None] = ContextVar("worker_limit", default=None)


class MemoryLimit(NamedTuple):
    name: str
    total_bytes: int
    used_bytes: int
    is_shared: bool
    """Whether the memory of other processes counts against it."""
    is_virtual: bool = False
    """Whether it also counts pages that are allocated but have never been written."""

    @property
    def usable_bytes(self) -> int:
        """The largest allocation that a check accepts."""
        fraction = _SHARED_FRACTION if self.is_shared else _PRIVATE_FRACTION
        return int(fraction * max(0, self.total_bytes - self.used_bytes))


class _CgroupFiles(NamedTuple):
    limits: tuple[str, ...]
    usage: str
    page_cache_keys: tuple[str, ...]
    """The entries of `memory.stat` that count as usage, but that the kernel reclaims on demand."""


_CGROUP_FILES = {
    "cgroup": _CgroupFiles(
        ("memory.limit_in_bytes",),
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
    # Above memory.high the kernel throttles a process almost to a halt.
    "cgroup2": _CgroupFiles(
        ("memory.max", "memory.high"), "memory.current", ("active_file", "inactive_file")
    ),
}
"""By file system type."""


def fits(n_bytes: int) -> bool:
    """Return whether `n_bytes` more can be allocated under every limit."""
    return _find_exceeded_limit(n_bytes) is None


def require_memory(n_bytes: int, what_takes: str, *, virtual_bytes: int = 0) -> None:
    """Raise `TooLargeError`, with `what_takes` as its prefix, unless `n_bytes` more fit.

    `virtual_bytes` is the size of the allocation where only `n_bytes` of it will be written.
    """
    if exceeded := _find_exceeded_limit(n_bytes, virtual_bytes):
        limit, required_bytes = exceeded
        raise TooLargeError(
            f"{what_takes} {_format_bytes(required_bytes)}, more than memory allows: {limit.name} "
            f"is {_format_bytes(limit.total_bytes)}, of which {_format_bytes(limit.usable_bytes)} "
            "is usable"
        )


def read_memory_limits() -> list[MemoryLimit]:
    """Return the limits of the host, each enclosing cgroup, the process and its Dask worker."""
    host = psutil.virtual_memory()
    return [
        MemoryLimit("the host's memory", host.total, host.total - host.available, is_shared=True),
        *_read_cgroup_limits(host.total),
        *_read_process_limits(),
    ]


@contextmanager
def apply_worker_limit(n_bytes: int | None) -> Iterator[None]:
    """Check against a Dask worker's `memory_limit` too, in the calling thread."""
    token = _worker_limit.set(n_bytes)
    try:
        yield
    finally:
        _worker_limit.reset(token)


def _find_exceeded_limit(n_bytes: int, virtual_bytes: int = 0) -> tuple[MemoryLimit, int] | None:
    """Return the tightest limit that the allocation exceeds, and the bytes that it would count."""
    if max(n_bytes, virtual_bytes) > _UNCHECKED_BYTES:
        for limit in sorted(read_memory_limits(), key=lambda limit: limit.usable_bytes):
            required_bytes = max(n_bytes, virtual_bytes) if limit.is_virtual else n_bytes
            if required_bytes > limit.usable_bytes:
                return limit, required_bytes
    return None


def _read_process_limits() -> Iterator[MemoryLimit]:
    import resource  # POSIX only, and this module is imported before the platform is checked.

    usage = psutil.Process().memory_info()
    if worker_bytes := _worker_limit.get():
        yield MemoryLimit("the worker's memory limit", worker_bytes, usage.rss, is_shared=False)
    # psutil reports the data segment on Linux only.
    for name, used_bytes in [("RLIMIT_AS", usage.vms), ("RLIMIT_DATA", getattr(usage, "data", 0))]:
        soft_limit, _ = resource.getrlimit(getattr(resource, name))
        if soft_limit != resource.RLIM_INFINITY:
            yield MemoryLimit(name, soft_limit, used_bytes, is_shared=False, is_virtual=True)


def _read_cgroup_limits(host_bytes: int) -> Iterator[MemoryLimit]:
    for directory, files in _find_cgroup_directories(_PROC_DIRECTORY):
        total_bytes = min(_read_integer(directory / name, host_bytes) for name in files.limits)
        if total_bytes < host_bytes:
            used_bytes = _read_integer(directory / files.usage, 0)
            for key, value in map(str.split, _read_lines(directory / "memory.stat")):
                used_bytes -= int(value) if key in files.page_cache_keys else 0
            yield MemoryLimit(
                "the cgroup's memory limit", total_bytes, max(0, used_bytes), is_shared=True
            )


@cache
def _find_cgroup_directories(proc_directory: Path) -> list[tuple[Path, _CgroupFiles]]:
    """Return this process's memory cgroups and their ancestors, whose limits also apply."""
    cgroup_paths = {}
    for line in _read_lines(proc_directory / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            cgroup_paths["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    directories = []
    for line in _read_lines(proc_directory / "mountinfo"):
        fields = line.split(" ")
        mount_root, mount_point, fs_type, options = fields[3], fields[4], fields[-3], fields[-1]
        if fs_type in cgroup_paths and (fs_type == "cgroup2" or "memory" in options.split(",")):
            # A container's mount exposes a subtree only, and another subtree's does not apply.
            with suppress(ValueError):
                relative = cgroup_paths[fs_type].relative_to(mount_root)
                directories += [
                    (Path(mount_point, level), _CGROUP_FILES[fs_type])
                    for level in [relative, *relative.parents]
                ]
    return directories


def _read_lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:  # Not Linux, or the memory controller is not enabled at this level.
        return []


def _read_integer(path: Path, default: int) -> int:
    return next((int(line) for line in _read_lines(path) if line.isdecimal()), default)


def _format_bytes(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"
