"""Open Graph Benchmark data sets: all edges in one file, and each graph's sizes in two others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import IO

import numpy as np

from nbdask.arrays import Integers
from nbdask.errors import InputError
from nbdask.formats.limits import MAX_EDGES, MAX_NODES
from nbdask.formats.numbering import number_nodes
from nbdask.formats.records import Records
from nbdask.formats.text import numbered_lines
from nbdask.formats.tu import parse_graph_values, read_integer_rows

EDGES, NODE_COUNTS, EDGE_COUNTS, LABELS = "edge", "num-node-list", "num-edge-list", "graph-label"
PARTS = (EDGES, NODE_COUNTS, EDGE_COUNTS, LABELS)


def read_ogb(streams: Mapping[str, IO[bytes]]) -> Iterator[Records]:
    """Yield each graph. `streams` has the keys of `PARTS`, and node indices restart in each."""

    def read_part(part: str, width: int, maximum: int) -> Integers:
        if part not in streams:
            raise InputError(f"this OGB data set lacks its {part}.csv.gz")
        return read_integer_rows(streams[part], f"{part}.csv", width, range(maximum + 1))

    node_counts = read_part(NODE_COUNTS, 1, MAX_NODES)[:, 0].tolist()
    bounds = np.cumsum(np.append(0, read_part(EDGE_COUNTS, 1, MAX_EDGES)))
    ends = read_part(EDGES, 2, MAX_NODES)
    if len(node_counts) != len(bounds) - 1 or bounds[-1] != len(ends):
        raise InputError(
            f"the OGB files disagree: {len(node_counts):,} node counts, {len(bounds) - 1:,} edge "
            f"counts that sum to {bounds[-1]:,}, and {len(ends):,} edges"
        )
    labels = []
    if LABELS in streams:
        # An empty line is a missing label.
        labels = parse_graph_values([line.strip() for _, line in numbered_lines(streams[LABELS])])
        if len(labels) != len(node_counts):
            raise InputError(
                f"{LABELS}.csv has {len(labels):,} rows for {len(node_counts):,} graphs"
            )
    for index, node_count in enumerate(node_counts):
        own_ends = ends[bounds[index] : bounds[index + 1]]
        if own_ends.max(initial=-1) >= node_count:
            raise InputError(
                f"graph {index + 1} has {node_count:,} nodes, and node {own_ends.max()}"
            )
        yield replace(
            number_nodes(own_ends, node_count, first_label=0),
            member=str(index + 1) * (len(node_counts) > 1),
            metadata={"class": labels[index]} if labels and labels[index] != "" else {},
            format="OGB",
        )
