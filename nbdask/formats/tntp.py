"""TNTP road networks: metadata in angle brackets, and then a row for each directed link."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from nbdask.errors import InputError
from nbdask.formats.counts import check_count
from nbdask.formats.limits import check_size
from nbdask.formats.numbering import number_nodes
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.tabular.rows import split_rows
from nbdask.formats.text import numbered_lines, text_blocks

_COUNT = re.compile(r"\s*<NUMBER OF (NODES|LINKS)>\s*([0-9]{1,30})", re.IGNORECASE)
_NOT_DATA = re.compile(r"[~<;].*")


def read_tntp(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    """A link's weight is its capacity."""
    node_count, link_count = _read_counts(stream)
    check_size(node_count, link_count)
    pairs, capacities = [], []
    for rows in split_rows(_NOT_DATA.sub("", block) for block in text_blocks(stream)):
        columns = [rows.column(index).integers(0, 2**62, "a node") for index in (0, 1)]
        pairs.append(np.column_stack(columns))
        capacities.append(rows.column(2).numbers())
    ends = np.concatenate(pairs)
    check_count(len(ends), link_count, "links")
    if ((ends >= 1) & (ends <= node_count)).all():
        records = number_nodes(ends - 1, node_count)
    else:  # Some networks keep the node ids of their source.
        records = Records(*np.unique(ends, return_inverse=True))
    weights = np.concatenate(capacities)
    yield replace(records, weights=weights, weighted=True, directed=True, format="TNTP")


def _read_counts(stream: IO[bytes]) -> tuple[int, int]:
    counts = {}
    for _, line in numbered_lines(stream):
        if match := _COUNT.match(line):
            counts[match[1].upper()] = int(match[2])
        elif line.strip()[:1] not in "<~":
            break
    if len(counts) < 2:
        raise InputError(
            "there is no <NUMBER OF NODES> and <NUMBER OF LINKS>: pass the _net.tntp file"
        )
    return counts["NODES"], counts["LINKS"]
