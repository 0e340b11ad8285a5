"""Degree-preserving rewiring by double edge swaps (paper, section 5.3.5)."""

import numpy as np

from nbdask.arrays import Integers
from nbdask.checks import check_range
from nbdask.compiled import kernel
from nbdask.csr import reverse_arcs
from nbdask.graph import Graph

_TRIES_PER_EDGE = 20
"""Enough to forget the start. Refused swaps count too, which makes all graphs equally likely."""


def rewire(graph: Graph, fraction: float, seed: int) -> Graph:
    """Swap until this share of the edges is new, or until the graph is as random as it gets."""
    check_range("fraction", fraction, 0, 1)
    check_range("seed", seed, 0, whole=True)
    return _swapped(graph, round(float(fraction) * graph.n_edges), np.random.default_rng(seed))


def shuffle(graph: Graph, seed: int) -> Graph:
    """A random graph with the same degrees. It leads back to `graph` with the same probability."""
    return _swapped(graph, graph.n_edges + 1, np.random.default_rng(seed))


def _swapped(graph: Graph, wanted: int, rng: np.random.Generator) -> Graph:
    tails, heads = graph.arc_sources, graph.indices.copy()
    n_new = _swap(graph.indptr, graph.indices, tails, heads, reverse_arcs(heads), wanted, rng)
    ascending = np.sort(tails.astype(np.int64) << 32 | heads) & 0xFFFFFFFF
    metadata = {**graph.metadata, "rewired": n_new / max(1, graph.n_edges)}
    name = f"{graph.name}-rewired" if graph.name else ""
    return Graph(graph.indptr, ascending, graph.labels, name, metadata=metadata)


@kernel
def _swap(
    starts: Integers,
    original: Integers,
    tails: Integers,
    heads: Integers,
    reverse: Integers,
    wanted: int,
    rng: np.random.Generator,
) -> int:
    """Turn a–b and c–d into a–d and c–b, in place, and return the number of edges that are new."""
    n_new = 0
    for _ in range(_TRIES_PER_EDGE * len(heads) // 2):
        if n_new >= wanted:
            break
        ab, cd = int(rng.random() * len(heads)), int(rng.random() * len(heads))
        a, b, c, d = tails[ab], heads[ab], tails[cd], heads[cd]
        if a == d or c == b or _joins(starts, heads, a, d) or _joins(starts, heads, c, b):
            continue
        ba, dc = reverse[ab], reverse[cd]
        heads[ab], heads[dc], heads[cd], heads[ba] = d, a, b, c
        reverse[ab], reverse[dc], reverse[cd], reverse[ba] = dc, ab, ba, cd
        n_new += _joins(starts, original, a, b) + _joins(starts, original, c, d)
        n_new -= _joins(starts, original, a, d) + _joins(starts, original, c, b)
    return n_new


@kernel
def _joins(starts: Integers, heads: Integers, node: int, other: int) -> int:
    """1 if there is an edge, from the shorter list of neighbours, so that hubs cost little."""
    if starts[node + 1] - starts[node] > starts[other + 1] - starts[other]:
        node, other = other, node
    for arc in range(starts[node], starts[node + 1]):
        if heads[arc] == other:
            return 1
    return 0
