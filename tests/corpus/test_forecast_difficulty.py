"""Forecasts for graphs whose solve time depends on their structure more than on their size."""

import networkx as nx
import numpy as np
import pytest

import nbdask as nb
from nbdask.measures import NBD


def subdivide(graph, node_count):
    result = nx.Graph()
    for source, target in graph.edges:
        nx.add_path(result, [source, *[(source, target, i) for i in range(node_count)], target])
    return nx.convert_node_labels_to_integers(result)


def remove_first_edge(graph):
    graph.remove_edge(*next(iter(graph.edges)))
    return graph


def add_chords(graph, count):
    graph.add_edges_from(np.random.default_rng(0).choice(len(graph), (count, 2), False).tolist())
    return graph


CLUSTERED = {
    "nearly regular": lambda: remove_first_edge(nx.random_regular_graph(3, 4000, seed=0)),
    "biregular": lambda: subdivide(nx.random_regular_graph(3, 1600, seed=0), 1),
    "subdivided": lambda: subdivide(nx.random_regular_graph(3, 1000, seed=0), 2),
    "theta": lambda: subdivide(nx.complete_bipartite_graph(2, 3), 500),
    "ring with chords": lambda: add_chords(nx.cycle_graph(10_000), 5),
}
ORDINARY = {
    "random": lambda: nx.gnm_random_graph(4000, 12_000, seed=0),
    "scale-free": lambda: nx.barabasi_albert_graph(4000, 3, seed=0),
    "regular": lambda: nx.random_regular_graph(3, 4000, seed=0),
    "ring lattice": lambda: nx.watts_strogatz_graph(4000, 6, 0.001, seed=0),
    "grid": lambda: nx.grid_2d_graph(100, 100),
    "twins": lambda: nx.complete_bipartite_graph(3, 4000),
    "cycle": lambda: nx.cycle_graph(4000),
    "tree": lambda: nx.path_graph(4000),
}


@pytest.mark.parametrize("name", CLUSTERED)
def test_clustered_spectrum_is_forecast_to_take_long(tmp_path, name):
    corpus, named = nb.Corpus(tmp_path), {name: CLUSTERED[name]()}
    seconds = corpus.forecast(named).seconds
    assert seconds > 30
    corpus.add(named)
    assert corpus.forecast().seconds == pytest.approx(seconds, rel=0.01)


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_graph_is_forecast_from_its_size(tmp_path, name):
    graph = ORDINARY[name]()
    expected = NBD().describe_seconds(len(graph), graph.number_of_edges())
    assert nb.Corpus(tmp_path).forecast({name: graph}).seconds == pytest.approx(expected, abs=0.05)


def test_shared_hard_graphs_are_forecast_to_take_long(tmp_path, shared):
    files = sorted((shared / "data/hard").glob("*.txt"))
    assert files
    for file in files:
        assert nb.Corpus(tmp_path).forecast([file]).seconds > 30, file.name
