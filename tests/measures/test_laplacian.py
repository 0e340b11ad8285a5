import networkx as nx
import numpy as np
import pytest
from scipy.stats import wasserstein_distance

import nbdask as nb
from nbdask.laplacian import largest
from nbdask.laplacian.operators import Operator
from nbdask.measures import Laplacian
from tests.measures.shapes import SHAPES, adjacency


def dense_values(graph: nx.Graph) -> np.ndarray:
    matrix = adjacency(graph)
    return np.linalg.eigvalsh(np.diag(matrix.sum(axis=1)) - matrix)[::-1]


def with_branches(graph: nx.Graph, branch: nx.Graph, n_copies: int) -> nx.Graph:
    """Copies of a branch, all hung on one node: repeated values that are not due to twins."""
    whole = nx.disjoint_union_all([graph] + [branch] * n_copies)
    whole.add_edges_from((0, len(graph) + copy * len(branch)) for copy in range(n_copies))
    return whole


def test_small_graphs_give_the_distance_between_all_their_eigenvalues():
    graphs = [graph for graph in SHAPES.values() if len(graph)]
    values = list(map(dense_values, graphs))
    expected = [[wasserstein_distance(ours, theirs) for theirs in values] for ours in values]
    found = nb.pairwise(graphs, measure="laplacian").values
    np.testing.assert_allclose(found, expected, atol=1e-12)


LARGE = {
    "random": lambda: nb.models.erdos_renyi(600).to_networkx(),
    "hubs and twins": lambda: nb.models.hyperbolic(900, 8).to_networkx(),
    "one huge hub": lambda: nx.wheel_graph(600),
    "path": lambda: nx.path_graph(600),
    "tree": lambda: nx.balanced_tree(3, 6),
    "torus": lambda: nx.grid_graph([8, 8, 9], periodic=True),
    "hypercube": lambda: nx.hypercube_graph(9),
    "three distinct values": lambda: nx.cartesian_product(*[nx.complete_graph(23)] * 2),
    "spider": lambda: with_branches(nx.empty_graph(1), nx.path_graph(2), 300),
    "copies on top": lambda: with_branches(nx.path_graph(500), nx.wheel_graph(9), 30),
    "copies, then a wide gap": lambda: with_branches(nx.path_graph(500), nx.wheel_graph(6), 21),
    "components": lambda: nx.disjoint_union_all(
        [nx.random_regular_graph(3, 460, seed=1)] * 2 + [nx.petersen_graph()] * 9
    ),
}


@pytest.mark.parametrize("name", LARGE)
def test_iteration_finds_every_copy(name, monkeypatch):
    graph, dense = LARGE[name](), Operator.all_eigenvalues
    expected = dense_values(graph)

    def only_if_small(operator):
        assert operator.n_nodes < 100
        return dense(operator)

    monkeypatch.setattr(Operator, "all_eigenvalues", only_if_small)
    for rank in (1, 20, 60):
        found = Laplacian(rank).describe(nb.Graph.from_networkx(graph)).values
        np.testing.assert_allclose(found, expected[:rank], rtol=1e-8)


@pytest.mark.parametrize(("high", "low"), [(30, 4.2), (100, 4.6)])
@pytest.mark.parametrize("n_high", [50, 52])
def test_copies_that_converge_at_once_do_not_end_the_search_for_slower_ones(high, low, n_high):
    """A second round has the last copies of `high` while those of `low` still seem unwanted."""
    n, top = 600, [high] * n_high + [low] * 12 + [low * (1 - 1e-5)]
    values = np.append(top, np.linspace(4, 0, n - len(top)))
    partners = np.arange(n, dtype=np.int32) ^ 1
    diagonal = Operator(np.arange(n + 1), partners, values, np.full(n, 1e-9), 1.0 * (values == 0))
    found = largest._of_component(diagonal, n_high + 9)
    np.testing.assert_allclose(found[::-1], values[: n_high + 9], rtol=1e-8)


def test_the_default_rank_on_a_torus_equals_the_closed_form():
    ring = 2 - 2 * np.cos(2 * np.pi * np.arange(40) / 40)
    graph = nb.Graph.from_networkx(nx.grid_2d_graph(40, 40, periodic=True))
    expected = np.sort(np.add.outer(ring, ring), axis=None)[::-1][:300]
    np.testing.assert_allclose(Laplacian().describe(graph).values, expected, rtol=1e-8)


@pytest.mark.parametrize("rank", ["rho", "all", 0, 2.5, True])
def test_a_rank_that_is_no_count_is_refused(rank):
    with pytest.raises(nb.InputError, match="whole number"):
        Laplacian(rank)
