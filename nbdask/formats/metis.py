"""METIS: line i lists the neighbours of node i, so an empty line is a node with none."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from nbdask.errors import InputError
from nbdask.formats.counts import check_count, split_sizes
from nbdask.formats.limits import check_size
from nbdask.formats.numbering import number_nodes
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records


def read_metis(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    header, header_line, blocks = split_sizes(stream, "the numbers of nodes and edges", range(2, 5))
    n_nodes, n_edges = map(int, header[:2])
    check_size(n_nodes, n_edges)
    flags = "".join(header[2:3]).zfill(3)
    if len(flags) > 3 or set(flags) - {"0", "1"}:
        raise InputError(f"line {header_line}: {flags} is no METIS code; is it --format edges?")
    sized, node_weights, weighted = (flag == "1" for flag in flags)
    skip = min(sized + node_weights * int(header[3] if len(header) > 3 else 1), 2**31)
    pairs, weights, first_line = [], [], header_line + 1
    for rows in blocks:
        comments = rows.comments[rows.comments[:, 0] > header_line, 0]
        nodes = rows.lines - first_line - np.searchsorted(comments, rows.lines)
        first_line += len(comments)
        rows.column(0).refuse(
            nodes >= n_nodes, f"more lines than the {n_nodes:,} nodes; is it --format edges?"
        )
        cells, row, column = rows.cells_from(skip)
        is_node = (column - skip) % (1 + weighted) == 0
        neighbours = cells[is_node].integers(1, n_nodes, "a node") - 1
        pairs.append(np.column_stack([nodes[row[is_node]], neighbours]).astype(np.int32))
        weights.append(cells[~is_node].numbers())
    ends, values = np.concatenate(pairs), np.concatenate(weights)
    check_count(len(ends), 2 * n_edges, "ends of edges")
    if weighted:
        check_count(len(values), 2 * n_edges, "weights")
    forward, backward = (
        np.sort(pair[:, 0].astype(np.int64) << 32 | pair[:, 1]) for pair in (ends, ends[:, ::-1])
    )
    if (forward != backward).any():
        raise InputError("METIS lists each edge from both ends, and this file does not")
    once = ends[:, 0] <= ends[:, 1]
    yield replace(
        number_nodes(ends[once], n_nodes),
        weights=values[once] if weighted else None,
        weighted=weighted,
        format="METIS",
    )
