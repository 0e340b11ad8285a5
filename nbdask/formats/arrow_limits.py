"""The limit on the unpacked size, for Parquet and Arrow files, which compress internally."""

import io
import struct
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import ipc, parquet

from nbdask.formats.decompression import get_packed_size
from nbdask.formats.limits import BoundedReader, check_size, check_unpacked

_MIN_VALUE_BYTES = 4
"""The memory that a reader needs for one cell, however it is encoded."""
_MAX_BATCH_ROWS = 2**16
_MAX_BATCH_BYTES = 2**26


def read_parquet_batches(stream: IO[bytes]) -> Iterator[Any]:
    """Yield record batches, after a check of the sizes that the file's metadata declares."""
    packed_size = get_packed_size(stream)
    file = parquet.ParquetFile(stream, pre_buffer=False)
    check_size(n_edges=file.metadata.num_rows)
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    chunks = (group.column(index) for group in groups for index in range(group.num_columns))
    sizes = (max(one.total_uncompressed_size, one.num_values * _MIN_VALUE_BYTES) for one in chunks)
    check_unpacked(sum(sizes), packed_size)
    batch_size = min(
        _MAX_BATCH_ROWS, 1 + _MAX_BATCH_BYTES // (1 + _measure_longest_row(stream, file))
    )
    return _check_batches(file.iter_batches(batch_size, use_threads=False), packed_size)


def read_arrow_batches(file: IO[bytes]) -> Iterator[Any]:
    """Yield the record batches of an IPC file or stream, after a check of its declared sizes."""
    packed_size, stream = get_packed_size(file), BoundedReader(file)
    is_file = stream.read(6) == b"ARROW1"
    stream.seek(0)
    reader = ipc.open_file(stream) if is_file else None
    total = 0
    for message in (
        _read_file_messages(stream) if is_file else ipc.MessageReader.open_stream(stream)
    ):
        total += _measure_message(message)
        check_unpacked(total, packed_size)
    stream.seek(0)
    if reader is None:
        return _check_batches(ipc.open_stream(stream), packed_size)
    return _check_batches(map(reader.get_batch, range(reader.num_record_batches)), packed_size)


def _check_batches(batches: Iterable[Any], packed_size: int) -> Iterator[Any]:
    total = 0
    for batch in batches:
        total += sum(map(_measure_column, batch.columns))
        check_unpacked(total, packed_size)
        yield batch


def _measure_column(column: Any) -> int:
    """Return the size with each dictionary index replaced by its value."""
    column.validate(full=True)
    if pa.types.is_dictionary(column.type) and _is_text(column.type.value_type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _measure_longest_row(stream: IO[bytes], file: Any) -> int:
    """Return the sum of the longest dictionary values, which a batch may repeat in each row."""
    names = [field.name for field in file.schema_arrow if _is_text(field.type)]
    encoded = parquet.ParquetFile(stream, metadata=file.metadata, read_dictionary=names)
    longest = 0
    for group in range(file.num_row_groups if names else 0):
        # The first row comes with the whole dictionary of its row group.
        if first := next(encoded.iter_batches(1, [group], names, use_threads=False), None):
            lengths = (pc.max(pc.binary_length(column.dictionary)) for column in first.columns)
            longest = max(longest, sum(length.as_py() or 0 for length in lengths))
    return longest


class _FlatTable:
    """A FlatBuffers table. pyarrow exposes no buffer sizes before it decompresses the buffers."""

    def __init__(self, data: bytes, pointer: int = 0) -> None:
        self._data = data
        self._start = pointer + self._unpack("<I", pointer)

    def _unpack(self, code: str, position: int) -> int:
        return int(struct.unpack_from(code, self._data, position)[0])

    def _locate_field(self, index: int) -> int | None:
        vtable = self._start - self._unpack("<i", self._start)
        is_declared = 4 + 2 * index < self._unpack("<H", vtable)
        offset = self._unpack("<H", vtable + 4 + 2 * index) if is_declared else 0
        return self._start + offset if offset else None

    def get_table(self, index: int) -> "_FlatTable | None":
        position = self._locate_field(index)
        return None if position is None else _FlatTable(self._data, position)

    def get_structs(self, index: int, code: str) -> Iterator[tuple[int, ...]]:
        if (position := self._locate_field(index)) is None:
            return iter(())
        start = position + self._unpack("<I", position) + 4
        size = self._unpack("<I", start - 4) * struct.calcsize(code)
        return struct.iter_unpack(code, self._data[start : start + size])


def _read_file_messages(stream: BoundedReader) -> Iterator[Any]:
    """Yield the dictionaries and record batches that the footer of an IPC file lists."""
    end = stream.seek(-10, io.SEEK_END)
    size = int.from_bytes(stream.read(4), "little")
    stream.seek(end - size)
    footer = _FlatTable(stream.read(size))
    for field in (2, 3):  # Footer.dictionaries and Footer.recordBatches
        for (offset,) in footer.get_structs(field, "<q16x"):
            stream.seek(offset)
            yield ipc.read_message(stream)


def _measure_message(message: Any) -> int:
    """Return the decompressed size of a record batch or a dictionary."""
    if message.type not in ("record batch", "dictionary"):
        return 0
    batch = _FlatTable(message.metadata.to_pybytes()).get_table(2)  # Message.header
    if batch and message.type == "dictionary":
        batch = batch.get_table(1)  # DictionaryBatch.data
    if batch is None:
        return 0
    value_count = sum(abs(length) for (length,) in batch.get_structs(1, "<q8x"))  # .nodes
    size = 0
    if batch.get_table(3):  # With .compression, each of .buffers starts with its full size.
        for offset, length in batch.get_structs(2, "<qq"):
            size += max(0, struct.unpack_from("<q", message.body, offset)[0]) if length else 0
    return max(size, value_count * _MIN_VALUE_BYTES)
