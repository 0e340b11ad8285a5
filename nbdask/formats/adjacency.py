"""Rows that give a node and then its neighbours: adjacency lists, and Cytoscape's SIF."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from nbdask.errors import InputError
from nbdask.formats.limits import check_size
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.tabular.comments import Comments
from nbdask.formats.tabular.names import Names
from nbdask.formats.tabular.rows import split_rows
from nbdask.formats.tabular.sampling import take_sample
from nbdask.formats.text import text_blocks

_LATE_COMMENT = re.compile(r"[ \t]#.*")


def read_adjacency_list(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    """As in NetworkX, a comment may also end a line."""
    delimiter = take_sample(stream).delimiter
    blocks = (_LATE_COMMENT.sub("", text) if "#" in text else text for text in text_blocks(stream))
    yield _read_neighbours(blocks, delimiter, 1, "adjacency list")


def read_sif(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    """A relation stands between a node and its neighbours. With tabs, names may hold spaces."""
    tabs = any("\t" in block for block in text_blocks(stream))
    yield _read_neighbours(text_blocks(stream), "\t" if tabs else " ", 2, "SIF")


def _read_neighbours(
    blocks: Iterable[str], delimiter: str, first: int, format_name: str
) -> Records:
    names, comments = Names(), Comments()
    nodes, pairs, count = [], [], 0
    for rows in split_rows(blocks, delimiter):
        comments.remember(rows)
        heads = rows.column(0)
        heads.refuse(heads.lengths == 0, "the first node is empty")
        heads.refuse((rows.filled > 1) & (rows.filled <= first), "{} has a relation to no node")
        nodes.append(names.keys(heads))
        cells, row, _ = rows.cells_from(first)
        present = cells.lengths > 0
        pairs.append(np.column_stack([nodes[-1][row[present]], names.keys(cells[present])]).ravel())
        count += len(pairs[-1])
        check_size(n_edges=count // 2)
    if not sum(map(len, nodes)):
        raise InputError("the file holds no nodes")
    keys = np.concatenate(pairs + nodes)
    labels = names.resolve(keys)
    return Records(
        labels, keys[:count].reshape(-1, 2), format=format_name, notes=comments.review(labels)
    )
