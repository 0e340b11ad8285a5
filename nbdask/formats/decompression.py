"""Decompression of streams, within the limit on the unpacked size."""

from __future__ import annotations

import importlib
import io
import zipfile
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import IO, Any

from nbdask.checks import library_errors
from nbdask.formats.limits import check_unpacked

_MODULES_BY_SIGNATURE = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
    b"\xfd7zXZ\x00": "lzma",
    b"(\xb5/\xfd": "compression.zstd",
    b"P*M\x18": "compression.zstd",  # The skippable frame with which pzstd starts.
}
_DAMAGED = "the compressed data is damaged or cut short"
_BLOCK_BYTES = 2**20
_PRESCAN_RATIO = 50
"""Edge lists compress by a factor of 3 to 20, and so are decompressed only once."""


def decompress_stream(stream: IO[bytes], packed_size: int, stack: ExitStack) -> IO[bytes]:
    """Return `stream`, decompressed if it starts with the signature of a compression format."""
    packed = stream
    # A download that a server compressed again has two layers.
    for _ in range(2):
        stream.seek(0)
        head = stream.read(7)
        stream.seek(0)
        for signature in filter(head.startswith, _MODULES_BY_SIGNATURE):
            module = importlib.import_module(_MODULES_BY_SIGNATURE[signature])
            unpacked = stack.enter_context(module.open(stream))
            stream = io.BufferedReader(LimitedReader(unpacked, packed_size, packed=packed))
    return stream


def get_packed_size(stream: IO[bytes]) -> int:
    """Return the size of the content of `stream` before any decompression."""
    raw: Any = stream
    while isinstance(raw, io.BufferedReader):
        raw = raw.raw
    return raw.packed_size if isinstance(raw, LimitedReader) else stream.seek(0, io.SEEK_END)


def check_zip_size(stream: IO[bytes]) -> None:
    """Check the declared sizes of a format that is a zip file. `zipfile` reads no further."""
    with zipfile.ZipFile(stream) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_unpacked(size, get_packed_size(stream))


class LimitedReader(io.RawIOBase):
    """A decompressing stream that enforces the size limit and raises `InputError` on damage.

    Once the output outruns the position in `packed` by `_PRESCAN_RATIO`, the rest is measured
    before a parser allocates memory for it.
    """

    def __init__(
        self,
        stream: Any,
        packed_size: int,
        *,
        packed: IO[bytes] | None = None,
        lock: AbstractContextManager[Any] | None = None,
    ) -> None:
        self.packed_size = packed_size
        self._stream, self._packed, self._lock = stream, packed, lock or nullcontext()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with library_errors(_DAMAGED), self._lock:
            if whence == io.SEEK_END and self._packed:
                self._check_total_size()
            return int(self._stream.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with library_errors(_DAMAGED), self._lock:
            count: int = self._stream.readinto(buffer)
            position = self._stream.tell()
            check_unpacked(position, self.packed_size)
            if self._packed and position > _PRESCAN_RATIO * min(
                self._packed.tell(), self.packed_size
            ):
                self._check_total_size()
                self._stream.seek(position)
        return count

    def _check_total_size(self) -> None:
        while self._stream.read(_BLOCK_BYTES):
            check_unpacked(self._stream.tell(), self.packed_size)
        self._packed = None
