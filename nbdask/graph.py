"""The immutable graph that every other part of nbdask takes."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from nbdask.arrays import Array, Booleans, Integers
from nbdask.csr import compress
from nbdask.errors import InputError

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True)
class Dropped:
    """What an input held that a simple, undirected, unweighted graph cannot."""

    repeated: int = 0
    """Records of a pair already seen, in either direction."""
    loops: int = 0
    directed: bool = False
    weighted: bool = False

    def __str__(self) -> str:
        parts = [
            f"{self.repeated} repeated" if self.repeated else "",
            f"{self.loops} loop{'s' * (self.loops != 1)}" if self.loops else "",
            "direction" if self.directed else "",
            "weights" if self.weighted else "",
        ]
        return f"{', '.join(filter(None, parts)) or 'nothing'} dropped"


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A simple, undirected, unweighted graph in compressed sparse rows.

    Node i is called ``labels[i]`` and its neighbours, ascending, are
    ``indices[indptr[i]:indptr[i + 1]]``. `nbdask.read` makes one of a file or an object.

    >>> graph = Graph.from_edges([0, 1, 1], [1, 0, 1], labels=["a", "b"])
    >>> graph.n_edges, str(graph.dropped)
    (1, '1 repeated, 1 loop dropped')
    """

    indptr: Integers
    """Where each node's neighbours start in `indices`, and then where the last one's end."""
    indices: Integers
    """The positions of each node's neighbours, node after node."""
    labels: Array
    """What the input called each node."""
    name: str = ""
    """Such as its file's name without suffixes. It may be empty."""
    dropped: Dropped = Dropped()
    """What the input held beyond a simple graph: repeats, loops, direction and weights."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """What the input said about the graph as a whole, such as its class."""

    def __post_init__(self) -> None:
        # One pair of types keeps the hash stable and compiles each kernel once.
        for name, dtype in (("indptr", np.int64), ("indices", np.int32), ("labels", None)):
            frozen = np.ascontiguousarray(getattr(self, name), dtype).view()
            frozen.flags.writeable = False
            object.__setattr__(self, name, frozen)

    def __reduce__(self) -> tuple[type[Graph], tuple[Any, ...]]:
        # Unpickled arrays are writeable, so go through the constructor again.
        return Graph, tuple(getattr(self, item.name) for item in fields(self))

    @classmethod
    def from_edges(
        cls,
        sources: ArrayLike,
        targets: ArrayLike,
        labels: ArrayLike,
        *,
        name: str = "",
        directed: bool = False,
        weighted: bool = False,
    ) -> Graph:
        """Build from pairs of positions in `labels`, dropping and counting loops and repeats."""
        labels = _label_array(labels)
        n_nodes = len(labels)
        sides = np.asarray(sources), np.asarray(targets)
        if sides[0].shape != sides[1].shape or any(
            side.ndim != 1 or (side.size and side.dtype.kind not in "iu") for side in sides
        ):
            raise InputError("sources and targets must be equally long lists of whole numbers")
        ends = np.column_stack(sides)
        if ends.size and not (ends.min() >= 0 and ends.max() < n_nodes):
            raise InputError(f"an edge names a node outside positions 0 to {n_nodes - 1}")
        indptr, indices, repeated, loops = compress(ends.astype(np.int32), n_nodes)
        return cls(indptr, indices, labels, name, Dropped(repeated, loops, directed, weighted))

    @classmethod
    def from_networkx(cls, graph: networkx.Graph, *, name: str | None = None) -> Graph:
        """Convert any NetworkX graph, keeping its order of nodes."""
        position = {node: index for index, node in enumerate(graph)}
        edges = list(graph.edges(data="weight"))
        return cls.from_edges(
            [position[source] for source, _, _ in edges],
            [position[target] for _, target, _ in edges],
            list(graph),
            name=str(graph.name) if name is None else name,
            directed=graph.is_directed(),
            weighted=any(weight is not None for _, _, weight in edges),
        )

    @property
    def n_nodes(self) -> int:
        """The number of nodes, isolated ones included."""
        return len(self.indptr) - 1

    @property
    def n_edges(self) -> int:
        """The number of undirected edges."""
        return len(self.indices) // 2

    @property
    def degrees(self) -> Integers:
        """The number of neighbours of each node."""
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def arc_sources(self) -> Integers:
        """The node that each entry of `indices` is a neighbour of."""
        return np.repeat(np.arange(self.n_nodes, dtype=np.int32), self.degrees)

    @property
    def edges(self) -> Integers:
        """Each edge once, as a row of two positions with the smaller first."""
        sources = self.arc_sources
        upper = sources < self.indices
        return np.column_stack([sources[upper], self.indices[upper]])

    @cached_property
    def content_hash(self) -> str:
        """A digest of the edges between positions. Name, labels and metadata are not in it."""
        digest = hashlib.sha256(self.n_nodes.to_bytes(8, "little"))
        digest.update(self.indptr.astype("<i8", copy=False).data)
        digest.update(self.indices.astype("<i4", copy=False).data)
        return digest.hexdigest()[:32]

    def subgraph(self, keep: Booleans) -> Graph:
        """The graph on the nodes where `keep` is true, in their order."""
        keep = np.asarray(keep)
        if keep.dtype != bool or keep.shape != (self.n_nodes,):
            raise InputError(f"keep must be True or False for each of the {self.n_nodes:,} nodes")
        if keep.all():
            return self
        kept_arcs = np.repeat(keep, self.degrees) & keep[self.indices]
        arcs_before = np.concatenate([[0], np.cumsum(kept_arcs)])
        return replace(
            self,
            indptr=arcs_before[self.indptr[np.append(keep, True)]],
            indices=(np.cumsum(keep) - 1)[self.indices[kept_arcs]],
            labels=self.labels[keep],
        )

    def to_scipy(self) -> sparse.csr_array:
        """The adjacency matrix, with ones as floats."""
        parts = np.ones(len(self.indices)), self.indices.copy(), self.indptr.copy()
        return sparse.csr_array(parts, shape=(self.n_nodes, self.n_nodes))

    def to_networkx(self) -> networkx.Graph:
        """A NetworkX graph whose nodes are the labels."""
        import networkx

        graph = networkx.Graph(name=self.name)
        graph.add_nodes_from(self.labels.tolist())
        graph.add_edges_from(self.labels[self.edges].tolist())
        return graph

    def __repr__(self) -> str:
        return f"Graph({self.name!r}, {self.n_nodes:,} nodes, {self.n_edges:,} edges)"


def _label_array(labels: Any) -> Array:
    """Labels as integers where all are, and otherwise as the objects that were given."""
    if isinstance(labels, np.ndarray):
        return labels.astype(np.int64 if np.can_cast(labels.dtype, np.int64) else object)
    integral = all(type(label) is int and abs(label) < 2**63 for label in labels)
    return np.fromiter(labels, np.int64 if integral else object, len(labels))
