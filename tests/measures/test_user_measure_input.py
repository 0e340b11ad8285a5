"""A user's measure gets the same input, and so gives the same result, through every entry point."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest

import nbdask as nb
from tests.corpus.toys import write_graphs

GRAPHS = {"a": nx.path_graph([10, 20, 30]), "b": nx.path_graph([100, 200, 300, 400, 5000])}
EXPECTED_DISTANCE = sum(range(5)) - sum(range(3))


@dataclass(frozen=True)
class LabelSum(nb.Measure):
    name = "label-sum"

    def describe(self, graph):
        total = graph.labels.sum() + len(graph.name) ** graph.n_nodes + len(graph.metadata)
        return nb.Description(np.array([total]).astype(np.uint64))

    def compare(self, first, second):
        return float(abs(first.values[0] - second.values[0]))


def test_in_memory_calls_pass_node_indices_and_cast_values():
    assert nb.pairwise(GRAPHS, LabelSum())["a", "b"] == EXPECTED_DISTANCE
    assert nb.distance(*GRAPHS.values(), LabelSum()) == EXPECTED_DISTANCE
    transformer = nb.GraphTransformer(LabelSum())
    assert transformer.fit_transform(list(GRAPHS.values()))[0, 1] == EXPECTED_DISTANCE


@pytest.mark.parametrize("from_files", [False, True])
def test_corpus_passes_node_indices(tmp_path, from_files):
    inputs = write_graphs(tmp_path / "in", GRAPHS) if from_files else GRAPHS
    corpus = nb.Corpus(tmp_path / "store")
    assert corpus.compare(inputs, LabelSum())["a", "b"] == EXPECTED_DISTANCE
    neighbours = corpus.nearest(nx.path_graph([7, 8, 9, 99]), measure=LabelSum())
    assert neighbours.values.tolist() == [["a", 3.0], ["b", 4.0]]
