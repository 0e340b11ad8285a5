import networkx as nx
import numpy as np
import pytest

from nbdask import Graph
from nbdask.laplacian.operators import split_laplacian


@pytest.mark.parametrize("n_steps", [50, 55, 60, 110, 200])
def test_quadrature_survives_a_krylov_space_that_ends_early(n_steps):
    """The 9-cube has only the eigenvalues 0, 2, …, 18, which Lanczos finds again and again."""
    _, (operator,) = split_laplacian(Graph.from_networkx(nx.hypercube_graph(9)), normalised=False)
    nodes, weights = operator.quadrature(n_steps)
    on_eigenvalues = np.abs(nodes - 2 * np.round(nodes / 2)) < 1e-9
    assert (weights * on_eigenvalues).sum(axis=1) == pytest.approx(1)
    assert (weights * nodes).sum(axis=1).mean() == pytest.approx(9, abs=0.3)
