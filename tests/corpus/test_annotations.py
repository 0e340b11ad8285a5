"""Annotations stay with the graph that they were written for."""

import random
import zipfile

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from nbdask.store import Store
from tests.corpus.toys import Degrees, graphs, write_graphs

LONG_TABLE = "graph,source,target\nx,1,2\nx,2,3\na.txt,1,2\n2001/may,1,2\n2001/may,3,4\n"


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return nb.Corpus("store")


def write_cycles(path, node_counts):
    """Write a file with one cycle for each of `node_counts`, in the format of its suffix."""
    if path.suffix == ".g6":
        lines = [nx.to_graph6_bytes(nx.cycle_graph(n), header=False) for n in node_counts]
        path.write_bytes(b"".join(lines))
    else:
        path.write_text(
            "\n".join("\n".join(nx.generate_gml(nx.cycle_graph(n))) for n in node_counts)
        )
    return path


def annotate_node_counts(corpus):
    corpus.annotate({name: {"label": corpus[name].n_nodes} for name in corpus})


def get_labels(corpus):
    reopened = nb.Corpus(corpus.location)
    return {name: reopened[name].metadata.get("label") for name in reopened}


@pytest.mark.parametrize("suffix", [".g6", ".gml"])
@pytest.mark.parametrize(
    ("before", "after", "expected", "dropped"),
    [
        ([3, 4, 5], [4, 5], {"all/1": 4, "all/2": 5}, "all/1"),
        ([3, 4], [9, 4, 3], {"all/1": None, "all/2": 4, "all/3": 3}, None),
        ([3], [3, 4], {"all/1": 3, "all/2": None}, None),
        ([3], [4, 3], {"all/1": None, "all/2": 3}, None),
        ([3, 4], [4], {"all": 4}, "all/1"),
        ([3, 4], [3, 9], {"all/1": 3, "all/2": None}, "all/2"),
        ([3], [9], {"all": 3}, None),
    ],
)
def test_positional_annotations_follow_content(
    tmp_path, corpus, caplog, suffix, before, after, expected, dropped
):
    corpus.add(write_cycles(tmp_path / f"all{suffix}", before))
    annotate_node_counts(corpus)
    corpus.add(write_cycles(tmp_path / f"all{suffix}", after))
    assert get_labels(corpus) == expected
    notes = [text.partition(":")[0] for text in caplog.messages if "annotations" in text]
    assert notes == ([f"dropped the annotations of {dropped}"] if dropped else [])


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_keep_labels_on_their_graphs(tmp_path, corpus, seed):
    generator, labelled = random.Random(seed), set()
    for _ in range(4):
        node_counts = generator.sample(range(3, 18), generator.choice([2, 5, 12]))
        corpus.add(write_cycles(tmp_path / "all.g6", node_counts), group_by="not in graph6")
        assert get_labels(corpus) == {
            f"all/{index}": n if n in labelled else None for index, n in enumerate(node_counts, 1)
        }
        annotate_node_counts(corpus)
        labelled = set(node_counts)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([3, 4, 3, 3], ["a", "b", "c", None]),
        ([3, 3], ["a", "c"]),
        ([4, 3], ["b", None]),
    ],
)
def test_duplicates_keep_annotations_unless_ambiguous(tmp_path, corpus, after, expected):
    corpus.add(write_cycles(tmp_path / "all.g6", [3, 4, 3]))
    corpus.annotate({f"all/{index}": {"label": label} for index, label in enumerate("abc", 1)})
    corpus.add(write_cycles(tmp_path / "all.g6", after))
    assert list(get_labels(corpus).values()) == expected


def test_new_reading_options_keep_positional_annotations(tmp_path, corpus):
    components = [nx.disjoint_union(nx.cycle_graph(n), nx.path_graph(2)) for n in (3, 4)]
    (tmp_path / "all.g6").write_bytes(b"".join(map(nx.to_graph6_bytes, components)))
    corpus.add("all.g6")
    annotate_node_counts(corpus)
    corpus.add("all.g6", largest_component=True)
    assert corpus["all/1"].n_nodes == 3
    assert get_labels(corpus) == {"all/1": 5, "all/2": 6}


