"""Graphs, matrices and tables that are already Python objects."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from nbdask.errors import InputError
from nbdask.formats.arrays import array_table, read_array
from nbdask.formats.assembly import keep_largest_component, refuse_full_weights
from nbdask.formats.columnar import batches_table, columns_table, read_table, rows_table
from nbdask.formats.matrices import matrix_records
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, RecordsBuilder
from nbdask.formats.source import Reading
from nbdask.formats.tabular.table import Table
from nbdask.graph import Graph


def read_object(thing: Any, name: str | None, options: ReadOptions) -> Iterator[Reading]:
    """The graphs in an object, called `name`, or else what the object calls itself."""
    if _made_by(thing, "networkx") and not options.chooses_by_weight:
        plain = Graph.from_networkx(thing)
        if plain.dropped.weighted and 2 * plain.n_edges == plain.n_nodes * (plain.n_nodes - 1):
            refuse_full_weights(_from_networkx(thing), plain.n_edges)
        thing = plain
    if not isinstance(thing, Graph):
        own = thing.name if _made_by(thing, "networkx") else ""
        for records in _records(thing, options):
            yield Reading.of(records, str(own) if name is None else name, options)
        return
    if options.chooses_by_weight:
        raise InputError("a Graph keeps no weights: give min_weight or density when reading it")
    removed: list[str] = []
    graph = keep_largest_component(thing, removed) if options.largest_component else thing
    yield Reading(graph if name is None else replace(graph, name=name), "graph", removed=removed)


def object_table(thing: Any) -> Table | None:
    """The rows of a data frame, an Arrow table, an array or a list of rows."""
    if isinstance(thing, np.ndarray):
        return array_table(thing)
    if _made_by(thing, "pandas") and hasattr(thing, "columns"):
        return columns_table(_frame_columns(thing), "data frame")
    if hasattr(thing, "__arrow_c_stream__"):
        import pyarrow

        return batches_table(pyarrow.table(thing).to_batches, "Arrow")
    return rows_table(lambda: [list(thing)], "list") if is_edge_list(thing) else None


def _frame_columns(frame: Any) -> list[tuple[str, Any]]:
    """With the index first, unless it only numbers the rows."""
    columns = [(str(name), column) for name, column in frame.items()]
    index = frame.index
    frames_matrix = frame.shape[0] == frame.shape[1] > 2 and set(index) == set(frame.columns)
    frames_matrix &= not _is_bare_square(frame)
    if index.dtype.kind in "iu" and index.name is None and not frames_matrix:
        return columns
    levels = [index.get_level_values(at) for at in range(index.nlevels)]
    return [(str(level.name or ""), level.to_series()) for level in levels] + columns


def _is_bare_square(frame: Any) -> bool:
    """Whether rows and columns are only numbered alike, so that the frame is just an array."""
    n_rows, n_columns = frame.shape
    return n_rows == n_columns and list(frame.index) == list(frame.columns) == list(range(n_rows))


def is_edge_list(thing: Any) -> bool:
    """Whether this is a list of rows such as (1, 2), and not a list of inputs."""
    if not isinstance(thing, list | tuple) or not thing or not isinstance(thing[0], list | tuple):
        return False
    return len(thing[0]) > 1 and all(
        isinstance(cell, int | float | str | np.generic) for cell in thing[0][:2]
    )


def _records(thing: Any, options: ReadOptions) -> Iterator[Records]:
    if sparse.issparse(thing):
        return iter([matrix_records(thing, options)])
    if isinstance(thing, np.ndarray):
        return read_array(thing, options)
    if _made_by(thing, "pandas") and hasattr(thing, "columns") and _is_bare_square(thing):
        return read_array(thing.to_numpy(), options)
    if _made_by(thing, "networkx"):
        return iter([_from_networkx(thing)])
    if _made_by(thing, "igraph") and hasattr(thing, "get_edgelist"):
        return iter([_from_igraph(thing)])
    if (table := object_table(thing)) is None:
        raise InputError(
            f"this {type(thing).__name__} is no graph: give a path, a NetworkX or igraph graph, "
            "a matrix, or a table or array of edges"
        )
    return read_table(table, options)


def _made_by(thing: Any, package: str) -> bool:
    """A test that does not import the package. NetworkX's views of edges are no graphs."""
    made = any(kind.__module__.partition(".")[0] == package for kind in type(thing).__mro__)
    return made and (package != "networkx" or hasattr(thing, "is_directed"))


def _from_networkx(graph: Any) -> Records:
    builder = RecordsBuilder()
    builder.directed = graph.is_directed()
    for node in graph:
        builder.add_node(node, None, "NetworkX")
    for source, target, weight in graph.edges(data="weight"):
        builder.add_edge(source, target, "NetworkX")
        builder.weigh_last_edge(weight)
    return replace(builder.build(), format="graph")


def _from_igraph(graph: Any) -> Records:
    names = graph.vs["name"] if "name" in graph.vs.attributes() else []
    named = len(set(names)) == graph.vcount()
    weighted = "weight" in graph.es.attributes()
    return Records(
        np.fromiter(names, object, len(names)) if named else np.arange(graph.vcount()),
        np.array(graph.get_edgelist(), np.int32).reshape(-1, 2),
        np.array(graph.es["weight"], np.float64) if weighted else None,
        weighted,
        directed=graph.is_directed(),
        format="graph",
    )
