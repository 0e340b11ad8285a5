"""Arrays of any length by key: edges, labels, and each measure's descriptions."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence

from nbdask.arrays import Array
from nbdask.store.chunks import Document
from nbdask.store.files import DamageError
from nbdask.store.log import Log

_CACHE_BYTES = 1 << 28


class Shelf:
    """The arrays end to end in a log of their type, and a log of records that says where.

    The last record of a key counts. It holds a place, or a failure, or nothing but the key.
    """

    def __init__(self, path: str, open_log: Callable[[str], Log]) -> None:
        self.path = path
        self._open_log = open_log
        self._records = open_log(f"{path}/records")
        self.entries: dict[str, Document] = {}
        self.failures: dict[str, Document] = {}
        self._cache: dict[str, Array] = {}
        self._cached_bytes = 0
        self._records.replay(self._apply)

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def put(self, key: str, values: Array, evidence: Document | None = None) -> None:
        """Keep a flat array, unless the key has one."""
        if key not in self.entries:
            start = self._open_log(f"{self.path}/{values.dtype.name}").append(values)
            place = {"array": values.dtype.name, "start": start, "stop": start + len(values)}
            notes = {"evidence": evidence} if evidence else {}
            self._record({"key": key, **place, "crc32": zlib.crc32(values.tobytes()), **notes})

    def fail(self, key: str, cause: str, final_in: str | None) -> None:
        """Record why there is no array, and in which release trying again is of no use."""
        record = {"key": key, "failure": cause, "final_in": final_in}
        if key not in self.entries and self.failures.get(key) != record:
            self._record(record)

    def forget(self, key: str) -> None:
        self._record({"key": key})

    @property
    def n_records(self) -> int:
        return self._records.length

    def in_stored_order(self, keys: Iterable[str]) -> list[str]:
        """The order in which reading them visits each chunk once."""
        return sorted(keys, key=lambda key: self.entries[key]["start"])

    def length(self, key: str) -> int:
        return int(self.entries[key]["stop"] - self.entries[key]["start"])

    def get(self, keys: Sequence[str]) -> list[Array]:
        """The arrays of these keys. Recent ones are remembered, up to a fixed size."""
        if self._cached_bytes > _CACHE_BYTES:
            self._cache, self._cached_bytes = {}, 0
        absent = {key for key in keys if key not in self._cache}
        for key in self.in_stored_order(absent):
            self._cache[key] = self.read(key)
            self._cached_bytes += self._cache[key].nbytes
        return [self._cache[key] for key in keys]

    def read(self, key: str) -> Array:
        """One array, straight from the store."""
        entry = self.entries[key]
        log = self._open_log(f"{self.path}/{entry['array']}")
        values = log.read(entry["start"], entry["stop"])
        if zlib.crc32(values.data) != entry["crc32"]:
            last = (entry["stop"] - 1) // log.chunk_length
            raise log.copies[0].damage("holds other values than were written", last)
        values.flags.writeable = False
        return values

    def damaged(self) -> Iterator[tuple[str, DamageError]]:
        """Each key whose array cannot be read back, and why."""
        for key in self.in_stored_order(self.entries):
            try:
                self.read(key)
            except DamageError as damage:
                yield key, damage

    def _record(self, record: Document) -> None:
        self._records.append_record(record)
        self._apply(record)

    def _apply(self, record: Document) -> None:
        key = record["key"]
        self.entries.pop(key, None)
        self.failures.pop(key, None)
        if "array" in record:
            self.entries[key] = record
        elif "failure" in record:
            self.failures[key] = record
