"""Small tables that people type or save from a spreadsheet: metadata, aliases and holidays."""

import csv
import io
import re
from typing import IO

from nbdask.errors import InputError
from nbdask.formats.text import whole_text
from nbdask.formats.workbooks import read_sheet_text

TITLE_ROWS = 10
"""A header is found under at most this many lines of titles."""


def read_table_text(stream: IO[bytes], sheet: str | None = None) -> str:
    """Return the text of a file, or a sheet of a workbook as CSV."""
    is_workbook = stream.read(4) == b"PK\3\4"
    return read_sheet_text(stream, sheet) if is_workbook else whole_text(stream)


def split_cells(text: str, *, may_be_spaced: bool = False) -> list[list[str]]:
    r"""Rows of one width, without the empty rows and columns around and among them.

    >>> split_cells(";Our table\n\n;a;1,5\n;b; 2\n")
    [['Our table', ''], ['a', '1,5'], ['b', '2']]
    """
    text = re.sub(r'\A"?sep=."?\s', "", text)  # Excel's hint, which the count below confirms.
    top = re.sub(r'"[^"]*"', "", text[:10_000]).splitlines()[: 3 * TITLE_ROWS]
    # The delimiter is in nearly every line. A decimal comma may be too, so it goes after others.
    counts = {mark: sum(mark in line for line in top) for mark in "\t;,|"}
    is_spaced = may_be_spaced and not any(counts.values())
    delimiter = " " if is_spaced else max(counts, key=counts.__getitem__)
    # A quote that is left open would take all the rows below it for one cell.
    is_open = text.count('"') % 2 == 1
    lines = csv.reader(
        io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True, strict=is_open
    )
    try:
        rows = [cells for line in lines if any(cells := [cell.strip() for cell in line])]
    except csv.Error as error:
        raise InputError("a quote opens and is not closed" if is_open else str(error)) from None
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell})
    return [[row[at] if at < len(row) else "" for at in used] for row in rows]


def below_titles(rows: list[list[str]]) -> list[list[str]]:
    """The rows from the first that has more than its first cell."""
    return rows[next((at for at, row in enumerate(rows[:TITLE_ROWS]) if any(row[1:])), 0) :]
