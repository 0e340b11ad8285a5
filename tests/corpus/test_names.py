"""Adding, replacing and removing graphs, and what is kept with them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import nbdask as nb
from tests.corpus.toys import Degrees, expected, graphs, write_graphs


@pytest.fixture
def corpus(tmp_path):
    return nb.Corpus(tmp_path / "store", tile_size=3)


def test_two_files_of_one_name_are_not_merged(tmp_path, corpus):
    first = write_graphs(tmp_path / "a", {"x": nx.path_graph(3)}) / "x.txt"
    second = write_graphs(tmp_path / "b", {"x": nx.path_graph(4)}) / "x.txt"
    run = corpus.add([first, second, first])
    assert list(run.failures) == [f"x ({second})"]
    assert corpus.graph("x").n_nodes == 3


def test_a_name_that_is_taken_is_replaced_only_on_request(tmp_path, corpus):
    corpus.add(write_graphs(tmp_path / "a", {"x": nx.path_graph(3)}))
    for other in (write_graphs(tmp_path / "b", {"x": nx.path_graph(4)}), {"x": nx.path_graph(5)}):
        before = corpus.graph("x").n_nodes
        assert corpus.forecast(other, Degrees()).to_describe == 0
        assert corpus.forecast(other, Degrees(), replace=True).to_describe == 1
        (cause,) = corpus.add(other).failures.values()
        assert "--replace" in cause
        assert corpus.graph("x").n_nodes == before
        assert not corpus.add(other, replace=True).failures
        assert corpus.graph("x").n_nodes == before + 1
    assert not corpus.status().failures


def test_compare_gives_its_own_inputs_in_store_order(corpus):
    named = graphs(6)
    corpus.add(named)
    matrix = corpus.compare({name: named[name] for name in ("g4", "g1")}, Degrees())
    assert matrix.names == ["g1", "g4"]
    assert (corpus.last_run.described, corpus.last_run.compared) == (2, 1)
    assert corpus.compare(None, Degrees()).names == list(named)


def test_a_removed_graph_leaves_the_matrix_and_returns_at_no_cost(tmp_path, corpus):
    named = graphs(5)
    folder = write_graphs(tmp_path / "in", named)
    corpus.compare(folder, Degrees())
    with pytest.raises(nb.InputError, match="nothing was removed"):
        corpus.remove(["g2", "absent"])
    corpus.remove("g2")
    matrix = corpus.pairwise(Degrees())
    assert matrix.names == ["g0", "g1", "g3", "g4"]
    np.testing.assert_allclose(matrix.values, expected(named, matrix.names))
    assert corpus.compare(folder, Degrees()).names == ["g0", "g1", "g3", "g4", "g2"]
    assert (corpus.last_run.described, corpus.last_run.compared) == (0, 0)


def test_a_file_of_many_graphs_gains_and_loses_members(tmp_path, corpus):
    def write(sizes):
        path.write_bytes(
            b"".join(nx.to_graph6_bytes(nx.wheel_graph(n), header=False) for n in sizes)
        )

    path = tmp_path / "wheels.g6"
    write([5, 6, 7, 8])
    names = corpus.compare(path, Degrees()).names
    assert len(names) == 4
    write([5, 9, 7])
    assert corpus.compare(path, Degrees()).names == corpus.names == names[:3]
    assert corpus.last_run.described == 1
    corpus.remove(names[0])
    assert corpus.names == names[1:3]
    corpus.remove("wheels")
    assert corpus.names == []


@pytest.mark.parametrize(
    "labels",
    [[0, 1, 2], [5, 9_000_000_000, -1], ["007", "7", "Ünï\n\udcff"], [(0, 1), (1, (2, 3)), 1.5]],
)
def test_labels_and_what_was_dropped_survive(corpus, labels):
    graph = nx.MultiGraph([(labels[0], labels[1])] * 2 + [(labels[1], labels[2])])
    corpus.add({"g": graph})
    stored = nb.Corpus(corpus.location).graph("g")
    assert stored.labels.tolist() == labels
    assert stored.edges.tolist() == [[0, 1], [1, 2]]
    assert (stored.name, stored.dropped.repeated) == ("g", 1)


TABLES = {
    "plain": "name,class,size\n007,NA,1\ng0,b,\n",
    "excel": '\ufeffname;class;size\r\n"007";"NA";1\r\ng0;b;\r\n;;\r\n',
    "tabs, name last": "class\tsize\tName\nNA\t1\t007\nb\t\tg0\n",
    "a title, and NA": "Our networks\n\nname,class,size\n007,NA,1\ng0,b,NA\n",
    "a margin, a title and no name": "sep=;\n;Networks;;\n;graph;class;size\n;007;NA;1\n;g0;b;\n",
    "file names": "file, class, size\n007.txt.gz, NA, 1\ng0.txt, b\nunknown.txt, c, 3\n",
}


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_metadata_from_text(tmp_path, corpus, text):
    corpus.add({"007": nx.path_graph(3)} | graphs(2))
    (tmp_path / "table.csv").write_bytes(text.encode())
    corpus.annotate(tmp_path / "table.csv")
    table = nb.Corpus(corpus.location).metadata()
    assert table["class"].tolist()[:2] == ["NA", "b"]
    assert table.loc["007", "size"] == 1
    assert table["size"].isna().tolist() == [False, True, True]


def test_metadata_from_parquet_outlives_a_replaced_graph(tmp_path, corpus):
    corpus.add(graphs(2))
    frame = pd.DataFrame({"date": pd.to_datetime(["2001-07-15", None])}, index=["g0", "g1"])
    frame.to_parquet(tmp_path / "table.parquet")
    corpus.annotate(tmp_path / "table.parquet")
    corpus.annotate({"g0": {"n_nodes": "mine"}})
    corpus.add({"g0": nx.path_graph(3)}, replace=True)
    assert corpus.graph("g0").metadata == {"date": "2001-07-15T00:00:00", "n_nodes": "mine"}
    assert corpus.metadata().loc["g0", ["n_nodes", "n_nodes_"]].tolist() == [3, "mine"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name,a\ng0,1\ng0,2\n", "more than one row for 'g0'"),
        (b"name,a\nother,1\n", "names no graph"),
        (b"name,a,a\ng0,1,2\n", "two columns"),
        (b"name,a\ng0,1,2\n", "header does not name"),
        (b"", "needs a header"),
    ],
)
def test_bad_metadata_is_refused(tmp_path, corpus, content, message):
    corpus.add(graphs(1))
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(nb.InputError, match=message):
        corpus.annotate(tmp_path / "table.csv")


def test_reading_options_are_keywords_beside_those_of_the_measure(tmp_path):
    (tmp_path / "mail.csv").write_text("a,b,c\n1,2,5\n2,3,6\n3,1,7\n")
    corpus, path = nb.Corpus(tmp_path / "store"), tmp_path / "mail.csv"
    assert corpus.add(path, columns="a,b").described == 0
    assert [corpus.graph(name).n_nodes for name in corpus] == [3]
    assert corpus.nearest(path, columns="a,c", rank=2)["distance"].tolist() == [pytest.approx(1)]
    corpus.compare(path, columns="a,c", rank=2)
    assert corpus.graph("mail").n_nodes == 6
    with pytest.raises(nb.InputError, match="did you mean 'columns'"):
        corpus.add(path, colums="a,b")


def test_embed_replaces_a_graph_only_when_asked(tmp_path):
    corpus = nb.Corpus(tmp_path)
    corpus.embed({"g": nx.complete_graph(4)})
    assert corpus.embed({"g": nx.complete_graph(5)}).failures
    assert not corpus.embed({"g": nx.complete_graph(5)}, replace=True).failures
    assert len(corpus.embedding("g").edges) == 20


def test_a_corpus_is_a_mapping_that_other_calls_take(corpus, tmp_path):
    corpus.add(graphs(3))
    copy = nb.Corpus(tmp_path / "copy")
    assert copy.add(corpus).names == list(corpus) == ["g0", "g1", "g2"]
    np.testing.assert_allclose(nb.pairwise(copy, Degrees()).values, expected(graphs(3)))
    assert corpus.get("G1") is None
    with pytest.raises(KeyError, match="did you mean 'g1'"):
        corpus["G1"]
    for call in (corpus.compare, corpus.pairwise, corpus.spectra):
        with pytest.raises(nb.InputError, match="goes into client"):
            call(workers=2)
