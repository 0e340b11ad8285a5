"""Delimited text: an edge list or a matrix, as its first rows show, or a KONECT file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, zip_longest
from typing import IO

from nbdask.formats.edges import read_edges
from nbdask.formats.matrices import MATRIX_FORMATS, find_frame, read_matrix
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.tabular import header
from nbdask.formats.tabular.sampling import take_sample
from nbdask.formats.tabular.table import Table
from nbdask.formats.tabular.texttable import TextTable, edge_table
from nbdask.formats.tabular.vocabulary import kind_of
from nbdask.phrases import listed


def read_delimited(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    sample = take_sample(stream)
    listing = options.format == "edges" or (
        options.format not in MATRIX_FORMATS
        and (
            header.find_named_header(sample, options) is not None
            or header.commented_header(sample, options)
        )
    )
    if not listing:
        at = header.count_titles(sample)
        if columns := _find_matrix_columns(sample.rows[at:], options):
            sample.rows[at] += [""] * (columns[0] == len(sample.rows[at]))
            text = TextTable(stream, sample, at, True, options, matrix_stub=True)
            if skipped := [name for n, name in enumerate(sample.rows[at]) if n not in columns]:
                text.table.notes.append(f"skipped the columns of text {listed(skipped)}")
            yield read_matrix(text.select_columns(columns), True, options)
            return
        if frame := find_frame(sample.rows[at:], options):
            table = TextTable(
                stream, sample, at, frame.header, options, matrix_stub=frame.stub
            ).table
            yield read_matrix(table, frame.stub, options)
            return
    yield from read_edges(edge_table(stream, sample, options), options)


def _find_matrix_columns(rows: list[list[str]], options: ReadOptions) -> list[int]:
    """Return the row names' column and the numeric ones, if they are not simply all in order.

    The row names must all be names of numeric columns, so no other reading is plausible.
    """
    names, *body = rows
    if len(body) < 3 or options.columns or options.group_by is not None or options.header is False:
        return []
    columns = list(zip_longest(*body, fillvalue=""))
    is_text = [kind_of(cells) == "text" for cells in columns]
    # The header loses an empty last cell, and the rows their empty last cells.
    if not any(is_text[1:]) or not len(names) <= len(columns) <= len(names) + 1:
        return []
    numeric = [at for at in range(len(names)) if not is_text[at]]
    titles = {names[at] for at in numeric}
    for stub in (at for at, cells in enumerate(columns) if len(titles & {*cells}) == len(body)):
        # A column of text that is named as a node is a faulty part of the matrix.
        if is_text[stub] and {*columns[stub]}.isdisjoint(compress(names, is_text)):
            return [stub, *numeric]
    return []


def open_delimited(stream: IO[bytes], options: ReadOptions) -> Table:
    return edge_table(stream, take_sample(stream), options)


def open_konect(stream: IO[bytes], options: ReadOptions) -> Table:
    """Source, target, weight and time, of which a row may leave out the last two."""
    sample = take_sample(stream)
    fixed = replace(options, columns=options.columns or "1,2", header=False)
    table = edge_table(stream, sample, fixed)
    names = ["source", "target", "weight", "time"] + [""] * table.width
    table.names, table.format = names[: table.width], "KONECT"
    table.two_mode = bool(re.match(r"%[%\s]*bip", "".join(sample.comments[:1])))
    table.undirected = bool(re.match(r"%[%\s]*sym", "".join(sample.comments[:1])))
    table.has_removals = bool(re.match(r"%[%\s]*\w+\s+dynamic", "".join(sample.comments[:1])))
    return table
