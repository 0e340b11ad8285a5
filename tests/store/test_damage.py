"""Damage is never a wrong number: it is an error that names the place, and it can be repaired."""

import shutil
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import nbdask as nb
from tests.corpus.toys import Degrees, flip, graphs, write_graphs

NAMED = {name: nx.relabel_nodes(graph, "n{}".format) for name, graph in graphs(5).items()}
KINDS = [
    "zarr.json",
    "control/manifest.json",
    "catalogue/records/c/0",
    "catalogue/spare/c/0",
    "edges/records/c/0",
    "edges/uint32/c/0",
    "labels/uint8/c/0",
    "descriptions/*/records/c/0",
    "descriptions/*/complex128/c/0",
    "descriptions/*/zarr.json",
    "distances/*/row/c/0",
    "distances/*/column/c/0",
    "distances/*/matrix/c/0/0",
    "distances/*/matrix/c/0/1",
    "distances/*/matrix/c/1/0",
    "distances/*/matrix/zarr.json",
    "distances/*/coverage/c/0/0/0",
    "graphs/name/c/0",
    "graphs/n_edges/c/0",
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    corpus = nb.Corpus(root / "store", tile_size=3)
    return root / "store", corpus.compare(write_graphs(root / "in", NAMED)).values


@pytest.fixture
def store(tmp_path, original):
    return shutil.copytree(original[0], tmp_path / "store")


def read_everything(store):
    corpus = nb.Corpus(store)
    edges = [set(map(frozenset, corpus.graph(name).to_networkx().edges)) for name in NAMED]
    assert edges == [set(map(frozenset, graph.edges)) for graph in NAMED.values()]
    assert all(len(corpus.spectrum(name)) for name in NAMED)
    return corpus.pairwise().values, corpus.last_run


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("harm", [flip, pytest.param(Path.unlink, marks=pytest.mark.cluster)])
def test_each_kind_of_file_is_checked_and_repaired(store, original, kind, harm):
    (path,) = store.glob(kind)
    place = str(path.relative_to(store))
    harm(path)
    assert [found.place for found in nb.Corpus(store).verify()] == [place]
    try:
        np.testing.assert_array_equal(read_everything(store)[0], original[1])
    except nb.StoreError as error:
        assert place in str(error)  # noqa: PT017
    assert all(found.repaired for found in nb.Corpus(store).verify(repair=True))
    assert nb.Corpus(store).verify() == []
    values, run = read_everything(store)
    np.testing.assert_allclose(values, original[1], atol=1e-9)
    assert run.described == run.compared == 0


def test_everything_that_can_be_computed_is_repaired_at_once(store, original):
    for pattern in ("*/uint*/c/0", "*/*/complex128/c/0", "*/*/matrix/c/*/*", "zarr.json"):
        for path in store.glob(pattern):
            flip(path)
    findings = nb.Corpus(store).verify(repair=True)
    assert [found.repaired for found in findings] == [True] * 8
    values, run = read_everything(store)
    np.testing.assert_allclose(values, original[1], atol=1e-9)
    assert run.compared == 0


@pytest.mark.parametrize("kind", ["catalogue/records/c/0", "edges/uint32/c/0", "*/*/matrix/c/1/1"])
def test_an_older_version_of_a_chunk_is_damage(tmp_path, store, kind):
    (path,) = store.glob(kind)
    old = path.read_bytes()
    nb.Corpus(store).add(write_graphs(tmp_path / "more", graphs(1, start=5)))
    nb.Corpus(store).pairwise()
    path.write_bytes(old)
    findings = nb.Corpus(store).verify()
    assert [found.place for found in findings] == [str(path.relative_to(store))]


def test_a_graph_without_its_input_stays_reported_until_it_is_added_again(tmp_path):
    corpus = nb.Corpus(tmp_path)
    values = corpus.compare(graphs(2), Degrees()).values
    flip(tmp_path / "edges/uint32/c/0")
    left = [found.place for found in corpus.verify(repair=True) if not found.repaired]
    assert left == ["graph 'g0'", "graph 'g1'"]
    assert (corpus.pairwise(Degrees()).values == values).all()
    with pytest.raises(nb.StoreError, match="add it again"):
        corpus.graph("g0")
    corpus.add(graphs(2))
    assert corpus.verify() == []


def test_a_graph_is_read_again_from_its_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for path in write_graphs(tmp_path / "in", graphs(2)).iterdir():
            archive.write(path, path.name)
    corpus = nb.Corpus(tmp_path / "store")
    corpus.add(tmp_path / "in.zip")
    flip(tmp_path / "store/edges/uint32/c/0")
    assert [found.repaired for found in corpus.verify(repair=True)] == [True]


def test_the_results_of_an_unknown_measure_are_cleared_for_its_next_run(tmp_path):
    corpus = nb.Corpus(tmp_path)
    values = corpus.compare(graphs(4), Degrees()).values
    flip(next(tmp_path.glob("distances/*/matrix/c/0/0")))
    assert [found.repaired for found in corpus.verify(repair=True)] == [True]
    assert corpus.status().distances[0].missing == 6
    assert (corpus.pairwise(Degrees()).values == values).all()


def test_the_loss_of_both_copies_is_reported_and_not_papered_over(store):
    for name in ("records", "spare"):
        flip(store / "catalogue" / name / "c/0")
    with pytest.raises(nb.StoreError, match="catalogue/records/c/0"):
        nb.Corpus(store).verify(repair=True)
    assert len(nb.Corpus(store).verify()) == 2


@pytest.mark.parametrize("model", ["erdos_renyi", "kronecker"])
def test_a_model_graph_is_drawn_again(tmp_path, model):
    corpus, (blueprint,) = nb.Corpus(tmp_path), nb.models.blueprints(model, 32, 4, seeds=[5])
    corpus.generate([blueprint])
    flip(tmp_path / "edges/uint32/c/0")
    assert [found.repaired for found in corpus.verify(repair=True)] == [True]
    assert corpus.graph(blueprint.name).content_hash == blueprint.draw().content_hash
