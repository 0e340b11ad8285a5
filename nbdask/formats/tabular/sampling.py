"""The first rows of delimited text: their delimiter, and what stands above them."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO

from nbdask.errors import InputError
from nbdask.formats.tabular.badrows import BadRows
from nbdask.formats.tabular.decoration import is_rule, strip_decoration
from nbdask.formats.tabular.rows import split_rows, split_valid_rows
from nbdask.formats.tabular.table import FEWEST_SAMPLE_ROWS, SAMPLE_ROWS
from nbdask.formats.tabular.vocabulary import named_ends
from nbdask.formats.text import numbered_lines

DELIMITERS = {
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "bars",
    " ": "spaces",
    "::": "double colons",
}
TITLE_ROWS = 20
_SAMPLE_CHARACTERS = 200_000
_MAX_SAMPLE_CHARACTERS = 2**23
_ENCLOSED = re.compile(r'"[^"]*+"|\{[\'"][^{}\n]*+\}|\([^()\n]*+\)')
_OPENING_QUOTE = re.compile(r'(?:^|[\t;,|: ])"')
_DOUBLE_COLONS = re.compile(r"[^\s,;|:]++::[^\s,;|:]++(?:::|$)")
_COMMAS_FIRST = re.compile(r"[^;,]*+,[^;, ][^;,]*+,")
"""Two cells that end in commas before any semicolon, which then belongs to a later cell."""
_NUMBERS = re.compile(r"[-+.\deE \t\n]*")
_DECIMAL_COMMA = re.compile(r"\s*[^\s,;]+\s+[^\s,;]+(\s+-?\d+(,\d+)?)+\s*", re.ASCII)
_LETTER = re.compile(r"[^\W\d]")


@dataclass(frozen=True)
class Sample:
    delimiter: str
    rows: list[list[str]]
    lines: list[int]
    comments: list[str]
    """The first few above the first row, and the last."""
    rule_lines: frozenset[int] = frozenset()
    has_border: bool = False
    """Whether every row starts with a bar, as in Markdown."""

    def __getitem__(self, selection: slice) -> Sample:
        return replace(self, rows=self.rows[selection], lines=self.lines[selection])

    @property
    def usual_width(self) -> int:
        """Of widths that are equally usual, that of the lowest row."""
        return Counter(map(len, reversed(self.rows))).most_common(1)[0][0]


def take_sample(stream: IO[bytes]) -> Sample:
    comments, lines, first_line = _read_first_lines(stream)
    rule_lines = frozenset(at for at, line in enumerate(lines, first_line) if is_rule(line))
    text = strip_decoration("\n".join(lines))
    unbroken = _one_line_a_row(text)
    delimiter = _find_delimiter(unbroken)
    has_border = delimiter == "|" and bool(rule_lines)
    has_border &= all(line.lstrip()[:1] in "|#%" for line in unbroken)
    text = strip_decoration(text, has_border=has_border)
    rows = next(split_rows([text], delimiter, first_line, partial=True))[:SAMPLE_ROWS]
    if len(rows) < FEWEST_SAMPLE_ROWS:
        # Reading the whole table reports an unclosed quote, or skips its line.
        rows = next(split_valid_rows([text], delimiter, BadRows(), 0, first_line))[:SAMPLE_ROWS]
    if not len(rows):
        cause = "a quote opens and is not closed" if '"' in "".join(lines) else "there are no edges"
        raise InputError(f"line {first_line}: {cause}" if lines else "the file holds no edges")
    return Sample(delimiter, rows.lists(), rows.lines.tolist(), comments, rule_lines, has_border)


def _read_first_lines(stream: IO[bytes]) -> tuple[list[str], list[str], int]:
    """Return the leading comments, the lines of the sample, and the number of the first of them."""
    comments: list[str] = []
    lines: list[str] = []
    first_line = length = row_count = 0
    is_quoted = False  # A quoted cell, such as the text of a message, may run over many lines.
    for number, line in numbered_lines(stream):
        if lines or line.strip()[:1] not in "#%":
            first_line, length = first_line or number, length + len(line) + 1
            if line.count('"') % 2:
                is_quoted = not is_quoted and bool(_OPENING_QUOTE.search(line))
            row_count += not is_quoted and bool(line.strip())
            lines.append(line)
        elif line.strip():
            comments = [*comments[:TITLE_ROWS], line.strip()]
        if row_count >= (SAMPLE_ROWS if length < _SAMPLE_CHARACTERS else FEWEST_SAMPLE_ROWS):
            break
        if is_quoted and length > _MAX_SAMPLE_CHARACTERS:
            break
    return comments, lines, first_line


def split_line(line: str, delimiter: str) -> list[str]:
    rows = next(split_rows([line], delimiter, partial=True)).lists()
    return rows[0] if rows else []


def _one_line_a_row(text: str) -> list[str]:
    return re.sub(r'"[^"]*+"', lambda match: match[0].replace("\n", " "), text).split("\n")


def _find_delimiter(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip()[:1] not in "#%"]
    text = "\n".join(lines)
    if _NUMBERS.fullmatch(text):
        return " "
    if declared := re.match(r'"?sep=([\t;,|])"?\n', text):
        return declared[1]
    bare = _ENCLOSED.sub("x", text).split("\n")
    for line in islice(filter(_LETTER.search, lines), TITLE_ROWS):
        for delimiter in filter(line.__contains__, ["\t", ";", ",", "|", "::"]):
            in_use = sum(delimiter in other for other in bare) > len(bare) / 3
            if in_use and named_ends(line.split(delimiter)) and _parts_rows(delimiter, bare):
                return delimiter
    # Above rows as wide as itself, "from to" is a header, and no title.
    top, *body = [line.split() for line in bare]
    if (
        named_ends(top)
        and not re.search(r"[\t;,|]", bare[0])
        and {len(row) for row in body} == {len(top)}
    ):
        return " "
    if 2 * sum(bool(_DOUBLE_COLONS.match(line)) for line in bare) > len(bare):
        return "::"
    if all(map(_DECIMAL_COMMA.fullmatch, bare)) and not all("\t" in line for line in bare):
        return " "
    for delimiter in "\t,|" if all(map(_COMMAS_FIRST.match, bare)) else "\t;,|":
        holding = sum(delimiter in line for line in bare)
        if holding > len(bare) / 2 and _parts_rows(delimiter, bare):
            return delimiter
    return " "


def _parts_rows(delimiter: str, lines: list[str]) -> bool:
    """Whether it alone does: people mix tabs with spaces."""
    if delimiter == "\t" and not all("\t" in line for line in lines):
        return len({len(line.split()) for line in lines}) > 1
    return True
