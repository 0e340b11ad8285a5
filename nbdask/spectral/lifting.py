"""Eigenvectors of B from those of B′, in time linear in the edges.

If x is half an eigenvector of B′ for λ ≠ ±1, then v[k→l] = λ·x[k] − x[l] is one of B, and x[l] is
proportional to the sum of v over the edges into l. A shaved node has its parent's x over λ.
"""

from collections.abc import Iterator

import numpy as np

from nbdask.arrays import Array, Booleans, Complexes, Integers, Reals
from nbdask.checks import check_range
from nbdask.compiled import kernel
from nbdask.graph import Graph
from nbdask.memory import require_memory
from nbdask.spectral.eigenvectors import Eigenpair, leading_eigenpairs
from nbdask.spectral.embedding import Embedding
from nbdask.spectral.shaving import in_core
from nbdask.spectral.spectrum import status_of

_DECISIVE = 1e-4
"""A moment that fixes a phase or sign must be this large, beside its terms' moduli."""


def compute_embedding(graph: Graph, dimensions: int) -> Embedding:
    """NBED. A graph with λ₁ ≤ 1 has none, and gets zeros and a status."""
    check_dimensions(dimensions)
    dimensions, n_rows = int(dimensions), len(graph.indices) + graph.n_nodes
    require_memory(8 * dimensions * n_rows, f"an embedding of {dimensions:,} dimensions takes")
    is_core = in_core(graph.indptr, graph.indices)
    core = graph.subgraph(is_core)
    embedding = Embedding(
        graph,
        eigenvalues=np.full(dimensions, np.nan, np.complex128),
        coordinates=np.zeros((len(graph.indices), dimensions), order="F"),
        shares=np.zeros((graph.n_nodes, dimensions), order="F"),
        unique=np.zeros(dimensions, np.bool_),
        status=status_of(core),
    )
    pairs = leading_eigenpairs(core, dimensions) if embedding.status == "ok" else []
    columns = (column for pair in pairs for column in _columns(graph, is_core, pair))
    for index, (value, column, shares, unique) in zip(range(dimensions), columns, strict=False):
        embedding.eigenvalues[index], embedding.unique[index] = value, unique
        embedding.coordinates[:, index], embedding.shares[:, index] = column, shares
    # The Perron vector has no negative entry but for rounding.
    np.maximum(embedding.coordinates[:, 0], 0, out=embedding.coordinates[:, 0])
    return embedding


def check_dimensions(dimensions: int) -> None:
    check_range("dimensions", dimensions, 1, whole=True)


def _columns(
    graph: Graph, is_core: Booleans, pair: Eigenpair
) -> Iterator[tuple[complex, Reals, Reals, bool]]:
    """The one or two columns of an eigenvector, with a phase and sign that ignore labels."""
    nodes = np.zeros(graph.n_nodes, np.complex128)
    nodes[is_core] = pair.vector
    _extend_to_trees(graph.indptr, graph.indices, is_core.copy(), nodes, pair.value)
    value: complex | float = pair.value if pair.value.imag else pair.value.real
    x: Array = nodes if pair.value.imag else nodes.real.copy()
    arcs: Array = np.repeat(value * x, graph.degrees) - x.take(graph.indices)

    is_unique = pair.is_simple
    if pair.value.imag:
        square = arcs @ arcs
        is_unique &= bool(abs(square) > _DECISIVE * np.vdot(arcs, arcs).real)
        arcs *= value * np.exp(-0.5j * np.angle(square))
    first = np.ascontiguousarray(arcs.real)
    squares = first * first
    is_unique &= abs(moment := squares @ first) > _DECISIVE * (squares @ np.abs(first))
    sign, shares = np.copysign(1, moment), np.abs(x) / np.abs(x).sum()
    yield pair.value, first * (sign / np.sqrt(squares.sum())), shares, is_unique
    if pair.value.imag:
        second = arcs.imag * (sign / np.linalg.norm(arcs.imag))
        yield pair.value.conjugate(), second, shares, is_unique


@kernel
def _extend_to_trees(
    indptr: Integers, indices: Integers, is_done: Booleans, x: Complexes, value: complex
) -> None:
    pending, n_pending, shrink = np.empty(len(x), np.int64), 0, 1 / value
    for root in np.flatnonzero(is_done):
        pending[0], n_pending = root, 1
        while n_pending:
            n_pending -= 1
            parent = pending[n_pending]
            for child in indices[indptr[parent] : indptr[parent + 1]]:
                if not is_done[child]:
                    x[child], is_done[child] = x[parent] * shrink, True
                    pending[n_pending] = child
                    n_pending += 1
