"""Arrays that only grow, so that every committed length stays readable for ever."""

import gc
import json
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from nbdask.arrays import Array
from nbdask.store.chunks import ChunkedArray, Document
from nbdask.store.files import Files, in_parallel

type RecordParser = Callable[[str], Iterable[Document]]
"""Parses the JSON list of one chunk's records."""

_TWINS = {"records": "spare", "row": "column"}
"""Logs of text cannot be computed again, so each is kept twice, under these names."""
_CHUNK_LENGTHS = {
    "str": 1 << 10,
    "uint8": 1 << 18,
    "uint32": 1 << 16,
    "float64": 1 << 15,
    "complex128": 1 << 14,
}


class Log:
    """A one-dimensional array. A log of numbers is named after their type."""

    def __init__(self, files: Files, path: str, length: int) -> None:
        group, _, name = path.rpartition("/")
        dtype, names = ("str", [name, _TWINS[name]]) if name in _TWINS else (name, [name])
        self.chunk_length = _CHUNK_LENGTHS[dtype]
        self.copies = [
            ChunkedArray(files, f"{group}/{name}", dtype, (self.chunk_length,)) for name in names
        ]
        self.length = length
        self._unwritten: dict[int, Array] = {}
        self._recent: dict[int, Array] = {}

    @property
    def n_chunks(self) -> int:
        return -(-self.length // self.chunk_length)

    @property
    def unwritten_bytes(self) -> int:
        return sum(chunk.nbytes for chunk in self._unwritten.values())

    def append(self, values: Array) -> int:
        """Add values in memory, for the next commit to write, and return where they start."""
        start = self.length
        for index, inside, part in self._spans(start, start + len(values)):
            if index not in self._unwritten:
                chunk = self._chunk(index).copy() if inside.start else self.copies[0].blank()
                self._unwritten[index] = chunk
            self._unwritten[index][inside] = values[part]
        self.length += len(values)
        return start

    def append_text(self, lines: Iterable[str]) -> int:
        return self.append(np.array(list(lines), object))

    def append_record(self, record: Document) -> int:
        return self.append_records([record])

    def append_records(self, records: Iterable[Document]) -> int:
        return self.append_text(json.dumps(record, separators=(",", ":")) for record in records)

    def read(self, start: int, stop: int) -> Array:
        values = np.empty(stop - start, self.copies[0].dtype)
        for index, inside, part in self._spans(start, stop):
            values[part] = self._chunk(index)[inside]
        return values

    def read_text(self) -> list[str]:
        chunks = in_parallel(self._chunk, range(self.n_chunks))
        return [line for chunk in chunks for line in chunk.tolist()][: self.length]

    def read_records(self, parse: RecordParser = json.loads) -> Iterator[Document]:
        """A chunk at a time, so that those which later ones supersede are never all in memory."""
        lines = self.read_text()
        for start in range(0, len(lines), self.chunk_length):
            yield from parse(f"[{','.join(lines[start : start + self.chunk_length])}]")

    def read_uncommitted_text(self) -> Iterator[str]:
        """Yield the lines that a killed writer left past the committed length, in either copy."""
        for copy in self.copies:
            index, offset = divmod(self.length, self.chunk_length)
            while (chunk := copy.find(index)) is not None:
                yield from filter(None, chunk[offset:].tolist())
                index, offset = index + 1, 0

    def replay(self, apply: Callable[[Document], None], parse: RecordParser = json.loads) -> None:
        """Records hold no cycles, and looking for some would take a third of the time."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            for record in self.read_records(parse):
                apply(record)
        finally:
            if was_collecting:
                gc.enable()

    def read_chunk(self, copy: ChunkedArray, index: int) -> Array:
        chunk = copy.read(index)
        # An older version of the last chunk passes its checksum, but ends too soon.
        last = min(self.chunk_length, self.length - index * self.chunk_length) - 1
        if copy.dtype == "str" and not chunk[last]:
            raise copy.damage("is out of date", index)
        return chunk

    def unwritten(self) -> list[tuple[ChunkedArray, Array, int]]:
        return [(copy, chunk, i) for i, chunk in self._unwritten.items() for copy in self.copies]

    def mark_written(self) -> None:
        if self._unwritten:
            last = max(self._unwritten)
            self._recent, self._unwritten = {last: self._unwritten[last]}, {}

    def documents(self) -> dict[str, Document]:
        """The `zarr.json` of each copy, by path."""
        return {
            copy.path: copy.document(**{_dimension(copy.path): self.length}) for copy in self.copies
        }

    def _chunk(self, index: int) -> Array:
        chunk = self._unwritten.get(index, self._recent.get(index))
        if chunk is None:
            chunk = self.read_chunk(self.copies[0], index)
            self._recent = dict([*self._recent.items(), (index, chunk)][-8:])
        return chunk

    def _spans(self, start: int, stop: int) -> Iterator[tuple[int, slice, slice]]:
        """Each chunk that a range meets, with their overlap as a slice of either."""
        at = start
        while at < stop:
            index, offset = divmod(at, self.chunk_length)
            count = min(stop - at, self.chunk_length - offset)
            yield index, slice(offset, offset + count), slice(at - start, at - start + count)
            at += count


def _dimension(path: str) -> str:
    name = path.rpartition("/")[2]
    if name in _CHUNK_LENGTHS:
        return f"{name}_value"
    return "record" if name in ("records", "spare") else name
