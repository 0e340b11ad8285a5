"""TU data sets (Morris et al. 2020): all edges in one file, and each node's graph in another."""

from collections.abc import Container, Iterator, Mapping
from typing import IO, Any

import numpy as np

from nbdask.arrays import Integers
from nbdask.errors import InputError
from nbdask.formats.limits import MAX_NODES, check_size
from nbdask.formats.records import Records
from nbdask.formats.tabular.cells import NUMBER, whole_number
from nbdask.formats.tabular.rows import split_rows
from nbdask.formats.text import numbered_lines, text_blocks

EDGES, INDICATOR, CLASSES, TARGETS = "A", "graph_indicator", "graph_labels", "graph_attributes"
METADATA = {CLASSES: "class", TARGETS: "attributes"}
UNUSED = ("node_labels", "node_attributes", "edge_labels", "edge_attributes", "label_readme")


def is_set(parts: Container[str]) -> bool:
    """A file called X_A.txt with nothing beside it is a plain edge list."""
    return INDICATOR in parts or (EDGES in parts and CLASSES in parts)


def read_tu(streams: Mapping[str, IO[bytes]]) -> Iterator[Records]:
    """Every graph of a set, from one pass over each file. `streams` go by the names above."""
    for part in {EDGES, INDICATOR} - streams.keys():
        raise InputError(f"this TU set lacks its _{part}.txt")
    graph_of = _read_numbers(streams, INDICATOR, 1, MAX_NODES)[:, 0]
    ends = _read_numbers(streams, EDGES, 2, len(graph_of))
    graph_of_edge = graph_of[ends[:, 0]]
    if (crossing := graph_of_edge != graph_of[ends[:, 1]]).any():
        raise InputError(f"_A.txt: edge {crossing.argmax() + 1} joins two graphs")
    n_graphs = int(graph_of.max()) + 1
    if n_graphs > len(graph_of):
        raise InputError(
            f"_{INDICATOR}.txt: {len(graph_of):,} nodes cannot fill {n_graphs:,} graphs"
        )
    metadata = {
        key: _read_values(streams, part, n_graphs)
        for part, key in METADATA.items()
        if part in streams
    }
    nodes, node_bounds = _group(graph_of, n_graphs)
    edges, edge_bounds = _group(graph_of_edge, n_graphs)
    position = np.empty(len(nodes), np.int32)
    position[nodes] = np.arange(len(nodes)) - node_bounds[graph_of[nodes]]
    ends = position[ends[edges]]
    _check_not_cut_short(edge_bounds)
    for graph in range(n_graphs):
        yield Records(
            nodes[node_bounds[graph] : node_bounds[graph + 1]] + 1,
            ends[edge_bounds[graph] : edge_bounds[graph + 1]],
            member=str(graph + 1),
            metadata={key: values[graph] for key, values in metadata.items()},
            format="TU",
        )


def _read_numbers(streams: Mapping[str, IO[bytes]], part: str, width: int, most: int) -> Integers:
    """Rows of numbers from 1 to `most`, counted from 0."""
    return read_integer_rows(streams[part], f"_{part}.txt", width, range(1, most + 1)) - 1


def read_integer_rows(stream: IO[bytes], file_name: str, width: int, allowed: range) -> Integers:
    """Return the first `width` columns of a CSV file without a header."""
    blocks: list[Integers] = []
    row_count = 0
    try:
        for rows in split_rows(text_blocks(stream), ","):
            bounds = allowed.start, allowed.stop - 1
            columns = [rows.column(index).integers(*bounds, "an id") for index in range(width)]
            blocks.append(np.column_stack(columns))
            row_count += len(rows)
            check_size(n_edges=row_count)
    except InputError as error:
        raise type(error)(f"{file_name}: {error}") from None
    if not row_count:
        raise InputError(f"{file_name} is empty")
    return np.concatenate(blocks)


def _read_values(streams: Mapping[str, IO[bytes]], part: str, n_graphs: int) -> list[Any]:
    texts = [line.strip() for _, line in numbered_lines(streams[part]) if line.strip()]
    if len(texts) != n_graphs:
        raise InputError(f"_{part}.txt has {len(texts):,} rows for {n_graphs:,} graphs")
    return parse_graph_values(texts)


def parse_graph_values(texts: list[str]) -> list[Any]:
    """Return integers or floats if all non-empty `texts` are, and otherwise the texts."""
    present = list(filter(None, texts))
    if all(whole_number(text) is not None for text in present):
        return [text and whole_number(text) for text in texts]
    is_numeric = all(NUMBER.fullmatch(text) and "," not in text for text in present)
    return [text and float(text) for text in texts] if is_numeric else texts


def _group(keys: Integers, count: int) -> tuple[Integers, Integers]:
    order = np.argsort(keys, kind="stable")
    return order, np.searchsorted(keys[order], np.arange(count + 1))


def _check_not_cut_short(bounds: Integers) -> None:
    """The files give no totals, but a set that is cut short ends in graphs with no edges."""
    empty = np.diff(bounds) == 0
    at_end = len(empty) - 1 - np.flatnonzero(~empty)[-1]
    if at_end > 2 and at_end == empty.sum():
        raise InputError(f"_A.txt may be cut short: only the last {at_end:,} graphs have no edges")
