"""The row of sizes that opens several formats, and the rows below it."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

from nbdask.errors import InputError
from nbdask.formats.tabular.rows import Rows, split_rows
from nbdask.formats.text import text_blocks
from nbdask.phrases import listed


def split_sizes(
    stream: IO[bytes], meaning: str, lengths: range
) -> tuple[list[str], int, Iterator[Rows]]:
    """The cells and the line of the first row, all digits, and the rows that follow."""
    blocks = split_rows(text_blocks(stream))
    first = next(filter(len, blocks), None)
    if first is None:
        raise InputError(f"there is no row of {meaning}")
    cells, line = first[:1].lists()[0], int(first.lines[0])
    if len(cells) not in lengths or not all(
        cell.isascii() and cell.isdigit() and len(cell) < 30 for cell in cells
    ):
        raise InputError(f"line {line}: expected {meaning}, not {listed(cells)}")
    return cells, line, chain([first[1:]], blocks)


def check_count(found: int, promised: int, what: str) -> None:
    if found != promised:
        doubt = ": the file may be cut short" * (found < promised)
        raise InputError(f"the header promises {promised:,} {what}, and there are {found:,}{doubt}")
