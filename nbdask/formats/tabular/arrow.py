"""A table in Arrow's memory layout. Its columns pass as text, so they read as a CSV's would."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbdask.arrays import Array, Integers, Reals
from nbdask.checks import library_errors
from nbdask.errors import InputError
from nbdask.formats.tabular.cells import Cells
from nbdask.formats.tabular.scanning import QUOTE
from nbdask.formats.tabular.table import FEWEST_SAMPLE_ROWS, SAMPLE_ROWS, Table
from nbdask.phrases import quoted

BATCH_ROWS = 2**17


@dataclass(frozen=True)
class ArrowBatch:
    batch: Any
    numbers: Integers

    def __len__(self) -> int:
        return len(self.batch)

    def __getitem__(self, selection: Array) -> "ArrowBatch":
        return ArrowBatch(self.batch.filter(selection), self.numbers[selection])

    def column(self, column: int) -> Cells:
        with library_errors(f"cannot read the column {quoted(self.batch.schema.names[column])}"):
            texts = _as_text(self.batch.column(column))
        data, bounds = _bytes_of(texts)
        if (data[bounds[0] : bounds[-1]] == QUOTE).any():
            # Cells undo the doubled quotes of CSV.
            data, bounds = _bytes_of(pc.replace_substring(texts, '"', '""'))
        return Cells(data, np.column_stack([bounds[:-1], bounds[1:]]), self.numbers, "row")

    def grid(self, first: int, width: int) -> Reals:
        with library_errors("a matrix must hold numbers"):
            columns = [column.cast(pa.float64()) for column in self.batch.columns[first:width]]
        return np.column_stack([column.to_numpy(zero_copy_only=False) for column in columns])


def arrow_table(read: Callable[[], Iterable[Any]], format_name: str) -> Table:
    """A table from a function that reads record batches, from the start at each call."""

    def batches() -> Iterator[ArrowBatch]:
        first_row = 1
        with library_errors(f"not valid {format_name}"):
            for batch in read():
                batch.validate(full=True)
                batch = _index_first(batch)
                for start in range(0, len(batch), BATCH_ROWS):
                    part = batch.slice(start, BATCH_ROWS)
                    yield ArrowBatch(part, np.arange(len(part)) + first_row + start)
                first_row += len(batch)

    first = next(batches(), None)
    if first is None:
        raise InputError("the table has no rows")
    head = first.batch.slice(
        0, max(FEWEST_SAMPLE_ROWS, min(SAMPLE_ROWS, 20_000 // max(first.batch.num_columns, 1)))
    )
    sample = [list(row) for row in zip(*map(_sampled, head.columns), strict=True)]
    return Table(head.schema.names, sample, batches, format_name)


def _bytes_of(texts: Any) -> tuple[Array, Integers]:
    """The buffer of an array of strings, and where each starts in it."""
    _, offsets, content = texts.buffers()
    data = np.frombuffer(content or b"", np.uint8)
    data.flags.writeable = False
    return data, np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]


def _index_first(batch: Any) -> Any:
    """pandas stores an index last. In CSV it stands first, with an empty cell for no name."""
    names = batch.schema.names
    listed = (batch.schema.pandas_metadata or {}).get("index_columns", [])
    index = [names.index(name) for name in listed if name in names]
    if not index:
        return batch
    order = index + [at for at in range(len(names)) if at not in index]
    titles = ["" if at in index and names[at].startswith("__") else names[at] for at in order]
    return pa.record_batch([batch.column(at) for at in order], titles)


def from_columns(columns: list[tuple[str, Any]]) -> Any:
    """Record batches, with text in place of a column whose values are of several types."""
    arrays = []
    for _, values in columns:
        try:
            arrays.append(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError, TypeError):
            arrays.append(pa.array([_spelt(value) for value in values], pa.string()))
    return pa.table(arrays, [name for name, _ in columns]).to_batches()


def _spelt(value: Any) -> str | None:
    if isinstance(value, list):
        return ";".join(map(str, value))
    return None if value is None or (isinstance(value, float) and np.isnan(value)) else str(value)


def _sampled(column: Any) -> list[str]:
    try:
        return [text.strip() for text in _as_text(column).to_pylist()]
    except pa.ArrowException:
        # Such a column may be anything, as long as no role falls to it.
        return [""] * len(column)


def _as_text(column: Any) -> Any:
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), ";")
    elif pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(pa.string()).fill_null("")
