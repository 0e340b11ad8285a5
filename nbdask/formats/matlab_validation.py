"""Validation of the element tags of a MAT-file of version 5 to 7.

SciPy decompresses without a limit, allocates the declared shapes, and crashes the process on an
unexpected type code.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import IO

from nbdask.errors import InputError
from nbdask.formats.limits import check_nesting, check_unpacked

_HEADER_BYTES = 128
_BLOCK_BYTES = 2**12
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CHAR, _SPARSE, _OPAQUE = 4, 5, 17
_NUMERIC_CLASSES = range(_SPARSE, 16)
_DATA_ELEMENT_COUNTS = {1: 3, 2: 5, 3: 6, _CHAR: 4, _SPARSE: 6, 16: 3, _OPAQUE: 4}
"""By array class, with the flags, dimensions and name. A real numeric array has 4."""
_COMPLEX_FLAG = 0x800
_MAX_UNSTORED_VALUES = 2**16


def validate_elements(stream: IO[bytes], packed_size: int) -> None:
    stream.seek(_HEADER_BYTES - 2)
    order = "<" if stream.read(2) == b"IM" else ">"
    total = 0
    while tag := stream.read(8):
        kind, size = struct.unpack(f"{order}II", tag)
        start = stream.tell()
        if kind == _COMPRESSED:
            # The first pass keeps nothing, so that an oversized element takes no memory.
            for block in _decompress_element(stream, start, size):
                total += len(block)
                check_unpacked(total, packed_size)
            data = b"".join(_decompress_element(stream, start, size))
        else:
            data = tag + b"".join(_read_blocks(stream, start, size))
        for kind, content in _split_elements(memoryview(data), order):
            _validate_matrix(kind, content, order, 1)


def _read_blocks(stream: IO[bytes], start: int, size: int) -> Iterator[bytes]:
    stream.seek(start)
    while size and (block := stream.read(min(size, _BLOCK_BYTES))):
        size -= len(block)
        yield block


def _decompress_element(stream: IO[bytes], start: int, size: int) -> Iterator[bytes]:
    return map(zlib.decompressobj().decompress, _read_blocks(stream, start, size))


def _split_elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    position = 0
    while position + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, position)
        if kind >> 16:  # Up to four bytes are stored within the tag.
            yield kind & 0xFFFF, data[position + 4 : position + 4 + min(kind >> 16, 4)]
            position += 8
        else:
            _require(kind == _MATRIX or position + 8 + size <= len(data), "data is missing")
            yield kind, data[position + 8 : position + 8 + size]
            position += 8 + size + -size % 8


def _validate_matrix(kind: int, data: memoryview, order: str, depth: int) -> None:
    check_nesting(depth)
    elements = list(_split_elements(data, order))
    _require(kind == _MATRIX and bool(elements or not data), "an array is expected")
    if not elements:
        return
    _require(len(elements[0][1]) == 8, "an array has no flags")
    (flags,) = struct.unpack_from(f"{order}I", elements[0][1])
    array_class = flags & 0xFF
    count = _DATA_ELEMENT_COUNTS.get(array_class, 4)
    count += array_class in _NUMERIC_CLASSES and bool(flags & _COMPLEX_FLAG)
    kinds = [kind for kind, _ in elements[:count]]
    _require(len(kinds) == count and _DATA_TYPES.issuperset(kinds), "an array lacks its data")
    if array_class not in (_SPARSE, _OPAQUE):
        shape = [length for (length,) in struct.iter_unpack(f"{order}I", elements[1][1][:128])]
        is_stored = math.prod(shape) <= max(len(data), _MAX_UNSTORED_VALUES)
        _require(len(shape) > 1 and is_stored, f"an array lacks the values of its shape {shape}")
    for child_kind, content in elements[count:]:
        _validate_matrix(child_kind, content, order, depth + 1)


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise InputError(f"the MATLAB file is damaged or cut short: {cause}")
