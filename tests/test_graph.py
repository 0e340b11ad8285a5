import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from nbdask import Graph, InputError, read


def test_networkx_comes_back_with_its_labels():
    original = nx.Graph([((0, 1), "b"), ("b", 7), (7, "7")])
    original.add_node("alone")
    again = Graph.from_networkx(original).to_networkx()
    assert list(again) == list(original)
    assert nx.utils.edges_equal(again.edges, original.edges)


def test_what_is_dropped_is_counted():
    messy = nx.MultiDiGraph([(1, 2), (2, 1), (1, 1), (1, 2, {"weight": 3})])
    graph = Graph.from_networkx(messy)
    assert graph.edges.tolist() == [[0, 1]]
    assert str(graph.dropped) == "2 repeated, 1 loop, direction, weights dropped"


def test_a_sparse_matrix_gives_an_edge_for_each_entry_but_zeros():
    entries = [2.0, 2.0, 0.0, 1.0], ([0, 1, 1, 2], [1, 0, 2, 2])
    graph = read(sparse.coo_array(entries, shape=(4, 4)))
    assert (graph.n_nodes, graph.edges.tolist()) == (4, [[0, 1]])
    assert str(graph.dropped) == "1 loop, weights dropped"
    assert read(sparse.csr_matrix([[0, 2], [1, 0]])).dropped.directed


@pytest.mark.parametrize(
    ("matrix", "cause"), [([[0, 1, 1]], "square"), ([[0, np.nan], [1, 0]], "NA")]
)
def test_a_matrix_that_is_no_adjacency_matrix_is_refused(matrix, cause):
    with pytest.raises(InputError, match=cause):
        read(sparse.csr_array(matrix))


@pytest.mark.parametrize("target", [2, -1])
def test_an_edge_to_no_node_is_refused(target):
    with pytest.raises(InputError, match="outside"):
        Graph.from_edges([0], [target], ["a", "b"])


def test_the_hash_follows_the_edges_and_nothing_else():
    path = Graph.from_edges([0, 1], [1, 2], range(3))
    assert path.content_hash == Graph.from_edges([2, 1, 0], [1, 0, 1], "xyz", name="n").content_hash
    assert path.content_hash != Graph.from_edges([0, 0], [1, 2], range(3)).content_hash
    assert path.content_hash != Graph.from_edges([0, 1], [1, 2], range(4)).content_hash


def test_a_graph_cannot_be_changed_even_after_pickling():
    graph = Graph.from_networkx(nx.petersen_graph())
    for copy in (graph, pickle.loads(pickle.dumps(graph))):
        with pytest.raises(ValueError, match="read-only"):
            copy.indices[0] = 3
        with pytest.raises(AttributeError):
            copy.name = "other"


@pytest.mark.parametrize("seed", range(5))
def test_a_subgraph_equals_that_of_networkx(seed):
    original = nx.gnp_random_graph(20, 0.2, seed=seed)
    keep = np.random.default_rng(seed).random(20) < 0.6
    found = Graph.from_networkx(original).subgraph(keep).to_networkx()
    expected = original.subgraph(np.flatnonzero(keep).tolist())
    assert set(found) == set(expected)
    assert nx.utils.edges_equal(found.edges, expected.edges)


@pytest.mark.parametrize("targets", [[1.5], [1, 1], ["b"]])
def test_ends_that_are_no_positions_are_refused(targets):
    with pytest.raises(InputError, match="whole numbers"):
        Graph.from_edges([0], targets, ["a", "b"])


@pytest.mark.parametrize("keep", [[1, 2], [1, 2, 1], [True]])
def test_a_subgraph_takes_a_mask_and_no_positions(keep):
    with pytest.raises(InputError, match="True or False"):
        Graph.from_networkx(nx.path_graph(3)).subgraph(np.array(keep))
