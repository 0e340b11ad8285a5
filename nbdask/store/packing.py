"""A graph as the flat arrays and plain values that the store keeps and workers exchange."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from nbdask.arrays import Array
from nbdask.graph import Graph
from nbdask.phrases import escape_surrogates
from nbdask.store.chunks import Document


@dataclass(frozen=True)
class PackedGraph:
    name: str
    content_hash: str
    n_nodes: int
    edges: Array
    """The smaller end of every edge, then the larger end of every edge, as `uint32`."""
    labels: bytes
    """A JSON list, or nothing where the labels are the positions."""
    dropped: Document
    metadata: Document

    @property
    def labels_hash(self) -> str | None:
        return hashlib.sha256(self.labels).hexdigest()[:32] if self.labels else None


def pack(graph: Graph) -> PackedGraph:
    is_plain = graph.labels.dtype != object and (graph.labels == np.arange(graph.n_nodes)).all()
    labels = "" if is_plain else json.dumps(graph.labels.tolist(), default=plain)
    return PackedGraph(
        graph.name,
        graph.content_hash,
        graph.n_nodes,
        graph.edges.T.astype(np.uint32).ravel(),
        labels.encode(),
        {name: plain(value) for name, value in vars(graph.dropped).items() if value},
        plain_values(graph.metadata),
    )


def unpack(n_nodes: int, edges: Array, labels: bytes = b"") -> Graph:
    """The structure and labels that `pack` was given."""
    smaller, larger = edges.reshape(2, -1)
    names = [_hashable(label) for label in json.loads(labels)] if labels else np.arange(n_nodes)
    return Graph.from_edges(smaller, larger, names)


def plain(value: Any) -> bool | int | float | str | None:
    """A value that JSON can hold: a date in ISO 8601, NaN as nothing, any other object as text."""
    if isinstance(value, np.bool_ | np.integer | np.floating):
        value = value.item()
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, str):
        return escape_surrogates(value)
    if value is None or isinstance(value, bool | int | float):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)


def plain_values(values: Mapping[Any, Any]) -> Document:
    return {escape_surrogates(str(name)): plain(value) for name, value in values.items()}


def _hashable(label: Any) -> Any:
    return tuple(map(_hashable, label)) if isinstance(label, list) else label
