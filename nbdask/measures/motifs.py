"""The cosine distance of motif counts, for which the paper uses ESCAPE (section 5.3.1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nbdask.arrays import Reals
from nbdask.graph import Graph
from nbdask.interrupts import call_interruptibly
from nbdask.measures.bases import TiledMeasure
from nbdask.measures.lists import euclidean_tile
from nbdask.measures.protocol import Description

_N_MOTIFS = 29


@dataclass(frozen=True)
class Motifs(TiledMeasure):
    """One less the cosine between counts of the 29 connected patterns of three to five nodes.

    A set of nodes counts for the one pattern that it induces. The order is that of
    `nbdask.graphlets.PATTERNS`, without the edge. A graph that has none of them is at 0 from
    another such graph, and at 1 from all the rest.

    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3], labels=range(4))
    >>> Motifs().describe(path).values[:4].tolist()
    [2.0, 0.0, 1.0, 0.0]
    """

    name: ClassVar[str] = "motifs"

    def describe(self, graph: Graph) -> Description:
        from nbdask import graphlets

        ordered = graphlets.order_by_degree(graph.indptr, graph.indices)
        seconds = graphlets.motif_seconds(ordered)
        self.admit(
            f"the five-node patterns among {graph.n_edges:,} edges, "
            f"with degrees up to {ordered.degrees.max(initial=0):,}",
            seconds,
            graphlets.peak_bytes(graph.n_nodes, graph.n_edges),
        )
        counts = call_interruptibly(seconds, graphlets.count_motifs, ordered)
        return Description(np.array(list(counts.values()), np.float64))

    def compare_tile(
        self, rows: Sequence[Description], columns: Sequence[Description] | None = None
    ) -> Reals:
        # Stars outnumber all else where there are hubs, so cosines are too near 1 to subtract.
        chords = euclidean_tile(
            _directions(rows), None if columns is None else _directions(columns)
        )
        return np.minimum(chords * chords / 2, 1.0)

    def describe_seconds(self, n_nodes: int, n_edges: int) -> float:
        return 1e-3 + 5e-7 * n_nodes + 4e-7 * n_edges + 1.5e-9 * math.pow(n_edges, 1.5)

    def compare_seconds(self, n_values: float) -> float:
        return 2e-8


def _directions(descriptions: Sequence[Description]) -> list[Reals]:
    """Unit vectors, with an axis of their own for graphs that have no motif."""
    counts = np.array([item.values for item in descriptions]).reshape(-1, _N_MOTIFS)
    counts = np.column_stack([counts, ~counts.any(axis=1)])
    return list(counts / np.linalg.norm(counts, axis=1, keepdims=True))
