"""The sizes past which an input is refused, before anything is allocated for it."""

import io
from typing import IO

from nbdask.errors import InputError, TooLargeError

MAX_NODES = 100_000_000
MAX_EDGES = 1_000_000_000
MAX_ROW_BYTES = 2**26
MAX_NESTING = 64
"""Of folders, and of XML elements and GML lists."""
MAX_ARCHIVE_NESTING = 3
MAX_UNPACKED_BYTES = 2**36
MAX_PACKING_RATIO = 500
ANY_RATIO_BYTES = 2**28
"""Up to this size a file may be packed however tightly."""


def check_size(n_nodes: int = 0, n_edges: int = 0) -> None:
    for count, limit, what in ((n_nodes, MAX_NODES, "nodes"), (n_edges, MAX_EDGES, "edges")):
        if count < 0:
            raise InputError(f"a graph cannot have {count} {what}")
        if count > limit:
            raise TooLargeError(f"{count:,} {what} are past the limit of {limit:,}")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise TooLargeError(f"nesting is past the limit of {MAX_NESTING} levels")


def check_unpacked(size: int, packed_size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TooLargeError(f"unpacks past the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
    if size > max(ANY_RATIO_BYTES, MAX_PACKING_RATIO * packed_size):
        raise TooLargeError(
            f"unpacks past the limit of {MAX_PACKING_RATIO} times its size; "
            "store it uncompressed if that is expected"
        )


class BoundedReader(io.BufferedIOBase):
    """A stream that allocates no more than it holds, whatever length a damaged header declares."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._size = stream, stream.seek(0, io.SEEK_END)
        stream.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int | None = -1) -> bytes:
        return self._stream.read(min(-1 if size is None else size, self._size))
