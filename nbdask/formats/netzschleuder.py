"""Netzschleuder's CSV export: edges between node indices, and a table of all nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import IO

import numpy as np

from nbdask.arrays import Array
from nbdask.errors import InputError
from nbdask.formats.delimited import read_delimited
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, label_array
from nbdask.formats.tabular.rows import split_rows
from nbdask.formats.text import numbered_lines, text_blocks

EDGES, NODES, PROPERTIES = "edges.csv", "nodes.csv", "gprops.csv"


def read_netzschleuder(streams: Mapping[str, IO[bytes]], options: ReadOptions) -> Iterator[Records]:
    """Yield the graph with its isolated nodes. Nodes go by their names if each has its own."""
    labels = _read_labels(streams[NODES])
    for records in read_delimited(streams[EDGES], replace(options, format="edges")):
        indices = records.labels
        if records.n_left or records.member:  # The options split the nodes or the edges.
            yield records
        elif indices.dtype == object or indices.min() < 0 or indices.max() >= len(labels):
            raise InputError(
                f"{EDGES} has a node that is not one of the {len(labels):,} in {NODES}"
            )
        else:
            yield replace(
                records, labels=labels, ends=indices[records.ends], format="Netzschleuder"
            )


def _read_labels(stream: IO[bytes]) -> Array:
    _, header = next(numbered_lines(stream), (1, ""))
    columns = [name.strip() for name in header.split(",")]
    column = next((columns.index(name) for name in ("name", "label") if name in columns), 0)
    names = [
        name
        for rows in split_rows(text_blocks(stream), ",")
        for name in rows.column(column).texts()
    ]
    return label_array(names) if len(set(names) - {""}) == len(names) else np.arange(len(names))