def test_annotations_follow_content_of_moved_file(tmp_path, corpus):
    corpus.add(write_cycles(tmp_path / "all.g6", [3, 4, 5]))
    annotate_node_counts(corpus)
    (tmp_path / "moved").mkdir()
    corpus.add(write_cycles(tmp_path / "moved/all.g6", [4, 5]), replace=True)
    assert get_labels(corpus) == {"all/1": 4, "all/2": 5, "all/3": 5}


def test_annotations_survive_second_archive_member(corpus):
    for member in ("nets.txt", "other.txt"):
        with zipfile.ZipFile("nets.zip", "a") as archive:
            archive.writestr(member, "1 2\n2 3\n")
        corpus.add("nets.zip")
        corpus.annotate({"nets": {"label": "first"}})
    assert get_labels(corpus) == {"nets": "first", "nets/nets": "first", "nets/other": None}


def test_interrupt_does_not_separate_graphs_from_annotations(tmp_path, corpus, monkeypatch):
    corpus.add(write_cycles(tmp_path / "all.g6", [3, 4, 5]))
    annotate_node_counts(corpus)

    def interrupt_at_second_graph(store, graph):
        if graph.name == "all/2":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Store, "put_graph", interrupt_at_second_graph)
        with pytest.raises(KeyboardInterrupt):
            corpus.add(write_cycles(tmp_path / "all.g6", [4, 5]))
    assert all(corpus[name].n_nodes == label for name, label in get_labels(corpus).items())
    corpus.add("all.g6")
    assert get_labels(corpus) == {"all/1": 4, "all/2": 5}


def test_only_known_suffixes_are_stripped(corpus):
    corpus.add({name: nx.path_graph(3) for name in "ab"})
    corpus.annotate({"a": {"label": "treated"}})
    corpus.annotate({"a.control": {"label": "control"}, "b.CSV.gz": {"label": "file"}})
    assert get_labels(corpus) == {"a": "treated", "b": "file"}


@pytest.mark.parametrize("in_memory", [False, True])
def test_key_matches_group_value(tmp_path, corpus, in_memory):
    (tmp_path / "long.csv").write_text(LONG_TABLE)
    corpus.add({"long": pd.read_csv("long.csv") if in_memory else "long.csv"}, group_by="graph")
    corpus.annotate({key: {"label": key} for key in ("x", "a.txt", "2001/may", "may")})
    assert get_labels(corpus) == {f"long/{key}": key for key in ("x", "a.txt", "2001/may")}


def test_group_annotations_follow_name_and_ambiguous_keys_are_skipped(tmp_path, corpus, caplog):
    (tmp_path / "long.csv").write_text(LONG_TABLE)
    (tmp_path / "other.csv").write_text("graph,source,target\nx,1,2\n")
    corpus.add(["long.csv", "other.csv"], group_by="graph")
    with pytest.raises(nb.InputError, match=r"several inputs: .* long/x"):
        corpus.annotate({"x": {"label": 1}})
    corpus.annotate({"x": {"label": 1}, "a.txt": {"label": 2}})
    assert "skipped ambiguous rows" in caplog.text
    (tmp_path / "long.csv").write_text(LONG_TABLE + "a.txt,7,8\n")
    corpus.add("long.csv", group_by="graph")
    assert {name: label for name, label in get_labels(corpus).items() if label} == {"long/a.txt": 2}


def test_shared_label_table_matches_every_graph(corpus, shared):
    corpus.add(shared / "data/labelled/foodwebs.parquet", group_by="graph")
    corpus.annotate(shared / "data/labelled/foodwebs-labels.csv")
    assert corpus.metadata()["habitat"].count() == len(corpus) == 273


def test_unmatched_metadata_fails_before_solving(tmp_path, corpus):
    write_graphs(tmp_path / "in", graphs(3))
    (tmp_path / "labels.csv").write_text("name,label\nother,1\n")
    result = CliRunner().invoke(main, "compare in --store store --metadata labels.csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "names no graph" in result.stderr
    assert corpus.status().descriptions == []


def test_compare_returns_matrix_with_metadata(corpus):
    matrix = corpus.compare(graphs(2), Degrees(), metadata={"g1": {"label": "b"}})
    assert matrix.metadata.loc["g1", "label"] == "b"
