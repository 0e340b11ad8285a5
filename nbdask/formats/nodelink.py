"""JSON: node-link as NetworkX, D3 and Cytoscape write it, or a list of edges or events."""

import json
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from nbdask.errors import InputError, TooLargeError
from nbdask.formats.columnar import read_table, rows_table
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, RecordsBuilder, build_all
from nbdask.formats.tabular.table import Table
from nbdask.formats.text import numbered_lines, whole_text

_EDGE_KEYS = ("links", "edges")
_LINES_AT_ONCE = 2**16


def read_json(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    document = _parse(whole_text(stream), 1)
    items = document if isinstance(document, list) else [document]
    graphs = [_unwrap(item) for item in items]
    if graphs and all(graphs):
        return build_all([_build(graph) for graph in graphs], "node-link JSON")
    return read_table(_list_table(document), options)


def open_json(stream: IO[bytes], options: ReadOptions) -> Table:
    return _list_table(_parse(whole_text(stream), 1))


def open_json_lines(stream: IO[bytes], options: ReadOptions) -> Table:
    def chunks() -> Iterator[list[Any]]:
        rows = (_parse(line, number) for number, line in numbered_lines(stream) if line.strip())
        while chunk := list(islice(rows, _LINES_AT_ONCE)):
            yield chunk

    return rows_table(chunks, "JSON lines")


def _list_table(document: Any) -> Table:
    if not isinstance(document, list):
        raise InputError('this JSON has no list of "links" or "edges", and is no list of edges')
    return rows_table(lambda: [document], "JSON")


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"line {line}: malformed or cut-short JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise TooLargeError("the JSON is nested too deeply, or holds an endless number") from None


def _unwrap(item: Any) -> dict[str, Any]:
    """The object that holds the list of edges, or nothing."""
    if isinstance(item, dict):
        for part in (item, item.get("graph"), item.get("elements")):
            if isinstance(part, dict) and any(
                isinstance(part.get(key), list) for key in _EDGE_KEYS
            ):
                return part
    return {}


def _build(graph: dict[str, Any]) -> RecordsBuilder:
    builder = RecordsBuilder()
    builder.directed = graph.get("directed") is True
    builder.declares_direction = "directed" in graph
    edges = max((graph[key] for key in _EDGE_KEYS if isinstance(graph.get(key), list)), key=len)
    edges = [_fields(edge, ("source", "target", "weight")) for edge in edges]
    ends = [
        (_key(edge.get("source", edge.get("from"))), _key(edge.get("target", edge.get("to"))))
        for edge in edges
    ]
    for number, (key, title) in enumerate(_nodes(graph.get("nodes", []), ends), 1):
        builder.add_node(key, title, f"node {number}")
    for number, (edge, (source, target)) in enumerate(zip(edges, ends, strict=True), 1):
        builder.add_edge(source, target, f"edge {number}")
        builder.weigh_last_edge(edge.get("weight", edge.get("value")))
    return builder


def _nodes(listed: Any, ends: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """Each node's key and title. Edges refer to nodes by id, or else by position."""
    if not isinstance(listed, list | dict):
        raise InputError('"nodes" must be a list')
    nodes = [_fields(node, ("id",)) if isinstance(node, dict) else {"id": node} for node in listed]
    ids = [
        _key(next((node[key] for key in ("id", "key", "name", "label") if key in node), None))
        for node in nodes
    ]
    mentioned = {end for pair in ends for end in pair}
    # NetworkX's Cytoscape writer makes text of the nodes' ids, and not of the edges' ends.
    spelt = {str(end): end for end in mentioned}
    if mentioned - set(ids) and spelt.keys() <= set(ids) and all("id" in node for node in nodes):
        return [(spelt.get(key, key), key) for key in ids]
    positions = all(type(end) is int for end in mentioned) and mentioned <= set(range(len(ids)))
    # Where ids are numbers too, an unknown one is a mistake, and no sign of positions.
    if positions and not any(type(key) is int for key in ids):
        return list(enumerate(ids))
    return [(key, None) for key in ids]


def _fields(item: Any, names: tuple[str, ...]) -> dict[str, Any]:
    if isinstance(item, dict):
        wrapped = isinstance(item.get("data"), dict) and names[0] not in item
        return item["data"] if wrapped and names[0] in item["data"] else item
    return dict(zip(names, item, strict=False)) if isinstance(item, list) else {}


def _key(value: Any) -> Any:
    """NetworkX writes a tuple as a list, and D3 puts the node itself in place of its id."""
    if isinstance(value, dict):
        value = value.get("id", value.get("index"))
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    return json.dumps(value) if isinstance(value, list | dict) else value
