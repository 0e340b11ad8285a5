"""The graphlet correlation distance, GCD-11 (Yaveroğlu et al. 2014)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nbdask.arrays import Array, Reals
from nbdask.graph import Graph
from nbdask.interrupts import call_interruptibly
from nbdask.measures.bases import EuclideanMeasure
from nbdask.measures.lists import euclidean_sketch
from nbdask.measures.protocol import Description

ORBITS = (0, 1, 2, 4, 5, 6, 7, 8, 9, 10, 11)
"""The orbits of up to four nodes that the authors keep as not redundant."""
_PAIRS = np.triu_indices(len(ORBITS), 1)


@dataclass(frozen=True)
class GCD(EuclideanMeasure):
    """The Euclidean distance between the 55 rank correlations of eleven orbits over the nodes.

    As the authors do, it adds a dummy node that has each orbit once, so that an orbit which no
    node has still has correlations. One that every node has exactly once has correlations of 0.

    >>> path = Graph.from_edges([0, 1, 2, 3], [1, 2, 3, 4], labels=range(5))
    >>> claw = Graph.from_edges([0, 0, 0], [1, 2, 3], labels=range(4))
    >>> round(GCD().compare(GCD().describe(path), GCD().describe(claw)), 2)
    5.09
    """

    name: ClassVar[str] = "gcd"

    def describe(self, graph: Graph) -> Description:
        from nbdask import graphlets

        ordered = graphlets.order_by_degree(graph.indptr, graph.indices)
        seconds = graphlets.orbit_seconds(ordered)
        self.admit(
            f"the four-node patterns among {graph.n_edges:,} edges",
            seconds,
            graphlets.peak_bytes(graph.n_nodes, graph.n_edges),
        )
        counts = call_interruptibly(seconds, graphlets.count_orbits, ordered)
        ranks = np.array([_centred_ranks(np.append(counts[orbit], 1)) for orbit in ORBITS])
        products = ranks @ ranks.T
        spreads = np.where(products.diagonal() > 0, products.diagonal(), 1)
        return Description((products / np.sqrt(np.outer(spreads, spreads)))[_PAIRS])

    def sketch(self, descriptions: Sequence[Description]) -> Reals:
        size = len(_PAIRS[0])
        sketches = [euclidean_sketch(item.values, size) for item in descriptions]
        return np.reshape(sketches, (-1, size))

    def describe_seconds(self, n_nodes: int, n_edges: int) -> float:
        return 1e-3 + 5e-7 * n_nodes + 2e-7 * n_edges + 2e-10 * math.pow(n_edges, 1.5)

    def compare_seconds(self, n_values: float) -> float:
        return 3e-8


def _centred_ranks(counts: Array) -> Reals:
    """Ranks less their mean. Ties share the mean of their ranks."""
    # Small counts are tallied as they are, which spares a sort.
    if counts.max() > 8 * len(counts):
        counts = np.unique(counts, return_inverse=True)[1]
    sizes = np.bincount(counts)
    return np.asarray(np.cumsum(sizes) - (sizes + len(counts)) / 2)[counts]
