"""The format as docs/store.md gives it, read without nbdask."""

import hashlib
import json
import shutil
import struct
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray
import zarr

import nbdask as nb
from tests.corpus.toys import Degrees, contents, expected, graphs


@pytest.fixture
def store(tmp_path):
    corpus = nb.Corpus(tmp_path / "store", tile_size=3)
    corpus.compare(graphs(7) | {"copy": graphs(1)["g0"]}, Degrees())
    corpus.annotate({"g1": {"gone": 1}})
    corpus.remove("g1")
    corpus.annotate({"g0": {"class": "a", "../weight": 0.5, "zarr.json": True, "graph": 1}})
    return tmp_path / "store"


@pytest.mark.filterwarnings("error")
def test_xarray_opens_every_group_and_finds_the_named_matrix(store):
    tree = xarray.open_datatree(store, engine="zarr", consolidated=False)
    listed = tree["graphs"].to_dataset().load()
    (distances,) = tree["distances"].children.values()
    hashes = listed["content_hash"].values.tolist()
    names = listed["name"].values.tolist()
    right = expected(graphs(7) | {"copy": graphs(1)["g0"]}, names)
    np.testing.assert_allclose(distances["matrix"].sel(row=hashes, column=hashes), right)
    assert names == ["g0", "g2", "g3", "g4", "g5", "g6", "copy"]
    assert listed["class"].values.tolist() == ["a"] + [""] * 6
    assert distances.attrs["recipe"] == Degrees().distance_recipe


@pytest.mark.filterwarnings("error")
def test_zarr_reads_descriptions_and_edges_and_every_array_has_a_checksum(store):
    root = zarr.open_group(store, mode="r")
    key = str(root["graphs/content_hash"][:][1])

    def look_up(group):
        entry = {r["key"]: r for r in map(json.loads, group["records"][:].tolist())}[key]
        return group[entry["array"]][entry["start"] : entry["stop"]]

    graph = graphs(3)["g2"]
    ((_, descriptions),) = root["descriptions"].groups()
    assert look_up(descriptions).tolist() == sorted(degree for _, degree in graph.degree)
    assert look_up(root["edges"]).reshape(2, -1).T.tolist() == sorted(map(sorted, graph.edges))
    arrays = [node for _, node in root.members(max_depth=None) if isinstance(node, zarr.Array)]
    assert {array.metadata.codecs[-1].to_dict()["name"] for array in arrays} == {"crc32c"}


def test_an_unfinished_cell_is_nan(tmp_path):
    nb.Corpus(tmp_path, tile_size=2).compare(graphs(2), Degrees(), against=graphs(3, start=2))
    ((_, group),) = zarr.open_group(tmp_path / "distances", mode="r").groups()
    is_row = np.arange(5) < 2
    assert (np.isnan(group["matrix"][:]) == (is_row[:, None] == is_row)).all()


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_consolidating_the_metadata_is_no_damage_and_never_goes_stale(store):
    zarr.consolidate_metadata(store)
    assert nb.Corpus(store).verify() == []
    nb.Corpus(store).add(graphs(1, start=20))
    assert zarr.open_group(store, mode="r")["graphs/name"][:].tolist()[-1] == "g20"


def test_the_hashes_are_as_the_manual_defines_them(tmp_path):
    corpus = nb.Corpus(tmp_path)
    corpus.add({"path": nx.path_graph("abc")})
    (line,) = zarr.open_array(tmp_path / "catalogue/records", mode="r")[:].tolist()
    rows = struct.pack("<q4q4i", 3, *[0, 1, 3, 4], *[1, 0, 2, 1])
    member = json.loads(line)["graph"]
    assert member["content_hash"] == hashlib.sha256(rows).hexdigest()[:32]
    assert member["labels_hash"] == hashlib.sha256(b'["a", "b", "c"]').hexdigest()[:32]


