"""Cells of a table as spans of bytes, and their values as text or numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from nbdask.arrays import Array, Booleans, Integers, Reals
from nbdask.errors import InputError
from nbdask.formats.tabular import scanning
from nbdask.phrases import quoted

MISSING_WORDS = frozenset({"", "na", "n/a", "nan", "null", "none", "-", "\\n"})
BOOLEANS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WHOLE = re.compile(r"0|-?[1-9]\d{0,18}", re.ASCII)
_WHOLE_AS_REAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+|(\.\d*)?[eE]\+?\d\d?)", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]: (?:np\.\w++\()?([^,})]++)""")
_GROUPED = re.compile(r"-?\d{1,3}([.,\s])\d{3}(\1\d{3})*(\1\d{3}|(?!\1)[.,]\d+|(?<=\s\d{3}))")
_ASCII_FORMS = {ord("−"): "-"} | {0xFEE0 + ord(mark): mark for mark in "0123456789+-.,"}
"""The minus sign, and the full-width forms of East Asian keyboards."""
_LONGEST_NUMBER = 64
_AMBIGUOUS_MARK = "may be a fraction or thousands: write it with no thousands mark"


class CellError(InputError):
    """Names the first of some faulty cells. A tolerant reader skips the rows of all of them."""

    cells: Cells
    cause: str
    """With {} in place of a cell's text."""


@dataclass(frozen=True)
class Cells:
    """Cell i is `data[spans[i, 0]:spans[i, 1]]`, and stands on `lines[i]`."""

    data: Array
    spans: Integers
    lines: Integers
    unit: str = "line"

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, selection: Array | slice) -> Cells:
        spans = np.ascontiguousarray(self.spans[selection])
        return replace(self, spans=spans, lines=self.lines[selection])

    @property
    def lengths(self) -> Integers:
        return self.spans[:, 1] - self.spans[:, 0]

    def texts(self) -> list[str]:
        data = self.data.data
        cells = (str(data[start:end], "utf-8") for start, end in self.spans.tolist())
        return [cell.replace('""', '"').strip() for cell in cells]

    def refuse(self, faulty: Booleans, cause: str) -> None:
        """Raise at the first faulty cell, if any. Its text takes the place of {} in `cause`."""
        if faulty.any():
            cell = self[np.flatnonzero(faulty)[:1]]
            message = cause.replace("{}", quoted(cell.texts()[0]))
            error = CellError(f"{self.unit} {cell.lines[0]}: {message}")
            error.cells, error.cause = self[faulty], cause
            raise error

    def contains(self, byte: int) -> Booleans:
        """By cell: whether it holds this byte."""
        offsets = np.flatnonzero(self.data == byte)
        return offsets.searchsorted(self.spans[:, 0]) < offsets.searchsorted(self.spans[:, 1])

    def equals(self, text: str) -> Booleans:
        """By cell: whether it is exactly this text."""
        expected = np.frombuffer(text.encode(), np.uint8)
        matches: Booleans = self.lengths == len(expected)
        rows = scanning.padded(self.data, self[matches].spans, len(expected))
        matches[matches] = (rows == expected).all(axis=1)
        return matches

    def integers(self, low: int, high: int, what: str) -> Integers:
        """Whole numbers from `low`, which is not negative, to `high`."""
        values = scanning.whole_numbers(self.data, self.spans)
        if (unusual := values < 0).any():
            others = [whole_number(text) for text in self[unusual].texts()]
            values[unusual] = [-1 if value is None else value for value in others]
        self.refuse(self.lengths == 0, f"{what} is missing")
        self.refuse((values < low) | (values > high), f"{{}} is not {what} from {low} to {high}")
        return values

    def numbers(self) -> Reals:
        """The values, with NaN for an empty cell or a word such as NA."""
        whole = scanning.whole_numbers(self.data, self.spans)
        values = np.where(whole < 0, np.nan, whole)
        if (unusual := (whole < 0) & (self.lengths > 0)).any():
            values[unusual] = self[unusual]._reals(may_be_boolean=not (whole >= 0).any())
        return values

    def _reals(self, *, may_be_boolean: bool) -> Reals:
        if (width := int(self.lengths.max())) <= _LONGEST_NUMBER:
            try:
                rows = scanning.padded(self.data, self.spans, width)
                return rows.view(f"S{width}").ravel().astype(np.float64)
            except ValueError:
                pass
        booleans = BOOLEANS if may_be_boolean else {}
        texts = [booleans.get(text.lower()) or plain_number(text) for text in self.texts()]
        missing = np.array([text.lower() in MISSING_WORDS for text in texts])
        numeric = np.array([bool(NUMBER.fullmatch(text)) or text == "inf" for text in texts])
        self.refuse(~missing & ~numeric, "{} is not a number")
        # 1,234 is a fraction only where other cells show that the comma is the decimal mark.
        doubtful = np.array([bool(_THOUSANDS.fullmatch(text)) for text in texts])
        commas = np.array(["," in text for text in texts])
        doubtful &= ~commas if (commas & ~doubtful).any() else commas
        self.refuse(doubtful, f"{{}} {_AMBIGUOUS_MARK}")
        plain = [
            "nan" if gap else text.replace(",", ".")
            for text, gap in zip(texts, missing, strict=True)
        ]
        return np.array(plain, np.float64)


def whole_number(text: str) -> int | None:
    """The value of 12, 12.0 or 1.2e+01. 012 is a name, not a number."""
    if _WHOLE.fullmatch(digits := text.removesuffix(".0")) and abs(int(digits)) < 2**63:
        return int(digits)
    if _WHOLE_AS_REAL.fullmatch(text):
        value = Decimal(text)
        # Past 2⁵³ a real number has lost digits, and different ids may look the same.
        if abs(value) <= 2**53 and value == int(value):
            return int(value)
    return None


def may_be_thousands(text: str) -> bool:
    return bool(_THOUSANDS.fullmatch(text))


def find_ambiguous_number(texts: Sequence[str], delimiter: str) -> str | None:
    """Return a cell such as 1.250 whose point may mark thousands, if no other cell rules it out.

    That is so where semicolons suggest a decimal comma, and beside plain whole numbers, which a
    program that prints 1.25 as 1.250 would not write.
    """
    dotted = [text for text in texts if "." in text and NUMBER.fullmatch(text)]
    if not dotted or not all(map(may_be_thousands, dotted)):
        return None
    is_padded = any(text.endswith("0") for text in dotted)
    has_whole = any(text.isdigit() and text.strip("0") for text in texts)
    return dotted[0] if delimiter == ";" or (delimiter and is_padded and has_whole) else None


def check_decimal_mark(texts: Sequence[str], delimiter: str) -> None:
    if text := find_ambiguous_number(texts, delimiter):
        raise InputError(f"{quoted(text)} {_AMBIGUOUS_MARK}")


def plain_number(text: str) -> str:
    """The number in NetworkX's {'weight': 2}, or in 1,234.5 and 1.234,5."""
    if text.startswith("{"):
        return match[1] if (match := _NETWORKX_WEIGHT.search(text)) else ""
    if match := _GROUPED.fullmatch(text):
        digits = text.replace(match[1], "").replace(",", ".")
        return digits + "e0" * ("." in digits)
    return text if text.isascii() else text.translate(_ASCII_FORMS)
