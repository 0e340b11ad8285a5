"""GDF, of GUESS and Gephi: a CSV table of nodes, and then one of edges."""

import csv
import re
from collections.abc import Iterator
from typing import IO

from nbdask.errors import InputError
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, RecordsBuilder, build_all
from nbdask.formats.text import numbered_lines

_HEADER = re.compile(r"(node|edge)def>(.*)", re.IGNORECASE)
_FIRST_QUOTE = re.compile(r"""(?:^|,)\s*(['"])""")


def read_gdf(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    builder = RecordsBuilder()
    section, names = "", list[str]()
    for number, line in numbered_lines(stream):
        location, line = f"line {number}", line.strip()
        if match := _HEADER.match(line):
            section = match[1].lower()
            names = ["".join(cell.lower().split()[:1]) for cell in _split_line(match[2], location)]
        elif line and section:
            cells = _split_line(line, location)
            row = dict(zip(names, cells, strict=False))
            if section == "node":
                builder.add_node(cells[0], row.get("label"), location)
                continue
            source, target = (*cells, "")[:2]
            builder.add_edge(row.get("node1", source), row.get("node2", target) or None, location)
            builder.weigh_last_edge(row.get("weight") or 1)
            builder.directed |= row.get("directed", "").lower() == "true"
    if section != "edge":
        raise InputError("there is no edgedef> section at the end: the file may be cut short")
    return build_all([builder], "GDF")


def _split_line(line: str, location: str) -> list[str]:
    """Writers use either kind of quotes."""
    quote = match[1] if (match := _FIRST_QUOTE.search(line)) else '"'
    try:
        cells = next(csv.reader([line], quotechar=quote, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{location}: {error}") from None
    return [cell.strip() for cell in cells]
