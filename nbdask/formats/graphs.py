"""Reading networks in one call."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

from nbdask.errors import InputError
from nbdask.formats.discovery import discover
from nbdask.formats.memory import read_object
from nbdask.formats.options import ReadOptions
from nbdask.formats.source import Failure
from nbdask.graph import Graph
from nbdask.urls import redact_url

type GraphLike = Any
"""A `Graph`, a path or URL, a NetworkX or igraph graph, a matrix, or a table or array of edges."""


def read(path: GraphLike, **options: Any) -> Graph:
    """Read one network, from a file in any format of docs/inputs.md or from an object.

    Anything that is malformed or could be read in two ways raises `InputError`, with the file, the
    line and the cause. Every call that reads networks takes these keywords:

    - `columns`: source, target and optionally the weight (in a log, the time), by name or counted
      from 1, as a list or as `"from,to"`.
    - `header`: whether a table's first row names its columns, where that cannot be known.
    - `group_by`: the column that says which graph each row belongs to.
    - `bipartite`: an edge list's two columns, or a matrix's rows and columns, are different nodes.
    - `min_weight`: keep the pairs that weigh at least this much.
    - `density`: keep this share of all possible pairs, the heaviest first.
    - `largest_component`: keep the component with the most nodes, after edges are chosen.
    - `format`: the name of a format, for a file whose content and suffix do not settle it.
    - `sheet`, `variable`: the sheet of a workbook, and the array of a .mat or .npz file.
    - `year`: the year in which a Postfix log starts, if not that of the file's modification time.
    - `encoding`: the text encoding, unless it is UTF-8, UTF-16 with a mark, or Windows-1252.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "friends.csv")
    ...     _ = path.write_text("Source,Target,Weight\\nann,bob,3\\nbob,cy,1\\ncy,ann,2\\n")
    ...     read(path), read(path, min_weight=2)
    (Graph('friends', 3 nodes, 3 edges), Graph('friends', 3 nodes, 2 edges))
    """
    if isinstance(path, Graph) and not options:
        return path
    chosen = ReadOptions.from_keywords(options)
    if isinstance(path, str | os.PathLike):
        place, graphs = redact_url(os.fsdecode(path)), _each_graph(path, chosen)
    else:
        place, graphs = "the input", (item.graph for item in read_object(path, None, chosen))
    first, *others = islice(graphs, 2)
    if others:
        raise InputError(f"{place} holds several graphs: use read_all")
    return first


def read_all(inputs: Any, **options: Any) -> list[Graph]:
    """Read every network in a folder, glob, archive or multi-graph file, or in a list of inputs.

    A mapping gives its keys as names. The first bad input raises. The options are `read`'s.

    >>> read_all({"path": [(1, 2), (2, 3)], "pair": [("a", "b")]})
    [Graph('path', 3 nodes, 2 edges), Graph('pair', 2 nodes, 1 edges)]
    """
    return list(_each_graph(inputs, ReadOptions.from_keywords(options)))


def _each_graph(inputs: Any, options: ReadOptions) -> Iterator[Graph]:
    found = discover(inputs, options)
    for note in found.notes:
        logging.getLogger("nbdask").warning("%s", note)
    for source in found.sources:
        for item in source.load():
            if isinstance(item, Failure):
                raise item.error()
            yield item
