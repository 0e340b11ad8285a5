"""One component's eigenproblem, (λ² − λA + Q)x = 0 with A symmetric and Q = D − I.

Its solutions are the eigenvalues of B′. The solvers work on M = [[A, −S], [S, 0]] with S = √Q,
which is similar to B′, nearer to normal, and self-adjoint for the form J = diag(I, −I). An
eigenvector of M is [x, Sx/λ], and J times it is the left eigenvector.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from nbdask.arrays import Integers, Reals
from nbdask.spectral.recurrence import Recurrence

_DENSE_PRODUCT_NODES = 150
"""Up to here a dense product is quick, and needs no compiled code."""


@dataclass(frozen=True, eq=False)
class Pencil:
    """A connected 2-core in which each class of twins is one node.

    Between joined classes A holds √(size · size), and on its diagonal `inner_degrees`.
    """

    indptr: Integers
    indices: Integers
    sizes: Reals
    inner_degrees: Reals
    """The neighbours that a node has within its own class."""
    excess: Reals
    """The diagonal of Q."""

    @property
    def n_nodes(self) -> int:
        return len(self.sizes)

    @property
    def is_regular(self) -> bool:
        return bool(self.excess.min() == self.excess.max())

    @cached_property
    def root_excess(self) -> Reals:
        """The diagonal of S."""
        return np.sqrt(self.excess)

    def multiply(self, columns: Reals) -> Reals:
        """A times each column."""
        if self.n_nodes <= _DENSE_PRODUCT_NODES:
            return self.dense_adjacency() @ columns
        return self.recurrence.multiply(columns)

    @property
    def pattern(self) -> sparse.csr_array:
        """Ones between joined classes."""
        return sparse.csr_array((np.ones(len(self.indices)), self.indices, self.indptr))

    def dense_adjacency(self) -> Reals:
        matrix, roots = np.zeros((self.n_nodes, self.n_nodes)), np.sqrt(self.sizes)
        rows = np.repeat(np.arange(self.n_nodes), np.diff(self.indptr))
        matrix[rows, self.indices] = roots[rows] * roots[self.indices]
        np.fill_diagonal(matrix, self.inner_degrees)
        return matrix

    def dense_operator(self) -> Reals:
        """M."""
        n, nodes = self.n_nodes, np.arange(self.n_nodes)
        matrix = np.zeros((2 * n, 2 * n))
        matrix[:n, :n] = self.dense_adjacency()
        matrix[nodes, nodes + n], matrix[nodes + n, nodes] = -self.root_excess, self.root_excess
        return matrix

    @cached_property
    def recurrence(self) -> Recurrence:
        return Recurrence(self.indptr, self.indices, self.sizes, self.inner_degrees, self.excess)
