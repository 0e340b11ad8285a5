"""The compressed sparse rows of a simple graph. An *arc* is a position in their `indices`."""

import numpy as np

from nbdask.arrays import Integers
from nbdask.compiled import light_kernel


def compress(ends: Integers, n_nodes: int) -> tuple[Integers, Integers, int, int]:
    """The `indptr` and `indices` of a simple graph, and how many repeats and loops were dropped.

    `ends` is a contiguous int32 array with a row for each edge. It is the only working space,
    and is used up.
    """
    keys = ends.reshape(-1).view(np.int64)
    _order_ends(keys)
    keys.sort()
    return _sparse_rows(keys, n_nodes)


def reverse_arcs(indices: Integers) -> Integers:
    """Each arc's reverse. Arcs go by source and then by target, so the other order lists them."""
    return np.argsort(indices, kind="stable")


@light_kernel
def _order_ends(keys: Integers) -> None:
    for index, key in enumerate(keys):
        first, second = key >> 32, key & 0xFFFFFFFF
        keys[index] = min(first, second) << 32 | max(first, second)


@light_kernel
def _sparse_rows(keys: Integers, n_nodes: int) -> tuple[Integers, Integers, int, int]:
    indptr = np.zeros(n_nodes + 2, np.int64)
    n_edges = loops = 0
    for key in keys:
        if key >> 32 == key & 0xFFFFFFFF:
            loops += 1
        elif n_edges == 0 or key != keys[n_edges - 1]:
            keys[n_edges] = key
            n_edges += 1
            indptr[(key >> 32) + 2] += 1
            indptr[(key & 0xFFFFFFFF) + 2] += 1
    for node in range(n_nodes):
        indptr[node + 2] += indptr[node + 1]
    # Sorted keys bring each node its smaller neighbours first, so every row comes out ascending.
    indices = np.empty(2 * n_edges, np.int32)
    for key in keys[:n_edges]:
        low, high = key >> 32, key & 0xFFFFFFFF
        indices[indptr[low + 1]] = high
        indices[indptr[high + 1]] = low
        indptr[low + 1] += 1
        indptr[high + 1] += 1
    return indptr[:-1], indices, len(keys) - loops - n_edges, loops
