"""A table in delimited text, and the checks that its rows are what they were taken for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from nbdask.arrays import Array
from nbdask.errors import InputError
from nbdask.formats.options import ReadOptions
from nbdask.formats.tabular import header, scanning
from nbdask.formats.tabular.cells import check_decimal_mark
from nbdask.formats.tabular.comments import Comments
from nbdask.formats.tabular.decoration import strip_decoration
from nbdask.formats.tabular.rows import Rows, split_rows, split_valid_rows
from nbdask.formats.tabular.sampling import DELIMITERS, Sample
from nbdask.formats.tabular.table import Table
from nbdask.formats.tabular.vocabulary import TOTALS, is_counter, kind_of
from nbdask.formats.text import text_blocks
from nbdask.phrases import counted, listed, quoted

_PROMISED_EDGES = re.compile(r"^# Nodes: \d+ Edges: (\d{1,18})$|^% (\d{1,18}) \d+ \d+$", re.M)
_CASE_BIT = 0x20
_ENOUGH_ROWS = 10
"""Among fewer rows, an edge that stands apart is no surprise."""


def edge_table(stream: IO[bytes], sample: Sample, options: ReadOptions) -> Table:
    """Find the header, if there is one, and give the rows below it."""
    at = header.find_named_header(sample, options)
    has_header = at is not None or options.header
    if at is None:
        at = header.count_titles(sample)
        if options.header is None:
            is_underlined = sample.lines[at] + 1 in sample.rule_lines
            has_header = is_underlined or header.is_header(sample.rows[at], sample.rows[at + 1 :])
    return TextTable(stream, sample, at, bool(has_header), options).table


class TextTable:
    """The rows of a stream from row `at` of its sample, which may be a header.

    `matrix_stub` is None for an edge list, and for a matrix says whether its rows have names.
    """

    def __init__(
        self,
        stream: IO[bytes],
        sample: Sample,
        at: int,
        has_header: bool,
        options: ReadOptions,
        *,
        matrix_stub: bool | None = None,
    ) -> None:
        self._stream, self._options, self._has_header = stream, options, has_header
        self._top, self._top_line = sample.rows[at], sample.lines[at]
        self._body = body = sample[at + has_header :]
        names = self._top if has_header else header.commented_header(body, options)
        self._is_matrix = matrix_stub is not None
        self._any_width = bool(options.columns) and not names
        widest = max(map(len, body.rows), default=0)
        if names and all(names) and widest == len(names) + 1:
            names = ["", *names] if matrix_stub or self._has_row_numbers() else names
        free_width = self._is_matrix or options.columns
        self._width = len(names) or (widest if free_width else max(body.usual_width, 2))
        rows = [(row + [""] * self._width)[: self._width] for row in body.rows if row != names]
        if not rows:
            raise InputError(f"line {self._top_line}: there is a header, and no row below it")
        notes = [f"skipped {counted(at, 'row')} above the table: {quoted(sample.rows[0][0])}"]
        if self._is_matrix and options.chooses_by_weight:
            values = [cell for row in rows for cell in row[bool(matrix_stub) :]]
            check_decimal_mark(values, sample.delimiter)
        self._comments = Comments(sample.delimiter, rows)
        self.table = Table(
            names,
            rows,
            self._batches,
            f"text with {DELIMITERS[sample.delimiter]}",
            notes if at else [],
            delimiter=sample.delimiter,
            directed=any(re.match(r"# Directed|% asym", line) for line in sample.comments),
            review_names=self._comments.review,
            review_edges=self._review_edges,
        )
        self._ends_with_newline = True

    def select_columns(self, columns: list[int]) -> Table:
        """Return the table with only these columns, in this order."""
        return replace(
            self.table,
            names=[self.table.names[column] for column in columns],
            sample=[[row[column] for column in columns] for row in self.table.sample],
            batches=lambda: (rows.select_columns(columns) for rows in self._batches()),
        )

    def _has_row_numbers(self) -> bool:
        """R leaves the header one short. A third column with no name would look the same."""
        rows = self._body.rows
        if len({len(row) for row in rows}) > 1 or not is_counter([row[0] for row in rows]):
            return False
        return len(rows) > 9 or not any(row[1].isdigit() for row in rows)

    def _blocks(self) -> Iterator[str]:
        for block in text_blocks(self._stream):
            self._ends_with_newline = block.endswith("\n")
            yield strip_decoration(block, has_border=self._body.has_border)

    def _batches(self) -> Iterator[Rows]:
        first_line, last = self._body.lines[0], None
        bad_rows = self._comments.bad_rows = self.table.bad_rows
        blocks, delimiter = self._blocks(), self._body.delimiter
        max_width = 0 if self._any_width else self._width
        for rows in (
            split_valid_rows(blocks, delimiter, bad_rows, max_width)
            if bad_rows
            else split_rows(blocks, delimiter)
        ):
            self._comments.remember(rows)
            if len(rows) and rows.lines[0] < first_line:
                rows = rows[np.searchsorted(rows.lines, first_line) :]
            if self._has_header:
                rows = self._without_repeated_header(rows)
            if len(rows := self._check_widths(rows)):
                last = rows[-1:]
                yield rows
        if last and not (bad_rows or self._is_matrix):
            self._check_last_row(last.lists()[0], last.lines[0])

    def _check_last_row(self, row: list[str], line: int) -> None:
        is_new = sum(row[0] in other for other in self._body.rows) <= 1
        if row[0] in TOTALS and is_new and kind_of(row[1:]) != "text":
            raise InputError(f"line {line}: {listed(row)} is a row of totals: remove it")

    def _without_repeated_header(self, rows: Rows) -> Rows:
        """Files that were joined end to end keep their headers."""
        name = self._top[-1].encode()
        if name.isdigit():
            return rows
        cells = rows.column(len(self._top) - 1)
        alike = np.flatnonzero(cells.lengths == len(name))
        spelt = scanning.padded(cells.data, cells.spans[alike], len(name))
        alike = alike[(spelt | _CASE_BIT == np.frombuffer(name, np.uint8) | _CASE_BIT).all(axis=1)]
        top = list(map(str.lower, self._top))
        repeats = [
            at
            for at, row in zip(alike, rows[alike].lists(), strict=True)
            if list(map(str.lower, row)) == top
        ]
        return rows[np.delete(np.arange(len(rows)), repeats)] if repeats else rows

    def _check_widths(self, rows: Rows) -> Rows:
        """Raise at a row of the wrong width, or skip it if the table has `bad_rows`."""
        if bad_rows := self.table.bad_rows:
            rows = rows.skip(rows.widths < bad_rows.min_width, bad_rows, "too few cells ({})")
        if (rows.filled == self._width).all() or self._any_width:
            return rows
        odd = rows.filled > self._width
        if self._is_matrix or self.table.delimiter == " " or not self.table.names:
            odd |= rows.widths < self._width
        if not odd.any() or (not self._is_matrix and self._are_plain_edges(rows[odd])):
            return rows
        if bad_rows:
            return rows.skip(odd, bad_rows, f"the table has {self._width} cells, not these ({{}})")
        row = rows[np.flatnonzero(odd)[:1]]
        advice = (
            "quote names that hold the delimiter, or give --columns or --format"
            if row.filled[0] > 1
            else "the file may be cut short"
        )
        raise InputError(
            f"line {row.lines[0]}: {counted(row.filled[0], 'cell')} where the table has "
            f"{self._width} ({listed(row.lists()[0], 4)}): {advice}"
        )

    def _are_plain_edges(self, rows: Rows) -> bool:
        """Rows of unusual length may be an adjacency list, or hold a name cut in two.

        They are neither if they start with two ids, and what follows cannot be more ids.
        """
        ends = (rows.column(column) for column in (0, 1))
        if any((scanning.whole_numbers(cells.data, cells.spans) < 0).any() for cells in ends):
            return False
        if self.table.names:
            return bool((rows.filled <= self._width).all())
        third_cells = [row[2] for row in self._body.rows if len(row) > 2] + rows.column(2).texts()
        return not any(map(str.isdigit, third_cells))

    def _review_edges(self, labels: Array, ends: Array) -> None:
        self._review_length(len(ends))
        if self._options.header is None and not self.table.names:
            self._review_first_row(labels, ends)

    def _review_length(self, n_rows: int) -> None:
        """SNAP and KONECT say how many edges follow, though people also filter such files."""
        match = _PROMISED_EDGES.search("\n".join(self._body.comments))
        promised = int(match[1] or match[2]) if match else 0
        if n_rows < promised:
            shortfall = f"the comments promise {promised:,} edges, and there are {n_rows:,}"
            if not self._ends_with_newline:
                raise InputError(f"the file is cut short: {shortfall}")
            self.table.notes.append(shortfall)

    def _review_first_row(self, labels: Array, ends: Array) -> None:
        """A header with unusual names, or a row of counts, would make an edge unlike the rest."""
        place = f"line {self._top_line}: {listed(self._top)}"
        if labels.dtype != object:
            suspect = len(ends) >= _ENOUGH_ROWS and _starts_with_counts(labels, ends)
        elif self._could_name_columns() and (lone := _lone_edges_if_first_is(ends)):
            suspect = len(ends) >= _ENOUGH_ROWS and lone <= 1 + len(ends) // 50
            if lone < len(ends):
                self.table.notes.append(f"{place} was taken for an edge; --header would skip it")
        else:
            suspect = False
        if suspect:
            raise InputError(f"{place} may be a header or an edge: {header.SETTLE}")

    def _could_name_columns(self) -> bool:
        worded = all(len(cell) > 1 and not re.search(r"\d", cell) for cell in self._top if cell)
        return worded or is_counter(self._top)


def _starts_with_counts(labels: Array, ends: Array) -> bool:
    """Whether the first row gives the numbers of nodes and of edges below it."""
    n_nodes, n_edges = labels[ends[0]].tolist()
    if n_edges != len(ends) - 1 or not len(labels) - 2 <= n_nodes < n_edges:
        return False
    return bool(labels[-2] == n_nodes and np.count_nonzero(ends == ends[0, 1]) == 1)


def _lone_edges_if_first_is(ends: Array) -> int:
    """The number of edges that touch no other, or 0 if the first is not one of them."""
    if np.count_nonzero(ends == ends[0, 0]) + np.count_nonzero(ends == ends[0, 1]) > 2:
        return 0
    return int((np.bincount(ends.ravel()) == 1)[ends].all(axis=1).sum())
