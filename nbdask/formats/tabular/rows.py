"""Delimited text as a stream of rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from nbdask.arrays import Array, Booleans, Integers, Reals
from nbdask.errors import InputError
from nbdask.formats.limits import MAX_ROW_BYTES
from nbdask.formats.tabular import scanning
from nbdask.formats.tabular.badrows import BadRows
from nbdask.formats.tabular.cells import Cells
from nbdask.formats.text import check_row_length
from nbdask.phrases import listed

_UNCLOSED_QUOTE = "a quote opens here and is not closed"


@dataclass(frozen=True)
class Rows:
    """The rows of one block of text, less comments and rows with nothing in them."""

    data: Array
    spans: Integers
    index: Integers
    """What the four properties below give, a row for each."""
    comments: Integers
    """The line and first byte of each comment."""
    next_line: int

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, selection: Array | slice) -> Rows:
        return replace(self, index=self.index[selection])

    @property
    def first_cells(self) -> Integers:
        return self.index[:, 0]

    @property
    def widths(self) -> Integers:
        return self.index[:, 1]

    @property
    def filled(self) -> Integers:
        """The widths, less empty cells at the end."""
        return self.index[:, 2]

    @property
    def lines(self) -> Integers:
        return self.index[:, 3]

    def column(self, column: int) -> Cells:
        """One cell per row, empty where the row is too short."""
        spans = self.spans.take(self.first_cells + column, axis=0, mode="clip")
        spans[self.widths <= column] = 0
        return Cells(self.data, spans, self.lines)

    def cells_from(self, column: int) -> tuple[Cells, Integers, Integers]:
        """Every cell from this column to the last that is filled, with its row and its column."""
        counts = np.maximum(self.filled - column, 0)
        rows = np.repeat(np.arange(len(self)), counts)
        columns = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows] + column
        spans = self.spans.take(self.first_cells[rows] + columns, axis=0)
        return Cells(self.data, spans, self.lines[rows]), rows, columns

    def grid(self, first: int, width: int) -> Reals:
        """The numbers from column `first` on. An empty cell is 0, and a word such as NA is NaN."""
        cells, rows, columns = self.cells_from(first)
        grid = np.zeros((len(self), width - first))
        grid[rows, columns - first] = np.where(cells.lengths > 0, cells.numbers(), 0)
        return grid

    def select_columns(self, columns: list[int]) -> Rows:
        """Return rows that have only these columns, in this order."""
        spans = np.stack([self.column(column).spans for column in columns], axis=1)
        index = self.index.copy()
        index[:, 0], index[:, 1:3] = np.arange(len(self)) * len(columns), len(columns)
        return replace(self, spans=spans.reshape(-1, 2), index=index)

    def skip(self, is_bad: Booleans, bad_rows: BadRows, cause: str) -> Rows:
        """Record some rows as bad, and return the others."""
        if not is_bad.any():
            return self
        for line, cells in zip(self.lines[is_bad].tolist(), self[is_bad].lists(), strict=True):
            bad_rows.add(line, cause.replace("{}", listed(cells, 4)), "\t".join(cells))
        return self[~is_bad]

    def lists(self) -> list[list[str]]:
        """Each row as Python strings, less empty cells at the end."""
        texts = iter(self.cells_from(0)[0].texts())
        return [[next(texts) for _ in range(count)] for count in self.filled.tolist()]


def split_rows(
    blocks: Iterable[str], delimiter: str = " ", first_line: int = 1, *, partial: bool = False
) -> Iterator[Rows]:
    """Rows of cells, with " " for any run of blanks. `partial` text may stop inside a quote."""
    pending, line = b"", first_line
    for block in blocks:
        text = pending + block.encode() + b"\n" * (not block.endswith("\n"))
        rows, pending, is_stray = _split_text(text, delimiter, line, scanning.SKIP_NONE)
        line = rows.next_line
        yield rows
        if is_stray:
            break
        check_row_length(len(pending), line)
    if pending and not partial:
        raise InputError(f"line {line}: {_UNCLOSED_QUOTE}")


def split_valid_rows(
    blocks: Iterable[str], delimiter: str, bad_rows: BadRows, max_width: int, first_line: int = 1
) -> Iterator[Rows]:
    """Like `split_rows`, but record a line with an unclosed quote, and resume at the next one."""
    pending, line = b"", first_line
    for block in chain(blocks, [""]):
        is_unterminated = bool(block) and not block.endswith("\n")
        if is_unterminated:
            bad_rows.provisional_line = line + pending.count(b"\n")
        text = pending + block.encode() + b"\n" * is_unterminated
        is_final = not block.endswith("\n") or len(pending) > MAX_ROW_BYTES
        skipped = scanning.UNFINISHED if is_final else scanning.STRAY_QUOTE
        rows, pending, _ = _split_text(
            text, delimiter, line, skipped, max_width, bad_rows.source_column
        )
        line = rows.next_line
        yield rows.skip(rows.widths == 0, bad_rows, _UNCLOSED_QUOTE)


def _split_text(
    text: bytes, delimiter: str, line: int, skipped: int, max_width: int = 0, key_column: int = 0
) -> tuple[Rows, bytes, bool]:
    """Return the rows, the text from an open quote on, and whether that quote is stray."""
    if len(delimiter) > 1:
        text, delimiter = text.replace(delimiter.encode(), b"\x1f"), "\x1f"
    data = np.frombuffer(text, np.uint8)
    spans, index, comments, stop, next_line, is_stray = scanning.split_cells(
        data, ord(delimiter), line, skipped, max_width, key_column
    )
    return Rows(data, spans, index, comments, next_line), text[stop:], is_stray
