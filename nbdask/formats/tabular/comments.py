"""Lines that start like a comment, and may be rows whose first name is a hashtag."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nbdask.arrays import Array
from nbdask.errors import InputError
from nbdask.formats.tabular.badrows import BadRows
from nbdask.formats.tabular.cells import NUMBER
from nbdask.formats.tabular.rows import Rows
from nbdask.formats.tabular.sampling import split_line
from nbdask.phrases import listed, quoted

SPREADSHEET_ERRORS = frozenset({"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"})
_WORD_AND_REST = re.compile(rb"([#%][^\s,;|]+).*")
_TAG = re.compile(r"[#%]+\w.*(?<!:)")
"""Neither a rule, such as #----, nor a heading, such as #TODO:."""
_MOST_WORDS = 10_000


@dataclass
class Comments:
    """The first word of each comment that has no blank after its mark."""

    delimiter: str = " "
    sample: Sequence[Sequence[str]] = ()
    """The first rows of the table, all as wide as it is."""
    _lines: dict[str, int] = field(default_factory=dict)
    _like_rows: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    """The line and the cells of comments below the first row that start with a name."""
    _top: set[bytes] = field(default_factory=set)
    """The comments above the table, which files that were joined end to end repeat."""
    _first_row: int = 0
    bad_rows: BadRows | None = None
    """If set, it gets the lines that would otherwise raise."""
    _occurrences: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    """For `bad_rows`: the number and the text of every line that starts with each word."""

    def remember(self, rows: Rows) -> None:
        if len(rows) and not self._first_row:
            self._first_row = int(rows.lines[0])
        for line, start in rows.comments.tolist():
            if match := _WORD_AND_REST.match(rows.data.data, start):
                word, text = match[1].decode(), match[0].strip()
                if self.bad_rows:
                    self._occurrences.setdefault(word, []).append((line, text.decode()))
                if word in SPREADSHEET_ERRORS:
                    self._reject(line, word, f"{word} is a spreadsheet's error")
                    continue
                if len(self._lines) >= _MOST_WORDS:
                    continue
                self._lines.setdefault(word, line)
                if not 0 < self._first_row < line:
                    self._top.add(text)
                elif word not in self._like_rows and text not in self._top and _TAG.fullmatch(word):
                    cells = split_line("x" + text.decode(), self.delimiter)
                    if len(cells) > 1:
                        self._like_rows[word] = line, [cells[0][2:], *cells[1:]]

    def review(self, labels: Array) -> list[str]:
        """Raise if they may be rows. Otherwise, give a note on comments among the rows."""
        if self._lines and labels.dtype == object:
            names = set(labels.tolist())
            marked = {name for name in names if name.startswith(("#", "%"))}
            for word in sorted(marked & self._lines.keys()):
                self._reject(self._lines[word], word, _describe_ambiguity(word))
            names.update(row[0] for row in self.sample)
            for word, (line, cells) in self._like_rows.items():
                # A mark before the name of a node is how people switch a row off.
                if marked or (cells[0] not in names and self._fits_the_table(cells)):
                    self._reject(line, word, _describe_ambiguity(word))
        self._like_rows.clear()
        below = [word for word, line in self._lines.items() if line > self._first_row]
        return [f"took lines starting {listed(below, 3)} for comments"] * bool(below)

    def _reject(self, first_line: int, word: str, cause: str) -> None:
        if not self.bad_rows:
            raise InputError(f"line {first_line}: {cause}")
        for line, text in self._occurrences.pop(word, []):
            self.bad_rows.add(line, cause, text)

    def _fits_the_table(self, cells: list[str]) -> bool:
        """With blanks between the cells, any two words would."""
        if self.delimiter == " " or len(cells) != len(self._shapes):
            return False
        shapes = map(_shape, ["#" + cells[0], *cells[1:]])
        return all(shape in usual for shape, usual in zip(shapes, self._shapes, strict=True))

    @cached_property
    def _shapes(self) -> list[set[str]]:
        """Those that a cell of each column may have."""
        found = [set(map(_shape, column)) for column in zip(*self.sample, strict=True)]
        return [usual | {"", "word" * ("words" in usual)} for usual in found]


def _shape(cell: str) -> str:
    if NUMBER.fullmatch(cell):
        return "number"
    return cell and ("words" if " " in cell else "word")


def _describe_ambiguity(word: str) -> str:
    return (
        f"{quoted(word)} may start a comment or be a node: put such names in quotes, "
        "and a space after the mark of a comment"
    )
