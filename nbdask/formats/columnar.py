"""Parquet, Arrow, and tables that are already in memory. pyarrow loads only when one is read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any

from nbdask.errors import InputError
from nbdask.formats.edges import read_edges
from nbdask.formats.matrices import find_frame, read_matrix
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.tabular.table import Table
from nbdask.formats.tabular.vocabulary import COPIES, is_counter, named_ends, spelling
from nbdask.phrases import quoted


def read_table(table: Table, options: ReadOptions) -> Iterator[Records]:
    """As a matrix where it is one, and otherwise as an edge list."""
    if options.format != "edges" and not named_ends(table.names):
        rows = [table.names] * bool(table.names) + table.sample
        if frame := find_frame(rows, options):
            return iter([read_matrix(table, frame.stub, options)])
    return read_edges(table, options)


def open_parquet(stream: IO[bytes], options: ReadOptions) -> Table:
    return parquet_table(lambda: [stream])


def parquet_table(
    streams: Callable[[], Iterable[IO[bytes]]], partitions: Sequence[Mapping[str, str]] = ({},)
) -> Table:
    """The rows of one file, or of a table in parts, each with the columns in its `partitions`."""
    import pyarrow as pa

    from nbdask.formats.arrow_limits import read_parquet_batches

    def batches() -> Iterator[Any]:
        names = None
        for stream, values in zip(streams(), partitions, strict=True):
            for batch in read_parquet_batches(stream):
                for name, value in values.items():
                    if name not in batch.schema.names:
                        batch = batch.append_column(name, pa.repeat(value, len(batch)))
                names = names or batch.schema.names
                if batch.schema.names != names:
                    raise InputError("the parts of this table have different columns")
                yield batch

    return batches_table(batches, "Parquet")


def open_arrow(stream: IO[bytes], options: ReadOptions) -> Table:
    from nbdask.formats.arrow_limits import read_arrow_batches

    return batches_table(lambda: read_arrow_batches(stream), "Arrow")


def batches_table(read: Callable[[], Iterable[Any]], format_name: str) -> Table:
    from nbdask.formats.tabular.arrow import arrow_table

    table = arrow_table(read, format_name)
    # pandas numbers the columns that have no names.
    if is_counter(table.names) and table.names[0] == "0":
        table.names = []
    return table


def columns_table(columns: list[tuple[str, Any]], format_name: str) -> Table:
    """A table of named arrays or lists."""
    from nbdask.formats.tabular.arrow import from_columns

    return batches_table(lambda: from_columns(columns), format_name)


def rows_table(chunks: Callable[[], Iterable[list[Any]]], format_name: str) -> Table:
    """A table of rows that are all mappings or all sequences. The first chunk sets the columns."""
    from nbdask.formats.tabular.arrow import from_columns

    def batches() -> Iterator[Any]:
        names: list[Any] = []
        for chunk in chunks():
            if not all(isinstance(row, dict | list | tuple) for row in chunk):
                raise InputError("each row must be an object or a list")
            rows = [row if isinstance(row, dict) else dict(enumerate(row)) for row in chunk]
            found = dict.fromkeys(name for row in rows for name in row)
            names = names or list(found)
            if late := [name for name in found.keys() - names if spelling(str(name)) in COPIES]:
                raise InputError(f"only late rows have {quoted(late[0])}: give it to the first too")
            yield from from_columns(
                [(str(name), [row.get(name) for row in rows]) for name in names]
            )

    return batches_table(batches, format_name)
