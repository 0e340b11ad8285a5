"""Zarr arrays, a whole chunk at a time.

Zarr encodes the chunks, but `Files` moves the bytes: Zarr would not sync them, would read a lost
chunk as fill values, and would write on in its own thread after Ctrl-C.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.arrays import Array
from nbdask.store.files import DamageError, Files

if TYPE_CHECKING:
    import zarr

type Document = dict[str, Any]
"""The content of a `zarr.json`, or a record of a log."""


@dataclass(frozen=True)
class ChunkedArray:
    """One array of a store. It knows no shape: the manifest says how much of it counts."""

    files: Files
    path: str
    dtype: str
    chunk: tuple[int, ...]

    def key(self, *index: int) -> str:
        return "/".join([self.path, "c", *map(str, index)])

    def blank(self) -> Array:
        """A chunk of fill values."""
        dtype = object if self.dtype == "str" else self.dtype
        return np.full(self.chunk, _metadata(self.dtype, self.chunk).fill_value, dtype)

    def find(self, *index: int) -> Array | None:
        """A chunk, or None where none is stored."""
        from zarr.buffer.cpu import Buffer

        content = self.files.read(self.key(*index))
        if content is None:
            return None
        try:
            chunk = np.asarray(self._in_memory({self._first_key: Buffer.from_bytes(content)})[...])
        except (ValueError, RuntimeError) as error:
            raise self.damage("fails its checksum", *index) from error
        return chunk.astype(object) if self.dtype == "str" else chunk

    def read(self, *index: int) -> Array:
        """A chunk that must exist."""
        chunk = self.find(*index)
        if chunk is None:
            raise self.damage("is missing", *index)
        return chunk

    def write(self, chunk: Array, *index: int) -> None:
        encoded: dict[str, Any] = {}
        self._in_memory(encoded)[...] = chunk
        self.files.write(self.key(*index), encoded[self._first_key].to_bytes())

    def damage(self, problem: str, *index: int) -> DamageError:
        return DamageError(self.files.location, self.key(*index), problem)

    def document(self, **lengths: int) -> Document:
        """The `zarr.json` of this array with these dimensions."""
        shape = {"shape": list(lengths.values()), "dimension_names": list(lengths)}
        return _document(self.dtype, self.chunk) | shape

    @property
    def _first_key(self) -> str:
        return "c" + "/0" * len(self.chunk)

    def _in_memory(self, content: dict[str, Any]) -> zarr.Array[Any]:
        import zarr
        from zarr.storage import MemoryStore, StorePath

        metadata, place = _metadata(self.dtype, self.chunk), StorePath(MemoryStore(content))
        return zarr.Array(zarr.AsyncArray(metadata, place, {"write_empty_chunks": True}))


def group_document(attributes: Document | None = None) -> Document:
    return {"zarr_format": 3, "node_type": "group", "attributes": attributes or {}}


def _document(dtype: str, chunk: tuple[int, ...]) -> Document:
    """An array of one chunk. All is spelt out, so that no default of Zarr's can move the format."""
    serializer = _named("bytes", endian="little")
    compressor = _named("zstd", level=1, checksum=False)
    if dtype == "str":
        serializer = _named("vlen-utf8")
    elif dtype == "uint32":  # Gathering the high bytes of small integers makes edges compact.
        options = {"cname": "zstd", "clevel": 3, "shuffle": "shuffle", "blocksize": 0}
        compressor = _named("blosc", typesize=4, **options)
    # NaN wherever the type has one, because zero is a valid distance.
    fill_values = {"str": "", "bool": False, "float64": "NaN", "complex128": ["NaN", "NaN"]}
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": list(chunk),
        "data_type": "string" if dtype == "str" else dtype,
        "chunk_grid": _named("regular", chunk_shape=list(chunk)),
        "chunk_key_encoding": _named("default", separator="/"),
        "fill_value": fill_values.get(dtype, 0),
        "codecs": [serializer, compressor, {"name": "crc32c"}],
        "attributes": {},
    }


def _named(name: str, **configuration: Any) -> Document:
    return {"name": name, "configuration": configuration}


@cache
def _metadata(dtype: str, chunk: tuple[int, ...]) -> Any:
    import zarr
    from zarr.storage import MemoryStore, StorePath

    return zarr.Array.from_dict(StorePath(MemoryStore()), _document(dtype, chunk)).metadata
