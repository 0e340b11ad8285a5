"""Neighbours against the full matrix."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from distributed import Client

import nbdask as nb
from nbdask.corpus import neighbours
from nbdask.measures import MEASURES, NBD, search
from nbdask.store import open_files
from tests.corpus.toys import Degrees, contents, graphs

MODELS = list(nb.models.MODELS.values())


def mixture():
    """Model graphs, with copies, relabelled copies and trees to make ties."""
    named = {f"m{i}": MODELS[i % len(MODELS)](24 + i % 9, 4, seed=i) for i in range(84)}
    named |= {f"copy{i}": named["m3"] for i in range(4)}
    named |= {f"tree{n}": nx.path_graph(n) for n in range(2, 16)}
    edges = list(nx.karate_club_graph().edges)
    return named | {f"karate{i}": nx.Graph(edges[i:] + edges[:i]) for i in range(0, 60, 20)}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    made = nb.Corpus(tmp_path_factory.mktemp("store"))
    made.add(mixture(), "nbd")
    return made


def from_matrix(matrix, k):
    values = matrix.values + np.diag(np.full(len(matrix), np.inf))
    order = np.argsort(values, axis=1, kind="stable")[:, : min(k, len(matrix) - 1)]
    names = matrix.names
    rows = [(names[i], names[j], values[i, j]) for i, row in enumerate(order) for j in row]
    return pd.DataFrame(rows, columns=["name", "neighbour", "distance"])


def assert_as_in_the_matrix(corpus, k, *measure, step=1, **parameters):
    right = from_matrix(corpus.pairwise(*measure, **parameters), k)
    found = corpus.neighbours(k, *measure, **parameters)
    pd.testing.assert_frame_equal(found, right, check_exact=True)
    for name, rows in list(right.groupby("name"))[::step]:
        found = corpus.nearest(name, k, *measure, **parameters)
        assert found.values.tolist() == rows[["neighbour", "distance"]].values.tolist()


@pytest.mark.parametrize("k", [1, 10, 500])
def test_neighbours_equal_the_full_matrix_ties_included(corpus, k):
    assert_as_in_the_matrix(corpus, k, step=3)


@pytest.mark.parametrize("metric", ["emd", "hausdorff", "euclidean"])
@pytest.mark.parametrize("k", [3, 30])
def test_short_stretches_change_nothing(corpus, monkeypatch, metric, k):
    monkeypatch.setattr(neighbours, "_LONGEST_STRETCH", 16)
    monkeypatch.setattr(search, "_FIRST_LOOK", 2)
    assert_as_in_the_matrix(corpus, k, step=7, metric=metric)


@pytest.mark.parametrize("name", ["MUTAG", "PROTEINS.zip", "IMDB-BINARY.zip"])
def test_neighbours_equal_the_full_matrix_on_tu_corpora(shared, tmp_path, name):
    corpus = nb.Corpus(tmp_path)
    corpus.add(nb.read_all(shared / "data" / "tu" / name)[::5], "nbd")
    assert_as_in_the_matrix(corpus, 10, step=5)


@pytest.mark.parametrize("name", MEASURES)
def test_every_measures_bound_holds(name):
    measure = MEASURES[name]()
    descriptions = [measure.describe(nb.read(graph)) for graph in list(mixture().values())[::5]]
    sketches = measure.sketch(descriptions)
    if sketches is None:
        pytest.skip("it has no bound")
    bounds = abs(sketches[:, None] - sketches).sum(axis=2)
    assert (bounds <= measure.compare_tile(descriptions) + 1e-8).all()


def test_a_bound_saves_most_comparisons_and_no_bound_saves_none(corpus):
    corpus.nearest("m0", 3)
    assert 3 <= corpus.last_run.compared < 25
    corpus.nearest("m0", 3, metric="hausdorff")
    assert corpus.last_run.compared >= 80


def test_a_users_measure_may_bring_a_bound(tmp_path):
    @dataclass(frozen=True)
    class Bounded(Degrees):
        def sketch(self, descriptions):
            return [[np.mean(item.values**2)] for item in descriptions]

    corpus = nb.Corpus(tmp_path)
    corpus.add(graphs(30))
    assert_as_in_the_matrix(corpus, 2, Degrees())
    assert corpus.last_run.compared == 30
    assert_as_in_the_matrix(corpus, 2, Bounded())
    assert corpus.last_run.compared == 3
    with pytest.raises(nb.NbdaskError, match="under its own lower bound"):
        corpus.nearest("g0", 2, Bounded(scale=0.5))


def test_a_new_graph_needs_no_lock_and_changes_nothing(corpus, tmp_path):
    new = nx.frucht_graph()
    nx.write_edgelist(new, tmp_path / "new.txt", data=False)
    right = nb.pairwise([new], against=mixture()).to_pandas().iloc[0].sort_values(kind="stable")[:4]
    writer = open_files(corpus.location)
    writer.lock()
    before = contents(Path(corpus.location))
    try:
        for query in (new, nb.spectrum(new), tmp_path / "new.txt", str(tmp_path / "new.txt")):
            found = nb.Corpus(corpus.location).nearest(query, 4)
            assert found["name"].tolist() == right.index.tolist()
            np.testing.assert_allclose(found["distance"], right, atol=1e-9)
        assert len(corpus.neighbours(2)) == 2 * len(corpus)
        assert contents(Path(corpus.location)) == before
    finally:
        writer.unlock()


def test_only_a_name_leaves_the_graph_itself_out(corpus):
    assert corpus.nearest(corpus.graph("m5"), 1).values.tolist() == [["m5", 0]]
    assert corpus.last_run.described == 0
    assert "m5" not in corpus.nearest("m5")["name"].tolist()


def test_the_index_follows_the_store(tmp_path):
    corpus, other = nb.Corpus(tmp_path), nb.Corpus(tmp_path)
    corpus.add({"k4": nx.complete_graph(4)})
    assert (len(corpus.nearest("k4")), len(corpus.neighbours())) == (0, 0)
    corpus.add({"k9": nx.complete_graph(9)})
    assert corpus.nearest("k4")["name"].tolist() == ["k9"]
    other.add({"k5": nx.complete_graph(5)})
    assert corpus.nearest("k4")["name"].tolist() == ["k5", "k9"]
    corpus.add({"k5": nx.complete_graph(12)}, replace=True)
    assert corpus.nearest("k4")["name"].tolist() == ["k9", "k5"]
    corpus.remove("k9")
    assert corpus.nearest("k4")["name"].tolist() == ["k5"]


def test_a_graph_that_failed_is_left_out_and_reported_each_time(tmp_path, monkeypatch):
    @dataclass(frozen=True)
    class Picky(NBD):
        def describe(self, graph):
            if graph.n_nodes == 11 and "LUCKY" not in os.environ:
                raise nb.ConvergenceError("no luck")
            return super().describe(graph)

    corpus = nb.Corpus(tmp_path)
    corpus.add(graphs(3))
    for _ in range(2):
        assert corpus.nearest("g0", 5, Picky())["name"].tolist() == ["g2"]
        assert corpus.last_run.failures == {"g1": "no luck"}
    with pytest.raises(nb.NbdaskError, match="g1 failed: no luck"):
        corpus.nearest("g1", 5, Picky())
    monkeypatch.setenv("LUCKY", "1")
    corpus.pairwise(Picky(), retry_failed=True)
    assert len(corpus.nearest("g0", 5, Picky())) == 2


def test_a_cluster_gives_the_same_neighbours(corpus, monkeypatch):
    monkeypatch.setattr(neighbours, "_LONGEST_STRETCH", 32)
    alone = corpus.neighbours(5)
    address = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    settings = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
    with Client(processes=False, set_as_default=False, **settings, **address) as client:
        pd.testing.assert_frame_equal(corpus.neighbours(5, client=client), alone)
    assert corpus.last_run.used_cluster


def test_mistakes_are_named(corpus):
    with pytest.raises(nb.InputError, match="no graph named 'm999'"):
        corpus.nearest("m999")
    with pytest.raises(nb.InputError, match="k must be"):
        corpus.nearest("m0", 0)
    with pytest.raises(nb.InputError, match="k must be"):
        corpus.neighbours("nbd")


def test_a_matrix_carries_the_metadata_of_its_graphs(tmp_path):
    corpus = nb.Corpus(tmp_path)
    corpus.add(graphs(3))
    corpus.annotate({"g0": {"kind": "x"}, "g2": {"kind": "y"}})
    matrix = corpus.pairwise(Degrees(), ["g2", "g0"])
    assert matrix.metadata[["n_nodes", "kind"]].values.tolist() == [[12, "y"], [10, "x"]]
    assert matrix.to_xarray().kind_j.values.tolist() == ["y", "x"]
