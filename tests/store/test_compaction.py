"""Compaction erases what was removed, and nothing else, wherever it is stopped."""

import itertools
import json
import shutil
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
import xarray
import zarr
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from nbdask.store import Store, compaction, listing, open_files
from nbdask.store.files import LocalFiles
from tests.corpus.toys import Degrees, contents, expected, flip, graphs, write_graphs
from tests.store.test_crashes import run_until
from tests.temporal.logs import office

KEPT = ["g0", "g2", "g3", "g6"]


@dataclass(frozen=True)
class Picky(Degrees):
    def describe(self, graph):
        if graph.n_nodes < 12:
            raise nb.InputError("too small")
        return super().describe(graph)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    store, named = tmp_path_factory.mktemp("original"), graphs(7)
    named["g1"] = nx.relabel_nodes(named["g1"], "secret{}".format)
    corpus = nb.Corpus(store, tile_size=3)
    corpus.compare(named, Degrees())
    corpus.annotate({"g0": {"class": "a"}, "g4": {"class": "secret"}})
    corpus.remove(["g1", "g4", "g5"])
    return store


@pytest.fixture
def store(tmp_path, original):
    return shutil.copytree(original, tmp_path / "store")


def arrays_of(store):
    members = zarr.open_group(store, mode="r").members(max_depth=None)
    return {path: node[...] for path, node in members if isinstance(node, zarr.Array)}


def check_intact(store):
    corpus = nb.Corpus(store)
    assert corpus.verify() == []
    matrix = corpus.pairwise(Degrees())
    assert matrix.names == KEPT
    np.testing.assert_allclose(matrix.values, expected(graphs(7), KEPT))
    assert corpus.last_run.described == corpus.last_run.compared == 0


def check_erased(store):
    arrays = arrays_of(store)
    assert "secret" not in str([array.tolist() for array in arrays.values() if array.ndim == 1])
    assert not [path for path in arrays if path.startswith("labels")]
    (edges,) = (array for path, array in arrays.items() if path.endswith("uint32"))
    assert len(edges) == 2 * sum(graphs(7)[name].number_of_edges() for name in KEPT)
    (group,) = store.glob("distances/*/")
    assert len(list(group.glob("matrix/c/*/*"))) == 4
    assert len([*store.glob("catalogue*"), *store.glob("edges*"), *store.glob("desc*/*/")]) == 3


def test_removed_graphs_are_erased_and_the_rest_is_as_it_was(store):
    before = nb.Corpus(store).metadata()
    assert CliRunner().invoke(main, ["compact", str(store)]).output == "compacted\n"
    check_intact(store)
    check_erased(store)
    corpus = nb.Corpus(store)
    assert corpus.metadata().equals(before)
    assert not corpus.compact()
    corpus.compare(graphs(2), Degrees())
    assert corpus.names == [*KEPT, "g1"]
    tree = xarray.open_datatree(store, engine="zarr", consolidated=False)
    assert [group.attrs["recipe"]["name"] for group in tree["distances"].children.values()] == [
        "degrees"
    ]


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.cluster)])
def test_a_kill_before_each_write_of_a_compaction(tmp_path, monkeypatch, original, stride):
    store = tmp_path / "store"
    for limit in itertools.count(0, stride):
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(original, store)
        if run_until(limit, monkeypatch, lambda: nb.Corpus(store).compact()):
            break
        check_intact(store)
        nb.Corpus(store).annotate({"g0": {"class": "b"}})  # Any run clears an unfinished draft.
        assert len([*store.glob("catalogue*"), *store.glob("edges*"), *store.glob("d*/*/")]) == 4
        nb.Corpus(store).compact()
        check_intact(store)
        check_erased(store)
    assert limit > 40


@pytest.mark.parametrize("n_spared", range(1, 4))
def test_a_commit_that_lands_but_seems_to_fail_loses_nothing(store, monkeypatch, n_spared):
    def write(files, key, content):
        real(files, key, content)
        if key == "zarr.json" and next(count) == 2 * n_spared:
            raise nb.StoreError("the answer was lost")

    real, count = LocalFiles.write, itertools.count()
    monkeypatch.setattr(LocalFiles, "write", write)
    with pytest.raises(nb.StoreError, match="answer was lost"):
        nb.Corpus(store).compact()
    check_intact(store)


