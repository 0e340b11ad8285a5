"""The record of the rows that a tolerant reading of a log skips."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from nbdask.errors import InputError

_MAX_UNDECIDED_ROWS = 1_000_000
"""Past this many bad rows, a file is rejected as soon as they outnumber the good ones."""


class BadRow(NamedTuple):
    cause: str
    content: str
    """Identifies the row in another file, or at another line."""


@dataclass
class BadRows:
    """A table that has one reports unreadable rows to it instead of raising."""

    unit: str = "line"
    rows: dict[int, BadRow] = field(default_factory=dict)
    """By line number, or by row or message number, as `unit` says."""
    good_row_count: int = 0
    blank_lines: set[int] = field(default_factory=set)
    """Lines that reach the reader as empty rows, and are not errors."""
    provisional_line: float = math.inf
    """The number of a last line that has no line ending. It is never a bad row."""
    source_column: int = 0
    min_width: int = 0
    """A row with fewer cells lacks its recipient."""

    def add(self, line: int, cause: str, content: str) -> None:
        if line < self.provisional_line and line not in self.blank_lines:
            self.rows.setdefault(line, BadRow(cause, content))
            if len(self.rows) > _MAX_UNDECIDED_ROWS:
                self.check_share()

    def check_share(self) -> None:
        """Raise if most rows are bad. A single bad row never rejects a file."""
        if len(self.rows) > max(1, self.good_row_count):
            first, total = min(self.rows), len(self.rows) + self.good_row_count
            raise InputError(
                f"{self.unit} {first}: {self.rows[first].cause}; {len(self.rows):,} of {total:,} "
                "rows cannot be read, so nothing of this file is stored"
            )
