"""How far each node is from all the others, by breadth-first search from 512 nodes at once.

Each node has a bit for each source, set until that source has reached it. A step is then an AND
over a node's neighbours. Only counts by source and distance are kept, so memory is linear.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from nbdask.arrays import Integers, Reals
from nbdask.compiled import kernel
from nbdask.graph import Graph
from nbdask.lanes import WIDTH, load_row, store_row

_SOURCES = 64 * WIDTH
_USUAL_DEPTH = 5


class Hops(NamedTuple):
    shares: Reals
    """Of all pairs: first those with no path, then those at distance 1, 2 and so on."""
    dispersion: float
    """The Jensen–Shannon divergence among the nodes' own such shares, over log(diameter + 1)."""


def count_hops(graph: Graph) -> Hops:
    n = graph.n_nodes
    if n < 2:
        return Hops(np.ones(1), 0.0)
    totals, entropies = np.zeros(n + 1, np.int64), np.zeros(n)
    for first in range(0, n, _SOURCES):
        _search(graph.indptr, graph.indices, first, totals, entropies[first : first + _SOURCES])
    shares = np.trim_zeros(totals, "b") / (n * (n - 1))
    seen = shares[shares > 0]
    divergence = -math.fsum(seen * np.log(seen)) - math.fsum(entropies) / n
    # Where all nodes are alike, a square root would magnify what rounding leaves.
    return Hops(shares, divergence / math.log(max(len(shares), 2)) if divergence > 1e-13 else 0.0)


def hop_seconds(n_nodes: int, n_edges: int, depth: int = _USUAL_DEPTH) -> float:
    """A rough time on one core. A batch visits a node once for each distance that it sees it at."""
    sweep = (2e-9 * n_edges + 2.5e-8 * n_nodes) * (1 + min(n_nodes / 100_000, 4))
    return math.ceil(n_nodes / _SOURCES) * min(depth + 1, _SOURCES) * sweep


def depth_of(graph: Graph) -> int:
    """The diameter to within a factor of two, or the usual one where a graph is quick anyway."""
    if graph.n_nodes <= _SOURCES:
        return _USUAL_DEPTH
    adjacency = graph.to_scipy()
    _, roots = np.unique(connected_components(adjacency)[1], return_index=True)
    return int(dijkstra(adjacency, indices=roots, min_only=True).max())


@kernel
def _search(
    indptr: Integers, indices: Integers, first: int, totals: Integers, entropies: Reals
) -> None:
    """Add the sources from `first` on to `totals`, and find the entropy of each one's distances."""
    n, n_sources = len(indptr) - 1, len(entropies)
    unreached, arrivals = np.full((n, WIDTH), -1), np.empty((n, WIDTH), np.int64)
    changed, candidates, marks = np.empty(n, np.int64), np.empty(n + 1, np.int64), np.zeros(n)
    counts, n_left = np.empty(n_sources, np.int64), np.full(n_sources, n - 1)
    for source in range(n_sources):
        unreached[first + source, source >> 6] = ~(1 << (source & 63))
        changed[source] = first + source
    n_changed, distance = n_sources, 0
    while n_changed:
        distance += 1
        n_candidates = _neighbours(
            indptr, indices, changed[:n_changed], marks, distance, candidates
        )
        n_changed = 0
        for node in candidates[:n_candidates]:
            before = after = load_row(unreached, node)
            for arc in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                after = after & load_row(unreached, indices[arc])
            store_row(arrivals, n_changed, before - after)
            changed[n_changed], bits = node, 0
            for word in range(WIDTH):
                bits |= arrivals[n_changed, word]
            n_changed += bits != 0
        for place in range(n_changed):
            node = changed[place]
            store_row(unreached, node, load_row(unreached, node) - load_row(arrivals, place))
        _count_columns(arrivals[:n_changed], counts)
        for source in range(n_sources):
            n_left[source] -= counts[source]
            totals[distance] += counts[source]
            entropies[source] += _surprise(counts[source] / (n - 1))
    for source in range(n_sources):
        totals[0] += n_left[source]
        entropies[source] += _surprise(n_left[source] / (n - 1))


@kernel
def _neighbours(
    indptr: Integers, indices: Integers, nodes: Integers, marks: Reals, mark: int, found: Integers
) -> int:
    """List the neighbours of `nodes`, or every node where that is quicker, and count them."""
    n_found = 0
    if 4 * len(nodes) > len(marks):
        for node in range(len(marks)):
            found[node] = node
        return len(marks)
    for node in nodes:
        for arc in range(indptr[node], indptr[node + 1]):
            found[n_found] = indices[arc]
            n_found += marks[indices[arc]] != mark
            marks[indices[arc]] = mark
    return n_found


@kernel
def _count_columns(rows: Integers, counts: Integers) -> None:
    """How many rows have each bit set, by 512 binary counters that share one row for each digit."""
    digits, n_digits = np.zeros((32, WIDTH), np.int64), 0
    for row in range(len(rows)):
        n_digits += (row + 1) >> n_digits
        carry = load_row(rows, row)
        for digit in range(n_digits):
            old = load_row(digits, digit)
            both = old & carry
            store_row(digits, digit, (old - both) + (carry - both))
            carry = both
    for column in range(len(counts)):
        count = 0
        for digit in range(n_digits):
            count += (digits[digit, column >> 6] >> (column & 63) & 1) << digit
        counts[column] = count


@kernel
def _surprise(share: float) -> float:
    return -share * math.log(share) if share > 0 else 0.0