def test_a_newer_format_is_refused(store):
    document = json.loads((store / "zarr.json").read_text())
    document["attributes"]["nbdask"]["version"] = 3
    (store / "zarr.json").write_text(json.dumps(document))
    with pytest.raises(nb.StoreError, match=r"version 3 .* upgrade nbdask"):
        nb.Corpus(store)


@pytest.mark.parametrize("other", ["thesis.tex", "control/valve.txt", "zarr"])
def test_a_folder_that_is_no_store_is_never_written_to(tmp_path, other):
    corpus = nb.Corpus(tmp_path)
    if other == "zarr":
        zarr.open_group(tmp_path, mode="w")
    else:
        (tmp_path / other).parent.mkdir(exist_ok=True)
        (tmp_path / other).write_text("mine")
    before = contents(tmp_path)
    for action in (
        lambda: corpus.add(graphs(1)),
        lambda: corpus.verify(repair=True),
        corpus.unlock,
    ):
        with pytest.raises(nb.StoreError, match="not an nbdask store"):
            action()
    assert contents(tmp_path) == before


def test_a_file_or_another_kind_of_url_is_no_store(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(nb.StoreError, match="not a folder"):
        nb.Corpus(tmp_path / "file")
    with pytest.raises(nb.InputError, match="a folder or an s3"):
        nb.Corpus("ftp://127.0.0.1/store")


@pytest.fixture
def frozen(tmp_path):
    """Stores that the first release wrote. Every release must read them: never make them anew."""
    shutil.unpack_archive(Path(__file__).with_name("version-1.tar.gz"), tmp_path, filter="data")
    return tmp_path


def test_a_version_1_corpus_opens_and_grows(frozen):
    corpus = nb.Corpus(frozen / "corpus.zarr")
    assert corpus.verify() == []
    assert corpus.names == ["k4", "k5", "k6", "path"]
    # Under the ρ rule the complete graph on n nodes has the one value n − 2, and a tree has 0.
    values = np.array([2, 3, 4, 0])
    np.testing.assert_allclose(corpus.pairwise().values, abs(values[:, None] - values), atol=1e-9)
    assert corpus.last_run.described == corpus.last_run.compared == 0
    assert corpus.graph("path").labels.tolist() == ["a", "b", "c"]
    assert corpus.metadata().loc["k4", "class"] == "complete"
    assert list(corpus.status().failures) == ["absent"]
    assert corpus.embedding("k5").eigenvalues[0] == pytest.approx(3)
    assert corpus.last_run.described == 0
    corpus.add({"k7": nx.complete_graph(7)})
    assert corpus.pairwise()["k7", "k4"] == pytest.approx(3)
    assert (corpus.last_run.described, corpus.last_run.compared) == (1, 4)
    assert corpus.compact()
    assert corpus.names == ["k4", "k5", "k6", "path", "k7"]
    assert corpus.verify() == []


def test_the_results_of_every_measure_in_a_version_1_corpus_are_still_found(frozen):
    corpus, names = nb.Corpus(frozen / "corpus.zarr"), ["k4", "k5"]
    measures = (frozen / "measures.txt").read_text().split()
    assert len(measures) > 5
    for measure in measures:
        assert corpus.pairwise(measure, names)["k4", "k5"] >= 0
        assert corpus.last_run.described == corpus.last_run.compared == 0, measure


def test_a_version_1_monitor_goes_on_from_a_rotated_log(frozen):
    store, log = frozen / "monitor.zarr", pd.read_csv(frozen / "log.csv")
    assert nb.Corpus(store).verify() == []
    assert len(nb.read_timeline(store).to_pandas()) == 4
    resumed = nb.monitor(log[log["time"] >= "2001-01-05"], "1d", store).to_pandas()
    pd.testing.assert_frame_equal(resumed, nb.monitor(log, "1d").to_pandas(), atol=1e-6)


def test_a_store_may_have_a_name_that_starts_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nb.Corpus("~$nets.zarr").add(graphs(1))
    assert (tmp_path / "~$nets.zarr/zarr.json").exists()
