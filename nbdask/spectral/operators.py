"""The non-backtracking matrix B and its small stand-in B′, as sparse matrices."""

import numpy as np
from scipy import sparse

from nbdask.csr import reverse_arcs
from nbdask.graph import Graph


def ihara_matrix(graph: Graph) -> sparse.csr_array:
    """B′ = [[A, I − D], [I, 0]] of the graph as it is given (paper, Eq. 2)."""
    n = graph.n_nodes
    nodes = np.arange(n)
    rows = np.concatenate([graph.arc_sources, nodes, nodes + n])
    columns = np.concatenate([graph.indices, nodes + n, nodes])
    entries = np.concatenate([np.ones(len(graph.indices)), 1 - graph.degrees, np.ones(n)])
    matrix = sparse.csr_array((entries, (rows, columns)), shape=(2 * n, 2 * n))
    matrix.eliminate_zeros()
    return matrix


def nonbacktracking_matrix(graph: Graph) -> sparse.csr_array:
    """B, where (Bv)[k→l] sums v[u→k] over u ≠ l (paper, Eq. 1).

    Row and column i stand for the arc from ``graph.arc_sources[i]`` to ``graph.indices[i]``.
    """
    n_arcs = len(graph.indices)
    ones, one_per_row = np.ones(n_arcs), np.arange(n_arcs + 1)
    shape = n_arcs, graph.n_nodes
    leaves = sparse.csr_array((ones, graph.arc_sources, one_per_row), shape)
    enters = sparse.csr_array((ones, graph.indices, one_per_row), shape)
    backtracks = sparse.csr_array(
        (ones, reverse_arcs(graph.indices), one_per_row), (n_arcs, n_arcs)
    )
    return (leaves @ enters.T - backtracks).sorted_indices()