def test_scattered_distances_and_failures_are_kept_across_spills(tmp_path, monkeypatch):
    monkeypatch.setattr(compaction, "_SPILL_BYTES", 0)
    named, rng = graphs(14), np.random.default_rng(0)
    corpus = nb.Corpus(tmp_path / "store", tile_size=4)
    corpus.add(write_graphs(tmp_path / "in", named), Picky())
    pairs = [tuple(rng.choice(list(named)[2:], 2, replace=False).tolist()) for _ in range(30)]
    corpus.distances(pairs, Picky())
    corpus.remove(gone := ["g1", "g4", "g9"])
    before = corpus.status()
    assert corpus.compact()
    assert corpus.status() == before
    assert before.descriptions[0].failures == {"g0": "too small"}
    left = [pair for pair in pairs if not set(pair) & set(gone)]
    right = [expected(named, [first], [second])[0, 0] for first, second in left]
    np.testing.assert_allclose(corpus.distances(left, Picky()), right)
    assert corpus.last_run.compared == 0
    assert corpus.add(tmp_path / "in/g2.txt").read == 0
    assert corpus.verify() == []


def test_an_earlier_matrix_is_never_wrong_after_a_compaction(store):
    corpus = nb.Corpus(store)
    earlier = corpus.pairwise(Degrees())
    corpus.compact()
    with pytest.raises(nb.StoreError, match="compacted just now, ask again"):
        _ = earlier.values


def test_a_store_that_was_emptied_can_be_filled_again(store):
    corpus = nb.Corpus(store)
    corpus.remove(KEPT)
    corpus.compact()
    assert not [*store.glob("edges*"), *store.glob("d*/*/"), *store.glob("graphs/*/c/*")]
    np.testing.assert_allclose(corpus.compare(graphs(3), Degrees()).values, expected(graphs(3)))
    assert corpus.verify() == []


def test_damage_stops_a_compaction_and_is_repaired_after_one(store):
    flip(tile := next(store.glob("distances/*/matrix/c/0/1")))
    with pytest.raises(nb.StoreError, match="fails its checksum"):
        nb.Corpus(store).compact()
    assert [found.place for found in nb.Corpus(store).verify(repair=True)] == [
        str(tile.relative_to(store))
    ]
    nb.Corpus(store).compact()
    flip(next(store.glob("distances/*/matrix/c/0/0")))
    assert [found.repaired for found in nb.Corpus(store).verify(repair=True)] == [True]


def test_a_listing_that_shrinks_keeps_no_old_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "_CHUNK_LENGTH", 2)
    corpus = nb.Corpus(tmp_path)
    corpus.add(graphs(5))
    corpus.remove(["g3", "g4"])
    assert {path.name for path in tmp_path.glob("graphs/*/c/*")} == {"0", "1"}


def test_a_monitor_keeps_its_timeline_and_only_the_last_of_each_note(tmp_path):
    log = office(5, daily=20)
    for stop in (len(log) - 9, len(log) - 5, len(log)):
        before = nb.monitor(log[:stop], "1d", tmp_path, measure=Degrees())
    assert nb.Corpus(tmp_path).compact()
    records = next(tmp_path.glob("monitor/notes*")) / "records"
    keys = [json.loads(line)["key"] for line in zarr.open_array(records, mode="r")[:].tolist()]
    assert len(keys) == len(set(keys))
    assert len(Store(open_files(tmp_path)).shelf("edges").entries) == 5
    status = CliRunner().invoke(main, ["status", str(tmp_path)]).output
    assert "a monitored log" in status
    assert "distances" not in status
    written = contents(tmp_path)
    assert nb.monitor(log, "1d", tmp_path, measure=Degrees()).to_pandas().equals(before.to_pandas())
    assert contents(tmp_path) == written
